#include "machine_support.h"

#include "events/cpus/cpu_model.h"

static const Event *builtin(const Pmu *pmu, EventId id) {
    return &pmu->builtins[id];
}

static void assert_raw(const Pmu *pmu, EventId id, uint64_t code, Notes notes) {
    assert_code(builtin(pmu, id), 0, PERF_TYPE_RAW, code);
    assert_int_equal(builtin(pmu, id)->notes, notes);
}

static void assert_all(const Pmu *pmu, Notes notes) {
    for (EventId id = 0; id < EVENT_NAMED_COUNT; id++)
        assert_int_equal(builtin(pmu, id)->notes, notes);
}

static void assert_obstacle(const Pmu *pmu, const char *part) {
    assert_non_null(pmu_obstacle(pmu));
    assert_has(pmu_obstacle(pmu), part);
    assert_in_range(strlen(pmu_obstacle(pmu)), 1, 60);
}

static void skylake_fills_write_misses_and_l2_with_raw_events(void **state) {
    const Pmu *pmu = machine_play(state, "skylake", kernel_intel);
    assert_code(builtin(pmu, EVENT_L1D_WRITES), 0, PERF_TYPE_HW_CACHE, L1D_WRITE);
    assert_int_equal(builtin(pmu, EVENT_L1D_WRITES)->notes, 0);
    assert_raw(pmu, EVENT_L1D_WRITE_MISSES, 0xe224, NOTE_APPROXIMATE);
    assert_raw(pmu, EVENT_L2_MISSES, 0x3f24, 0);
    assert_int_equal(builtin(pmu, EVENT_FRONTEND_STALLS)->notes, NOTE_UNSUPPORTED);
    assert_string_equal(builtin(pmu, EVENT_CACHE_MISSES)->meaning, "last-level cache misses");
    assert_string_equal(builtin(pmu, EVENT_L1D_WRITE_MISSES)->name, "L1D_WRITE_MISSES");
    assert_null(pmu_obstacle(pmu));
}

static int kernel_intel_refusing_raw(const struct perf_event_attr *event) {
    return is_generic(event) || event->type == PERF_TYPE_SOFTWARE ? kernel_intel(event) : EINVAL;
}

static void intels_generic_read_misses_are_a_marked_last_resort(void **state) {
    const char *const machines[] = {"skylake", "sapphire-rapids"};
    for (size_t i = 0; i < LENGTH(machines); i++) {
        assert_raw(machine_play(state, machines[i], kernel_intel), EVENT_L1D_READ_MISSES, 0x8d1, 0);
        const Event *event = builtin(machine_play(state, machines[i], kernel_intel_refusing_raw),
                                     EVENT_L1D_READ_MISSES);
        assert_code(event, 0, PERF_TYPE_HW_CACHE, L1D_READ_MISS);
        assert_int_equal(event->notes, NOTE_APPROXIMATE);
    }
}

static void a_generic_event_that_opens_wins_over_a_raw_one(void **state) {
    const Pmu *pmu = machine_play(state, "skylake", kernel_with_everything);
    assert_code(builtin(pmu, EVENT_L1D_WRITE_MISSES), 0, PERF_TYPE_HW_CACHE, L1D_WRITE_MISS);
    assert_int_equal(builtin(pmu, EVENT_L1D_WRITE_MISSES)->notes, 0);
}

static void zen_counts_reads_and_writes_apart(void **state) {
    const Pmu *pmu = machine_play(state, "zen3", kernel_amd);
    assert_raw(pmu, EVENT_L1D_READS, 0x0129, NOTE_APPROXIMATE);
    assert_raw(pmu, EVENT_L1D_READ_MISSES, 0x8060, NOTE_APPROXIMATE);
    assert_raw(pmu, EVENT_L1D_WRITES, 0x0229, NOTE_APPROXIMATE);
    assert_raw(pmu, EVENT_L1D_WRITE_MISSES, 0x4060, NOTE_APPROXIMATE);
    assert_raw(pmu, EVENT_L2_MISSES, 0x0964, 0);
    assert_string_equal(builtin(pmu, EVENT_CACHE_MISSES)->meaning, "L2 cache misses");
    assert_int_equal(builtin(pmu, EVENT_LLC_READ_MISSES)->notes, NOTE_UNSUPPORTED);
}

static void zen_3_never_takes_the_stall_events_of_zen_1(void **state) {
    const Pmu *pmu = machine_play(state, "zen3", kernel_with_everything);
    assert_raw(pmu, EVENT_FRONTEND_STALLS, 0xa9, 0);
    assert_int_equal(builtin(pmu, EVENT_BACKEND_STALLS)->notes, NOTE_UNSUPPORTED);
}

