/* The codes that each kind of core gets, and the ways in which an event that opens is distrusted.
 */
#include "machine_support.h"

/* Linux maps no L1D write misses on these CPUs, nor read misses on most E cores. */
static int kernel_x86(const struct perf_event_attr *event) {
    return is_cache(event, L1D_WRITE_MISS) ? ENOENT : 0;
}

static int kernel_atom(const struct perf_event_attr *event) {
    return is_cache(event, L1D_READ_MISS) ? ENOENT : kernel_x86(event);
}

static int kernel_silvermont(const struct perf_event_attr *event) {
    return is_cache(event, 0) || is_cache(event, L1D_WRITE) ? ENOENT : kernel_x86(event);
}

static int kernel_without_caches(const struct perf_event_attr *event) {
    return event->type == PERF_TYPE_HW_CACHE ? ENOENT : 0;
}

/* Such as "generic 8d1 -": one word for each event, on one core type. */
static void assert_codes(const Pmu *pmu, size_t core_type, const EventId *ids, size_t count,
                         const char *expected) {
    Buffer text = {0};
    for (size_t i = 0; i < count; i++) {
        const Event *event = &pmu->builtins[ids[i]];
        const EventCode *code = &event->codes[core_type];
        buffer_add(&text, i ? " " : "");
        if (!(event->counted_on >> core_type & 1)) {
            buffer_add(&text, "-");
            continue;
        }
        buffer_add(&text, event->notes & NOTE_APPROXIMATE ? "~" : "");
        if (code->type == PERF_TYPE_HARDWARE || code->type == PERF_TYPE_HW_CACHE)
            buffer_add(&text, "generic");
        else
            buffer_format(&text, "%llx", (unsigned long long)code->config);
    }
    assert_string_equal(buffer_text(&text), expected);
    buffer_free(&text);
}

static void assert_caches(const Pmu *pmu, size_t core_type, const char *expected) {
    const EventId ids[] = {EVENT_L1D_READS, EVENT_L1D_READ_MISSES, EVENT_L1D_WRITES,
                           EVENT_L1D_WRITE_MISSES, EVENT_L2_MISSES};
    assert_codes(pmu, core_type, ids, LENGTH(ids), expected);
}

#define ZEN "~129 ~8060 ~229 ~4060 964"
#define SPLIT "40 42 41 43 17"

