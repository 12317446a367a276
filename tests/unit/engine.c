/* The engine, on a scripted feed. */
#include "engine/engine.h"
#include "engine/marking.h"
#include "engine/past.h"
#include "model_support.h"

/* Each refresh gives every process its PID in cycles. */
typedef struct {
    Feed feed;
    World *world;
    Engine *engine;
    Needs needs;
    const Snapshot *sealed;
    size_t calls;       /* Of the functions that may change the snapshot. */
    int32_t filled_sum; /* Of the PIDs. */
} Script;

static Script *called(Feed *feed) {
    Script *script = (Script *)feed;
    script->calls++;
    return script;
}

/* Every change in these tests edits a record, and so replaces it in the list. */
static const Snapshot *seal(Feed *feed) {
    Script *script = (Script *)feed;
    const TaskList *draft = &script->world->snapshot.processes;
    if (script->sealed && script->sealed->processes.count == draft->count &&
        memcmp(script->sealed->processes.items, draft->items, draft->count * sizeof(Task *)) == 0)
        return script->sealed;
    snapshot_release(script->sealed);
    return script->sealed = snapshot_seal(&script->world->snapshot);
}

static void close_feed(Feed *feed) {
    snapshot_release(((Script *)feed)->sealed);
}

static void want(Feed *feed, const Needs *needs) {
    called(feed)->needs = *needs;
}

static bool next(Feed *feed, Error *error) {
    (void)error;
    Snapshot *snapshot = &called(feed)->world->snapshot;
    snapshot->refreshes++;
    snapshot->now += snapshot->interval;
    snapshot->timestamp += snapshot->interval;
    for (size_t i = 0; i < snapshot->processes.count; i++) {
        Task *task = task_edit(&snapshot->processes.items[i]);
        use_cpu(task, 1);
        count_event(task, EVENT_CYCLES, task->key.pid, 0);
    }
    return true;
}

static void fill(Feed *feed, const Task *task, Sources sources, Fill how) {
    (void)sources;
    (void)how;
    called(feed)->filled_sum += task->key.pid;
}

static void restart_totals(Feed *feed) {
    Snapshot *snapshot = &called(feed)->world->snapshot;
    for (size_t i = 0; i < snapshot->processes.count; i++)
        task_restart_totals(task_edit(&snapshot->processes.items[i]), snapshot->now);
    snapshot->totals_since = snapshot->now;
}

static bool nothing_left(Feed *feed, double seconds) {
    (void)seconds;
    called(feed);
    return false;
}

static void builtin_event(Feed *feed, EventId id, Event *event) {
    (void)feed;
    *event = (Event){
        .counted_on = 1, .runs_on = 1, .notes = id == EVENT_L2_MISSES ? NOTE_UNSUPPORTED : 0};
}

static void show(Script *script, const char *name) {
    plan_add_column(engine_plan(script->engine), column_find_builtin(name));
}

static void refresh(Script *script) {
    assert_true(engine_refresh(script->engine, 0, &script->world->error));
}

static Value shown(Script *script, size_t row, const char *name) {
    const Context context = engine_context(script->engine);
    return row_cell(&engine_table(script->engine)->rows[row], column_find_builtin(name), &context)
        .value;
}

static int script_open(void **state) {
    static const FeedKind kind = {.want = want,
                                  .next = next,
                                  .snapshot = seal,
                                  .close = close_feed,
                                  .fill = fill,
                                  .restart_totals = restart_totals,
                                  .work = nothing_left,
                                  .collect = nothing_left,
                                  .builtin_event = builtin_event};
    world_open(state);
    Script *script = alloc_array(1, sizeof *script);
    script->world = *state;
    static const Event memory_wait = {.notes = NOTE_APPROXIMATE};
    script->feed = (Feed){.kind = &kind, .memory_wait = &memory_wait};
    world_add(script->world, 1, 0, "init");
    world_add(script->world, 20, 1, "cc");
    world_add(script->world, 300, 20, "cc");
    script->engine = engine_open(&script->feed);
    engine_plan(script->engine)->query.sort = column_find_builtin("PID");
    engine_plan(script->engine)->mode = COUNTS_TOTAL;
    show(script, "CYCLES");
    engine_apply(script->engine);
    refresh(script);
    engine_restart_totals(script->engine);
    refresh(script);
    *state = script;
    return 0;
}

static int script_close(void **state) {
    Script *script = *state;
    engine_close(script->engine);
    *state = script->world;
    free(script);
    return world_close(state);
}

