#include "config_support.h"

#include "base/alloc.h"
#include "config/settings_file.h"

#include <stdio.h>
#include <stdlib.h>

typedef struct {
    Ini ini;
    Settings before, after;
    StringList warnings;
} Session;

static Session start(const char *text) {
    Session session = {.ini = parsed(text)};
    Error error;
    if (!settings_read(&session.ini, "f", &session.before, &session.warnings, &error))
        fail_msg("%s", error.message);
    settings_copy(&session.after, &session.before);
    return session;
}

static void finish(Session *session) {
    ini_free(&session->ini);
    settings_free(&session->before);
    settings_free(&session->after);
    string_list_free(&session->warnings);
}

static Buffer save(Session *session) {
    Error error;
    if (!settings_write(&session->ini, "f", &session->before, &session->after, &error))
        fail_msg("%s", error.message);
    Buffer text = {0};
    ini_format(&session->ini, &text);
    return text;
}

static void finish_with_text(Session *session, const char *expected) {
    Buffer text = save(session);
    assert_string_equal(buffer_text(&text), expected);
    buffer_free(&text);
    finish(session);
}

static void assert_broken(const char *text, const char *expected) {
    Ini ini = parsed(text);
    Settings settings, builtin;
    settings_init(&settings);
    settings_init(&builtin);
    Error error;
    assert_false(settings_read(&ini, "f", &settings, NULL, &error));
    assert_string_equal(error.message, expected);
    assert_true(settings_equal(&settings, &builtin));
    assert_false(settings_write(&ini, "f", &builtin, &settings, &error));
    settings_free(&settings);
    settings_free(&builtin);
    ini_free(&ini);
}

static void a_version_1_file_opens_whole(void **state) {
    (void)state;
    Settings settings = {0};
    StringList warnings = {0};
    Error error;
    assert_true(
        settings_file_load("tests/fixtures/settings/version-1.ini", &settings, &warnings, &error));
    assert_list(&warnings, "\n", "");
    static const int32_t options[][2] = {
        {OPTION_DELAY, 250},
        {OPTION_IDLE_RATE, 4},
        {OPTION_COUNTS, 2},
        {OPTION_TREE, 1},
        {OPTION_KERNEL_THREADS, 1},
        {OPTION_USER_THREADS, 1},
        {OPTION_FULL_PATHS, 0},
        {OPTION_HIGHLIGHT_PROGRAM, 0},
        {OPTION_HIGHLIGHT_CHANGES, 1},
        {OPTION_DIM_OTHER_USERS, 1},
        {OPTION_CPUS_FROM_ONE, 1},
        {OPTION_SHOW_METERS, 0},
        {OPTION_MOUSE, 0},
        {OPTION_COLORS, COLORS_LIGHT},
    };
    for (size_t i = 0; i < LENGTH(options); i++)
        assert_int_equal(settings.options[options[i][0]], options[i][1]);
    assert_meters(&settings.meters[0], "cpu_average:text cpus:bar memory:text swap:bar");
    assert_meters(&settings.meters[1], "counters:bar uptime:text load:bar tasks:text");
    assert_meters(&settings.meters[2], "");
    assert_screens(&settings, "Page faults,Main,Kernel");
    assert_list(&settings.screens[0].columns, " ", "PID USER FAULTS_PER_CPU {page-faults} COMMAND");
    assert_string_equal(settings.screens[0].sort, "{page-faults}");
    assert_true(settings.screens[0].reverse);
    assert_string_equal(settings.screens[1].sort, "M_RESIDENT");
    assert_string_equal(settings.screens[1].columns.items[2], "PRIORITY");
    assert_list(&settings.formulas, "\n", "FAULTS_PER_CPU=PAGE_FAULTS / PERCENT_CPU");
    settings_free(&settings);
}

static void a_section_adds_a_screen_or_changes_a_built_in_one(void **state) {
    (void)state;
    Session session =
        start("[screen Memory]\ncolumns = PID,{cpu/event=1,umask=2/}\n[screen l1d]\nsort = IPC");
    assert_screens(&session.before, "Main,Bottleneck,Waits,Counters,L1D,Kernel,I/O,Limits,Memory");
    assert_list(&session.before.screens[8].columns, " ", "PID {cpu/event=1,umask=2/}");
    assert_string_equal(session.before.screens[4].sort, "IPC");
    finish(&session);
}