static void each_core_has_its_design_and_its_cache_events(void **state) {
    const Uarchs intel = UARCH_INTEL;
    const Uarchs zen = UARCH_AMD | UARCH_ZEN;
    const Uarchs split = UARCH_ARM | UARCH_ARM_SPLIT;
    const Uarchs accesses = UARCH_ARM | UARCH_ARM_ACCESSES;
    const struct {
        const char *machine;
        size_t core_type;
        EventProbe *kernel;
        Uarchs uarchs;
        const char *codes;
    } cores[] = {
        {"broadwell", 0, kernel_x86, intel | UARCH_HASWELL, "generic 8d1 generic ~e224 3f24"},
        {"skylake", 0, kernel_x86, intel | UARCH_SKYLAKE, "generic 8d1 generic ~e224 3f24"},
        {"ice-lake", 0, kernel_x86, intel | UARCH_ICE_LAKE, "generic 8d1 generic ~e224 ~1ff1"},
        {"granite-rapids", 0, kernel_x86, intel | UARCH_GOLDEN_COVE,
         "generic 8d1 generic ~e224 3f24"},
        {"knights-landing", 0, kernel_silvermont, intel | UARCH_SILVERMONT,
         "4004 generic 8004 - ~404"},
        {"goldmont", 0, kernel_atom, intel | UARCH_GOLDMONT, "generic 8d1 generic - ~10d1"},
        {"alder-lake-n", 0, kernel_atom, intel | UARCH_GRACEMONT, "generic 8d1 generic - 124"},
        {"sierra-forest", 0, kernel_atom, intel | UARCH_CRESTMONT, "generic 40d1 generic - 124"},
        {"clearwater-forest", 0, kernel_atom, intel | UARCH_DARKMONT,
         "generic 40d1 generic ~c224 ~80d1"},
        {"alder-lake", 0, kernel_intel, intel | UARCH_GOLDEN_COVE,
         "generic 8d1 generic ~e224 3f24"},
        {"alder-lake", 1, kernel_intel, intel | UARCH_GRACEMONT, "generic 8d1 generic - 124"},
        {"meteor-lake", 0, kernel_intel, intel | UARCH_GOLDEN_COVE,
         "generic 8d1 generic ~e224 3f24"},
        {"meteor-lake", 1, kernel_intel, intel | UARCH_CRESTMONT, "generic 40d1 generic - 124"},
        {"lunar-lake", 0, kernel_intel, intel | UARCH_LION_COVE, "generic 8d1 generic ~6224 3f24"},
        {"lunar-lake", 1, kernel_intel, intel | UARCH_SKYMONT, "generic 40d1 generic - 124"},
        {"arrow-lake-h", 0, kernel_atom, intel | UARCH_LION_COVE, "generic 8d1 generic ~6224 3f24"},
        {"arrow-lake-h", 1, kernel_atom, intel | UARCH_SKYMONT, "generic 40d1 generic - 124"},
        {"arrow-lake-h", 2, kernel_atom, intel | UARCH_CRESTMONT, "generic 40d1 generic - 124"},
        {"panther-lake", 0, kernel_intel, intel | UARCH_LION_COVE,
         "generic 8d1 generic ~6224 ~3f24"},
        {"panther-lake", 1, kernel_intel, intel | UARCH_DARKMONT,
         "generic 40d1 generic ~c224 ~80d1"},
        {"nova-lake", 0, kernel_intel, intel | UARCH_COYOTE_COVE,
         "generic 10d1 generic ~6224 3f24"},
        {"nova-lake", 1, kernel_intel, intel, "generic - generic - -"},
        {"meteor-lake-old-kernel", 0, kernel_without_caches, intel, "- - - - -"},
        {"alder-lake-guest", 0, kernel_x86, intel | UARCH_INTEL_MIXED, "generic - generic - -"},
        {"zen1", 0, kernel_amd, zen, ZEN},
        {"hygon", 0, kernel_amd, zen, ZEN},
        {"zen2", 0, kernel_amd, zen | UARCH_ZEN_2, ZEN},
        {"zen3", 0, kernel_amd, zen | UARCH_ZEN_2, ZEN},
        {"zen4", 0, kernel_amd, zen | UARCH_ZEN_4, ZEN},
        {"zen5", 0, kernel_amd, zen | UARCH_ZEN_5, ZEN},
        {"zen6", 0, kernel_amd, zen | UARCH_ZEN_5, ZEN},
        {"neoverse-n1", 0, kernel_amd, split | UARCH_NEOVERSE_N1, SPLIT},
        {"neoverse-v1", 0, kernel_amd, split | UARCH_NEOVERSE_V1, SPLIT},
        {"cobalt-100", 0, kernel_amd, split | UARCH_NEOVERSE_N2_EARLY, SPLIT},
        {"neoverse-n2", 0, kernel_amd, split | UARCH_NEOVERSE_N2, SPLIT},
        {"neoverse-v2", 0, kernel_amd, split | UARCH_NEOVERSE_V2, SPLIT},
        {"neoverse-v3", 0, kernel_amd, split | UARCH_NEOVERSE_V3, SPLIT},
        {"neoverse-n3", 0, kernel_amd, accesses | UARCH_NEOVERSE_N3, "40 39 41 - 17"},
        {"cortex-a78", 0, kernel_amd, split, SPLIT},
        {"cortex-a720", 0, kernel_amd, accesses, "40 ~39 41 - 17"},
        {"ampereone", 0, kernel_amd, accesses | UARCH_ARM_READ_REFILLS, "40 42 41 - 17"},
        {"ampereone-x", 0, kernel_amd, split, SPLIT},
        {"kunpeng-920", 0, kernel_amd, split, SPLIT},
        {"thunderx2", 0, kernel_amd, split, SPLIT},
        {"apple-m1", 0, kernel_without_caches, UARCH_APPLE, "~a6 ~a3 ~a7 ~a2 -"},
        {"apple-m1", 1, kernel_without_caches, UARCH_APPLE, "~a6 ~a3 ~a7 ~a2 -"},
    };
    for (size_t i = 0; i < LENGTH(cores); i++) {
        const Pmu *pmu = machine_play(state, cores[i].machine, cores[i].kernel);
        if (pmu->cores.items[cores[i].core_type].uarchs != cores[i].uarchs)
            fail_msg("core type %zu of %s has another uarch", cores[i].core_type, cores[i].machine);
        assert_caches(pmu, cores[i].core_type, cores[i].codes);
    }
}

