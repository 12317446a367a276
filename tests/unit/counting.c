/* The tracker and the attacher, on a scripted kernel. */
#include "counters/descriptor_budget.h"
#include "counting_support.h"

enum { CORE = 1 << EVENT_CYCLES, L1D = 1 << EVENT_L1D_READS };

/* Counts cycles on the processes so far, from a refresh at which they slept. */
static void begin_counting(void) {
    fake_want(CORE);
    fake_refresh();
    fake_work(INFINITY);
    fake_refresh();
    fake_restart_totals();
}

static void assert_interval(FakeProcess *process, double ran, double shown, Notes notes) {
    if (ran > 0)
        fake_process_run(process, ran);
    fake_refresh();
    assert_value(fake_process_value(process, EVENT_CYCLES, COUNTS_DELTA), shown, notes);
    fake_work(INFINITY);
}

static void needing_one_event_counts_its_group_and_no_other(void **state) {
    (void)state;
    FakeProcess *process = fake_process_start(0, 3);
    begin_counting();
    assert_int_equal(fake.pool.used, 6);
    assert_interval(process, 7, 7, 0);
    assert_value(fake_process_value(process, EVENT_INSTRUCTIONS, COUNTS_DELTA), 14, 0);
    assert_value(fake_process_value(process, EVENT_L1D_READS, COUNTS_DELTA), 0, NOTE_PENDING);
    fake_want(0);
    fake_work(INFINITY);
    assert_int_equal(fake.pool.used, 0);
}

static void the_least_run_before_attaching_makes_the_interval_partial(void **state) {
    (void)state;
    begin_counting();
    FakeProcess *process = fake_process_start(0, 1);
    fake_refresh();
    fake_process_run(process, 1);
    fake_work(INFINITY);
    assert_interval(process, 900, 900, NOTE_PARTIAL);
    assert_interval(process, 5, 5, 0);
}

static void a_failed_reading_delays_the_total_and_loses_nothing(void **state) {
    (void)state;
    FakeProcess *process = fake_process_start(0, 1);
    begin_counting();
    process->read_error = -EIO;
    assert_interval(process, 3, 0, NOTE_PENDING);
    assert_value(fake_process_value(process, EVENT_CYCLES, COUNTS_TOTAL), 0, NOTE_PENDING);
    process->read_error = 0;
    assert_interval(process, 4, 0, NOTE_PENDING);
    assert_value(fake_process_value(process, EVENT_CYCLES, COUNTS_TOTAL), 7, 0);
}

static void a_counter_that_is_detached_unseen_is_marked_and_then_replaced(void **state) {
    (void)state;
    FakeProcess *process = fake_process_start(0, 1);
    begin_counting();
    process->credentials++;
    assert_interval(process, 1, 0, NOTE_PARTIAL);
    assert_interval(process, 1, 0, NOTE_PARTIAL);
    assert_true(fake.pool.saw_detached);
    assert_interval(process, 6, 6, 0);
}

static void a_refusal_is_told_before_the_next_refresh(void **state) {
    (void)state;
    FakeProcess *process = fake_process_start(0, 1);
    process->open_error = -EACCES;
    fake_want(CORE);
    fake_refresh();
    assert_value(fake_process_value(process, EVENT_CYCLES, COUNTS_DELTA), 0, NOTE_PENDING);
    fake.counting->kind->work(fake.counting, INFINITY);
    assert_value(fake_process_value(process, EVENT_CYCLES, COUNTS_DELTA), 0, NOTE_PENDING);
    assert_true(fake.counting->kind->amend(fake.counting, &fake.draft));
    assert_value(fake_process_value(process, EVENT_CYCLES, COUNTS_DELTA), 0, NOTE_DENIED);
}

static void a_waker_takes_the_descriptors_of_a_sleeper_but_not_of_its_equal(void **state) {
    (void)state;
    fake.pool.budget = 4;
    FakeProcess *sleeper = fake_process_start(0, 1);
    FakeProcess *waker = fake_process_start(1, 2);
    begin_counting();
    assert_int_equal(fake.pool.used, 2);
    assert_interval(waker, 10, 0, NOTE_PENDING);
    fake_process_run(sleeper, 10);
    assert_interval(waker, 10, 10, 0);
    assert_value(fake_process_value(sleeper, EVENT_CYCLES, COUNTS_DELTA), 0, NOTE_NO_DESCRIPTORS);
    assert_interval(waker, 10, 10, 0);
}

static void a_running_process_whose_clock_stands_still_is_read(void **state) {
    (void)state;
    FakeProcess *process = fake_process_start(0, 1);
    begin_counting();
    entry_edit(process->entry)->state[0] = 'R';
    fake_process_run(process, 8);
    process->cpu = 0;
    assert_interval(process, 0, 8, 0);
}

static void descriptors_go_by_priority(void **state) {
    (void)state;
    static const struct {
        DescriptorRequest request;
        BudgetDecision decision;
    } cases[] = {
        {{PRIORITY_ASLEEP, false, 2, 6, 44, 100}, BUDGET_BEGIN},
        {{PRIORITY_ASLEEP, false, 2, 6, 45, 100}, BUDGET_SKIP},
        {{PRIORITY_ASLEEP, true, 2, 6, 99, 100}, BUDGET_CONTINUE},
        {{PRIORITY_ASLEEP, false, 2, 2, 8191, 60000}, BUDGET_SKIP},
        {{PRIORITY_NAMED, false, 2, 6, 98, 100}, BUDGET_BEGIN},
        {{PRIORITY_NAMED, false, 2, 6, 99, 100}, BUDGET_SKIP},
        {{PRIORITY_ACTIVE, false, 2, 6, 99, 100}, BUDGET_EVICT},
    };
    for (size_t i = 0; i < LENGTH(cases); i++)
        assert_int_equal(descriptor_budget_decide(&cases[i].request), cases[i].decision);
}