static void an_untidy_file_reads_like_a_clean_one(void **state) {
    (void)state;
    static const char *const untidy[] = {
        "\xEF\xBB\xBF[pmutop]\r\ndelay = 2s\r\n[screen A b]\r\nsort = PID\r\n",
        "[pmutop]\rdelay = 2s\r[screen A b]\rsort = PID",
        " [ PMUTOP ] ; main\n\n\tDelay\t=2 S  \n  [Screen  A \t b ]\n   SORT=PID # why\n",
        "[pmutop]\ndelay\xC2\xA0=\xC2\xA0\"2s\" # quoted\n[screen A b]\nsort = 'PID'\n",
        "[pmutop]\ndelay = 9s\n[screen A b]\nsort = PID\n[pmutop]\ndelay = 20\n",
    };
    Session clean = start("[pmutop]\ndelay = 2s\n[screen A b]\nsort = PID\n");
    assert_int_equal(clean.before.options[OPTION_DELAY], 2000);
    for (size_t i = 0; i < LENGTH(untidy); i++) {
        Session session = start(untidy[i]);
        assert_true(settings_equal(&session.before, &clean.before));
        assert_list(&session.warnings, "\n", "");
        Buffer text = {0};
        ini_format(&session.ini, &text);
        assert_string_equal(buffer_text(&text), untidy[i]);
        buffer_free(&text);
        finish(&session);
    }
    finish(&clean);
}

static void a_very_long_line_is_read_to_its_end(void **state) {
    (void)state;
    char *text = alloc_format("[screen Main]\ncolumns = PID%500000s", "COMMAND");
    Session session = start(text);
    assert_list(&session.before.screens[0].columns, " ", "PID COMMAND");
    finish(&session);
    free(text);
}

static void a_broken_file_gives_its_line_and_changes_nothing(void **state) {
    (void)state;
    static const char *const cases[][2] = {
        {"[pmutop]\ntree = yes\nwhat\n", "f:3: expected KEY = VALUE, [SECTION] or a # comment"},
        {"\r\n[pmutop\r\n", "f:2: a section starts with [NAME] on a line of its own"},
        {"tree = yes", "f:1: 'tree' is in no section: put [pmutop] above it"},
        {"[pmutop]\ntree = maybe", "f:2: tree: 'maybe' is neither yes nor no"},
        {"[pmutop]\ncounts = sum", "f:2: counts: 'sum' is not rate, delta or total"},
        {"[pmutop]\nidle_rate = 0", "f:2: idle_rate: '0' is not a whole number from 1 to 10000"},
        {"[pmutop]\nversion = x", "f:2: version: 'x' is not a whole number from 1 to 2147483647"},
        {"[screen]", "f:1: a screen's name has 1 to 32 bytes"},
        {"[screen A]\nsort =", "f:2: sort: the name of a column is missing"},
        {"[column A=B]", "f:1: a column's name is a letter and up to 63 more letters, digits or _"},
    };
    for (size_t i = 0; i < LENGTH(cases); i++)
        assert_broken(cases[i][0], cases[i][1]);
}

static void each_limit_is_met_exactly_and_refused_beyond(void **state) {
    (void)state;
    static const struct {
        const char *head, *before_number, *after_number;
        int room;
        const char *message;
    } cases[] = {
        {"", "[screen S", "]\n", 27, "f:28: there can be at most 35 screens"},
        {"[screen A]\ncolumns =", " C", "", COLUMNS_MAX,
         "f:2: columns: a screen holds at most 256 columns"},
        {"", "[column C", "]\nformula = 1\n", COLUMNS_MAX,
         "f:514: formula: there can be at most 256 formulas"},
        {"[pmutop]\nleft_meters =", " swap unknown", "", METERS_MAX,
         "f:2: left_meters: a side holds at most 16 meters"},
    };
    for (size_t i = 0; i < LENGTH(cases); i++) {
        Buffer text = {0};
        buffer_add(&text, cases[i].head);
        for (int n = 0; n <= cases[i].room; n++) {
            Session fitting = start(buffer_text(&text));
            finish(&fitting);
            buffer_format(&text, "%s%d%s", cases[i].before_number, n, cases[i].after_number);
        }
        assert_broken(buffer_text(&text), cases[i].message);
        buffer_free(&text);
    }
}

