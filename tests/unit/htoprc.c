/* The fixtures are files that htop 3.2.2 and 3.5.3 saved. */
#include "config_support.h"

#include "config/htoprc.h"

typedef struct {
    Settings settings;
    StringList left_out;
} Result;

static Result import_file(const char *path) {
    Result result = {0};
    settings_init(&result.settings);
    Error error;
    assert_true(htoprc_import(path, &result.settings, &result.left_out, &error));
    return result;
}

static Result import_text(const char *text) {
    Result result = {0};
    settings_init(&result.settings);
    Ini ini = parsed(text);
    Error error;
    assert_true(htoprc_apply(&ini, &result.settings, &result.left_out, &error));
    ini_free(&ini);
    return result;
}

static void finish(Result *result) {
    settings_free(&result->settings);
    string_list_free(&result->left_out);
}

static void assert_screen(const Screen *screen, const char *columns, const char *sort,
                          bool reverse) {
    assert_list(&screen->columns, " ", columns);
    assert_string_equal(screen->sort, sort);
    assert_int_equal(screen->reverse, reverse);
}

static void htops_defaults_lose_only_two_columns(void **state) {
    (void)state;
    Result result = import_file("tests/fixtures/htoprc/3.5-default");
    assert_screens(&result.settings, "Main,I/O,Bottleneck,Waits,Counters,L1D,Kernel,Limits");
    assert_screen(&result.settings.screens[0],
                  "PID USER PRIORITY NICE M_VIRT M_RESIDENT M_PRIV STATE PERCENT_CPU PERCENT_MEM "
                  "TIME COMMAND",
                  "PERCENT_CPU", false);
    assert_screen(&result.settings.screens[1],
                  "PID USER IO_PRIORITY IO_RATE IO_READ_RATE IO_WRITE_RATE COMMAND", "IO_RATE",
                  false);
    assert_list(&result.left_out, "\n",
                "column PERCENT_SWAP_DELAY of screen I/O\ncolumn PERCENT_IO_DELAY of screen I/O");
    finish(&result);
}

static void screens_sort_meters_and_options_are_brought(void **state) {
    (void)state;
    Result result = import_file("tests/fixtures/htoprc/3.2-changed");
    const Settings *settings = &result.settings;
    assert_screens(settings, "Main,NewKernel,I/O,Bottleneck,Waits,Counters,L1D,Kernel,Limits");
    assert_string_equal(settings->screens[0].sort, "PERCENT_MEM");
    assert_true(settings->screens[0].reverse);
    assert_screen(&settings->screens[1], "PGRP MAJFLT PID COMMAND", "PID", false);
    assert_meters(&settings->meters[0], "cpus:graph memory:bar swap:bar");
    assert_meters(&settings->meters[1], "tasks:text load:text uptime:text counters:text");
    assert_int_equal(settings->options[OPTION_DELAY], 2000);
    assert_int_equal(settings->options[OPTION_COLORS], COLORS_LIGHT);
    assert_int_equal(settings->options[OPTION_KERNEL_THREADS], 1);
    assert_int_equal(settings->options[OPTION_USER_THREADS], 0);
    assert_int_equal(settings->options[OPTION_FULL_PATHS], 0);
    assert_int_equal(settings->options[OPTION_TREE], 0);
    assert_string_equal(result.left_out.items[0], "column PERCENT_SWAP_DELAY of screen I/O");
    for (size_t i = 0; i < result.left_out.count; i++)
        assert_null(strstr(result.left_out.items[i], "meter"));
    finish(&result);
}

static void a_tree_comes_with_its_own_order(void **state) {
    (void)state;
    Result result = import_file("tests/fixtures/htoprc/3.5-changed");
    assert_int_equal(result.settings.options[OPTION_TREE], 1);
    assert_string_equal(result.settings.screens[0].sort, "PID");
    assert_false(result.settings.screens[0].reverse);
    assert_string_equal(result.left_out.items[0],
                        "sorting screen Main by PERCENT_MEM outside the tree");
    finish(&result);
}

static void numbered_fields_and_two_meter_lists_are_understood(void **state) {
    (void)state;
    Result result = import_text("fields=0 48 39 112 999 1 \nsort_key=39\nsort_direction=1\n"
                                "left_meters=LeftCPUs2 MemorySwap Battery\nleft_meter_modes=1 2 2\n"
                                "right_meters=RightCPUs2 CPU\nright_meter_modes=1 2\n"
                                "cpu_count_from_zero=0\nshow_cpu_frequency=1\ndelay=soon\nstray\n");
    assert_screen(&result.settings.screens[0], "PID USER M_RESIDENT CGROUP COMMAND", "M_RESIDENT",
                  false);
    assert_meters(&result.settings.meters[0], "cpus:bar memory_swap:text battery:text");
    assert_meters(&result.settings.meters[1], "cpu_average:text counters:text");
    assert_int_equal(result.settings.options[OPTION_CPUS_FROM_ONE], 1);
    assert_int_equal(result.settings.options[OPTION_CPU_FREQUENCY], 1);
    assert_list(&result.left_out, "\n",
                "column 999 of screen Main\n"
                "option delay=soon\nline 11, which is not KEY=VALUE");
    finish(&result);
}

