#include "model_support.h"
#include "proc/parse/parse.h"

#include <sys/syscall.h>

#define STAT_TAIL                                                                                  \
    " D 7 8 9 34819 -1 4194304 100 101 12 13 140 15 16 17 -51 -5 3 0 2200 23 24 "                  \
    "18446744073709551615 26 27 28 0 0 0 0 0 0 0 0 0 17 39"

static void stat_gives_each_field(void **state) {
    (void)state;
    static const char text[] = "42 (name)" STAT_TAIL " 0 0\n";
    ProcStat stat;
    assert_true(parse_stat(text, strlen(text), &stat));
    assert_int_equal(stat.state, 'D');
    assert_int_equal(stat.ppid, 7);
    assert_int_equal(stat.tty, 34819);
    assert_int_equal(stat.minor_faults, 100);
    assert_int_equal(stat.major_faults, 12);
    assert_int_equal(stat.cpu_ticks, 155);
    assert_int_equal(stat.priority, -51);
    assert_int_equal(stat.nice, -5);
    assert_int_equal(stat.threads, 3);
    assert_int_equal(stat.start_ticks, 2200);
    assert_int_equal(stat.processor, 39);
    assert_false(stat.kernel);
}

static void a_state_of_0_from_an_emulator_is_unknown(void **state) {
    (void)state;
    static const char text[] = "20 (odd) 0 10 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0\n";
    ProcStat stat;
    assert_true(parse_stat(text, strlen(text), &stat));
    assert_int_equal(stat.state, '?');
    assert_int_equal(stat.ppid, 10);
}

static void a_name_cannot_forge_the_fields_after_it(void **state) {
    (void)state;
    static const char *const names[] = {"a) R 1 (b", "two\nlines", "", ")", "((", ") Z 0 0 0 0 0 "};
    for (size_t i = 0; i < LENGTH(names); i++) {
        char *text = alloc_format("42 (%s)" STAT_TAIL "\n", names[i]);
        ProcStat stat;
        assert_true(parse_stat(text, strlen(text), &stat));
        assert_string_equal(stat.comm, names[i]);
        assert_int_equal(stat.state, 'D');
        assert_int_equal(stat.ppid, 7);
        free(text);
    }
}

static void a_name_past_the_limit_is_cut(void **state) {
    (void)state;
    char *text = alloc_format("42 (%0200d)" STAT_TAIL "\n", 0);
    ProcStat stat;
    assert_true(parse_stat(text, strlen(text), &stat));
    assert_int_equal(strlen(stat.comm), COMM_MAX - 1);
    free(text);
}

static void a_stat_that_is_cut_anywhere_is_refused(void **state) {
    (void)state;
    static const char whole[] = "42 (a) R 1 (b)" STAT_TAIL "\n";
    for (size_t length = 0; length < strlen(whole); length++) {
        char *text = alloc_substring(whole, length);
        ProcStat stat;
        assert_false(parse_stat(text, length, &stat));
        free(text);
    }
}

static void a_number_that_overflows_or_may_be_cut_is_refused(void **state) {
    (void)state;
    uint64_t numbers[2];
    assert_true(parse_numbers("18446744073709551615\t2\n", numbers, 2));
    assert_int_equal(numbers[0], UINT64_MAX);
    assert_int_equal(numbers[1], 2);
    assert_false(parse_numbers("18446744073709551616 2\n", numbers, 2));
    assert_false(parse_numbers("1 2", numbers, 2));
    assert_false(parse_numbers("1\n2\n", numbers, 2));
    assert_false(parse_numbers("1 -2\n", numbers, 2));
}

static void a_key_matches_only_whole_and_at_the_start_of_a_line(void **state) {
    (void)state;
    static const char text[] = "Name:\tVmSwap: 9 \ncancelled_write_bytes: 1\nwrite_bytes_2: 2\n"
                               "write_bytes: 3\nse.nr_migrations     :     4\n";
    uint64_t number = 0;
    assert_false(parse_field(text, "VmSwap", &number));
    assert_true(parse_field(text, "write_bytes", &number));
    assert_int_equal(number, 3);
    assert_true(parse_field(text, "se.nr_migrations", &number));
    assert_int_equal(number, 4);
}

