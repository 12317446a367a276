#include "machine_support.h"

static Event parsed(Pmu *pmu, const char *spec) {
    Event event;
    Error error;
    if (!pmu_parse_event(pmu, spec, &event, &error))
        fail_msg("%s", error.message);
    assert_string_equal(event.name, spec);
    return event;
}

static void assert_encodes(Pmu *pmu, const char *spec, uint32_t type, uint64_t config) {
    const Event event = parsed(pmu, spec);
    assert_int_equal(event.notes, 0);
    assert_code(&event, 0, type, config);
}

static void assert_refused(Pmu *pmu, const char *spec, int position, const char *part) {
    Event event;
    Error error;
    if (pmu_parse_event(pmu, spec, &event, &error))
        fail_msg("'%s' was accepted", spec);
    char place[32];
    snprintf(place, sizeof place, "at position %d of", position);
    assert_has(error.message, place);
    assert_has(error.message, part);
}

static void generic_cache_software_and_raw_events_are_spelled_as_in_perf(void **state) {
    Pmu *pmu = machine_play(state, "skylake", kernel_with_everything);
    assert_encodes(pmu, "branch-misses", PERF_TYPE_HARDWARE, 5);
    assert_encodes(pmu, "cpu-cycles", PERF_TYPE_HARDWARE, 0);
    assert_encodes(pmu, "cs", PERF_TYPE_SOFTWARE, 3);
    assert_encodes(pmu, "dTLB-load-misses", PERF_TYPE_HW_CACHE, 0x10003);
    assert_encodes(pmu, "LLC-prefetches", PERF_TYPE_HW_CACHE, 0x202);
    assert_encodes(pmu, "l1d-miss-write", PERF_TYPE_HW_CACHE, 0x10100);
    assert_encodes(pmu, "branch-load-misses", PERF_TYPE_HW_CACHE, 0x10005);
    assert_encodes(pmu, "r08d1", PERF_TYPE_RAW, 0x8d1);
    assert_encodes(pmu, "rffffffffffffffff", PERF_TYPE_RAW, UINT64_MAX);
    assert_encodes(pmu, "L2_MISSES:u", PERF_TYPE_RAW, 0x3f24);
}

static void terms_are_placed_as_the_format_files_say(void **state) {
    Pmu *pmu = machine_play(state, "skylake", kernel_with_everything);
    assert_encodes(pmu, "cpu/event=0xd1,umask=0x08,cmask=1,inv/", PERF_TYPE_RAW, 0x18008d1);
    assert_encodes(pmu, "cpu/event=010,name=ten,period=1000/", PERF_TYPE_RAW, 10);
    assert_encodes(pmu, "cpu/r1a8,edge/", PERF_TYPE_RAW, 0x401a8);
    assert_encodes(pmu, "software/config=2/", PERF_TYPE_SOFTWARE, 2);
    assert_int_equal(parsed(pmu, "cpu/event=0xb7,offcore_rsp=0x3fffc08fff/").codes[0].config1,
                     0x3fffc08fff);
    pmu = machine_play(state, "zen3", kernel_with_everything);
    assert_encodes(pmu, "cpu/event=0x28f,umask=3/", PERF_TYPE_RAW, 0x20000038f);
}

static void a_term_overrides_a_sysfs_event_wherever_it_stands(void **state) {
    Pmu *pmu = machine_play(state, "skylake", kernel_with_everything);
    assert_encodes(pmu, "mem-loads", PERF_TYPE_RAW, 0x1cd);
    assert_int_equal(parsed(pmu, "cpu/mem-loads/").codes[0].config1, 3);
    assert_int_equal(parsed(pmu, "cpu/mem-loads,ldlat=28/").codes[0].config1, 28);
    assert_int_equal(parsed(pmu, "cpu/ldlat=28,mem-loads/").codes[0].config1, 28);
    assert_has(parsed(pmu, "topdown-total-slots").meaning, "in units of 2");

    machine_write(*state, "w", SYSFS_PMUS "/cpu/events/open", "event=1,umask=?");
    assert_encodes(pmu, "cpu/open,umask=2/", PERF_TYPE_RAW, 0x201);
    assert_refused(pmu, "cpu/open/", 5, "'umask' needs a value");
}

