/* A task's sleep over joined intervals, alone and in a group. */
#include "history/joiner.h"
#include "model_support.h"

typedef enum { LIFE_GOES_ON, LIFE_BEGINS, LIFE_ENDS, LIFE_BEGINS_AND_ENDS } Life;

static Task *sleeper(int32_t pid, double percent, Life life) {
    Task *task = task_new(NULL);
    task->key.pid = pid;
    task->born = life == LIFE_BEGINS || life == LIFE_BEGINS_AND_ENDS;
    task->ended = life == LIFE_ENDS || life == LIFE_BEGINS_AND_ENDS;
    task->known = SOURCE_SLEEP;
    Extras *extras = task_edit_extras(task);
    extras->sleeps_on = SLEEP_LOCK;
    extras->sleep_percent = extras->lock_percent = percent;
    return task;
}

/* Adds one second that has only this task, or none. */
static void add_second(Joiner *joiner, const Task *task, bool selective) {
    joiner_add(
        joiner,
        &(Snapshot){.interval = 1, .selective = selective, .processes = {&task, task != NULL, 1}});
    task_release(task);
}

/* Of all the processes together. */
static void assert_sleep(Joiner *joiner, float percent, Notes notes) {
    const Snapshot *joined = joiner_snapshot(joiner);
    double asleep = 0;
    double locked = 0;
    Notes all_notes = 0;
    for (size_t i = 0; i < joined->processes.count; i++) {
        const Extras *sleep = task_sleep(joined->processes.items[i]);
        asleep += sleep->sleep_percent;
        locked += sleep->lock_percent;
        all_notes |= sleep->sleep_notes;
    }
    snapshot_release(joined);
    joiner_free(joiner);
    assert_float_equal((float)asleep, percent, 1e-3F);
    assert_float_equal((float)locked, percent, 1e-3F);
    assert_int_equal(all_notes, notes);
}

static void a_task_that_a_part_leaves_out_sleeps_on(void **state) {
    (void)state;
    Joiner joiner = {0};
    add_second(&joiner, sleeper(7, 20, LIFE_GOES_ON), false);
    add_second(&joiner, sleeper(7, 100, LIFE_GOES_ON), false);
    add_second(&joiner, NULL, false);
    add_second(&joiner, NULL, false);
    assert_sleep(&joiner, 80, 0);
}

static void a_task_does_not_sleep_before_it_starts_or_after_it_ends(void **state) {
    (void)state;
    Joiner joiner = {0};
    add_second(&joiner, NULL, false);
    add_second(&joiner, sleeper(7, 40, LIFE_BEGINS), false);
    add_second(&joiner, sleeper(7, 60, LIFE_ENDS), false);
    add_second(&joiner, NULL, false);
    assert_sleep(&joiner, 25, 0);

    add_second(&joiner, sleeper(7, 50, LIFE_ENDS), false);
    add_second(&joiner, NULL, false);
    assert_sleep(&joiner, 25, 0);
}

static void a_task_that_a_selection_left_out_for_a_while_is_marked(void **state) {
    (void)state;
    Joiner joiner = {0};
    add_second(&joiner, sleeper(7, 50, LIFE_GOES_ON), true);
    add_second(&joiner, NULL, true);
    assert_sleep(&joiner, 50, NOTE_APPROXIMATE);
}

static void ended_processes_that_are_merged_keep_their_sleep(void **state) {
    (void)state;
    Joiner joiner = {.ended = ENDED_MERGED};
    for (int32_t pid = 1; pid <= 1000; pid++)
        add_second(&joiner, sleeper(pid, 30, LIFE_BEGINS_AND_ENDS), false);
    assert_true(joiner.processes.count < 500);
    assert_sleep(&joiner, 30, 0);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_task_that_a_part_leaves_out_sleeps_on),
        cmocka_unit_test(a_task_does_not_sleep_before_it_starts_or_after_it_ends),
        cmocka_unit_test(a_task_that_a_selection_left_out_for_a_while_is_marked),
        cmocka_unit_test(ended_processes_that_are_merged_keep_their_sleep),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