static void what_is_unknown_is_named_and_kept(void **state) {
    (void)state;
    Session session =
        start("[pmutop]\nversion = 1\nshiny = 1\nleft_meters = gpu swap\n[plugin]\na = b\n");
    assert_list(&session.warnings, "\n",
                "f:3: unknown key 'shiny' is kept but not used\n"
                "f:4: unknown meter 'gpu' is kept but not used\n"
                "f:5: unknown section 'plugin' is kept but not used");
    session.after.meters[0].items[0].style = METER_TEXT;
    finish_with_text(
        &session,
        "[pmutop]\nversion = 1\nshiny = 1\nleft_meters = swap:text gpu\n[plugin]\na = b\n");
}

static void a_newer_file_is_read_as_far_as_possible_and_loses_nothing(void **state) {
    (void)state;
    Session session =
        start("[pmutop]\ncolors = sepia\nversion = 2\n@include x\ntree = yes\n[[a]]\ntree = no\n");
    assert_int_equal(session.warnings.count, 4);
    assert_int_equal(session.before.options[OPTION_TREE], 1);
    session.after.options[OPTION_MOUSE] = 0;
    finish_with_text(&session, "[pmutop]\ncolors = sepia\nversion = 2\n@include x\ntree = "
                               "yes\nmouse = no\n[[a]]\ntree = no\n");
}

static void saving_keeps_comments_spacing_and_line_endings(void **state) {
    (void)state;
    Session session = start("\xEF\xBB\xBF# mine\r\n[PMUTOP]\r\n  Delay=2s ; slow\r\nversion=1");
    session.after.options[OPTION_DELAY] = 86399999;
    session.after.screens[5].reverse = true;
    finish_with_text(&session, "\xEF\xBB\xBF# mine\r\n[PMUTOP]\r\n  Delay=86399.999s ; slow\r\n"
                               "version=1\r\n\r\n[screen Kernel]\r\nreverse = yes\r\n");
}

static void values_from_the_command_line_are_not_saved_even_by_a_rename(void **state) {
    (void)state;
    Session session = start("[pmutop]\nversion = 1\n[screen I/O] # disks\ncolumns = PID\n");
    session.before.options[OPTION_DELAY] = session.after.options[OPTION_DELAY] = 100;
    alloc_assign(&session.before.screens[6].sort, "TIME");
    alloc_assign(&session.after.screens[6].sort, "TIME");
    Error error;
    assert_true(settings_rename_screen(&session.after, 6, "Disk", &error));
    finish_with_text(&session,
                     "[pmutop]\nversion = 1\nscreens = Main, Bottleneck, Waits, Counters, L1D, "
                     "Kernel, Disk, Limits\n"
                     "[screen Disk] # disks\ncolumns = PID\nsort = IO_RATE\nreverse = no\n");
}

static void adding_a_screen_needs_no_list_of_screens(void **state) {
    (void)state;
    Session session = start("");
    Error error;
    string_list_add(&settings_add_screen(&session.after, "Mine", &error)->columns, "PID");
    finish_with_text(&session, "[pmutop]\nversion = 1\n\n[screen Mine]\ncolumns = PID\nsort = "
                               "PERCENT_CPU\nreverse = no\n");
}

static void a_name_that_would_not_read_back_is_refused(void **state) {
    (void)state;
    static const char *const names[] = {
        "",   "main", "a]",   "a,b",  "a #",
        " a", "a ",   "a  b", "a\nb", "123456789012345678901234567890123"};
    Session session = start("");
    Error error;
    for (size_t i = 0; i < LENGTH(names); i++) {
        assert_null(settings_add_screen(&session.after, names[i], &error));
        assert_false(settings_rename_screen(&session.after, 1, names[i], &error));
    }
    assert_true(settings_equal(&session.before, &session.after));
    finish(&session);
}

static size_t pick(unsigned *seed, size_t count) {
    return (size_t)((uint64_t)rand_r(seed) * count / (RAND_MAX + 1ULL));
}