static void a_pmu_without_cpus_is_no_core_type(void **state) {
    const Pmu *pmu = machine_play(state, "alder-lake-p-only", kernel_intel);
    assert_caches(pmu, 0, "generic 8d1 generic ~e224 3f24");
    for (EventId id = 0; id < EVENT_NAMED_COUNT; id++)
        assert_int_equal(pmu->builtins[id].runs_on, 1);

    /* An event that names no PMU would go to the P cores'. */
    machine_unpack(*state, "alder-lake");
    machine_write(*state, "w", "sys/bus/event_source/devices/cpu_core/cpus", "");
    pmu = machine_probe(*state, kernel_intel, SCOPE_WIDEST, 0);
    assert_code(&pmu->builtins[EVENT_INSTRUCTIONS], 0, PERF_TYPE_HARDWARE, 0xa00000001);
    assert_code(&pmu->builtins[EVENT_L1D_READ_MISSES], 0, 10, 0x8d1);
}

static void last_level_misses_are_never_exact_by_an_older_cores_mask(void **state) {
    const EventId id = EVENT_LLC_READ_MISSES;
    const Pmu *pmu = machine_play(state, "lunar-lake", kernel_intel);
    assert_codes(pmu, 0, &id, 1, "~20d1");
    assert_codes(pmu, 1, &id, 1, "~generic");
    assert_codes(machine_play(state, "alder-lake-guest", kernel_intel), 0, &id, 1, "-");
    assert_codes(machine_play(state, "granite-rapids", kernel_intel), 0, &id, 1, "generic");
}

static void arms_branches_and_their_misses_are_both_retired_or_both_speculative(void **state) {
    const EventId ids[] = {EVENT_BRANCHES, EVENT_BRANCH_MISSES};
    assert_codes(machine_play(state, "neoverse-n1", kernel_amd), 0, ids, 2, "21 22");
    assert_codes(machine_play(state, "cortex-a72", kernel_amd), 0, ids, 2, "~12 ~10");
    /* Cortex-A75 has half of the retired pair. */
    machine_write(*state, "w", "sys/bus/event_source/devices/armv8_cortex_a72/events/br_retired",
                  "event=0x0021");
    assert_codes(machine_probe(*state, kernel_amd, SCOPE_WIDEST, 0), 0, ids, 2, "~12 ~10");
}

static Event parsed(Pmu *pmu, const char *spec) {
    Event event;
    Error error;
    assert_true(pmu_parse_event(pmu, spec, &event, &error));
    return event;
}

static int kernel_arm_before_5_13(const struct perf_event_attr *event) {
    return event->type == PERF_TYPE_HARDWARE && event->config >> 32 ? EINVAL : kernel_amd(event);
}

static void big_little_takes_no_cache_event_that_the_kernel_would_misaim(void **state) {
    Pmu *pmu = machine_play(state, "big-little", kernel_arm_before_5_13);
    assert_caches(pmu, 0, "~4 ~3 - - 17");
    assert_code(&pmu->builtins[EVENT_DTLB_READ_MISSES], 1, 9, 0x05);
    assert_int_equal(parsed(pmu, "L1-dcache-loads").notes, NOTE_UNSUPPORTED);
    pmu = machine_play(state, "big-little", kernel_amd);
    assert_int_equal(parsed(pmu, "L1-dcache-loads").notes, 0);
}

