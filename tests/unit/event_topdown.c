/* From a CPU's model, through its events' codes, to shares. */
#include "machine_support.h"
#include "model_support.h"

#include <math.h>

/* Made-up counts, by raw code. */
static const struct {
    uint64_t code;
    double count;
} made_up[] = {
    {0x3c, 1000},        {0x76, 1000},        {0x11, 1000},    {0x1a4, 5200},    {0x2c2, 1310},
    {0x19c, 870},        {0x2a4, 1730},       {0x10e, 1490},   {0x10d, 41},      {0x100030d, 43},
    {0x100d, 53},        {0x10ad, 59},        {0x104010d, 11}, {0x10a4, 1090},   {0x4a6, 190},
    {0x140014a3, 290},   {0x40a6, 31},        {0x20040a6, 37}, {0x40004a3, 410}, {0x2a6, 170},
    {0xc2, 1370},        {0x71, 910},         {0x74, 1810},    {0x72, 1430},     {0x73, 470},
    {0x1000001a0, 1130}, {0x100001ea0, 2390}, {0xc1, 1510},    {0x7aa, 1870},    {0x2d6, 610},
    {0xa2d6, 390},       {0x3e, 1990},        {0x3d, 1670},    {0x3f, 3590},     {0x3a, 1230},
    {0x3b, 1470},        {0x10, 7},           {0x24, 430},     {0x4005, 230},    {0x8162, 61},
    {0x8164, 270},
};

static const char *const share_columns[] = {"RETIRING_PERCENT", "BAD_SPECULATION_PERCENT",
                                            "FRONTEND_BOUND_PERCENT", "BACKEND_BOUND_PERCENT",
                                            "MEMORY_BOUND_PERCENT"};

typedef struct {
    const char *machine;
    size_t core_type;
    double shares[LENGTH(share_columns)]; /* -1 if it is unsupported. */
} Expected;

/* What the metrics of perf 6.12 give for those counts, with its own codes for each event, SMT off,
 * and the matching general events in place of topdown-*. */
static const Expected by_perf[] = {
    {"broadwell", 0, {32.7500, 8.8000, 21.7500, 36.7000, -1}},
    {"skylake", 0, {32.7500, 8.6000, 21.7500, 36.9000, 17.5943}},
    {"ice-lake", 0, {25.1923, 24.7692, 15.7115, 34.3269, 16.8830}},
    {"sapphire-rapids", 0, {25.1923, 25.9423, 15.5962, 33.2692, 20.9615}},
    {"alder-lake", 0, {25.1923, 25.9423, 15.5962, 33.2692, 20.9615}},
    {"alder-lake", 1, {27.4000, 18.2000, 18.2000, 36.2000, -1}},
    {"alder-lake-n", 0, {27.4000, 18.2000, 18.2000, 36.2000, -1}},
    {"meteor-lake", 1, {23.8333, 7.8333, 15.1667, 30.1667, -1}},
    {"sierra-forest", 0, {23.8333, 7.8333, 15.1667, 30.1667, -1}},
    {"zen4", 0, {25.1667, 6.0000, 18.8333, 39.8333, 25.4672}},
    {"zen5", 0, {18.8750, 4.5000, 14.1250, 29.8750, 19.1004}},
    /* perf has no memory share for these. It is the backend's times 230 / 430. */
    {"neoverse-v1", 0, {46.1250, 11.8000, 22.0750, 20.8750, 11.1657}},
    {"cobalt-100", 0, {40.3306, 10.6694, 19.1000, 31.3000, 16.7419}},
    {"neoverse-n2", 0, {23.5959, 7.4041, 39.1000, 31.3000, 16.7419}},
    {"neoverse-v2", 0, {46.1250, 11.8000, 24.1750, 18.7750, 10.0424}},
    /* By the formulas of Arm's telemetry data. */
    {"neoverse-n3", 0, {23.5959, 10.7041, 33.7000, 33.4000, 20.9721}},
    {"neoverse-v3", 0, {53.6347, 16.5653, 13.8000, 16.7000, 10.4860}},
    /* Each count over the slots: 5200, or eight for each cycle. */
    {"lunar-lake", 0, {25.1923, 24.8077, 16.7308, 33.2692, 20.9615}},
    {"lunar-lake", 1, {16.3750, 5.8750, 10.8750, 21.6250, -1}},
};

