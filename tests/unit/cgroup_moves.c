/* Moves between cgroups, on ordinary directories that stand in for a hierarchy. */
#include "proc/cgroup_moves.h"
#include "model_support.h"

#include <stdio.h>
#include <sys/inotify.h>
#include <sys/stat.h>
#include <unistd.h>

static void write_members(const char *path, const char *members) {
    FILE *file = fopen(path, "we");
    assert_non_null(file);
    fputs(members, file);
    fclose(file);
}

static void assert_moved(CgroupMoves *moves, pid_t pid) {
    PidList moved = {0};
    assert_true(cgroup_moves_collect(moves, &moved));
    assert_int_equal(moved.count, pid != 0);
    assert_true(pid == 0 || pid_list_has(&moved, pid));
    pid_list_free(&moved);
}

static void only_the_members_of_a_destination_are_reported(void **state) {
    (void)state;
    char root[] = "/tmp/pmutop-cgroups-XXXXXX";
    assert_non_null(mkdtemp(root));
    assert_int_equal(chdir(root) | mkdir("old", 0700), 0);
    CgroupMoves moves = {MOVES_WATCHED, inotify_init1(IN_NONBLOCK | IN_CLOEXEC), {0}};
    assert_true(cgroup_moves_watch(&moves, root, NULL));
    write_members("old/cpu.max", "5\n");
    assert_moved(&moves, 0);
    write_members("old/cgroup.procs", "7\n");
    assert_moved(&moves, 7);

    /* This cgroup has a member before it is watched. */
    assert_int_equal(mkdir("old/new", 0700), 0);
    write_members("old/new/cgroup.procs", "8\n");
    assert_moved(&moves, 8);
    write_members("old/new/cgroup.procs", "9\n");
    assert_moved(&moves, 9);

    assert_int_equal(remove("old/new/cgroup.procs") | remove("old/new"), 0);
    assert_moved(&moves, 0);
    assert_int_equal(moves.directories.count, 2);
    assert_int_equal(remove("old/cgroup.procs") | remove("old/cpu.max") | rename("old", "other"),
                     0);
    assert_false(cgroup_moves_collect(&moves, &(PidList){0}));
    cgroup_moves_free(&moves);
    assert_int_equal(remove("other") | remove(root), 0);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(only_the_members_of_a_destination_are_reported),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
