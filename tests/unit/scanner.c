/* The scanner on a scripted machine: /proc is a directory that the tests write, and this file
 * stands in for the clocks, sched_getattr() and inotify. */
#include "proc/scanner.h"
#include "base/file.h"
#include "model_support.h"
#include "proc/fill.h"
#include "proc/scheduling.h"

#include <errno.h>
#include <fcntl.h>
#include <ftw.h>
#include <inttypes.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

enum { PROCESSES_MAX = 400, FIRST = 1, SECOND = 2, RARELY = 10000, MS = 1000000 };

typedef struct {
    bool alive;
    uint64_t cpu_ms, start_ticks, resident_pages, written, children_faults;
    int32_t nice, oom_score;
    const char *cgroup;
} Process;

static struct {
    char root[32];
    Process processes[PROCESSES_MAX + 1];
    time_t seconds;
    uint64_t reclaimed;
    pid_t moved;
    Draft draft;
    Scanner scanner;
    const Snapshot *snapshot, *previous;
} machine;

/* NOLINTNEXTLINE(readability-inconsistent-declaration-parameter-name) */
int clock_gettime(clockid_t clock, struct timespec *time) {
    const Process *process = clock < 0 ? &machine.processes[~clock >> 3] : NULL;
    *time = process ? (struct timespec){.tv_nsec = (long)process->cpu_ms * MS}
                    : (struct timespec){.tv_sec = machine.seconds};
    return process && !process->alive ? -1 : 0;
}

bool scheduling_is_unchanged(const Task *task) {
    return task->nice == machine.processes[task->key.pid].nice;
}

void cgroup_moves_start(CgroupMoves *moves, const Procfs *procfs) {
    (void)procfs;
    moves->state = MOVES_WATCHED;
}

bool cgroup_moves_collect(CgroupMoves *moves, PidList *moved) {
    if (machine.moved)
        pid_list_add(moved, machine.moved);
    machine.moved = 0;
    return moves->state == MOVES_WATCHED;
}

void cgroup_moves_free(CgroupMoves *moves) {
    (void)moves;
}

/* It frees `text`. The file keeps its inode, as the scanner may hold it open. */
static void put(const char *path, char *text) {
    const int file = openat(machine.scanner.files.procfs.root, path,
                            O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0600);
    assert_int_equal(file_write_all(file, text, strlen(text)), 0);
    close(file);
    free(text);
}

/* Writes the files of a process whose Process has changed. */
static void publish(pid_t pid) {
    const Process *p = &machine.processes[pid];
    mkdirat(machine.scanner.files.procfs.root, procfs_path(pid, 0, "").text, 0700);
    put(procfs_path(pid, 0, "stat").text,
        alloc_format("%d (p) S 0 0 0 0 0 0 0 %" PRIu64 " 0 0 0 0 0 0 %d %d 1 0 %" PRIu64 " 0 0\n",
                     pid, p->children_faults, 20 + p->nice, p->nice, p->start_ticks));
    put(procfs_path(pid, 0, "statm").text, alloc_format("999 %" PRIu64 " 0\n", p->resident_pages));
    put(procfs_path(pid, 0, "io").text,
        alloc_format("read_bytes: 0\nwrite_bytes: %" PRIu64 "\n", p->written));
    put(procfs_path(pid, 0, "oom_score").text, alloc_format("%d\n", p->oom_score));
    put(procfs_path(pid, 0, "cgroup").text, alloc_format("0::%s\n", p->cgroup));
}

static void start(pid_t pid) {
    machine.processes[pid] = (Process){.alive = true,
                                       .start_ticks = 100 * (uint64_t)machine.seconds,
                                       .resident_pages = 100,
                                       .cgroup = "/"};
    publish(pid);
}

static void run(pid_t pid, uint64_t milliseconds) {
    machine.processes[pid].cpu_ms += milliseconds;
    publish(pid);
}

/* One second passes. */
static void refresh(void) {
    machine.seconds++;
    put("vmstat",
        alloc_format("nr_mapped 9\npgfault 1\npgsteal_kswapd %" PRIu64 "\n", machine.reclaimed));
    assert_int_equal(scanner_read(&machine.scanner, NULL), 0);
    scanner_merge(&machine.scanner);
    TaskList *records = &machine.draft.snapshot.processes;
    records->count = 0;
    for (size_t i = 0; i < machine.draft.processes.count; i++)
        task_list_add(records, machine.draft.processes.items[i]->task);
    snapshot_release(machine.previous);
    machine.previous = machine.snapshot;
    machine.snapshot = snapshot_seal(&machine.draft.snapshot);
}

