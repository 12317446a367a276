#include "config_support.h"

#include "base/alloc.h"
#include "base/file.h"
#include "config/config_file.h"
#include "config/settings_file.h"

#include <fcntl.h>
#include <ftw.h>
#include <glob.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

enum { OTHER_USER = 65534 };

static const char plain[] = "[pmutop]\nversion = 1\n";
static const char with_tree[] = "[pmutop]\nversion = 1\ntree = yes\n";

static int enter_directory(void **state) {
    *state = alloc_string("/tmp/pmutop-settings-XXXXXX");
    return mkdtemp(*state) ? chdir(*state) : -1;
}

static int remove_entry(const char *path, const struct stat *status, int type, struct FTW *walk) {
    (void)status, (void)type, (void)walk;
    return remove(path);
}

static int remove_directory(void **state) {
    const int result = chdir("/") || nftw(*state, remove_entry, 8, FTW_DEPTH | FTW_PHYS);
    free(*state);
    return result;
}

static void put(const char *path, const char *text, size_t length, mode_t mode) {
    Buffer contents = {0};
    buffer_append(&contents, text, length);
    assert_int_equal(file_replace(path, &contents, mode, FILE_VOLATILE), 0);
    buffer_free(&contents);
}

static void assert_file(const char *path, const char *expected) {
    Buffer text = {0};
    assert_int_equal(file_read(AT_FDCWD, path, CONFIG_FILE_BYTES_MAX, &text), 0);
    assert_string_equal(buffer_text(&text), expected);
    buffer_free(&text);
}

/* The message is empty on success. */
static Error turn_on(const char *path, OptionId id) {
    Settings before, after;
    settings_init(&before);
    settings_init(&after);
    after.options[id] = 1;
    Error error = {""};
    const bool saved = settings_file_save(path, &before, &after, &error);
    assert_int_equal(saved, !*error.message);
    settings_free(&before);
    settings_free(&after);
    return error;
}

static void assert_save(const char *path, const char *message) {
    const Error error = turn_on(path, OPTION_TREE);
    assert_string_equal(error.message, message);
}

static void assert_load(const char *path, const char *message) {
    Settings settings = {0};
    Error error = {""};
    assert_int_equal(settings_file_load(path, &settings, NULL, &error), !*message);
    assert_string_equal(error.message, message);
    settings_free(&settings);
}

static void assert_path(const char *given, const char *expected) {
    char *path = settings_file_path(given);
    assert_string_equal(path ? path : "none", expected);
    free(path);
}

static void the_path_comes_from_the_option_then_the_environment(void **state) {
    (void)state;
    unsetenv("HOME");
    setenv("PMUTOPRC", "", 1);
    setenv("XDG_CONFIG_HOME", "relative", 1);
    assert_path(NULL, "none");
    setenv("HOME", "/h", 1);
    assert_path(NULL, "/h/.config/pmutop/pmutop.ini");
    setenv("XDG_CONFIG_HOME", "/x", 1);
    assert_path(NULL, "/x/pmutop/pmutop.ini");
    setenv("PMUTOPRC", "rc", 1);
    assert_path(NULL, "rc");
    assert_path("given", "given");
}

static void the_first_save_makes_the_directories(void **state) {
    (void)state;
    assert_load("a/b/f", "");
    assert_save("a/b/f", "");
    assert_file("a/b/f", with_tree);
}

static void a_transient_screen_alone_writes_no_file(void **state) {
    (void)state;
    Settings before, after;
    settings_init(&before);
    settings_init(&after);
    Error error;
    settings_add_screen(&after, "Custom", &error)->transient = true;
    assert_true(settings_file_save("f", &before, &after, &error));
    assert_int_equal(access("f", F_OK), -1);
    after.options[OPTION_TREE] = 1;
    assert_true(settings_file_save("f", &before, &after, &error));
    assert_file("f", with_tree);
    settings_free(&before);
    settings_free(&after);
}

static void two_programs_keep_each_others_changes(void **state) {
    (void)state;
    assert_save("f", "");
    turn_on("f", OPTION_USER_THREADS);
    assert_file("f", "[pmutop]\nversion = 1\ntree = yes\nuser_threads = yes\n");
}

static size_t count_files(void) {
    glob_t found;
    assert_int_equal(glob("*", 0, NULL, &found), 0);
    const size_t count = found.gl_pathc;
    globfree(&found);
    return count;
}

static int await_child(void) {
    int status;
    assert_true(wait(&status) > 0);
    return status;
}

static void programs_that_save_at_once_keep_every_change(void **state) {
    (void)state;
    static const OptionId ids[] = {OPTION_TREE, OPTION_USER_THREADS, OPTION_KERNEL_THREADS};
    for (int round = 0; round < 20; round++) {
        int gate[2];
        assert_int_equal(pipe(gate), 0);
        unlink("f");
        for (size_t i = 0; i < LENGTH(ids); i++)
            if (fork() == 0) {
                close(gate[1]);
                _exit(read(gate[0], &(char){0}, 1) != 0 || *turn_on("f", ids[i]).message);
            }
        close(gate[0]);
        close(gate[1]);
        for (size_t i = 0; i < LENGTH(ids); i++)
            assert_int_equal(await_child(), 0);
        Settings settings;
        settings_init(&settings);
        assert_true(settings_file_load("f", &settings, NULL, &(Error){""}));
        for (size_t i = 0; i < LENGTH(ids); i++)
            assert_int_equal(settings.options[ids[i]], 1);
        settings_free(&settings);
        assert_int_equal(count_files(), 1);
    }
}