static void change_at_random(Settings *settings, unsigned *seed) {
    static const char *const names[] = {"Main", "MAIN", "L1D",  "I/O", "A",
                                        "a b",  "'q'",  "渲染", "x=y"};
    static const char *const columns[] = {"PID", "{cpu/a=1,b=2/}", "#odd", "NEW"};
    const size_t index = pick(seed, settings->screen_count);
    Screen *screen = &settings->screens[index];
    const OptionId id = (OptionId)pick(seed, OPTION_COUNT);
    const Option *option = &option_table[id];
    const size_t choices = (size_t)option->most - (size_t)option->least + 1;
    Error refused;
    switch (pick(seed, 8)) {
    case 0:
        settings_add_screen(settings, names[pick(seed, LENGTH(names))], &refused);
        break;
    case 1:
        settings_rename_screen(settings, index, names[pick(seed, LENGTH(names))], &refused);
        break;
    case 2:
        if (settings->screen_count > 1)
            settings_remove_screen(settings, index);
        break;
    case 3:
        settings_move_screen(settings, index, pick(seed, settings->screen_count));
        break;
    case 4:
        string_list_add(&screen->columns, columns[pick(seed, LENGTH(columns))]);
        break;
    case 5:
        alloc_assign(&screen->sort, columns[pick(seed, LENGTH(columns))]);
        screen->reverse = pick(seed, 2);
        break;
    case 6:
        settings->meters[pick(seed, HEADER_COLUMNS_MAX)].count = pick(seed, METERS_MAX + 1);
        break;
    default:
        settings->options[id] = option->least + (int32_t)pick(seed, choices);
    }
}

static void editing_one_built_in_column_keeps_the_third(void **state) {
    (void)state;
    Session session = start("");
    session.after.meters[0] =
        (MeterList){{{METER_DISK, METER_GRAPH}, {METER_UPTIME, METER_LED}}, 2};
    finish_with_text(&session, "[pmutop]\nversion = 1\nleft_meters = disk:graph uptime:led\n"
                               "third_meters = pressure:text disk:text network:text\n");
}

static void a_style_that_a_meter_lacks_is_named(void **state) {
    (void)state;
    Session session = start("[pmutop]\nfourth_meters = hostname:graph battery:BAR\n");
    assert_list(&session.warnings, "\n",
                "f:2: unknown meter 'hostname:graph' is kept but not used");
    assert_meters(&session.before.meters[3], "battery:bar");
    finish(&session);
}

static void any_series_of_changes_reads_back_as_it_was_left(void **state) {
    (void)state;
    for (unsigned first_seed = 0; first_seed < 200; first_seed++) {
        unsigned seed = first_seed;
        Session session = start("");
        for (int round = 0; round < 6; round++) {
            for (size_t n = pick(&seed, 12); n > 0; n--)
                change_at_random(&session.after, &seed);
            Buffer text = save(&session);
            Session next = start(buffer_text(&text));
            if (!settings_equal(&next.before, &session.after) || next.warnings.count > 0)
                fail_msg("seed %u, round %d:\n%s", first_seed, round, buffer_text(&text));
            buffer_free(&text);
            finish(&session);
            session = next;
        }
        finish(&session);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_version_1_file_opens_whole),
        cmocka_unit_test(a_section_adds_a_screen_or_changes_a_built_in_one),
        cmocka_unit_test(an_untidy_file_reads_like_a_clean_one),
        cmocka_unit_test(a_very_long_line_is_read_to_its_end),
        cmocka_unit_test(a_broken_file_gives_its_line_and_changes_nothing),
        cmocka_unit_test(each_limit_is_met_exactly_and_refused_beyond),
        cmocka_unit_test(what_is_unknown_is_named_and_kept),
        cmocka_unit_test(a_newer_file_is_read_as_far_as_possible_and_loses_nothing),
        cmocka_unit_test(saving_keeps_comments_spacing_and_line_endings),
        cmocka_unit_test(values_from_the_command_line_are_not_saved_even_by_a_rename),
        cmocka_unit_test(adding_a_screen_needs_no_list_of_screens),
        cmocka_unit_test(a_name_that_would_not_read_back_is_refused),
        cmocka_unit_test(editing_one_built_in_column_keeps_the_third),
        cmocka_unit_test(a_style_that_a_meter_lacks_is_named),
        cmocka_unit_test(any_series_of_changes_reads_back_as_it_was_left),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