static void suffixes_set_the_scope_and_the_precision(void **state) {
    Pmu *pmu = machine_play(state, "skylake", kernel_with_everything);
    const struct {
        const char *spec;
        bool exclude_user, exclude_kernel;
        uint8_t precise;
    } cases[] = {
        {"cycles", false, false, 0},        {"cycles:u", false, true, 0},
        {"cycles:k", true, false, 0},       {"cycles:u:k", false, false, 0},
        {"r08d1:upp", false, true, 2},      {"cycles:ppp", false, false, 3},
        {"cpu/event=1/kp", true, false, 1}, {"cycles:P", false, false, EVENT_PRECISE_MOST},
    };
    for (size_t i = 0; i < LENGTH(cases); i++) {
        const Event event = parsed(pmu, cases[i].spec);
        assert_int_equal(event.exclude_user, cases[i].exclude_user);
        assert_int_equal(event.exclude_kernel, cases[i].exclude_kernel);
        assert_int_equal(event.precise, cases[i].precise);
    }
    pmu = machine_probe(*state, kernel_with_everything, SCOPE_USER, 0);
    assert_true(parsed(pmu, "cycles:p").exclude_kernel);
    assert_false(parsed(pmu, "cycles:k").exclude_kernel);
}

static void a_wrong_spec_gets_its_position_and_the_nearest_name(void **state) {
    Pmu *pmu = machine_play(state, "skylake", kernel_with_everything);
    assert_refused(pmu, "brnach-misses", 1, "'branch-misses'");
    assert_refused(pmu, "dTLB-load-mises:u", 1, "'dTLB-load-misses'");
    assert_refused(pmu, "iTLB-stores", 1, "unknown event");
    assert_refused(pmu, "L1D_READ_MISES", 1, "'L1D_READ_MISSES'");
    assert_refused(pmu, "cpu/event=1,umsk=2/", 13, "'umask'");
    assert_refused(pmu, "cpu/mem-laods/", 5, "'mem-loads'");
    assert_refused(pmu, "cpux/event=1/", 1, "'cpu'");
    assert_refused(pmu, "../type/", 1, "unknown PMU");
    assert_refused(pmu, "cpu/event=0x100/", 5, "at most 0xff");
    assert_refused(pmu, "cpu/event=0x/", 11, "needs a number");
    assert_refused(pmu, "cpu/event=-1/", 11, "needs a number");
    assert_refused(pmu, "cpu/config=0x10000000000000000/", 12, "64 bits");
    assert_refused(pmu, "cpu/event=1", 12, "close");
    assert_refused(pmu, "cpu//", 5, "expected a term");
    assert_refused(pmu, "cpu/event=1,/", 13, "expected a term");
    assert_refused(pmu, "cpu/mem-loads,cpu-cycles/", 15, "only one event");
    assert_refused(pmu, "cycles:ux", 9, "suffix");
    assert_refused(pmu, "r08d1:z", 7, "suffix");
    assert_refused(pmu, "cycles:", 7, "suffix");
    assert_refused(pmu, "cycles:pppp", 11, "precision");
    assert_refused(pmu, "cycles:h", 7, "needs 'u' or 'k'");
    assert_refused(pmu, "page faults", 5, "character");
    assert_refused(pmu, "{cycles,instructions}", 1, "without braces");
    assert_refused(pmu, "", 1, "expected an event");
}

static void a_spec_past_the_limits_is_refused(void **state) {
    Pmu *pmu = machine_play(state, "skylake", kernel_with_everything);
    Buffer spec = {0};
    buffer_add(&spec, "r");
    buffer_repeat(&spec, '0', EVENT_SPEC_MAX - 1);
    assert_encodes(pmu, spec.data, PERF_TYPE_RAW, 0);
    buffer_add(&spec, "0");
    assert_refused(pmu, spec.data, EVENT_SPEC_MAX + 1, "at most 255 bytes");
    buffer_truncate(&spec, 0);
    buffer_add(&spec, "cpu/");
    for (int i = 0; i < SPEC_TERMS_MAX; i++)
        buffer_add(&spec, "inv,");
    buffer_add(&spec, "inv/");
    assert_refused(pmu, spec.data, 133, "more than 32 terms");
    buffer_free(&spec);
}