static int kernel_refusing_raw(const struct perf_event_attr *event) {
    return event->type == PERF_TYPE_RAW ? EINVAL : kernel_amd(event);
}

static void generic_reads_that_include_stores_are_a_marked_last_resort(void **state) {
    const Pmu *pmu = machine_play(state, "zen3", kernel_refusing_raw);
    assert_code(builtin(pmu, EVENT_L1D_READS), 0, PERF_TYPE_HW_CACHE, 0);
    assert_int_equal(builtin(pmu, EVENT_L1D_READS)->notes, NOTE_APPROXIMATE);
    assert_has(builtin(pmu, EVENT_L1D_READS)->meaning, "with stores");
    assert_int_equal(builtin(pmu, EVENT_L1D_WRITES)->notes, NOTE_UNSUPPORTED);
}

static void neoverse_has_four_exact_l1d_events(void **state) {
    const Pmu *pmu = machine_play(state, "neoverse-n1", kernel_amd);
    assert_raw(pmu, EVENT_L1D_READS, 0x40, 0);
    assert_raw(pmu, EVENT_L1D_WRITES, 0x41, 0);
    assert_raw(pmu, EVENT_L1D_READ_MISSES, 0x42, 0);
    assert_raw(pmu, EVENT_L1D_WRITE_MISSES, 0x43, 0);
    assert_raw(pmu, EVENT_L2_MISSES, 0x17, 0);
    assert_string_equal(builtin(pmu, EVENT_CACHE_MISSES)->meaning, "L1 data cache misses");
}

static void an_emulated_arm_cpu_gets_no_event_that_would_count_0(void **state) {
    const Pmu *pmu = machine_play(state, "qemu-arm", kernel_qemu);
    for (EventId id = 0; id < EVENT_NAMED_COUNT; id++)
        assert_int_equal(builtin(pmu, id)->notes, id <= EVENT_INSTRUCTIONS ? 0 : NOTE_UNSUPPORTED);
}

static void a_hybrid_cpu_gets_a_code_for_each_core_type(void **state) {
    const Pmu *pmu = machine_play(state, "alder-lake", kernel_intel);
    const Event *instructions = builtin(pmu, EVENT_INSTRUCTIONS);
    assert_int_equal(instructions->runs_on, 3);
    assert_code(instructions, 0, PERF_TYPE_HARDWARE, 0x400000001);
    assert_code(instructions, 1, PERF_TYPE_HARDWARE, 0xa00000001);
    const Event *misses = builtin(pmu, EVENT_L1D_WRITE_MISSES);
    assert_int_equal(misses->runs_on, 3);
    assert_int_equal(misses->counted_on, 1);
    assert_has(misses->meaning, "not on cpu_atom");
    assert_int_equal(builtin(pmu, EVENT_L1D_READ_MISSES)->counted_on, 3);
}

static int kernel_arm_before_6_6(const struct perf_event_attr *event) {
    return is_generic(event) && event->config >> 32 ? ENOENT : 0;
}

static void big_little_is_counted_where_generic_events_cannot_be_aimed(void **state) {
    const Pmu *pmu = machine_play(state, "big-little", kernel_arm_before_6_6);
    assert_code(builtin(pmu, EVENT_CYCLES), 0, 8, 0x11);
    assert_code(builtin(pmu, EVENT_CYCLES), 1, 9, 0x11);
    const Event *reads = builtin(pmu, EVENT_L1D_READS);
    assert_code(reads, 0, 8, 0x04);
    assert_code(reads, 1, 9, 0x40);
    assert_int_equal(reads->notes, NOTE_APPROXIMATE);
    assert_int_equal(builtin(pmu, EVENT_L1D_WRITES)->counted_on, 2);
}

static void without_a_pmu_in_sysfs_only_generic_events_are_tried(void **state) {
    const Pmu *pmu = machine_play(state, "virtual", kernel_with_everything);
    assert_code(builtin(pmu, EVENT_L1D_READS), 0, PERF_TYPE_HW_CACHE, 0);
    for (EventId id = 0; id < EVENT_NAMED_COUNT; id++)
        assert_int_equal(builtin(pmu, id)->notes, id == EVENT_L2_MISSES ? NOTE_UNSUPPORTED : 0);
}

static void without_a_pmu_everything_is_unsupported(void **state) {
    const Pmu *pmu = machine_play(state, "virtual", kernel_without_pmu);
    assert_all(pmu, NOTE_UNSUPPORTED);
    assert_obstacle(pmu, "no PMU");
}

