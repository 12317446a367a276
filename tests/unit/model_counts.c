#include "model_support.h"

enum { MS = 1000000, BIG = 1, LITTLE = 2, BOTH = BIG | LITTLE };

static Value scale(Reading big, Reading little, CoreTypes opened, CoreTypes counted_on,
                   CoreTypes runs_on) {
    const Reading readings[CORE_TYPES_MAX] = {big, little};
    const Event event = {.counted_on = counted_on, .runs_on = runs_on};
    const Tally tally = tally_from_readings(readings, opened, &event, 1);
    return (Value){tally_sum(&tally, BOTH), tally.notes};
}

static Reading reading(uint64_t enabled_ms, uint64_t running_ms, uint64_t count) {
    return (Reading){enabled_ms * MS, running_ms * MS, {999, count}};
}

static Value plain(Reading only) {
    return scale(only, (Reading){0}, BIG, BIG, BIG);
}

static void a_count_is_scaled_by_the_time_that_it_had_a_counter(void **state) {
    (void)state;
    assert_value(plain(reading(100, 100, 500)), 500, 0);
    assert_value(plain(reading(100, 25, 500)), 2000, NOTE_SCALED);
    assert_value(plain(reading(60000, 30000, 1ULL << 50)), 0x1p51, NOTE_SCALED);
}

static void a_sleeper_counts_0_and_an_event_without_a_counter_is_missing(void **state) {
    (void)state;
    assert_value(plain(reading(0, 0, 0)), 0, 0);
    assert_value(plain(reading(100, 0, 0)), 0, NOTE_NOT_COUNTED);
    assert_value(scale(reading(100, 0, 0), reading(100, 0, 0), BOTH, BOTH, BOTH), 0,
                 NOTE_NOT_COUNTED);
}

static void core_types_are_added_before_they_are_scaled(void **state) {
    (void)state;
    assert_value(scale(reading(100, 70, 150), reading(100, 30, 50), BOTH, BOTH, BOTH), 200, 0);
    assert_value(scale(reading(100, 35, 75), reading(100, 15, 25), BOTH, BOTH, BOTH), 200,
                 NOTE_SCALED);
    Reading read_later = reading(100, 30, 50);
    read_later.enabled += 20000;
    assert_value(scale(reading(100, 70, 150), read_later, BOTH, BOTH, BOTH), 200, 0);
}

static void time_on_a_core_type_without_the_event_is_never_extrapolated(void **state) {
    (void)state;
    const Reading closed = {0};
    assert_value(scale(reading(100, 40, 80), closed, BIG, BIG, BOTH), 80, NOTE_PARTIAL);
    assert_value(scale(reading(100, 100, 80), closed, BIG, BIG, BOTH), 80, 0);
    assert_value(scale(reading(100, 0, 0), closed, BIG, BIG, BOTH), 0, NOTE_UNSUPPORTED);
    /* Its partner keeps the group open there, which shows how the time was divided. */
    assert_value(scale(reading(100, 40, 80), reading(100, 60, 7), BOTH, BIG, BOTH), 80,
                 NOTE_PARTIAL);
    assert_value(scale(reading(100, 20, 40), reading(100, 30, 7), BOTH, BIG, BOTH), 80,
                 NOTE_SCALED | NOTE_PARTIAL);
    assert_value(scale(reading(100, 0, 0), reading(100, 100, 7), BOTH, BIG, BOTH), 0,
                 NOTE_UNSUPPORTED);
}

static void a_steady_rate_is_recovered_however_the_counters_were_shared(void **state) {
    (void)state;
    uint64_t seed = 2;
    for (int round = 0; round < 10000; round++) {
        const uint64_t rate = random_below(&seed, 4000000);
        const uint64_t big = random_below(&seed, 50);
        const uint64_t little = 1 + random_below(&seed, 50);
        const uint64_t without = random_below(&seed, 2) ? random_below(&seed, 200) : 0;
        const uint64_t enabled = big + little + without;
        assert_value(scale(reading(enabled, big, rate * big),
                           reading(enabled, little, rate * little), BOTH, BOTH, BOTH),
                     (double)(rate * enabled), without ? NOTE_SCALED : 0);
    }
}

