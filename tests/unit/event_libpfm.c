/* libpfm4 has tables only for the architecture that it was built for, so each test skips the CPUs
 * of the others. */
#include "machine_support.h"

#include "events/cpus/encodings.h"

static const struct {
    const char *name;
    Uarchs uarchs;
    const char *absent; /* An event that libpfm4 4.13 lacks there, or spells otherwise. */
} tables[] = {
    {"snb", UARCH_SANDY_BRIDGE, ""},
    {"ivb", UARCH_SANDY_BRIDGE, ""},
    {"hsw", UARCH_HASWELL, ""},
    {"bdw", UARCH_HASWELL, ""},
    {"skl", UARCH_SKYLAKE, ""},
    {"clx", UARCH_SKYLAKE, ""},
    {"icl", UARCH_ICE_LAKE, ""},
    {"icx", UARCH_ICE_LAKE, ""},
    {"spr", UARCH_GOLDEN_COVE, "L2_RQSTS.MISS"},
    {"knl", UARCH_SILVERMONT, ""},
    {"glm", UARCH_GOLDMONT, ""},
    {"amd64_fam17h_zen1", UARCH_ZEN, ""},
    {"amd64_fam17h_zen2", UARCH_ZEN | UARCH_AFTER_ZEN_1, ""},
    {"amd64_fam19h_zen3", UARCH_ZEN | UARCH_AFTER_ZEN_1, ""},
    {"amd64_fam19h_zen4", UARCH_ZEN | UARCH_AFTER_ZEN_1, "UOPS_QUEUE_EMPTY"},
    {"arm_n1", UARCH_ARM | UARCH_ARM_SPLIT, "l1d_cache_lmiss_rd"},
    {"arm_n2", UARCH_ARM | UARCH_ARM_SPLIT, ""},
    {"arm_v1", UARCH_ARM | UARCH_ARM_SPLIT, ""},
    {"arm_v2", UARCH_ARM | UARCH_ARM_SPLIT, ""},
};

static bool knows(Pmu *pmu, const char *spec) {
    Event event;
    Error error;
    return pmu_parse_event(pmu, spec, &event, &error);
}

static Pmu *pmu_knowing(void **state, const char *spec) {
    Pmu *pmu = machine_play(state, "virtual", kernel_with_everything);
    if (!knows(pmu, spec))
        skip();
    return pmu;
}

static Event encoded(Pmu *pmu, const char *spec, uint64_t config) {
    Event event;
    Error error;
    if (!pmu_parse_event(pmu, spec, &event, &error))
        fail_msg("%s", error.message);
    if (!event.counted_on || event.codes[0].config != config)
        fail_msg("%s is %#llx", spec, (unsigned long long)event.codes[0].config);
    return event;
}

static void check_encodings(Pmu *pmu, Uarchs vendor) {
    size_t checked = 0;
    for (size_t i = 0; i < LENGTH(tables); i++) {
        for (const Encoding *row = encoding_table; row < encoding_table + encoding_count; row++) {
            if (row->kind != ENCODING_RAW || !(row->uarchs & tables[i].uarchs & vendor) ||
                strcmp(row->vendor_name, tables[i].absent) == 0)
                continue;
            char spec[EVENT_SPEC_MAX];
            snprintf(spec, sizeof spec, "%s::%s", tables[i].name, row->vendor_name);
            encoded(pmu, spec, row->raw_code);
            checked++;
        }
    }
    assert_true(checked >= 30);
}

static void the_raw_codes_for_intel_and_amd_are_libpfm4s(void **state) {
    check_encodings(pmu_knowing(state, "amd64_fam19h_zen4::RETIRED_INSTRUCTIONS"), UARCH_ARM - 1);
}

static void the_raw_codes_for_arm_are_libpfm4s(void **state) {
    check_encodings(pmu_knowing(state, "arm_v2::INST_RETIRED"), UARCH_ARM | UARCH_ARM_SPLIT);
}