static double made_up_count(uint64_t code) {
    for (size_t i = 0; i < LENGTH(made_up); i++)
        if (made_up[i].code == code)
            return made_up[i].count;
    fail_msg("no metric has the event r%llx", (unsigned long long)code);
    return 0;
}

/* The machine is gone before anything is computed, as it is for a recording. */
static void take_events(World *world, const char *name, EventProbe *trial) {
    Machine machine = {0};
    machine_unpack(&machine, name);
    machine.trial = trial;
    machine_probe(&machine, kernel_with_everything, SCOPE_WIDEST, 0);
    for (EventId id = 0; id < EVENT_BUILTIN_COUNT; id++)
        pmu_builtin_event(machine.pmu, id, &world->catalog.events.items[id]);
    machine_clear(&machine);
}

/* A process that ran for as long on each of those core types. */
static Task *run_on(World *world, CoreTypes core_types) {
    Task *task = world_add(world, (int32_t)world->snapshot.processes.count + 1, 0, "busy");
    use_cpu(task, 2);
    for (size_t id = EVENT_TOPDOWN; id < EVENT_BUILTIN_COUNT; id++) {
        const Event *event = &world->catalog.events.items[id];
        if (!event->counted_on)
            continue;
        const Notes gap = event->counted_on & core_types ? NOTE_PARTIAL : NOTE_UNSUPPORTED;
        count_event(task, id, 0, core_types & ~event->counted_on ? gap : 0);
        for (size_t type = 0; type < CORE_TYPES_MAX; type++)
            if ((event->counted_on & core_types) >> type & 1)
                usage_edit_count(&task->usage, id)->delta.parts[type] =
                    made_up_count(event->codes[type].config);
    }
    return task;
}

static void assert_share(Value value, double expected, const char *machine, const char *column) {
    const double got = value.notes == NOTE_UNSUPPORTED ? -1 : value.number;
    if (fabs(got - expected) > 1e-4)
        fail_msg("%s of %s is %.4f, not %.4f", column, machine, got, expected);
}

static void each_cpu_gives_the_shares_that_its_makers_metrics_do(void **state) {
    World *world = *state;
    uint32_t tried = 1U << PIPELINE_NONE;
    for (const Expected *row = by_perf; row < by_perf + LENGTH(by_perf); row++) {
        take_events(world, row->machine, NULL);
        tried |= 1U << world->catalog.events.items[EVENT_TOPDOWN].pipelines[row->core_type];
        const Task *task = run_on(world, (CoreTypes)(1U << row->core_type));
        for (size_t i = 0; i < LENGTH(share_columns); i++)
            assert_share(task_value(world, task, share_columns[i]), row->shares[i], row->machine,
                         share_columns[i]);
    }
    assert_int_equal(tried, (1U << PIPELINE_COUNT) - 1);
}

static void core_types_and_members_are_weighted_by_their_slots(void **state) {
    World *world = *state;
    take_events(world, "alder-lake", NULL);
    const Task *members[] = {run_on(world, 1), run_on(world, 2)};
    const Row rows[] = {{.task = run_on(world, 3)},
                        {.task = members[0], .members = members, .member_count = 2}};
    for (const Row *row = rows; row < rows + LENGTH(rows); row++) {
        assert_value(world_value(world, row, "RETIRING_PERCENT"), 100 * (1310 + 1370) / 10200.0, 0);
        assert_value(world_value(world, row, "BACKEND_BOUND_PERCENT"),
                     100 * (1730 + 1810) / 10200.0, 0);
        /* An E core cannot say, so this is a lower bound. */
        assert_value(world_value(world, row, "MEMORY_BOUND_PERCENT"), 100 * 1090 / 10200.0,
                     NOTE_PARTIAL);
    }
}

