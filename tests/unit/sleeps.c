/* What sleeps come to: in a record, in a verdict, in the sentence and over joined intervals. */
#include "model_support.h"

#include "engine/engine.h"
#include "history/joiner.h"
#include "platform/live_feed.h"
#include "table/verdict/advice.h"
#include "table/verdict/chain.h"
#include "waits/summary.h"

#include <signal.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#define SLEEP(reason_, percent_, waker_, blocked_)                                                 \
    {                                                                                              \
        {.reason = REASON_##reason_, .waker = (waker_), .call = SYS_fdatasync}, percent_,          \
            (waker_) ? "postgres" : NULL, blocked_                                                 \
    }
#define IDLE_THREAD                                                                                \
    { {.reason = REASON_WORK, .open = true}, 100, NULL, false }

static void sleep_so(Task *task, double cpu, double wait, ThreadSleep *sleeps, size_t count) {
    const SleepSummary summary = sleeps_summarise(sleeps, count);
    sleep_summary_store(&summary, task);
    task->thread_count = 1;
    use_cpu(task, cpu / 50);
    for (ActivityId id = ACTIVITY_FAULTS; id <= ACTIVITY_THROTTLED; id++)
        usage_add_interval(&task->usage, id, id == ACTIVITY_WAIT ? wait / 50 : 0, 0, true);
}

static void assert_sentence(World *world, const Task *task, const char *bound, const char *words) {
    const Context context = {.snapshot = &world->snapshot, .events = &world->catalog.events};
    Evidence evidence;
    const Verdict verdict = row_verdict(&(Row){.task = task}, &context, 0, &evidence);
    assert_non_null(verdict.rule);
    assert_string_equal(bound_names[verdict.rule->bound], bound);
    const Chain chain = chain_follow(&world->snapshot, task, verdict.rule->bound);
    Buffer text = {0};
    if (chain.count > 0)
        chain_add_sentence(&text, &chain, verdict.rule->bound, WORDS_FULL);
    else
        advice_add_sentence(&text, verdict.rule, &evidence);
    advice_add_second_cause(&text, verdict.rule, &evidence);
    assert_string_equal(text.data, words);
    buffer_free(&text);
}

static void idle_threads_do_not_outweigh_one_that_works(void **state) {
    (void)state;
    ThreadSleep sleeps[] = {IDLE_THREAD, SLEEP(PIPE_EMPTY, 20, 7, false), IDLE_THREAD,
                            SLEEP(PIPE_EMPTY, 30, 8, false), SLEEP(TIMER, 40, 0, false)};
    const Extras fields = sleeps_summarise(sleeps, LENGTH(sleeps)).fields;
    assert_int_equal(fields.sleeps_on, SLEEP_PIPE);
    assert_int_equal(fields.woken_by_pid, 8);
    assert_number(fields.sleep_percent, 290);
}

static void the_longest_wait_decides_and_the_next_is_named(void **state) {
    World *world = *state;
    Task *task = world_add(world, 1, 0, "postgres");
    sleep_so(task, 10, 35, (ThreadSleep[]){SLEEP(DISK, 55, 0, false)}, 1);
    assert_sentence(world, task, "disk",
                    "Waits 55% of the time for disk in fdatasync. Also waits 35% for a CPU");
    sleep_so(task, 10, 55, (ThreadSleep[]){SLEEP(DISK, 35, 0, false)}, 1);
    assert_sentence(world, task, "cpu-wait",
                    "Waits for a CPU 55% of the time. Also waits 35% for disk");
    sleep_so(task, 1, 3, (ThreadSleep[]){SLEEP(TIMER, 96, 0, false)}, 1);
    assert_sentence(world, task, "idle", "Mostly sleeps on a timer");
}

static void processes_that_take_turns_lead_to_what_each_does_in_its_turn(void **state) {
    World *world = *state;
    Task *backends[3];
    for (uint32_t i = 0; i < LENGTH(backends); i++) {
        backends[i] = world_add(world, (int32_t)i + 1, 0, "postgres");
        sleep_so(backends[i], 5, 4,
                 (ThreadSleep[]){SLEEP(SIGNAL, 71, (i + 1) % 3 + 1, true),
                                 SLEEP(DISK, 15, 0, false), SLEEP(SOCKET_REQUEST, 5, 0, false)},
                 3);
    }
    assert_sentence(world, backends[0], "blocked",
                    "Waits 71% of the time for postgres (2), which waits for disk in fdatasync");
}

static void a_joined_interval_weighs_a_part_until_the_task_changes(void **state) {
    World *world = *state;
    Task *task = world_add(world, 1, 0, "job");
    Snapshot unchanged = world->snapshot;
    unchanged.processes.count = 0;
    Joiner joiner = {0};
    joiner_begin(&joiner);
    sleep_so(task, 0, 0, (ThreadSleep[]){SLEEP(FILE_LOCK, 100, 9, false)}, 1);
    joiner_add(&joiner, &world->snapshot);
    joiner_add(&joiner, &unchanged);
    joiner_add(&joiner, &unchanged);
    sleep_so(task, 0, 0, (ThreadSleep[]){SLEEP(TIMER, 100, 0, false)}, 1);
    joiner_add(&joiner, &world->snapshot);
    const Snapshot *joined = joiner_snapshot(&joiner);
    const Extras *sleep = task_sleep(joined->processes.items[0]);
    assert_non_null(sleep);
    assert_number(sleep->lock_percent, 75);
    assert_int_equal(sleep->sleeps_on, SLEEP_LOCK);
    assert_int_equal(sleep->woken_by_pid, 9);
    assert_int_equal(sleep->sleep_notes, 0);
    snapshot_release(joined);
    joiner_free(&joiner);
}

static void a_sleeper_keeps_its_record(void **state) {
    (void)state;
    int32_t pid = fork();
    if (pid == 0)
        _exit((int)sleep(60));
    Error error;
    Engine *engine = engine_open(live_feed_open((LiveOptions){.scope = SCOPE_USER}, &error));
    Plan *plan = engine_plan(engine);
    plan->query.sort = column_find_builtin("SLEEPS_ON");
    plan->query.selection = (Selection){.pids = &pid, .pid_count = 1};
    plan->idle_rate = 8; /* The scanner replaces a record when it reads `stat` again. */
    engine_apply(engine);
    const Task *before = NULL;
    bool kept = false;
    for (int refresh = 0; refresh < 500 && !kept; refresh++) {
        usleep(10000);
        assert_true(engine_refresh(engine, 0, &error));
        const Task *task = engine_table(engine)->rows[0].task;
        kept =
            before && task == before && task_sleep(task) && task->extras->sleeps_on == SLEEP_TIMER;
        task_release(before);
        before = task_hold(task);
    }
    task_release(before);
    engine_close(engine);
    kill(pid, SIGKILL);
    waitpid(pid, NULL, 0);
    assert_true(kept);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(idle_threads_do_not_outweigh_one_that_works),
        WORLD_TEST(the_longest_wait_decides_and_the_next_is_named),
        WORLD_TEST(processes_that_take_turns_lead_to_what_each_does_in_its_turn),
        WORLD_TEST(a_joined_interval_weighs_a_part_until_the_task_changes),
        cmocka_unit_test(a_sleeper_keeps_its_record),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