/* Acts as a recorder of `sources` or, with I/O in `kept`, as the screen, until the sleepers'
 * records have settled. */
static void record(Sources sources, Sources kept) {
    machine.draft.needs = (Needs){.wants.sources = sources,
                                  .kept = sources | kept,
                                  .responsive = kept & SOURCE_IO,
                                  .idle_rate = RARELY};
    fill_replan(&machine.scanner);
    for (int i = 0; i < 3; i++)
        refresh();
}

static const Task *task_in(const Snapshot *snapshot, pid_t pid) {
    const Task *task = snapshot_find(snapshot, (TaskKey){pid, machine.processes[pid].start_ticks});
    assert_non_null(task);
    return task;
}

static const Task *task_of(pid_t pid) {
    return task_in(machine.snapshot, pid);
}

static Notes notes_of(pid_t pid, Sources source) {
    return task_source_notes(task_of(pid), source, false);
}

static uint64_t resident_pages_of(pid_t pid) {
    return task_of(pid)->resident_bytes / machine.scanner.files.page_bytes;
}

static int boot(void **state) {
    (void)state;
    memset(&machine, 0, sizeof machine);
    strcpy(machine.root, "/tmp/pmutop-scanner-XXXXXX");
    if (!mkdtemp(machine.root) ||
        scanner_open(&machine.scanner, machine.root, &machine.draft, 8) != 0)
        return -1;
    machine.scanner.files.procfs.copy = machine.scanner.files.procfs.foreign = false;
    machine.seconds = 10;
    start(FIRST);
    start(SECOND);
    return 0;
}

static int remove_file(const char *path, const struct stat *status, int kind, struct FTW *place) {
    (void)status, (void)kind, (void)place;
    return remove(path);
}

static int halt(void **state) {
    (void)state;
    scanner_close(&machine.scanner);
    task_list_free(&machine.draft.snapshot.processes);
    snapshot_release(machine.snapshot);
    snapshot_release(machine.previous);
    return nftw(machine.root, remove_file, 4, FTW_DEPTH | FTW_PHYS);
}

static void a_sleepers_record_is_shared_between_snapshots(void **state) {
    (void)state;
    record(SOURCE_STAT | SOURCE_STATM | SOURCE_CGROUP | SOURCE_OOM, SOURCE_IO);
    run(SECOND, 250);
    /* Reading it again to no effect does not end the sharing. */
    machine.reclaimed++;
    refresh();
    assert_ptr_equal(task_of(FIRST), task_in(machine.previous, FIRST));
    assert_true(task_activity(task_of(SECOND), ACTIVITY_CPU)->delta == 0.25);
    assert_true(task_activity(task_in(machine.previous, SECOND), ACTIVITY_CPU)->delta == 0);
}

static void a_process_that_ends_has_one_more_row_and_its_pid_a_new_record(void **state) {
    (void)state;
    record(0, 0);
    const TaskKey old = task_of(SECOND)->key;
    start(SECOND);
    run(SECOND, 5);
    refresh();
    assert_true(snapshot_find(machine.snapshot, old)->ended);
    assert_true(task_of(SECOND)->born);
    assert_true(task_activity(task_of(SECOND), ACTIVITY_CPU)->delta == 0.005);
    refresh();
    assert_null(snapshot_find(machine.snapshot, old));
}

static void a_sleepers_new_nice_value_and_cgroup_are_in_the_next_snapshot(void **state) {
    (void)state;
    record(SOURCE_CGROUP, SOURCE_STAT);
    machine.processes[FIRST].nice = 7;
    machine.processes[SECOND].cgroup = "/jail";
    machine.moved = SECOND;
    publish(FIRST);
    publish(SECOND);
    refresh();
    assert_int_equal(task_of(FIRST)->nice, 7);
    assert_string_equal(task_of(SECOND)->cgroup, "/jail");
    assert_int_equal(notes_of(FIRST, SOURCE_CGROUP) | notes_of(SECOND, SOURCE_CGROUP), 0);
    assert_int_equal(task_in(machine.previous, FIRST)->nice, 0);
}