static void the_scope_is_the_widest_allowed_unless_one_is_asked_for(void **state) {
    const Pmu *pmu = machine_play(state, "skylake", kernel_intel);
    assert_int_equal(pmu_scope(pmu), SCOPE_USER_KERNEL);
    assert_false(builtin(pmu, EVENT_CYCLES)->exclude_kernel);
    pmu = machine_probe(*state, kernel_intel, SCOPE_USER, 0);
    assert_true(builtin(pmu, EVENT_CYCLES)->exclude_kernel);
    pmu = machine_probe(*state, kernel_paranoid_2, SCOPE_WIDEST, 0);
    assert_int_equal(pmu_scope(pmu), SCOPE_USER);
    assert_true(builtin(pmu, EVENT_CYCLES)->exclude_kernel);
    assert_int_equal(builtin(pmu, EVENT_CYCLES)->notes, 0);
}

static void a_refused_scope_denies_events_but_does_not_hide_missing_ones(void **state) {
    machine_unpack(*state, "skylake");
    const Pmu *pmu = machine_probe(*state, kernel_paranoid_2, SCOPE_USER_KERNEL, 0);
    assert_int_equal(pmu_scope(pmu), SCOPE_USER_KERNEL);
    assert_int_equal(builtin(pmu, EVENT_CYCLES)->notes, NOTE_DENIED);
    assert_int_equal(builtin(pmu, EVENT_L1D_WRITE_MISSES)->notes, NOTE_DENIED);
    assert_int_equal(builtin(pmu, EVENT_BACKEND_STALLS)->notes, NOTE_UNSUPPORTED);
    assert_obstacle(pmu, "--scope=user");
}

static int kernel_docker(const struct perf_event_attr *event) {
    (void)event;
    return EPERM;
}

static int kernel_without_call(const struct perf_event_attr *event) {
    (void)event;
    return ENOSYS;
}

static void each_refusal_of_all_events_is_traced_to_its_cause(void **state) {
    const Pmu *pmu = machine_play(state, "skylake", kernel_denying);
    assert_all(pmu, NOTE_DENIED);
    assert_obstacle(pmu, "security policy");
    machine_write(*state, "w", "proc/sys/kernel/perf_event_paranoid", "4");
    assert_obstacle(machine_probe(*state, kernel_denying, SCOPE_WIDEST, 0),
                    "sudo sysctl kernel.perf_event_paranoid=2");
    assert_null(pmu_obstacle(machine_probe(*state, kernel_intel, SCOPE_WIDEST, 0)));
    assert_obstacle(machine_probe(*state, kernel_docker, SCOPE_WIDEST, 0), "filter");
    pmu = machine_probe(*state, kernel_without_call, SCOPE_WIDEST, 0);
    assert_all(pmu, NOTE_DENIED);
    assert_obstacle(pmu, "filter");
}

static void a_kernel_without_perf_events_is_not_called_a_filter(void **state) {
    Machine *machine = *state;
    machine_unpack(machine, "virtual");
    char *setting = alloc_format("%s/proc/sys/kernel/perf_event_paranoid", machine->root);
    assert_int_equal(remove(setting), 0);
    free(setting);
    const Pmu *pmu = machine_probe(machine, kernel_without_call, SCOPE_WIDEST, 0);
    assert_all(pmu, NOTE_UNSUPPORTED);
    assert_obstacle(pmu, "kernel has no perf events");
}

static int kernel_never_asked(const struct perf_event_attr *event) {
    fail_msg("an event of type %u was opened", event->type);
    return 0;
}

static void with_counters_off_nothing_is_opened(void **state) {
    machine_unpack(*state, "skylake");
    assert_all(machine_probe(*state, kernel_never_asked, SCOPE_WIDEST, NOTE_OFFLINE), NOTE_OFFLINE);
    Pmu *pmu = machine_probe(*state, kernel_never_asked, SCOPE_WIDEST, NOTE_DISABLED);
    assert_all(pmu, NOTE_DISABLED);
    assert_obstacle(pmu, "--no-counters");
    Event event;
    Error error;
    assert_true(pmu_parse_event(pmu, "page-faults", &event, &error));
    assert_int_equal(event.notes, NOTE_DISABLED);
    assert_true(pmu_parse_event(pmu, "cpu_atom/event=1/", &event, &error));
    assert_int_equal(event.notes, NOTE_DISABLED);
}

static int kernel_before_5_13(const struct perf_event_attr *event) {
    return event->inherit_thread ? EINVAL : 0;
}

static void inherit_thread_is_found_by_probing(void **state) {
    assert_true(pmu_inherits_threads(machine_play(state, "skylake", kernel_paranoid_2)));
    assert_false(pmu_inherits_threads(machine_probe(*state, kernel_before_5_13, SCOPE_WIDEST, 0)));
}

static Uarchs x86_designs(const char *vendor, int family, int model, const char *flags,
                          const char *pmu) {
    char cpuinfo[256];
    snprintf(cpuinfo, sizeof cpuinfo,
             "vendor_id\t: %s\ncpu family\t: %d\nmodel name\t: 85\nmodel\t\t: %d\nflags\t: %s\n",
             vendor, family, model, flags);
    return cpu_model_uarchs(cpuinfo, pmu, "");
}