static void sleepers_are_wanted_only_if_others_can_change_their_order(void **state) {
    Script *script = *state;
    show(script, "NICE");
    engine_apply(script->engine);
    assert_int_equal(engine_needs(script->engine)->wants.sources, 0);
    engine_plan(script->engine)->query.sort = column_find_builtin("NICE");
    engine_apply(script->engine);
    assert_int_equal(engine_needs(script->engine)->wants.sources, SOURCE_STAT);
}

static void sleepers_are_wanted_where_a_row_may_be_their_sum(void **state) {
    Engine *engine = ((Script *)*state)->engine;
    Plan *plan = engine_plan(engine);
    plan->responsive = true;
    for (int sums = 0; sums < 3; sums++) {
        plan->query.tree = sums == 1;
        plan->group_by = sums == 2 ? GROUP_BY_COMM : GROUP_BY_NONE;
        engine_apply(engine);
        assert_int_equal(engine_needs(engine)->wants.sources & SOURCE_STAT, sums ? SOURCE_STAT : 0);
    }
}

static void the_feed_is_asked_for_deltas_of_all_and_for_the_rest_of_shown_rows(void **state) {
    Script *script = *state;
    show(script, "CONTEXT_SWITCHES");
    show(script, "M_SWAP");
    engine_apply(script->engine);
    assert_int_equal(script->needs.wants.events, event_bit(EVENT_CYCLES));
    assert_int_equal(script->needs.wants.sources, SOURCE_SWITCHES);
    assert_int_equal(script->needs.shown, SOURCE_SWITCHES | SOURCE_SWAP);
    engine_fill_rows(script->engine, 1, 10, FILL_FRESH);
    assert_int_equal(script->filled_sum, 320);
}

static void totals_start_again_only_for_an_event_that_can_be_counted(void **state) {
    Script *script = *state;
    refresh(script);
    show(script, "L2_MISSES");
    assert_false(engine_apply(script->engine));
    assert_value(shown(script, 1, "CYCLES"), 20, 0);
    show(script, "BRANCHES");
    assert_true(engine_apply(script->engine));
    refresh(script);
    assert_value(shown(script, 1, "CYCLES"), 0, 0);
    refresh(script);
    assert_value(shown(script, 1, "CYCLES"), 20, 0);
}

static void a_pause_reads_every_row_once_and_then_leaves_the_feed_alone(void **state) {
    Script *script = *state;
    Plan *plan = engine_plan(script->engine);
    refresh(script);
    engine_pause(script->engine, true);
    engine_apply(script->engine);
    assert_int_equal(script->filled_sum, 321);
    const size_t calls = script->calls;
    plan->query.reverse = true;
    show(script, "BRANCHES");
    assert_true(engine_apply(script->engine));
    engine_fill_rows(script->engine, 0, 3, FILL_AGAIN);
    engine_work(script->engine, 0);
    engine_collect(script->engine, 0);
    assert_int_equal(script->calls, calls);
    assert_value(shown(script, 0, "CYCLES"), 300, 0);
    engine_pause(script->engine, false);
    assert_true(engine_apply(script->engine));
    assert_true(script->needs.wants.events & event_bit(EVENT_BRANCHES));
}

static void a_group_starts_from_its_members_totals_and_follows_them(void **state) {
    Script *script = *state;
    refresh(script);
    engine_plan(script->engine)->group_by = GROUP_BY_COMM;
    engine_plan(script->engine)->query.sort = column_find_builtin("CYCLES");
    engine_apply(script->engine);
    refresh(script);
    assert_value(shown(script, 0, "CYCLES"), 640, 0);
    engine_fold(script->engine, &engine_table(script->engine)->rows[0]);
    engine_apply(script->engine);
    assert_value(shown(script, 1, "PID"), 300, 0);
}

static void tags_and_folds_stay_with_a_process_and_not_with_its_pid(void **state) {
    Script *script = *state;
    Snapshot *snapshot = &script->world->snapshot;
    const Task *const *tasks = snapshot->processes.items;
    engine_plan(script->engine)->query.tree = true;
    engine_apply(script->engine);
    engine_tag_family(script->engine, tasks[1]);
    engine_fold(script->engine, &engine_table(script->engine)->rows[1]);
    refresh(script);
    assert_int_equal(engine_table(script->engine)->count, 2);
    assert_false(engine_is_tagged(script->engine, tasks[0]));
    assert_true(engine_is_tagged(script->engine, tasks[2]));
    for (size_t i = 1; i < 3; i++)
        task_edit(&snapshot->processes.items[i])->key.start_ticks++;
    refresh(script);
    assert_int_equal(engine_table(script->engine)->count, 3);
    assert_false(engine_is_tagged(script->engine, tasks[2]));
}

