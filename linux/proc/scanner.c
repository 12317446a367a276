#include "proc/scanner.h"

#include "base/alloc.h"
#include "base/clock.h"
#include "proc/fill.h"
#include "proc/kept_io.h"
#include "proc/mounts.h"
#include "proc/new_processes.h"
#include "proc/process_update.h"
#include "proc/sched_merge.h"
#include "proc/selection.h"

#include <errno.h>
#include <stdlib.h>
#include <unistd.h>

enum {
    UNSEEN_TURNS = 4,
    SETTLING_REFRESHES = 5,
    REREADS_MAX = 256, /* They take about 2 ms. */
    SLEEPERS_PER_TIMESTAMP = 16,
};

/* The rows on the screen are read anyway, so the other sleepers can wait longer for their turns,
 * unless the order or the groups depend on what only a turn can find. */
static uint32_t choose_idle_rate(const Scanner *scanner) {
    const Needs *needs = scanner->needs;
    const bool can_wait = needs->responsive && needs->idle_rate > 1 &&
                          !(needs->wants.sources & SOURCES_CHANGING_ANY_TIME);
    return scanner->files.procfs.foreign ? 1 : needs->idle_rate * (can_wait ? UNSEEN_TURNS : 1);
}

/* Finds what others may have changed of processes that did not run. */
static void find_changes_asleep(Scanner *scanner) {
    const Needs *needs = scanner->needs;
    const Sources memory = SOURCES_CHANGING_ON_RECLAIM | SOURCES_CHANGING_ON_SWAP;
    scanner->idle_rate = choose_idle_rate(scanner);
    scanner->rereads_left = REREADS_MAX;
    Sources changed = SOURCES_CHANGING_ANY_TIME;
    /* On the screen a column for the nice value can be added during a pause. */
    if (needs->responsive || needs_any_source(needs, SOURCE_STAT))
        changed |= SOURCE_STAT;
    if (scanner->idle_rate > 1 && needs_any_source(needs, memory))
        changed |= memory_activity_poll(&scanner->memory_activity, &scanner->files.procfs,
                                        &scanner->snapshot->system.memory);
    else
        changed |= memory;
    PidList *moved = &scanner->listed;
    moved->count = 0;
    if (!cgroup_moves_collect(&scanner->cgroup_moves, moved) || scanner->idle_rate == 1)
        changed |= SOURCES_CHANGING_ON_MOVE;
    for (size_t i = 0; i < moved->count; i++) {
        Entry *entry = map_get(&scanner->by_pid, (uint64_t)moved->items[i]);
        if (entry)
            entry->stale |= SOURCES_CHANGING_ON_MOVE;
    }
    scanner->changed_asleep = changed;
}

/* The totals of a process that has ended go to its nearest living ancestor. */
static void choose_totals_receivers(Scanner *scanner) {
    enum { GENERATIONS_MAX = 256 };
    for (size_t i = 0; scanner->departed.count > 0 && i < scanner->processes->count; i++) {
        Entry *entry = scanner->processes->items[i];
        const Entry *ancestor =
            entry->task->ended && entry->watched && !entry->totals_receiver ? entry : NULL;
        for (size_t j = 0; ancestor && ancestor->task->ended && j < GENERATIONS_MAX; j++)
            ancestor = scanner_parent_of(scanner, ancestor);
        if (ancestor && !ancestor->task->ended)
            entry->totals_receiver = ancestor->task->key.pid;
    }
}

static void discard(Scanner *scanner, Entry *entry) {
    thread_scan_forget(&scanner->threads, entry);
    task_files_release(&scanner->files, entry);
    entry_free(entry);
}

/* Being given to a new parent does not move a child's clock. */
static void reread_orphans(Scanner *scanner) {
    for (size_t i = 0; i < scanner->processes->count; i++) {
        Entry *entry = scanner->processes->items[i];
        const Entry *parent = map_get(&scanner->by_pid, (uint64_t)entry->task->ppid);
        if (entry->task->ppid != 0 && !entry->task->ran &&
            (!parent || parent->task->state[0] == 'Z' || parent->task->born)) {
            entry->stale |= SOURCE_STAT;
            task_files_fill(&scanner->files, entry, SOURCE_STAT);
        }
    }
}

static void keep_ended(Scanner *scanner, Entry *entry) {
    Task *task = entry_edit(entry);
    task->ran = task->born = entry->deltas_are_zero = false;
    entry_zero_deltas(entry);
    thread_scan_forget(&scanner->threads, entry);
}

/* Processes that began and ended in one interval are too many to be shown for longer. */
static bool has_been_shown_enough(const Scanner *scanner, const Entry *ended) {
    return ended->task->born || ended->task->key.pid == 0 ||
           scanner->snapshot->now - ended->read_at >= scanner->needs->linger_seconds;
}

static void pass_totals_on(Scanner *scanner, const Entry *entry) {
    Entry *ancestor = map_get(&scanner->by_pid, (uint64_t)entry->totals_receiver);
    ancestor = ancestor ? ancestor : map_get(&scanner->departed, (uint64_t)entry->totals_receiver);
    if (ancestor && entry->totals_receiver)
        task_add_departed(entry_edit(ancestor), entry->task);
}