static void a_sound_spec_that_the_machine_lacks_is_unsupported(void **state) {
    Pmu *pmu = machine_play(state, "virtual", kernel_without_pmu);
    const char *const specs[] = {"cycles", "r08d1", "LLC-loads", "cpu/event=0xd1,umask=8/u",
                                 "armv8_pmuv3_0/l1d_cache/"};
    for (size_t i = 0; i < LENGTH(specs); i++)
        assert_int_equal(parsed(pmu, specs[i]).notes, NOTE_UNSUPPORTED);
    assert_int_equal(parsed(pmu, "page-faults").notes, 0);
    pmu = machine_play(state, "skylake", kernel_with_everything);
    assert_int_equal(parsed(pmu, "power/energy-pkg/").notes, NOTE_UNSUPPORTED);
}

static void events_of_kernel_mode_are_denied_without_it(void **state) {
    Pmu *pmu = machine_play(state, "skylake", kernel_paranoid_2);
    const char *const specs[] = {"context-switches",   "migrations", "cgroup-switches",
                                 "software/config=3/", "cs:k",       "page-faults:k"};
    for (size_t i = 0; i < LENGTH(specs); i++)
        assert_int_equal(parsed(pmu, specs[i]).notes, NOTE_DENIED);
    assert_int_equal(parsed(pmu, "L1-dcache-store-misses:k").notes, NOTE_UNSUPPORTED);
    pmu = machine_probe(*state, kernel_intel, SCOPE_WIDEST, 0);
    assert_int_equal(parsed(pmu, "cs").notes, 0);
    assert_int_equal(parsed(pmu, "cs:u").notes, NOTE_DENIED);
}

static void on_a_hybrid_cpu_a_spec_covers_the_core_types_that_it_names(void **state) {
    Pmu *pmu = machine_play(state, "alder-lake", kernel_intel);
    Event event = parsed(pmu, "r3c");
    assert_code(&event, 0, 4, 0x3c);
    assert_code(&event, 1, 10, 0x3c);
    event = parsed(pmu, "mem-loads");
    assert_code(&event, 0, 4, 0x1cd);
    assert_code(&event, 1, 10, 0x5d0);
    event = parsed(pmu, "cpu_atom/instructions/");
    assert_code(&event, 1, PERF_TYPE_HARDWARE, 0xa00000001);
    assert_int_equal(event.counted_on, 2);
    event = parsed(pmu, "cpu_core/event=0x3c/");
    assert_int_equal(event.counted_on, 1);
    assert_int_equal(event.runs_on, 3);
    assert_int_equal(parsed(pmu, "L1-dcache-load-misses").counted_on, 1);
    assert_int_equal(parsed(pmu, "page-faults").runs_on, 1);
}

static void an_arm_code_counts_only_where_sysfs_shows_it(void **state) {
    Pmu *pmu = machine_play(state, "qemu-arm", kernel_qemu);
    assert_encodes(pmu, "r08", PERF_TYPE_RAW, 0x08);
    assert_int_equal(parsed(pmu, "r03").notes, NOTE_UNSUPPORTED);
    assert_int_equal(parsed(pmu, "armv8_pmuv3/event=0x42/").notes, NOTE_UNSUPPORTED);
    pmu = machine_play(state, "neoverse-n1", kernel_amd);
    assert_encodes(pmu, "armv8_pmuv3/event=0x42/", 8, 0x42);
    assert_encodes(pmu, "L1D_CACHE_REFILL", 8, 0x03);
}

static int kernel_without_exclusions(const struct perf_event_attr *event) {
    return event->type == 9 && (event->exclude_guest || event->exclude_kernel) ? EINVAL : 0;
}