static void a_model_that_is_not_listed_gets_no_raw_codes(void **state) {
    (void)state;
    assert_int_equal(x86_designs("GenuineIntel", 6, 0x6a, "", "cpu"), UARCH_INTEL | UARCH_ICE_LAKE);
    assert_int_equal(x86_designs("GenuineIntel", 6, 0xfa, "", "cpu"), UARCH_INTEL);
    assert_int_equal(x86_designs("GenuineIntel", 6, 0x155, "", "cpu"), UARCH_INTEL);
    assert_int_equal(x86_designs("GenuineIntel", 6, 0, "", "cpu"), UARCH_INTEL);
    assert_int_equal(x86_designs("GenuineIntel", 19, 0x55, "", "cpu"), UARCH_INTEL);
    assert_int_equal(x86_designs("AuthenticAMD", 0x17, 1, "", "cpu"), UARCH_AMD | UARCH_ZEN);
    assert_int_equal(x86_designs("AuthenticAMD", 0x15, 2, "", "cpu"), UARCH_AMD);
    assert_int_equal(x86_designs("AuthenticAMD", 0x1b, 0x50, "", "cpu"), UARCH_AMD);
    assert_int_equal(x86_designs("CentaurHauls", 6, 0x55, "", "cpu"), 0);
    assert_int_equal(cpu_model_uarchs("", "cpu", ""), 0);
}

static void one_pmu_over_unlike_cores_gets_only_what_they_share(void **state) {
    (void)state;
    assert_int_equal(x86_designs("GenuineIntel", 6, 0x97, "fpu", "cpu"), UARCH_INTEL);
    assert_int_equal(x86_designs("GenuineIntel", 6, 0x97, "fpu hypervisor", "cpu"), UARCH_INTEL);
    assert_int_equal(x86_designs("GenuineIntel", 6, 0xaa, "fpu", "cpu_atom"),
                     UARCH_INTEL | UARCH_CRESTMONT);
    const char *cpuinfo = "processor: 0\nCPU implementer: 0x41\nCPU part: 0xd08\n\n"
                          "processor: 1\nCPU implementer: 0x41\nCPU part: 0xd03\n\n"
                          "processor: 2\nCPU implementer: 0x48\nCPU part: 0xd08\n";
    assert_int_equal(cpu_model_uarchs(cpuinfo, "armv8_pmuv3", "0"), UARCH_ARM | UARCH_ARM_SPLIT);
    assert_int_equal(cpu_model_uarchs(cpuinfo, "armv8_pmuv3", "0-1"), UARCH_ARM);
    assert_int_equal(cpu_model_uarchs(cpuinfo, "armv8_pmuv3", "2"), UARCH_ARM);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(skylake_fills_write_misses_and_l2_with_raw_events),
        cmocka_unit_test(intels_generic_read_misses_are_a_marked_last_resort),
        cmocka_unit_test(a_generic_event_that_opens_wins_over_a_raw_one),
        cmocka_unit_test(zen_counts_reads_and_writes_apart),
        cmocka_unit_test(zen_3_never_takes_the_stall_events_of_zen_1),
        cmocka_unit_test(generic_reads_that_include_stores_are_a_marked_last_resort),
        cmocka_unit_test(neoverse_has_four_exact_l1d_events),
        cmocka_unit_test(an_emulated_arm_cpu_gets_no_event_that_would_count_0),
        cmocka_unit_test(a_hybrid_cpu_gets_a_code_for_each_core_type),
        cmocka_unit_test(big_little_is_counted_where_generic_events_cannot_be_aimed),
        cmocka_unit_test(without_a_pmu_in_sysfs_only_generic_events_are_tried),
        cmocka_unit_test(without_a_pmu_everything_is_unsupported),
        cmocka_unit_test(the_scope_is_the_widest_allowed_unless_one_is_asked_for),
        cmocka_unit_test(a_refused_scope_denies_events_but_does_not_hide_missing_ones),
        cmocka_unit_test(each_refusal_of_all_events_is_traced_to_its_cause),
        cmocka_unit_test(a_kernel_without_perf_events_is_not_called_a_filter),
        cmocka_unit_test(with_counters_off_nothing_is_opened),
        cmocka_unit_test(inherit_thread_is_found_by_probing),
        cmocka_unit_test(a_model_that_is_not_listed_gets_no_raw_codes),
        cmocka_unit_test(one_pmu_over_unlike_cores_gets_only_what_they_share),
    };
    return cmocka_run_group_tests(tests, machine_setup, machine_teardown);
}