static void a_link_in_the_place_of_the_draft_is_not_written_through(void **state) {
    (void)state;
    put("other", plain, strlen(plain), 0644);
    assert_int_equal(symlink("other", "f.pmutop-new") || link("other", "g.pmutop-new"), 0);
    assert_save("f", "");
    assert_save("g", "");
    assert_file("other", plain);
    assert_int_equal(count_files(), 3);
    assert_int_equal(mkdir("h.pmutop-new", 0700), 0);
    assert_save("h", "cannot write h: a file of that name with .pmutop-new added is in the way, "
                     "and cannot be removed");
}

static void a_link_and_the_mode_of_its_target_are_kept(void **state) {
    (void)state;
    assert_int_equal(mkdir("d", 0700) || symlink("../real", "d/f"), 0);
    assert_save("d/f", "");
    assert_file("real", with_tree);
    put("real", plain, strlen(plain), 0640);
    assert_save("d/f", "");
    assert_file("real", with_tree);
    struct stat status;
    assert_true(lstat("d/f", &status) == 0 && S_ISLNK(status.st_mode));
    assert_true(stat("real", &status) == 0 && (status.st_mode & 0777) == 0640);
}

static void a_read_only_or_broken_file_is_left_alone(void **state) {
    (void)state;
    put("f", plain, strlen(plain), 0444);
    assert_save("f", "cannot write f: it is read-only");
    assert_file("f", plain);
    put("f", "oops", 4, 0644);
    assert_save("f", "f:1: expected KEY = VALUE, [SECTION] or a # comment");
    assert_file("f", "oops");
}

static void dying_in_the_middle_of_a_save_leaves_the_old_file(void **state) {
    (void)state;
    put("f", plain, strlen(plain), 0644);
    const pid_t child = fork();
    if (child == 0) {
        setrlimit(RLIMIT_CORE, &(struct rlimit){0, 0});
        setrlimit(RLIMIT_FSIZE, &(struct rlimit){10, 10});
        signal(SIGXFSZ, SIG_DFL);
        turn_on("f", OPTION_TREE);
        _exit(0);
    }
    int status;
    assert_int_equal(waitpid(child, &status, 0), child);
    assert_true(WIFSIGNALED(status) && WTERMSIG(status) == SIGXFSZ);
    assert_file("f", plain);
    assert_save("f", "");
    assert_file("f", with_tree);
    assert_int_equal(count_files(), 1);
}

static void root_leaves_nothing_in_another_users_home(void **state) {
    (void)state;
    assert_int_equal(mkdir("home", 0755) || symlink("../target", "home/link"), 0);
    put("home/own", plain, strlen(plain), 0644);
    if (geteuid() != 0 || chown("home", OTHER_USER, OTHER_USER) != 0) {
        print_message("needs root to make another user's files\n");
        skip();
    }
    assert_int_equal(chown("home/own", OTHER_USER, OTHER_USER) ||
                         lchown("home/link", OTHER_USER, OTHER_USER),
                     0);
    assert_save("home/.config/f",
                "cannot write home/.config/f: its directory belongs to another user");
    assert_save("home/f", "cannot write home/f: its directory belongs to another user");
    assert_save("home/own", "cannot write home/own: it belongs to another user");
    assert_save("home/link", "cannot write home/link: the link home/link belongs to another user");
    assert_file("home/own", plain);
    assert_true(access("home/.config", F_OK) && access("home/f", F_OK) && access("target", F_OK));
}

static void what_is_no_text_file_is_refused_at_once(void **state) {
    (void)state;
    assert_int_equal(mkfifo("fifo", 0600), 0);
    assert_load("fifo", "cannot read fifo: it is not a regular file");
    assert_save("fifo", "cannot read fifo: it is not a regular file");
    put("wide", "\xFF\xFE#\0", 4, 0644);
    assert_load("wide",
                "cannot read wide: it holds NUL bytes, as UTF-16 does: save it as UTF-8 text");
}

static void a_file_neither_loads_nor_grows_past_the_limit(void **state) {
    (void)state;
    Buffer text = {0};
    buffer_repeat(&text, '#', CONFIG_FILE_BYTES_MAX + 1);
    put("f", text.data, text.length, 0644);
    assert_load("f", "cannot read f: it is larger than the limit of 1 MiB");
    put("f", text.data, text.length - 1, 0644);
    assert_load("f", "");
    assert_save("f", "cannot write f: it would pass the limit of 1 MiB");
    buffer_free(&text);
}

#define IN_DIRECTORY(test) cmocka_unit_test_setup_teardown(test, enter_directory, remove_directory)

int main(void) {
    const struct CMUnitTest tests[] = {
        IN_DIRECTORY(the_path_comes_from_the_option_then_the_environment),
        IN_DIRECTORY(the_first_save_makes_the_directories),
        IN_DIRECTORY(a_transient_screen_alone_writes_no_file),
        IN_DIRECTORY(two_programs_keep_each_others_changes),
        IN_DIRECTORY(programs_that_save_at_once_keep_every_change),
        IN_DIRECTORY(a_link_in_the_place_of_the_draft_is_not_written_through),
        IN_DIRECTORY(a_link_and_the_mode_of_its_target_are_kept),
        IN_DIRECTORY(a_read_only_or_broken_file_is_left_alone),
        IN_DIRECTORY(dying_in_the_middle_of_a_save_leaves_the_old_file),
        IN_DIRECTORY(root_leaves_nothing_in_another_users_home),
        IN_DIRECTORY(what_is_no_text_file_is_refused_at_once),
        IN_DIRECTORY(a_file_neither_loads_nor_grows_past_the_limit),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
