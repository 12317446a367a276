/* Merging made-up SchedReports into the scanner's entries, with no kernel and no clock. */
#include "proc/sched_merge.h"

#include "counters/system/exit_records.h"
#include "model_support.h"

#include <unistd.h>

enum { PAGE = 4096, PARENT = 10, CHILD = 20, START_TICKS = 10000, DELTAS_MAX = 4 };

typedef struct {
    Draft draft;
    Scanner scanner;
    SchedReport report;
    ProcessDelta deltas[DELTAS_MAX];
    ThreadDelta threads[DELTAS_MAX];
    ProcessStatus status;
    Entry *parent; /* A process that /proc has shown. */
} Merge;

static int merge_open(void **state) {
    Merge *merge = *state = alloc_array(1, sizeof *merge);
    Draft *draft = &merge->draft;
    draft->snapshot = (Snapshot){.refreshes = 2, .interval = 1, .system.tick_seconds = 0.01};
    merge->report.processes = merge->deltas;
    merge->scanner = (Scanner){.snapshot = &draft->snapshot,
                               .needs = &draft->needs,
                               .processes = &draft->processes,
                               .files.page_bytes = PAGE,
                               .report = &merge->report};
    Entry *parent = merge->parent = entry_new(PARENT, NULL, 0);
    Task *task = entry_edit(parent);
    task->key.start_ticks = 1;
    task->known = SOURCE_STAT | SOURCE_STATM | SOURCE_OWNER | SOURCE_COMMAND;
    task->virtual_bytes = task->resident_bytes = task->shared_bytes = PAGE;
    memcpy(task->comm, "sh", sizeof "sh");
    shared_text_assign(&task->command, "sh script");
    for (ActivityId id = 0; id < ACTIVITY_FIRST_SUMMED; id++)
        entry_measure(parent, id, 100);
    parent->stale = 0;
    map_put(&merge->scanner.by_pid, PARENT, parent);
    entry_list_add(&draft->processes, parent);
    sched_merge_choose_activities(&merge->scanner, parent, false);
    merge->status =
        (ProcessStatus){.stat = {.comm = "sh", .state = 'S', .nice = 5, .virtual_bytes = PAGE},
                        .cpu_clock = 3000000000,
                        .has_memory = true,
                        .resident_bytes = PAGE,
                        .shared_bytes = PAGE};
    return 0;
}

static int merge_close(void **state) {
    Merge *merge = *state;
    for (size_t i = 0; i < merge->draft.processes.count; i++)
        entry_free(merge->draft.processes.items[i]);
    free(merge->draft.processes.items);
    map_free(&merge->scanner.by_pid);
    map_free(&merge->scanner.departed);
    merge->scanner.files.procfs.root = -1;
    task_files_close(&merge->scanner.files);
    exit_records_free(&merge->report.exit_records);
    free(merge);
    return 0;
}

/* Reports a process with one thread that took seven faults. Call it in the order of the PIDs. */
static ProcessDelta *report_run(Merge *merge, TaskKey key, uint64_t started) {
    const size_t i = merge->report.process_count++;
    merge->threads[i] = (ThreadDelta){.key = key, .comm = "sh", .amounts[ACTIVITY_FAULTS] = 7};
    merge->deltas[i] = (ProcessDelta){
        .key = key, .started = started, .threads = &merge->threads[i], .thread_count = 1};
    return &merge->deltas[i];
}

static ProcessDelta *report_parent(Merge *merge) {
    ProcessDelta *delta = report_run(merge, merge->parent->task->key, 1);
    delta->status = &merge->status;
    return delta;
}

/* Reports a child that started and ended within the interval. */
static ProcessDelta *report_child(Merge *merge, uint64_t started, uint32_t uid) {
    ProcessDelta *delta = report_run(merge, (TaskKey){CHILD, START_TICKS}, started);
    delta->finished = delta->threads->dead = true;
    ExitRecord *record = map_get(&merge->report.exit_records, exit_record_slot(delta->key));
    record = record ? record : alloc_array(1, sizeof *record);
    *record = (ExitRecord){.started = started,
                           .exited = true,
                           .comm = "sh",
                           .ppid = PARENT,
                           .uid = uid,
                           .peak_pages = 3,
                           .reported = record->reported};
    map_put(&merge->report.exit_records, exit_record_slot(delta->key), record);
    return delta;
}

static void run_merge(Merge *merge) {
    sched_merge_mark_running(&merge->scanner);
    sched_merge_describe(&merge->scanner);
    sched_merge_add_activities(&merge->scanner);
}

static bool take_status(Merge *merge) {
    sched_merge_mark_running(&merge->scanner);
    return sched_merge_take_status(&merge->scanner, merge->parent);
}