static void after_reclaim_each_sleepers_memory_is_true_or_marked_and_soon_true(void **state) {
    (void)state;
    for (pid_t pid = 1; pid <= PROCESSES_MAX; pid++)
        start(pid);
    record(SOURCE_STATM, 0);
    for (pid_t pid = 1; pid <= PROCESSES_MAX; pid++) {
        machine.processes[pid].resident_pages = 3;
        publish(pid);
    }
    machine.reclaimed++;
    refresh();
    for (pid_t pid = 1; pid <= PROCESSES_MAX; pid++)
        assert_int_equal(notes_of(pid, SOURCE_STATM),
                         resident_pages_of(pid) == 3 ? 0 : NOTE_APPROXIMATE);
    assert_int_equal(resident_pages_of(FIRST), 3);
    assert_int_equal(resident_pages_of(PROCESSES_MAX), 100);
    refresh();
    assert_int_equal(resident_pages_of(PROCESSES_MAX), 3);
    assert_int_equal(notes_of(PROCESSES_MAX, SOURCE_STATM), 0);
}

static void what_can_change_at_any_time_is_marked_until_its_row_is_shown(void **state) {
    (void)state;
    record(SOURCE_OOM, 0);
    machine.processes[FIRST].oom_score = 900;
    publish(FIRST);
    refresh();
    assert_int_equal(notes_of(FIRST, SOURCE_OOM), NOTE_APPROXIMATE);
    assert_true(fill_task(&machine.scanner, task_of(FIRST), SOURCE_OOM, FILL_FRESH));
    const Task *filled = machine.draft.processes.items[0]->task;
    assert_int_equal(filled->oom_score, 900);
    assert_int_equal(task_source_notes(filled, SOURCE_OOM, false), 0);
}

static void what_a_process_may_have_changed_out_of_sight_is_marked(void **state) {
    (void)state;
    record(0, 0);
    fill_task(&machine.scanner, task_of(FIRST), SOURCE_OWNER, FILL_FRESH);
    refresh();
    assert_int_equal(notes_of(FIRST, SOURCE_OWNER), 0);
    run(FIRST, 1);
    refresh();
    assert_int_equal(notes_of(FIRST, SOURCE_OWNER), NOTE_APPROXIMATE);
}

static void kept_io_needs_no_threads_and_never_counts_a_childs(void **state) {
    (void)state;
    record(0, SOURCE_IO);
    machine.processes[FIRST].written = machine.processes[SECOND].written = 4096;
    machine.processes[SECOND].children_faults = 50;
    run(FIRST, 1);
    run(SECOND, 1);
    refresh();
    assert_true(task_activity(task_of(FIRST), ACTIVITY_WRITE)->delta == 4096);
    assert_int_equal(task_activity(task_of(FIRST), ACTIVITY_WRITE)->notes, 0);
    assert_int_equal(task_of(FIRST)->threads.count, 0);
    assert_int_equal(task_activity(task_of(SECOND), ACTIVITY_WRITE)->notes, NOTE_PENDING);
    refresh();
    assert_true(task_activity(task_of(FIRST), ACTIVITY_WRITE)->delta == 0);
    assert_true(task_activity(task_of(FIRST), ACTIVITY_WRITE)->total == 4096);
}

#define MACHINE_TEST(test) cmocka_unit_test_setup_teardown(test, boot, halt)

int main(void) {
    const struct CMUnitTest tests[] = {
        MACHINE_TEST(a_sleepers_record_is_shared_between_snapshots),
        MACHINE_TEST(a_process_that_ends_has_one_more_row_and_its_pid_a_new_record),
        MACHINE_TEST(a_sleepers_new_nice_value_and_cgroup_are_in_the_next_snapshot),
        MACHINE_TEST(after_reclaim_each_sleepers_memory_is_true_or_marked_and_soon_true),
        MACHINE_TEST(what_can_change_at_any_time_is_marked_until_its_row_is_shown),
        MACHINE_TEST(what_a_process_may_have_changed_out_of_sight_is_marked),
        MACHINE_TEST(kept_io_needs_no_threads_and_never_counts_a_childs),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