/* Returns whether any of them has ended, or become a zombie. */
static bool update_known(Scanner *scanner) {
    EntryList *processes = scanner->processes;
    bool deaths = false;
    size_t kept = 0;
    double now = clock_steady();
    for (size_t i = 0; i < processes->count; i++) {
        Entry *entry = entry_list_walk(processes, i);
        if (entry->task->ended && has_been_shown_enough(scanner, entry)) {
            pass_totals_on(scanner, entry);
            discard(scanner, entry);
            continue;
        }
        processes->items[kept++] = entry;
        if (entry->task->ended) {
            keep_ended(scanner, entry);
            continue;
        }
        process_update(scanner, entry, now);
        const Task *task = entry->task;
        if (task->ran || entry->threads || i % SLEEPERS_PER_TIMESTAMP == 0)
            now = clock_steady();
        deaths |= task->ended || (task->ran && task->state[0] == 'Z');
    }
    processes->count = kept;
    return deaths;
}

bool scanner_prepare(Scanner *scanner, double deadline) {
    if (scanner->files.procfs.foreign)
        return false;
    for (; scanner->prepared < scanner->processes->count; scanner->prepared++) {
        Entry *entry = scanner->processes->items[scanner->prepared];
        const bool due = process_threads_are_due(scanner, entry, scanner->snapshot->refreshes + 1);
        if (!thread_scan_prepare(&scanner->threads, entry, due, deadline) ||
            (entry->threads && entry->threads->staged && clock_steady() > deadline))
            return true;
    }
    return false;
}

int scanner_read(Scanner *scanner, SchedReport *report) {
    Snapshot *snapshot = scanner->snapshot;
    const double now = report ? report->at : clock_steady();
    scanner->report = report;
    map_clear(&scanner->departed);
    snapshot->interval = snapshot->refreshes++ ? now - snapshot->now : 0;
    snapshot->now = now;
    snapshot->timestamp = clock_calendar();
    const Births births = system_scan(&scanner->system, &scanner->files.procfs, &snapshot->system);
    if (report) {
        report->others_hidden = procfs_hides_others(&scanner->files.procfs);
        sched_merge_mark_running(scanner);
    }
    /* The first refreshes replace every record, which leaves the heap half empty. */
    if (snapshot->refreshes <= SETTLING_REFRESHES && scanner->needs->responsive)
        alloc_trim();
    find_changes_asleep(scanner);
    scanner->saw_deaths = update_known(scanner);
    scanner->first_new = scanner->processes->count;
    scanner->behind = scanner->prepared = 0;
    return new_processes_add(scanner, births);
}

void scanner_merge(Scanner *scanner) {
    Snapshot *snapshot = scanner->snapshot;
    const size_t first_new = scanner->first_new;
    if (scanner->report)
        sched_merge_describe(scanner);
    if (scanner->saw_deaths)
        reread_orphans(scanner);
    selection_choose(scanner, first_new);
    /* A recorder always has I/O from the threads. The screen stops reading them when it can. */
    const bool keeps_io = scanner->needs->kept & SOURCE_IO && scanner->needs->responsive;
    for (size_t i = 0; i < scanner->processes->count; i++) {
        Entry *entry = entry_list_walk(scanner->processes, i);
        fill_process(scanner, entry);
        if (entry->watched && entry->ignores_children)
            snapshot->children_ignored = true;
        if (i >= first_new)
            thread_scan(&scanner->threads, entry, true);
        kept_io_measure(&scanner->files, entry, entry->watched && keeps_io);
    }
    if (scanner->report) {
        sched_merge_add_activities(scanner);
        choose_totals_receivers(scanner);
    }
    scanner->report = NULL;
    scanner->last_uptime = snapshot->system.boot_clock;
}

int scanner_open(Scanner *scanner, const char *root, Draft *draft, size_t kept_limit) {
    TaskFiles *files = &scanner->files;
    Snapshot *snapshot = scanner->snapshot = &draft->snapshot;
    const Needs *needs = scanner->needs = &draft->needs;
    scanner->processes = &draft->processes;
    draft->procfs = &files->procfs;
    scanner->threads = (ThreadScan){.files = files, .snapshot = snapshot, .needs = needs};
    scanner->idle_rate = 1;
    files->kept_limit = kept_limit;
    files->page_bytes = (uint64_t)sysconf(_SC_PAGESIZE);
    const int result = procfs_open(&files->procfs, root);
    if (result != 0)
        return result;
    snapshot->system.tick_seconds = 1 / (double)sysconf(_SC_CLK_TCK);
    snapshot->offline = files->procfs.foreign;
    snapshot->contained = procfs_is_contained(&files->procfs);
    files->slow = slow_reader_open(files->procfs.root);
    return files->slow ? 0 : -errno;
}

void scanner_close(Scanner *scanner) {
    for (size_t i = 0; i < scanner->processes->count; i++)
        discard(scanner, scanner->processes->items[i]);
    free(scanner->processes->items);
    system_scan_free(&scanner->system);
    cgroup_moves_free(&scanner->cgroup_moves);
    thread_scan_free(&scanner->threads);
    map_free(&scanner->by_pid);
    map_free(&scanner->departed);
    pid_list_free(&scanner->listed);
    task_files_close(&scanner->files);
}
