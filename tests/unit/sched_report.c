/* From the BPF program's maps to a SchedReport and a task's counts, on made-up entries. */
#include "counters/system/event_sums.h"
#include "model_support.h"

typedef struct {
    Value count;
    bool incomplete;
} Outcome;

/* One thread, one event and one time slice of a millisecond. */
static Outcome outcome_of(uint64_t count, SwitchGap gap) {
    static Events events = {.items = {{.counted_on = 1, .runs_on = 1}}, .count = 1};
    const uint64_t run = gap == GAP_LOST_SLICE ? 0 : 1000000;
    const ThreadKey key = {.tid = 7};
    const ThreadSums sums = {
        .pid = 7, .gap = (uint8_t)gap, .stats[STAT_RUN_TIME] = run, .slots = {{count, run, run}}};
    Deltas deltas = {0};
    deltas_read(&deltas, (BpfBatch){&key, &sums, 1}, NULL, (TaskKey){0}, 1);
    EventSums event_sums = {0};
    event_sums_add_rows(&event_sums, deltas_rows(&deltas, deltas.threads, 1));

    CounterPool pool = {.events = &events};
    const CpuCounters counters = {.pool = &pool, .open = 1};
    Task *task = task_new(NULL);
    task->ran = true;
    event_sums_apply(&event_sums, &(IntervalInfo){.counters = &counters, .whole = 1, .seconds = 1},
                     1, task);
    const Tally *delta = &task_count(task, 0)->delta;
    const Outcome outcome = {{tally_sum(delta, ALL_CORE_TYPES), delta->notes},
                             deltas.threads[0].incomplete};
    task_release(task);
    deltas_free(&deltas);
    return outcome;
}

static void an_unreported_switch_marks_just_what_it_spoils(void **state) {
    (void)state;
    static const struct {
        SwitchGap gap;
        uint32_t count;
        Notes notes;
        bool incomplete;
    } cases[] = {
        {GAP_NONE, 5, 0, false},
        {GAP_MIXED_COUNTS, 5, NOTE_APPROXIMATE, false},
        {GAP_MIXED_COUNTS, 0, 0, false}, /* Nobody counted anything. */
        {GAP_MISSING_STATS, 5, NOTE_APPROXIMATE, true},
        {GAP_LOST_SLICE, 0, NOTE_NOT_COUNTED, true},
    };
    for (size_t i = 0; i < LENGTH(cases); i++) {
        const Outcome outcome = outcome_of(cases[i].count, cases[i].gap);
        assert_value(outcome.count, cases[i].count, cases[i].notes);
        assert_int_equal(outcome.incomplete, cases[i].incomplete);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(an_unreported_switch_marks_just_what_it_spoils),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