static void cpus_keep_their_numbers_and_guest_time_is_not_added_twice(void **state) {
    (void)state;
    KernelStat stat = {0};
    assert_true(parse_kernel_stat("cpu  100 20 30 400 50 6 7 8 90 10\ncpu0 1 2 3 4\ncpu5 5 6 7 8\n"
                                  "intr 1 2\nbtime 1700000000\nprocesses 77\nprocs_running 3\n",
                                  &stat));
    const uint64_t expected[TIME_KIND_COUNT] = {
        [TIME_USER] = 100, [TIME_NICE] = 20,      [TIME_SYSTEM] = 30,
        [TIME_IDLE] = 450, [TIME_INTERRUPT] = 13, [TIME_STEAL] = 8};
    assert_memory_equal(stat.all.ticks, expected, sizeof expected);
    assert_int_equal(stat.cpu_count, 2);
    assert_int_equal(stat.cpus[1].number, 5);
    assert_int_equal(stat.cpus[1].ticks[TIME_SYSTEM], 7);
    assert_int_equal(stat.boot_time, 1700000000);
    assert_int_equal(stat.forks, 77);
    assert_int_equal(stat.running, 3);
    assert_false(parse_kernel_stat("cpu  1 2 3 4\ncpu0 1 2 3 4 5", &stat));
    assert_false(parse_kernel_stat("", &stat));
    free(stat.cpus);
}

static void used_memory_stays_between_nothing_and_the_total(void **state) {
    (void)state;
    static const struct {
        const char *lines;
        uint64_t used;
    } cases[] = {
        {"MemAvailable: 600 kB\n", 400},
        {"MemAvailable: 0 kB\n", 1000},
        {"", 730},
        {"MemAvailable: 5000 kB\n", 730},
        {"MemAvailable: 5000 kB\nSReclaimable: 9000 kB\n", 0},
    };
    for (size_t i = 0; i < LENGTH(cases); i++) {
        char *text = alloc_format("MemTotal: 1000 kB\nMemFree: 100 kB\n%sBuffers: 20 kB\n"
                                  "SwapCached: 7 kB\nCached: 200 kB\nShmem: 50 kB\n"
                                  "SwapTotal: 64 kB\nSwapFree: 60 kB\n",
                                  cases[i].lines);
        Memory memory;
        assert_true(parse_meminfo(text, &memory));
        assert_int_equal(memory.used, cases[i].used * 1024);
        assert_in_range(memory.used + memory.buffers + memory.cache, 0, 1000 * 1024);
        assert_int_equal(memory.swap_used, 4096);
        free(text);
    }
    assert_false(parse_meminfo("MemTotal: 10", &(Memory){0}));
}

static void the_cgroup_comes_from_the_hierarchy_that_says_most(void **state) {
    (void)state;
    static const char *const cases[][2] = {
        {"0::/a:b c\n", "/a:b c"},
        {"0::/\n", "/"},
        {"4:cpu,cpuacct:/cpu\n1:name=systemd:/unit\n0::/unified\n", "/unified"},
        {"5:memory:/memory\n4:cpu,cpuacct:/cpu\n1:name=systemd:/unit\n0::/\n", "/cpu"},
        {"5:memory:/memory\n4:cpu,cpuacct:/\n1:name=systemd:/unit\n", "/unit"},
    };
    Buffer path = {0};
    for (size_t i = 0; i < LENGTH(cases); i++) {
        assert_true(parse_cgroup(cases[i][0], &path));
        assert_string_equal(path.data, cases[i][1]);
    }
    assert_false(parse_cgroup("0::/cut", &path));
    buffer_free(&path);
}