static void assert_faults(const Entry *entry, double faults, Notes notes) {
    assert_number(task_activity(entry->task, ACTIVITY_FAULTS)->delta, faults);
    assert_int_equal(task_activity(entry->task, ACTIVITY_FAULTS)->notes, notes);
}

static void a_process_that_proc_never_showed_gets_a_last_row(void **state) {
    Merge *merge = *state;
    const ProcessDelta *child = report_child(merge, 5, 0);
    run_merge(merge);
    const Task *task = child->entry->task;
    assert_true(task->born && task->ended);
    assert_int_equal(task->ppid, PARENT);
    assert_int_equal(task->resident_bytes, 3 * PAGE);
    assert_string_equal(task->command, "sh script");
    assert_faults(child->entry, 7, 0);
}

static void a_last_switch_gets_no_second_row_but_the_next_holder_of_the_pid_does(void **state) {
    Merge *merge = *state;
    static const struct {
        uint64_t started;
        bool has_row;
    } intervals[] = {{5, true}, {5, false}, {6, true}};
    for (size_t i = 0; i < LENGTH(intervals); i++) {
        merge->report.process_count = 0;
        const ProcessDelta *child = report_child(merge, intervals[i].started, 0);
        run_merge(merge);
        assert_int_equal(child->entry != NULL, intervals[i].has_row);
    }
}

static void under_hidepid_only_the_users_own_processes_get_last_rows(void **state) {
    Merge *merge = *state;
    merge->report.others_hidden = true;
    for (uint32_t other = 0; other <= 1; other++) {
        merge->report.process_count = 0;
        const ProcessDelta *child = report_child(merge, 5 + other, geteuid() + other);
        run_merge(merge);
        assert_int_equal(child->entry != NULL, !other);
    }
}

static void what_may_be_incomplete_is_partial(void **state) {
    Merge *merge = *state;
    report_parent(merge)->threads->incomplete = true;
    const ProcessDelta *child = report_child(merge, 5, 0);
    run_merge(merge);
    assert_faults(merge->parent, 7, NOTE_PARTIAL);
    assert_faults(child->entry, 7, 0);
    merge->report.lossy = true;
    run_merge(merge);
    assert_faults(child->entry, 7, NOTE_PARTIAL);
}

static void a_status_describes_a_process_and_confirms_what_has_not_changed(void **state) {
    Merge *merge = *state;
    report_parent(merge);
    assert_true(take_status(merge));
    const Entry *parent = merge->parent;
    assert_int_equal(parent->task->nice, 5);
    assert_number(parent->task->cpu_seconds, 3);
    assert_int_equal(parent->raw[ACTIVITY_FAULTS], 107);
    assert_int_equal(parent->stale & (SOURCE_STAT | SOURCE_STATM | SOURCE_OWNER | SOURCE_SWAP),
                     SOURCE_SWAP);
    assert_true(parent->task->known & SOURCE_STATM);
}

static void memory_or_an_owner_that_has_changed_is_read_again(void **state) {
    Merge *merge = *state;
    report_parent(merge);
    merge->status.resident_bytes += PAGE;
    merge->status.uid = 1;
    assert_true(take_status(merge));
    assert_false(merge->parent->task->known & SOURCE_STATM);
    assert_int_equal(~merge->parent->stale & (SOURCE_STATM | SOURCE_OWNER), 0);
}

static void proc_is_read_after_an_exec_a_loss_or_a_gap_and_under_hidepid(void **state) {
    Merge *merge = *state;
    ProcessDelta *delta = report_parent(merge);
    bool *const obstacles[] = {&merge->report.lossy, &merge->report.others_hidden,
                               &delta->threads->incomplete};
    for (size_t i = 0; i < LENGTH(obstacles); i++) {
        *obstacles[i] = true;
        assert_false(take_status(merge));
        *obstacles[i] = false;
    }
    merge->status.exec_mark++;
    assert_false(take_status(merge));
    assert_true(take_status(merge));
}

#define MERGE_TEST(test) cmocka_unit_test_setup_teardown(test, merge_open, merge_close)

int main(void) {
    const struct CMUnitTest tests[] = {
        MERGE_TEST(a_process_that_proc_never_showed_gets_a_last_row),
        MERGE_TEST(a_last_switch_gets_no_second_row_but_the_next_holder_of_the_pid_does),
        MERGE_TEST(under_hidepid_only_the_users_own_processes_get_last_rows),
        MERGE_TEST(what_may_be_incomplete_is_partial),
        MERGE_TEST(a_status_describes_a_process_and_confirms_what_has_not_changed),
        MERGE_TEST(memory_or_an_owner_that_has_changed_is_read_again),
        MERGE_TEST(proc_is_read_after_an_exec_a_loss_or_a_gap_and_under_hidepid),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