static void guests_are_included_only_on_a_pmu_that_cannot_exclude_them(void **state) {
    Pmu *pmu = machine_play(state, "virtual", kernel_without_exclusions);
    machine_write(*state, "w", SYSFS_PMUS "/msr/type", "9");
    assert_encodes(pmu, "msr/config=0/", 9, 0);
    assert_true(parsed(pmu, "msr/config=0/").include_guest);
    assert_false(parsed(pmu, "cycles").include_guest);
    assert_int_equal(parsed(pmu, "msr/config=0/u").notes, NOTE_DENIED);
}

static void a_clock_that_is_asked_for_one_mode_is_approximate(void **state) {
    Pmu *pmu = machine_play(state, "virtual", kernel_with_everything);
    assert_int_equal(parsed(pmu, "task-clock:k").notes, NOTE_APPROXIMATE);
    assert_int_equal(parsed(pmu, "cpu-clock:u").notes, NOTE_APPROXIMATE);
    assert_int_equal(parsed(pmu, "task-clock:uk").notes, 0);
    assert_int_equal(parsed(pmu, "task-clock").notes, 0);
    assert_int_equal(parsed(pmu, "page-faults:u").notes, 0);
}

static void a_list_splits_at_commas_outside_slashes(void **state) {
    (void)state;
    StringList specs = {0};
    Error error;
    assert_true(event_list_split("cycles:u,cpu/event=1,umask=2/k, r1", &specs, &error));
    assert_int_equal(specs.count, 3);
    assert_string_equal(specs.items[1], "cpu/event=1,umask=2/k");
    assert_string_equal(specs.items[2], "r1");
    assert_false(event_list_split("cs,{a,b}", &specs, &error));
    assert_has(error.message, "position 4");
    assert_has(error.message, "without braces");
    assert_false(event_list_split("cs,,faults", &specs, &error));
    assert_has(error.message, "position 4");
    string_list_free(&specs);
}

static void collect(void *specs, const EventListing *listing) {
    assert_true(*listing->source && listing->description);
    string_list_add(specs, listing->spec);
}

static void every_listed_event_is_accepted(void **state) {
    Pmu *pmu = machine_play(state, "skylake", kernel_with_everything);
    StringList specs = {0};
    pmu_list_events(pmu, collect, &specs);
    assert_true(string_list_find(&specs, "cpu/mem-loads/") < specs.count);
    assert_true(string_list_find(&specs, "L1-dcache-load-misses") < specs.count);
    assert_int_equal(string_list_find(&specs, "power/energy-pkg/"), specs.count);
    for (size_t i = 0; i < specs.count; i++)
        assert_int_equal(parsed(pmu, specs.items[i]).notes, 0);
    string_list_free(&specs);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(generic_cache_software_and_raw_events_are_spelled_as_in_perf),
        cmocka_unit_test(terms_are_placed_as_the_format_files_say),
        cmocka_unit_test(a_term_overrides_a_sysfs_event_wherever_it_stands),
        cmocka_unit_test(suffixes_set_the_scope_and_the_precision),
        cmocka_unit_test(a_wrong_spec_gets_its_position_and_the_nearest_name),
        cmocka_unit_test(a_spec_past_the_limits_is_refused),
        cmocka_unit_test(a_sound_spec_that_the_machine_lacks_is_unsupported),
        cmocka_unit_test(events_of_kernel_mode_are_denied_without_it),
        cmocka_unit_test(on_a_hybrid_cpu_a_spec_covers_the_core_types_that_it_names),
        cmocka_unit_test(an_arm_code_counts_only_where_sysfs_shows_it),
        cmocka_unit_test(guests_are_included_only_on_a_pmu_that_cannot_exclude_them),
        cmocka_unit_test(a_clock_that_is_asked_for_one_mode_is_approximate),
        cmocka_unit_test(a_list_splits_at_commas_outside_slashes),
        cmocka_unit_test(every_listed_event_is_accepted),
    };
    return cmocka_run_group_tests(tests, machine_setup, machine_teardown);
}
