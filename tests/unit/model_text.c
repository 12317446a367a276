#include "model/cgroup_name.h"
#include "model_support.h"
#include "table/filter.h"
#include "table/format.h"

#define ID "0123456789abcdef0123456789abcdef0123456789abcdef0123456789abcdef"

static void numbers_round_across_each_change_of_unit(void **state) {
    (void)state;
    static const struct {
        Format format;
        double number;
        const char *text;
    } cases[] = {
        {FORMAT_COUNT, 0, "0"},
        {FORMAT_COUNT, 0.01, "<0.1"},
        {FORMAT_COUNT, 0.67, "0.7"},
        {FORMAT_COUNT, 9999.4, "9999"},
        {FORMAT_COUNT, 9999.6, "10.0K"},
        {FORMAT_COUNT, 999600, "1.00M"},
        {FORMAT_COUNT, 1.02e9, "1.02G"},
        {FORMAT_COUNT, 1e30, "huge"},
        {FORMAT_BYTES, 999, "999B"},
        {FORMAT_BYTES, 1024, "1.00K"},
        {FORMAT_BYTES, 1023 * 1024, "1.00M"},
        {FORMAT_BYTES, 0x1p47, "128T"},
        {FORMAT_PERCENT, 99.96, "100.0"},
        {FORMAT_PERCENT, 6400, "6400"},
        {FORMAT_RATIO, 0.414, "0.41"},
        {FORMAT_RATIO, 0.002, "0.002"},
        {FORMAT_RATIO, -0.0, "0.00"},
        {FORMAT_RATIO, -12345, "-12.3K"},
        {FORMAT_INTEGER, 4194303, "4194303"},
        {FORMAT_CPU_TIME, 0.29, "0:00.29"},
        {FORMAT_CPU_TIME, 3599.999, "59:59.99"},
        {FORMAT_CPU_TIME, 3723, "1h02:03"},
        {FORMAT_DURATION, 59.9, "0:59"},
        {FORMAT_DURATION, 184360, "2d03h"},
    };
    for (size_t i = 0; i < LENGTH(cases); i++) {
        const Formatted got =
            format_value((Value){cases[i].number, 0}, cases[i].format, STYLE_SHORT);
        assert_string_equal(got.text, cases[i].text);
    }
}

static void assert_long(Value value, Format format, const char *expected) {
    const Formatted got = format_value(value, format, STYLE_LONG);
    assert_string_equal(got.text, expected);
}

static void a_report_gives_counts_in_full_and_marks_estimates(void **state) {
    (void)state;
    assert_long((Value){123456789012, 0}, FORMAT_COUNT, "123456789012");
    assert_long((Value){-1234567.8, 0}, FORMAT_RATIO, "-1234568");
    assert_long((Value){1.5, NOTE_SCALED}, FORMAT_RATIO, "~1.50");
    assert_long((Value){7, NOTE_DENIED}, FORMAT_BYTES, "-1");
    assert_long((Value){7, NOTE_BLANK}, FORMAT_INTEGER, "");
}

static void a_plain_number_reads_back_to_nine_digits(void **state) {
    (void)state;
    uint64_t seed = 5;
    for (int round = 0; round < 10000; round++) {
        double number = ((double)random_below(&seed, 2000000000) - 1e9) * 1e-20;
        for (uint32_t power = random_below(&seed, 40); power > 0; power--)
            number *= 10;
        const Formatted text = format_plain((Value){number, NOTE_SCALED}, FORMAT_RATIO);
        const double error = strtod(text.text, NULL) - number;
        assert_true(error * error <= 1e-16 * number * number);
    }
    const Formatted whole = format_plain((Value){8999999999999999, 0}, FORMAT_COUNT);
    assert_string_equal(whole.text, "8999999999999999");
}

static void a_timestamp_carries_its_rounding_into_the_date(void **state) {
    (void)state;
    Formatted text = format_timestamp(1700000000.05);
    assert_string_equal(text.text, "2023-11-14T22:13:20.050Z");
    text = format_timestamp(1704067199.9996);
    assert_string_equal(text.text, "2024-01-01T00:00:00.000Z");
}

static void a_filter_has_alternatives_and_exclusions(void **state) {
    (void)state;
    static const struct {
        const char *pattern;
        bool matches;
    } cases[] = {
        {"", true},
        {"NGINX", true},
        {"x: w", true},
        {"php", false},
        {"php|worker", true},
        {"php|", false},
        {"!master", true},
        {"!WORKER", false},
        {"nginx|php !master", true},
        {"!", true},
        {"php !master", false},
        {"nginx !a !work", false},
        {"n.*r", false},
        {"worker process!", false},
    };
    for (size_t i = 0; i < LENGTH(cases); i++)
        if (filter_matches(cases[i].pattern, "nginx: worker process") != cases[i].matches)
            fail_msg("wrong for '%s'", cases[i].pattern);
}

static void a_filter_sees_both_the_command_line_and_the_name(void **state) {
    World *world = *state;
    Task *task = world_add(world, 10, 1, "renamed");
    task->command = shared_text_new("python3 job.py");
    assert_true(filter_matches_task("job.py", task));
    assert_true(filter_matches_task("renamed", task));
    assert_false(filter_matches_task("python !renamed", task));
}

static void a_cgroup_is_named_by_its_container_or_unit(void **state) {
    (void)state;
    static const char *const cases[][2] = {
        {"/", "/"},
        {"/batch/job-7", "/batch/job-7"},
        {"/system.slice/docker.service", "docker.service"},
        {"/system.slice/systemd-udevd.service/udev", "systemd-udevd.service/udev"},
        {"/user.slice/user-1000.slice/user@1000.service/app.slice/a.scope",
         "user@1000.service/a.scope"},
        {"/lxc.payload.web/system.slice/ssh.service", "lxc.payload.web/ssh.service"},
        {"/docker/" ID, "docker:0123456789ab"},
        {"/system.slice/docker-" ID ".scope/init.scope", "docker:0123456789ab/init.scope"},
        {"/machine.slice/libpod-" ID ".scope", "podman:0123456789ab"},
        {"/machine.slice/libpod-conmon-" ID ".scope", "conmon:0123456789ab"},
        {"/kubepods/burstable/pod1-2/" ID, "k8s:0123456789ab"},
        {"/kubepods.slice/kubepods-pod1.slice/cri-containerd-" ID ".scope", "k8s:0123456789ab"},
        {"/system.slice/kubepods-pod1.slice:cri-containerd:" ID, "k8s:0123456789ab"},
        {"/docker/0123456789ab", "/docker/0123456789ab"},
    };
    for (size_t i = 0; i < LENGTH(cases); i++) {
        char *name = cgroup_name(cases[i][0]);
        assert_string_equal(name, cases[i][1]);
        free(name);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(numbers_round_across_each_change_of_unit),
        cmocka_unit_test(a_report_gives_counts_in_full_and_marks_estimates),
        cmocka_unit_test(a_plain_number_reads_back_to_nine_digits),
        cmocka_unit_test(a_timestamp_carries_its_rounding_into_the_date),
        cmocka_unit_test(a_filter_has_alternatives_and_exclusions),
        WORLD_TEST(a_filter_sees_both_the_command_line_and_the_name),
        cmocka_unit_test(a_cgroup_is_named_by_its_container_or_unit),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