static void intel_names_take_unit_masks_modifiers_and_suffixes(void **state) {
    Pmu *pmu = pmu_knowing(state, "skl::INSTRUCTION_RETIRED");
    encoded(pmu, "skl::mem_load_retired.l1_miss", 0x8d1);
    encoded(pmu, "skl::L2_RQSTS:ALL_RFO:c=2:i:e", 0x284e224);
    Event event = encoded(pmu, "skl::MEM_LOAD_RETIRED:L1_MISS:upp", 0x8d1);
    assert_true(event.exclude_kernel && !event.exclude_user);
    assert_int_equal(event.precise, 2);
    event = encoded(pmu, "skl::L2_RQSTS:k:ALL_RFO", 0xe224);
    assert_true(event.exclude_user && !event.exclude_kernel);
    event = encoded(pmu, "skl::MEM_TRANS_RETIRED:LOAD_LATENCY:ldlat=30", 0x1cd);
    assert_int_equal(event.codes[0].config1, 30);
}

static void amd_names_encode_their_long_event_numbers(void **state) {
    Pmu *pmu = pmu_knowing(state, "amd64_fam19h_zen3::RETIRED_INSTRUCTIONS");
    encoded(pmu, "amd64_fam19h_zen3::LS_DISPATCH:LD_DISPATCH:STORE_DISPATCH:c=1:i", 0x1800329);
    encoded(pmu, "amd64_fam19h_zen3::RETIRED_FUSED_INSTRUCTIONS", 0x1000000d0);
}

static void an_event_of_another_cpu_is_unsupported_though_its_code_would_open(void **state) {
    Pmu *pmu = pmu_knowing(state, "knl::INSTRUCTION_RETIRED");
    Event event;
    Error error;
    assert_true(pmu_parse_event(pmu, "RECYCLEQ.LD_SPLITS", &event, &error));
    assert_int_equal(event.notes, NOTE_UNSUPPORTED);
    assert_has(event.meaning, "another CPU");
}

static void a_misspelt_unit_mask_gets_its_position_and_the_nearest_one(void **state) {
    Pmu *pmu = pmu_knowing(state, "skl::INSTRUCTION_RETIRED");
    Event event;
    Error error;
    assert_false(pmu_parse_event(pmu, "skl::L2_RQSTS:ALL_RF0:u", &event, &error));
    assert_has(error.message, "position 15");
    assert_has(error.message, "'ALL_RFO'");
    assert_false(pmu_parse_event(pmu, "skl::MEM_LOAD_RETIRED", &event, &error));
    assert_has(error.message, "needs a unit mask");
    assert_false(pmu_parse_event(pmu, "skl::L2_RQSTS:ALL_RFO:c=256", &event, &error));
    assert_has(error.message, "value");
    assert_false(pmu_parse_event(pmu, "skl::L2_RQST:ALL_RFO", &event, &error));
    assert_has(error.message, "'skl::L2_RQSTS");
}

/* The library's perf_raw PMU gives a raw code on any architecture, as its Arm tables do. */
static void on_big_little_only_a_common_code_is_spread_over_both_core_types(void **state) {
    pmu_knowing(state, "perf_raw::r3");
    Pmu *pmu = machine_play(state, "big-little", kernel_with_everything);
    Event event = encoded(pmu, "perf_raw::r3", 3);
    assert_code(&event, 0, 8, 3);
    assert_code(&event, 1, 9, 3);
    Error error;
    assert_true(pmu_parse_event(pmu, "perf_raw::rc2", &event, &error));
    assert_int_equal(event.notes, NOTE_UNSUPPORTED);
}

static void the_library_stays_unloaded_for_events_that_do_not_need_it(void **state) {
    Pmu *pmu = machine_play(state, "skylake", kernel_with_everything);
    assert_true(knows(pmu, "cycles:u") && knows(pmu, "r1") && knows(pmu, "mem-loads"));
    assert_false(pmu->libpfm.tried);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_raw_codes_for_intel_and_amd_are_libpfm4s),
        cmocka_unit_test(the_raw_codes_for_arm_are_libpfm4s),
        cmocka_unit_test(intel_names_take_unit_masks_modifiers_and_suffixes),
        cmocka_unit_test(amd_names_encode_their_long_event_numbers),
        cmocka_unit_test(an_event_of_another_cpu_is_unsupported_though_its_code_would_open),
        cmocka_unit_test(a_misspelt_unit_mask_gets_its_position_and_the_nearest_one),
        cmocka_unit_test(on_big_little_only_a_common_code_is_spread_over_both_core_types),
        cmocka_unit_test(the_library_stays_unloaded_for_events_that_do_not_need_it),
    };
    return cmocka_run_group_tests(tests, machine_setup, machine_teardown);
}