static void a_total_is_the_sum_of_its_deltas_and_owns_up_to_every_gap(void **state) {
    (void)state;
    static const Notes kinds[] = {0, 0, NOTE_SCALED, NOTE_NOT_COUNTED, NOTE_NO_DESCRIPTORS};
    uint64_t seed = 3;
    for (int round = 0; round < 2000; round++) {
        Tally total = {.notes = NOTE_PENDING};
        Value expected = {0};
        bool counted = false;
        for (int step = 0; step < 5; step++) {
            const Notes notes = kinds[random_below(&seed, LENGTH(kinds))];
            const bool missing = notes & NOTES_MISSING;
            const bool ran = random_below(&seed, 2);
            const double amount = missing ? 0 : random_below(&seed, 1000);
            tally_accumulate(&total, &(Tally){.parts = {0, amount}, .notes = notes}, ran);
            counted = counted || !missing;
            expected.number += amount;
            expected.notes |= !missing ? notes : ran ? NOTE_PARTIAL : 0;
            assert_number(tally_sum(&total, BOTH), expected.number);
            assert_int_equal(total.notes, expected.notes | (counted ? 0 : notes));
        }
    }
}

static void a_missing_value_has_one_note_and_estimates_combine(void **state) {
    (void)state;
    assert_int_equal(notes_merge(NOTE_PENDING | NOTE_PARTIAL, NOTE_DENIED), NOTE_DENIED);
    assert_int_equal(notes_merge(NOTE_SCALED, NOTE_PARTIAL), NOTE_SCALED | NOTE_PARTIAL);
    assert_value(value_divide((Value){5, NOTE_SCALED}, (Value){0, 0}), 0, NOTE_SCALED);
    assert_value(value_divide((Value){5, 0}, (Value){2, NOTE_DENIED}), 0, NOTE_DENIED);
}

static void a_count_follows_the_mode_and_a_ratio_divides_the_same_values(void **state) {
    World *world = *state;
    Task *task = world_add(world, 10, 1, "a");
    count_event(task, EVENT_CYCLES, 600, NOTE_SCALED);
    count_event(task, EVENT_INSTRUCTIONS, 200, 0);
    count_event(task, EVENT_CYCLES, 400, 0);
    count_event(task, EVENT_INSTRUCTIONS, 800, 0);
    use_cpu(task, 1.5);
    assert_value(task_value(world, task, "CYCLES"), 400, 0);
    assert_value(task_value(world, task, "IPC"), 2, 0);
    world->mode = COUNTS_RATE;
    assert_value(task_value(world, task, "CYCLES"), 200, 0);
    assert_value(task_value(world, task, "IPC"), 2, 0);
    world->mode = COUNTS_TOTAL;
    assert_value(task_value(world, task, "CYCLES"), 1000, NOTE_SCALED);
    assert_value(task_value(world, task, "IPC"), 1, NOTE_SCALED);
    assert_value(task_value(world, task, "PERCENT_CPU"), 75, 0);
    task_restart_totals(task, world->snapshot.now);
    assert_value(task_value(world, task, "CYCLES"), 0, 0);
}

static void a_ratio_uses_only_the_core_types_that_have_both_events(void **state) {
    World *world = *state;
    Event *events = world->catalog.events.items;
    events[EVENT_L1D_READS].counted_on = BOTH;
    Task *task = world_add(world, 10, 1, "a");
    count_event(task, EVENT_L1D_READ_MISSES, 50, NOTE_PARTIAL);
    usage_edit_count(&task->usage, EVENT_L1D_READS)->delta = (Tally){.parts = {200, 800}};
    assert_value(task_value(world, task, "L1D_READS"), 1000, 0);
    assert_value(task_value(world, task, "L1D_READ_MISS_PERCENT"), 25, NOTE_PARTIAL);
    events[EVENT_L1D_READS].counted_on = LITTLE;
    assert_value(task_value(world, task, "L1D_READ_MISS_PERCENT"), 0, NOTE_UNSUPPORTED);
}