static void keep_history_of(Script *script, size_t refreshes) {
    engine_keep_history(script->engine, 600, 1 << 20);
    engine_apply(script->engine);
    for (size_t i = 0; i < refreshes; i++)
        refresh(script);
}

static void rewinding_shows_earlier_intervals_while_the_present_goes_on(void **state) {
    Script *script = *state;
    Engine *engine = script->engine;
    keep_history_of(script, 3);
    assert_true(engine_seek(engine, (SeekGoal){.kind = SEEK_BACK}));
    assert_value(shown(script, 1, "CYCLES"), 40, 0);
    refresh(script);
    assert_value(shown(script, 1, "CYCLES"), 40, 0);
    assert_true(engine_seek(engine, (SeekGoal){.kind = SEEK_BACK}));
    assert_false(engine_seek(engine, (SeekGoal){.kind = SEEK_BACK}));
    assert_value(shown(script, 1, "CYCLES"), 20, 0);
    for (int cycles = 40; cycles <= 80; cycles += 20) {
        assert_true(engine_seek(engine, (SeekGoal){.kind = SEEK_ON}));
        assert_int_equal(engine_time_mode(engine), TIME_MODE_REWOUND);
        assert_value(shown(script, 1, "CYCLES"), cycles, 0);
    }
    assert_true(engine_seek(engine, (SeekGoal){.kind = SEEK_ON}));
    assert_int_equal(engine_time_mode(engine), TIME_MODE_LIVE);
}

static void groups_of_the_present_keep_their_totals_while_the_past_is_shown(void **state) {
    Script *script = *state;
    Engine *engine = script->engine;
    engine_plan(engine)->group_by = GROUP_BY_COMM;
    engine_plan(engine)->query.sort = column_find_builtin("CYCLES");
    keep_history_of(script, 2);
    assert_true(engine_seek(engine, (SeekGoal){.kind = SEEK_BACK}));
    assert_value(shown(script, 0, "CYCLES"), 320, 0);
    TaskList *processes = &script->world->snapshot.processes;
    task_release(processes->items[--processes->count]);
    refresh(script);
    engine_return(engine);
    assert_value(shown(script, 0, "CYCLES"), 660, 0);
}

static void history_has_what_was_read_for_an_interval_after_its_refresh(void **state) {
    Script *script = *state;
    keep_history_of(script, 1);
    task_edit(&script->world->snapshot.processes.items[0])->nice = 5;
    refresh(script);
    assert_true(engine_seek(script->engine, (SeekGoal){.kind = SEEK_BACK}));
    assert_value(shown(script, 0, "NICE"), 5, 0);
}

static void history_keeps_the_totals_that_an_interval_had_before_a_restart(void **state) {
    Script *script = *state;
    keep_history_of(script, 2);
    show(script, "BRANCHES");
    engine_apply(script->engine);
    assert_value(shown(script, 1, "CYCLES"), 0, 0);
    refresh(script);
    assert_true(engine_seek(script->engine, (SeekGoal){.kind = SEEK_BACK}));
    assert_value(shown(script, 1, "CYCLES"), 40, 0);
    assert_value(shown(script, 1, "BRANCHES"), 0, NOTE_NOT_RECORDED);
}

#define SCRIPT_TEST(test) cmocka_unit_test_setup_teardown(test, script_open, script_close)

int main(void) {
    const struct CMUnitTest tests[] = {
        SCRIPT_TEST(sleepers_are_wanted_only_if_others_can_change_their_order),
        SCRIPT_TEST(sleepers_are_wanted_where_a_row_may_be_their_sum),
        SCRIPT_TEST(the_feed_is_asked_for_deltas_of_all_and_for_the_rest_of_shown_rows),
        SCRIPT_TEST(totals_start_again_only_for_an_event_that_can_be_counted),
        SCRIPT_TEST(a_pause_reads_every_row_once_and_then_leaves_the_feed_alone),
        SCRIPT_TEST(a_group_starts_from_its_members_totals_and_follows_them),
        SCRIPT_TEST(rewinding_shows_earlier_intervals_while_the_present_goes_on),
        SCRIPT_TEST(groups_of_the_present_keep_their_totals_while_the_past_is_shown),
        SCRIPT_TEST(history_has_what_was_read_for_an_interval_after_its_refresh),
        SCRIPT_TEST(history_keeps_the_totals_that_an_interval_had_before_a_restart),
        SCRIPT_TEST(tags_and_folds_stay_with_a_process_and_not_with_its_pid),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