static int trial_without_retired(const struct perf_event_attr *event) {
    return event->type == PERF_TYPE_RAW && event->config == 0x02c2 ? ENODATA : 0;
}

static void a_cpu_that_lacks_or_filters_an_event_has_no_shares(void **state) {
    World *world = *state;
    const char *const machines[] = {
        "zen2",     "zen3",    "neoverse-n1",          "alder-lake-guest",
        "qemu-arm", "virtual", "sapphire-rapids-guest"};
    for (size_t i = 0; i < LENGTH(machines); i++) {
        take_events(world, machines[i], trial_without_retired);
        const Task *task = run_on(world, 1);
        for (size_t j = 0; j < LENGTH(share_columns); j++)
            assert_value(task_value(world, task, share_columns[j]), 0, NOTE_UNSUPPORTED);
    }
}

static void an_arm_guest_under_kvm_has_no_shares_and_says_why(void **state) {
    (void)state;
    Machine machine = {0};
    machine_unpack(&machine, "neoverse-v2");
    static const char *const hidden[] = {"", "_frontend", "_backend"};
    for (size_t i = 0; i < LENGTH(hidden); i++) {
        char *path = alloc_format("%s" SYSFS_PMUS "/armv8_pmuv3_0/events/stall_slot%s",
                                  machine.root, hidden[i]);
        assert_int_equal(remove(path), 0);
        free(path);
    }
    const Pmu *pmu = machine_probe(&machine, kernel_with_everything, SCOPE_WIDEST, 0);
    assert_int_equal(pmu->builtins[EVENT_TOPDOWN].notes, NOTE_UNSUPPORTED);
    assert_has(pmu->builtins[EVENT_TOPDOWN].meaning, "guest under KVM");
    machine_clear(&machine);
}

static void shares_that_rest_on_a_guess_are_approximate(void **state) {
    World *world = *state;
    take_events(world, "skylake", NULL);
    assert_int_equal(task_value(world, run_on(world, 1), "BACKEND_BOUND_PERCENT").notes,
                     NOTE_APPROXIMATE);
    take_events(world, "neoverse-v2", NULL);
    const Task *task = run_on(world, 1);
    assert_int_equal(task_value(world, task, "BACKEND_BOUND_PERCENT").notes, 0);
    assert_int_equal(task_value(world, task, "MEMORY_BOUND_PERCENT").notes, NOTE_APPROXIMATE);
}

static void a_group_that_never_had_its_turn_gives_no_share(void **state) {
    World *world = *state;
    take_events(world, "zen4", NULL);
    Task *task = run_on(world, 1);
    for (size_t id = EVENT_TOPDOWN + 4; id < EVENT_TOPDOWN + 7; id++)
        count_event(task, id, 0, NOTE_NOT_COUNTED);
    assert_value(task_value(world, task, "RETIRING_PERCENT"), 0, NOTE_NOT_COUNTED);
    assert_value(task_value(world, task, "FRONTEND_BOUND_PERCENT"), 100 * 1130 / 6000.0, 0);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        WORLD_TEST(each_cpu_gives_the_shares_that_its_makers_metrics_do),
        WORLD_TEST(core_types_and_members_are_weighted_by_their_slots),
        WORLD_TEST(a_cpu_that_lacks_or_filters_an_event_has_no_shares),
        cmocka_unit_test(an_arm_guest_under_kvm_has_no_shares_and_says_why),
        WORLD_TEST(shares_that_rest_on_a_guess_are_approximate),
        WORLD_TEST(a_group_that_never_had_its_turn_gives_no_share),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