static void a_system_call_is_named_only_where_its_number_is_understood(void **state) {
    (void)state;
    SyscallName name;
    char *text = alloc_format("%d 0x3 0x0 0x0 0x0 0x0 0x0 0x7ffc00001000 0x401000\n", SYS_ppoll);
    assert_true(parse_syscall(text, &name));
    assert_string_equal(name.text, "ppoll");
    free(text);
    assert_true(parse_syscall("99999 0x0 0x7ffc00001000 0x401000\n", &name));
    assert_string_equal(name.text, "#99999");
    assert_true(parse_syscall("3 0x0 0xffd01000 0xf7f01000\n", &name));
    assert_int_equal(name.text[0] == '#', sizeof(void *) == 8);
    assert_true(parse_syscall("running\n", &name));
    assert_string_equal(name.text, "");
    assert_false(parse_syscall("20", &name));
    uint64_t arguments[2];
    assert_true(parse_syscall_arguments("72 0x1f 0x7 0x0 0x7ffc00001000 0x401000\n", arguments, 2));
    assert_true(arguments[0] == 31 && arguments[1] == 7);
    assert_false(parse_syscall_arguments("-1 0x7ffc00001000 0x401000\n", arguments, 2));
    assert_false(parse_syscall_arguments("72 0x1f 0x7", arguments, 2));
}

static void a_lock_has_its_process_and_inode(void **state) {
    (void)state;
    FileLock lock;
    assert_true(parse_lock("1: POSIX  ADVISORY  WRITE 812 08:01:4711 0 EOF\n", &lock));
    assert_true(!lock.waits && lock.pid == 812 && lock.inode == 4711);
    assert_true(parse_lock("12:  -> OFDLCK ADVISORY  READ -1 fe:00:9 0 99\n", &lock));
    assert_true(lock.waits && lock.pid == -1 && lock.inode == 9);
    assert_false(parse_lock("1: -> LEASE  BREAKER   WRITE 5 <none>:0 0 EOF\n2: 3 \n", &lock));
    assert_true(lock.waits);
    assert_false(parse_lock("1: FLOCK  ADVISORY  WRITE 812 08:01:47", &lock));
}

static void arguments_are_joined_and_the_program_is_found(void **state) {
    (void)state;
    /* A bar stands for NUL. */
    static const char *const cases[][3] = {
        {"/usr/bin/make|-C|a/b|", "/usr/bin/make -C a/b", "make"},
        {"/opt/My App/run|-x|", "/opt/My App/run -x", "run"},
        {"sshd: ana@pts/0||||", "sshd: ana@pts/0", "sshd:"},
        {"||", "", ""},
    };
    for (size_t i = 0; i < LENGTH(cases); i++) {
        Buffer text = {0};
        for (const char *next = cases[i][0]; *next; next++)
            buffer_append(&text, *next == '|' ? "" : next, 1);
        uint32_t start = 0;
        uint32_t end = 0;
        parse_cmdline(&text, &start, &end);
        assert_string_equal(text.data, cases[i][1]);
        buffer_truncate(&text, end);
        assert_string_equal(text.data + start, cases[i][2]);
        buffer_free(&text);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(stat_gives_each_field),
        cmocka_unit_test(a_state_of_0_from_an_emulator_is_unknown),
        cmocka_unit_test(a_name_cannot_forge_the_fields_after_it),
        cmocka_unit_test(a_name_past_the_limit_is_cut),
        cmocka_unit_test(a_stat_that_is_cut_anywhere_is_refused),
        cmocka_unit_test(a_number_that_overflows_or_may_be_cut_is_refused),
        cmocka_unit_test(a_key_matches_only_whole_and_at_the_start_of_a_line),
        cmocka_unit_test(cpus_keep_their_numbers_and_guest_time_is_not_added_twice),
        cmocka_unit_test(used_memory_stays_between_nothing_and_the_total),
        cmocka_unit_test(the_cgroup_comes_from_the_hierarchy_that_says_most),
        cmocka_unit_test(a_system_call_is_named_only_where_its_number_is_understood),
        cmocka_unit_test(a_lock_has_its_process_and_inode),
        cmocka_unit_test(arguments_are_joined_and_the_program_is_found),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