static void the_clock_speed_is_a_lower_bound_without_the_kernels_cycles(void **state) {
    World *world = *state;
    Task *task = world_add(world, 10, 1, "a");
    usage_edit_count(&task->usage, EVENT_CYCLES)->delta = (Tally){.parts = {1.5e9}, .enabled = 0.5};
    assert_value(task_value(world, task, "GHZ"), 3, 0);
    world->catalog.events.items[EVENT_CYCLES].exclude_kernel = true;
    assert_value(task_value(world, task, "GHZ"), 3, NOTE_PARTIAL);
}

static void what_the_machine_lacks_is_missing_for_a_sleeper_too(void **state) {
    World *world = *state;
    Task *task = world_add(world, 10, 1, "a");
    assert_value(task_value(world, task, "IPC"), 0, 0);
    world->catalog.events.items[EVENT_CYCLES].notes = NOTE_APPROXIMATE;
    assert_value(task_value(world, task, "IPC"), 0, NOTE_APPROXIMATE);
    world->catalog.events.items[EVENT_INSTRUCTIONS].notes = NOTE_UNSUPPORTED;
    task->usage.uncounted = NOTE_DENIED;
    assert_value(task_value(world, task, "IPC"), 0, NOTE_UNSUPPORTED);
    assert_value(task_value(world, task, "CYCLES"), 0, NOTE_DENIED);
}

static void counts_stay_with_their_events_as_others_come_and_go(void **state) {
    World *world = *state;
    Task *task = world_add(world, 10, 1, "a");
    uint64_t seed = 4;
    for (int step = 0; step < 1000; step++) {
        const size_t added = random_below(&seed, EVENT_MAX);
        count_event(task, added, (double)added, 0);
        usage_keep_counts(&task->usage, ~event_bit(random_below(&seed, EVENT_MAX)));
        for (size_t event = 0; event < EVENT_MAX; event++)
            if (task->usage.counted & event_bit(event))
                assert_number(task_count(task, event)->delta.parts[0], (double)event);
    }
    assert_in_range(events_count(task->usage.counted), 16, 48);
}

static void coverage_is_the_share_of_busy_time_that_had_counters(void **state) {
    World *world = *state;
    Task *counted = world_add(world, 10, 1, "a");
    use_cpu(counted, 1);
    count_event(counted, EVENT_CYCLES, 5, 0);
    use_cpu(world_add(world, 11, 1, "b"), 2);
    world->snapshot.system.busy_seconds = 4;
    assert_number(snapshot_coverage(&world->snapshot, &(Needs){.threads = THREADS_HIDDEN}, 0),
                  0.75);
    assert_number(snapshot_coverage(&world->snapshot, &(Needs){.threads = THREADS_HIDDEN},
                                    event_bit(EVENT_CYCLES)),
                  0.25);
    world->snapshot.system.busy_seconds = 2.9;
    assert_number(snapshot_coverage(&world->snapshot, &(Needs){.threads = THREADS_HIDDEN}, 0), 1);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_count_is_scaled_by_the_time_that_it_had_a_counter),
        cmocka_unit_test(a_sleeper_counts_0_and_an_event_without_a_counter_is_missing),
        cmocka_unit_test(core_types_are_added_before_they_are_scaled),
        cmocka_unit_test(time_on_a_core_type_without_the_event_is_never_extrapolated),
        cmocka_unit_test(a_steady_rate_is_recovered_however_the_counters_were_shared),
        cmocka_unit_test(a_total_is_the_sum_of_its_deltas_and_owns_up_to_every_gap),
        cmocka_unit_test(a_missing_value_has_one_note_and_estimates_combine),
        WORLD_TEST(a_count_follows_the_mode_and_a_ratio_divides_the_same_values),
        WORLD_TEST(a_ratio_uses_only_the_core_types_that_have_both_events),
        WORLD_TEST(the_clock_speed_is_a_lower_bound_without_the_kernels_cycles),
        WORLD_TEST(what_the_machine_lacks_is_missing_for_a_sleeper_too),
        WORLD_TEST(counts_stay_with_their_events_as_others_come_and_go),
        WORLD_TEST(coverage_is_the_share_of_busy_time_that_had_counters),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