static void a_header_comes_with_its_columns_and_styles(void **state) {
    (void)state;
    Result result = import_text(
        "htop_version=3.4\ncolumn_meters_0=LeftCPUs8 Memory Memory Blank Zram Blank HugePages\n"
        "column_meter_modes_0=1 1 3 2 1 2 2\n"
        "column_meters_1=Clock Hostname DateTime System Systemd\ncolumn_meter_modes_1=4 1 2 2 2\n"
        "column_meters_2=DiskIO NetworkIO PressureStallIOFull FileDescriptors\n"
        "column_meter_modes_2=3 3 2 1\nheader_layout=three_25_50_25\n");
    const MeterList *meters = result.settings.meters;
    assert_meters(
        &meters[0],
        "cpus:bar memory:bar memory:graph blank:text zram:bar blank:text huge_pages:text");
    assert_meters(&meters[1], "clock:led hostname:text date_time:text kernel:text counters:text");
    assert_meters(&meters[2],
                  "disk:graph network:graph pressure_io_full:text file_descriptors:bar");
    assert_string_equal(header_layout_names[result.settings.options[OPTION_HEADER_LAYOUT]],
                        "three_25_50_25");
    assert_list(&result.left_out, "\n", "the bar style of meter Hostname\nmeter Systemd");
    finish(&result);

    result = import_text("htop_version=3.4\nheader_layout=one_100\ncolumn_meters_0=CPU\n");
    assert_meters(&result.settings.meters[0], "cpu_average:bar counters:text");
    assert_meters(&result.settings.meters[2], "");
    finish(&result);
}

static void no_screen_of_htops_replaces_a_counter_screen_or_another_of_its_own(void **state) {
    (void)state;
    Result result =
        import_text("screen:L1D=PID\nscreen:a,[b]=PID\nscreen:A,[B]=USER\nscreen:GPU=GPU_TIME\n"
                    "screen:1234567890123456789012345678901 long=PID\n");
    assert_screens(&result.settings, "L1D "
                                     "(htop),a__b_,1234567890123456789012345678901,Main,Bottleneck,"
                                     "Waits,Counters,L1D,Kernel,I/O,Limits");
    assert_string_equal(result.settings.screens[7].sort, "L1D_READ_MISSES");
    assert_list(&result.left_out, "\n",
                "screen A,[B]: there is already a screen named 'a__b_'\n"
                "column GPU_TIME of screen GPU\nscreen GPU: pmutop has none of its columns");
    finish(&result);
}

static void the_columns_of_htops_counter_builds_become_ours(void **state) {
    (void)state;
    Result result = import_text("screen:Cache=PID IPC MCYCLE MINSTR PERCENT_MISS PERCENT_BMISS "
                                "L1DREADS L1DRMISSES L1DWRITES L1DWMISSES\n.sort_key=L1DRMISSES\n");
    assert_screen(&result.settings.screens[0],
                  "PID IPC CYCLES INSTRUCTIONS CACHE_MISS_PERCENT BRANCH_MISS_PERCENT L1D_READS "
                  "L1D_READ_MISSES L1D_WRITES L1D_WRITE_MISSES",
                  "L1D_READ_MISSES", false);
    assert_int_equal(result.left_out.count, 0);
    finish(&result);
}

static void a_screen_of_htops_named_bottleneck_leaves_ours_alone(void **state) {
    (void)state;
    Result result = import_text("screen:Bottleneck=PID\n");
    assert_string_equal(result.settings.screens[0].name, "Bottleneck (htop)");
    finish(&result);
}

static void a_missing_file_or_another_kind_is_refused(void **state) {
    (void)state;
    Result result = {0};
    Error error;
    assert_false(htoprc_import("nowhere", &result.settings, &result.left_out, &error));
    assert_string_equal(error.message, "cannot read nowhere: No such file or directory");
    assert_false(htoprc_import("tests/fixtures/settings/version-1.ini", &result.settings,
                               &result.left_out, &error));
    assert_non_null(strstr(error.message, "it is not an htoprc"));
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(htops_defaults_lose_only_two_columns),
        cmocka_unit_test(screens_sort_meters_and_options_are_brought),
        cmocka_unit_test(a_tree_comes_with_its_own_order),
        cmocka_unit_test(numbered_fields_and_two_meter_lists_are_understood),
        cmocka_unit_test(a_header_comes_with_its_columns_and_styles),
        cmocka_unit_test(no_screen_of_htops_replaces_a_counter_screen_or_another_of_its_own),
        cmocka_unit_test(the_columns_of_htops_counter_builds_become_ours),
        cmocka_unit_test(a_screen_of_htops_named_bottleneck_leaves_ours_alone),
        cmocka_unit_test(a_missing_file_or_another_kind_is_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