static void an_armed_counter_waits_for_its_exec_unless_much_time_has_gone(void **state) {
    (void)state;
    Observation seen = {.outcome = READING_TAKEN, .cpu_seconds = 0.001};
    assert_int_equal(counter_transition(COUNTER_ARMED, &seen).next, COUNTER_ARMED);
    assert_int_equal(counter_transition(COUNTER_ARMED, &seen).total, 0);
    seen.cpu_seconds = 1;
    assert_int_equal(counter_transition(COUNTER_ARMED, &seen).total, NOTE_PARTIAL);
    seen.enabled = 0.9;
    assert_int_equal(counter_transition(COUNTER_ARMED, &seen).next, COUNTER_COUNTING);
}

/* One thing happens to one process. The one order that is left out is a setuid exec and the end in
 * a single interval, of which nothing is left to see. */
static void disturb(uint64_t *seed) {
    static const int errors[] = {0, 0, 0, -EACCES, -ENOMEM, -EMFILE};
    const size_t index = random_below(seed, FAKE_PROCESSES);
    FakeProcess *process = &fake.processes[index];
    const uint32_t dice = random_below(seed, 40);
    if (!process->birth) {
        fake_process_run(fake_process_start(index, 1 + random_below(seed, 3)), 1);
    } else if (process->gone) {
        return;
    } else if (dice == 0) {
        process->gone = !process->execed;
    } else if (dice == 1) {
        process->open_error = errors[random_below(seed, LENGTH(errors))];
    } else if (dice == 2) {
        process->read_error = random_below(seed, 3) ? 0 : -EIO;
    } else if (dice < 5) {
        fake_process_run(process, 1);
        process->execed = true;
        process->credentials += dice == 3;
    } else if (dice < 20) {
        fake_process_run(process, 1 + random_below(seed, 50));
    }
}

typedef struct {
    size_t exact, marked;
} Census;

static void check(Value shown, double truth, Census *census, uint64_t seed) {
    if (!value_missing(shown) && (shown.notes ? shown.number > truth : shown.number != truth))
        fail_msg("seed %d: %g with notes %x, for %g", (int)seed, shown.number, shown.notes, truth);
    census->exact += !shown.notes && truth > 0;
    census->marked += shown.notes != 0;
}

static void check_all(Census *census, uint64_t seed) {
    for (const FakeProcess *process = fake.processes; process < fake.processes + FAKE_PROCESSES;
         process++) {
        for (EventSet rest = process->entry ? events_with_groups(fake.draft.needs.wants.events) : 0;
             rest; rest &= rest - 1) {
            const size_t event = events_first(rest);
            check(fake_process_value(process, event, COUNTS_DELTA), process->deltas[event], census,
                  seed);
            check(fake_process_value(process, event, COUNTS_TOTAL),
                  process->at_refresh[event] - process->at_restart[event], census, seed);
        }
    }
}

static void whatever_happens_an_unmarked_value_is_the_true_count(void **state) {
    static const EventSet choices[] = {CORE, L1D, CORE | L1D};
    Census census = {0};
    for (uint64_t first = 1; first <= 1000; first++) {
        uint64_t seed = first;
        fake_open(state);
        fake.pool.budget = 6 + random_below(&seed, 60);
        for (int refresh = 0; refresh < 60; refresh++) {
            /* As in the engine, totals start again at the refresh after a change of events. */
            const bool restarts = refresh < 2 || random_below(&seed, 8) == 0;
            if (restarts)
                fake_want(choices[random_below(&seed, LENGTH(choices))]);
            for (uint32_t step = random_below(&seed, 16); step > 0; step--) {
                disturb(&seed);
                if (random_below(&seed, 3) == 0)
                    fake_work(0.001 * random_below(&seed, 8));
            }
            fake_refresh();
            if (restarts)
                fake_restart_totals();
            if (refresh > 0)
                check_all(&census, first);
        }
        assert_int_equal(fake_close(state), 0);
    }
    /* Marking everything would pass too. */
    assert_in_range(census.exact, 20000, SIZE_MAX);
    assert_in_range(census.marked, 20000, SIZE_MAX);
}

#define FAKE_TEST(test) cmocka_unit_test_setup_teardown(test, fake_open, fake_close)

int main(void) {
    const struct CMUnitTest tests[] = {
        FAKE_TEST(needing_one_event_counts_its_group_and_no_other),
        FAKE_TEST(the_least_run_before_attaching_makes_the_interval_partial),
        FAKE_TEST(a_failed_reading_delays_the_total_and_loses_nothing),
        FAKE_TEST(a_counter_that_is_detached_unseen_is_marked_and_then_replaced),
        FAKE_TEST(a_refusal_is_told_before_the_next_refresh),
        FAKE_TEST(a_waker_takes_the_descriptors_of_a_sleeper_but_not_of_its_equal),
        FAKE_TEST(a_running_process_whose_clock_stands_still_is_read),
        cmocka_unit_test(descriptors_go_by_priority),
        cmocka_unit_test(an_armed_counter_waits_for_its_exec_unless_much_time_has_gone),
        cmocka_unit_test(whatever_happens_an_unmarked_value_is_the_true_count),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