static int only_architectural_events_count(const struct perf_event_attr *event) {
    return event->type == PERF_TYPE_HARDWARE ? 0 : ENODATA;
}

static int nothing_counts(const struct perf_event_attr *event) {
    assert_true(event->exclude_kernel && !event->exclude_user);
    return ENODATA;
}

static int no_trial_gets_a_counter(const struct perf_event_attr *event) {
    (void)event;
    return EBUSY;
}

static int never_tried(const struct perf_event_attr *event) {
    fail_msg("an event of type %u was tried", event->type);
    return 0;
}

static Pmu *play_with_trial(Machine *machine, const char *name, EventProbe *kernel,
                            EventProbe *trial) {
    machine_unpack(machine, name);
    machine->trial = trial;
    return machine_probe(machine, kernel, SCOPE_WIDEST, 0);
}

static void an_event_that_a_hypervisor_filters_is_unsupported_by_any_name(void **state) {
    Pmu *pmu = play_with_trial(*state, "sapphire-rapids-guest", kernel_intel,
                               only_architectural_events_count);
    assert_caches(pmu, 0, "- - - - -");
    assert_int_equal(pmu->builtins[EVENT_BRANCH_MISSES].notes, 0);
    assert_null(pmu_obstacle(pmu));
    const char *const specs[] = {"L2_MISSES:k", "L1-dcache-loads", "r08d1",
                                 "cpu/event=0xd1,umask=8/"};
    for (size_t i = 0; i < LENGTH(specs); i++) {
        const Event event = parsed(pmu, specs[i]);
        assert_int_equal(event.notes, NOTE_UNSUPPORTED);
        assert_has(event.meaning, "hypervisor");
    }
    /* The loop need not fire these. */
    assert_int_equal(parsed(pmu, "r01c7").notes, 0);
    assert_int_equal(parsed(pmu, "page-faults").notes, 0);
}

static void a_guest_in_which_nothing_counts_says_so(void **state) {
    const Pmu *pmu = play_with_trial(*state, "sapphire-rapids-guest", kernel_intel, nothing_counts);
    assert_has(pmu_obstacle(pmu), "hypervisor");
}

static int only_arms_common_events_count(const struct perf_event_attr *event) {
    return event->type == PERF_TYPE_RAW && event->config >= 0x39 ? ENODATA : 0;
}

static void on_arm_a_filtered_event_gives_way_to_the_next_best(void **state) {
    assert_caches(play_with_trial(*state, "neoverse-v1", kernel_amd, only_arms_common_events_count),
                  0, "~generic ~generic - - 17");
}

static void an_event_is_trusted_unless_its_trial_shows_otherwise(void **state) {
    const char *const all = "generic 8d1 generic ~e224 3f24";
    assert_caches(
        play_with_trial(*state, "sapphire-rapids-guest", kernel_intel, no_trial_gets_a_counter), 0,
        all);
    assert_caches(play_with_trial(*state, "sapphire-rapids", kernel_intel, never_tried), 0, all);
    play_with_trial(*state, "virtual", kernel_with_everything, never_tried);
    play_with_trial(*state, "sapphire-rapids-guest", kernel_denying, never_tried);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(each_core_has_its_design_and_its_cache_events),
        cmocka_unit_test(a_pmu_without_cpus_is_no_core_type),
        cmocka_unit_test(last_level_misses_are_never_exact_by_an_older_cores_mask),
        cmocka_unit_test(arms_branches_and_their_misses_are_both_retired_or_both_speculative),
        cmocka_unit_test(big_little_takes_no_cache_event_that_the_kernel_would_misaim),
        cmocka_unit_test(an_event_that_a_hypervisor_filters_is_unsupported_by_any_name),
        cmocka_unit_test(a_guest_in_which_nothing_counts_says_so),
        cmocka_unit_test(on_arm_a_filtered_event_gives_way_to_the_next_best),
        cmocka_unit_test(an_event_is_trusted_unless_its_trial_shows_otherwise),
    };
    return cmocka_run_group_tests(tests, machine_setup, machine_teardown);
}
