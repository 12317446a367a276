#include "proc/scanner.h"

#include "base/alloc.h"
#include "base/clock.h"
#include "proc/cpu_clock.h"
#include "proc/fill.h"
#include "proc/kept_io.h"
#include "proc/mounts.h"
#include "proc/sched_merge.h"
#include "proc/selection.h"

#include <errno.h>
#include <stdlib.h>
#include <unistd.h>

enum {
    REPLACED_TURNS = 4, /* `maps` is long, and upgrades are rare. */
    UNSEEN_TURNS = 4,
    SETTLING_REFRESHES = 5,
    REREADS_MAX = 256, /* They take about 2 ms. */
    SLEEPERS_PER_TIMESTAMP = 16,
};

static bool is_gone(int error) {
    return error == -ESRCH || error == -ENOENT || error == -EACCES || error == -EPERM ||
           error == -EINVAL || error == -EISDIR || error == -ENOTDIR;
}

static void end(Scanner *scanner, Entry *entry) {
    sched_merge_choose_activities(scanner, entry, true);
    entry_end(entry);
    map_put(&scanner->departed, (uint64_t)entry->task->key.pid, entry);
    map_remove(&scanner->by_pid, (uint64_t)entry->task->key.pid);
    task_files_release(&scanner->files, entry);
    scanner->snapshot->totals_lost = scanner->snapshot->totals_lost || entry->watched;
}

/* A process that has ended since the report was taken stays until the next report has its last
 * counts. */
static bool awaits_report(const Scanner *scanner, Entry *entry) {
    if (!scanner->report || entry->run_hint == HINT_FINISHED || entry->exit_unreported ||
        entry->task->state[0] == 'Z')
        return false;
    entry->exit_unreported = true;
    entry_edit(entry)->state[0] = 'R';
    entry_zero_deltas(entry);
    return true;
}

static void take_stat(Scanner *scanner, Entry *entry, const ProcStat *stat, uint64_t clock) {
    Task *task = entry_edit(entry);
    if (scanner->files.procfs.foreign) {
        clock = system_nanoseconds(&scanner->snapshot->system, stat->cpu_ticks);
        if (entry->primed && clock != entry->raw[ACTIVITY_CPU])
            entry_mark_ran(entry);
    }
    const bool postponed =
        stat->state == 'Z' && stat->threads <= 1 && awaits_report(scanner, entry);
    task_files_describe(&scanner->files, entry, stat);
    if (postponed)
        task->state[0] = 'R';
    entry_measure(entry, ACTIVITY_CPU, clock);
    entry_measure_system(entry, system_nanoseconds(&scanner->snapshot->system, stat->system_ticks));
    entry_measure(entry, ACTIVITY_FAULTS, stat->minor_faults + stat->major_faults);
    entry_measure(entry, ACTIVITY_MAJOR_FAULTS, stat->major_faults);
    task->cpu_seconds = (double)clock / 1e9;
    /* The kernel keeps no account of the children of a process that ignores SIGCHLD. */
    const bool all_seen = scanner->report && !scanner->report->lossy;
    task->lost_children =
        !all_seen && task->ran && (stat->reaped != entry->reaped || stat->ignores_children);
    task->ever_lost_children = task->ever_lost_children || task->lost_children;
    entry->reaped = stat->reaped;
    if (task->ran || scanner->files.procfs.foreign)
        entry_expire(entry, SOURCES_OF_A_RUN);
}

static void read_process(Scanner *scanner, Entry *entry, uint64_t clock) {
    ProcStat stat;
    const int result = task_files_read_stat(&scanner->files, entry, &stat);
    if (result == 0 && stat.start_ticks == entry->task->key.start_ticks) {
        take_stat(scanner, entry, &stat, clock);
    } else if (result == 0 || is_gone(result)) {
        if (result == 0 || !awaits_report(scanner, entry))
            end(scanner, entry);
        scanner->must_list = scanner->must_list || !scanner->report;
    } else {
        const Notes why = task_files_notes(&scanner->files, result);
        for (ActivityId id = 0; id < ACTIVITY_FIRST_SUMMED; id++)
            entry_miss(entry, id, why);
    }
}

/* A runnable or waiting process can change its state without gaining any time. */
static bool is_unsettled(const Entry *entry) {
    return entry->task->state[0] == 'R' || entry->task->state[0] == 'D' ||
           !entry_is_primed(entry, ACTIVITY_CPU) ||
           (!entry->supplied && !entry_is_primed(entry, ACTIVITY_SYSTEM));
}

/* Whether all of a process's threads are read in a refresh, and not only those that ran. */
static bool threads_are_due(const Scanner *scanner, const Entry *entry, uint64_t refresh) {
    const Needs *needs = scanner->needs;
    return scanner->files.procfs.foreign ||
           (needs->threads != THREADS_HIDDEN &&
            ((uint32_t)entry->task->key.pid + refresh) % needs->idle_rate == 0);
}

/* BPF says who ran, so a sleeper's clock need not be read. A zombie can go without running. */
static bool is_known_to_sleep(const Scanner *scanner, const Entry *entry) {
    return scanner->report && !scanner->report->lossy && entry->run_hint == HINT_NONE &&
           !is_unsettled(entry) && entry->task->state[0] != 'Z';
}

/* What a process's CPU clock says of the interval. */
typedef enum { PROCESS_SLEPT, PROCESS_RAN, PROCESS_GONE, PROCESS_HAS_NO_CLOCK } ClockVerdict;

static ClockVerdict read_clock(const Scanner *scanner, const Entry *entry, uint64_t *clock) {
    *clock = entry->raw[ACTIVITY_CPU];
    if (scanner->files.procfs.foreign)
        return PROCESS_HAS_NO_CLOCK;
    if (!is_known_to_sleep(scanner, entry) && !cpu_clock_read(entry->task->key.pid, clock))
        return PROCESS_GONE;
    return *clock == entry->raw[ACTIVITY_CPU] ? PROCESS_SLEPT : PROCESS_RAN;
}

static void update_sleeper(Scanner *scanner, Entry *entry, uint64_t clock) {
    entry_zero_deltas(entry);
    if (entry->shown_at + 1 < scanner->snapshot->refreshes) {
        entry->shown_at = 0;
        task_files_release(&scanner->files, entry);
    }
    if (is_unsettled(entry)) {
        read_process(scanner, entry, clock);
    } else if (scanner_has_turn(scanner, entry->task, scanner->idle_rate)) {
        /* On the screen, `stat` tells well enough whether `statm` is worth reading. */
        entry->stale |= SOURCE_STAT | (scanner->needs->responsive ? 0 : SOURCE_STATM);
        task_files_fill(&scanner->files, entry, SOURCE_STAT);
    } else if (entry->watched) {
        task_files_doubt_sleeper(&scanner->files, entry, scanner->changed_asleep & SOURCE_STAT);
    }
}

/* Brings a process up to date from its CPU clock and, if that has moved, from `stat`. */
static void poll_process(Scanner *scanner, Entry *entry) {
    uint64_t clock;
    switch (read_clock(scanner, entry, &clock)) {
    case PROCESS_SLEPT:
        update_sleeper(scanner, entry, clock);
        break;
    case PROCESS_RAN:
        entry_mark_ran(entry);
        read_process(scanner, entry, clock);
        break;
    case PROCESS_HAS_NO_CLOCK:
        read_process(scanner, entry, clock);
        break;
    case PROCESS_GONE:
        if (!awaits_report(scanner, entry))
            end(scanner, entry);
        break;
    }
}

static void update_process(Scanner *scanner, Entry *entry, double now) {
    entry_begin_interval(entry, now);
    sched_merge_choose_activities(scanner, entry, false);
    const Sources memory = SOURCES_CHANGING_ON_RECLAIM | SOURCES_CHANGING_ON_SWAP;
    entry->stale |= scanner->changed_asleep & ~(SOURCE_STAT | (entry->task->kernel ? memory : 0));
    if (entry->run_hint != HINT_RAN || !sched_merge_take_status(scanner, entry))
        poll_process(scanner, entry);
    entry->run_hint = HINT_NONE;
    if (scanner_has_turn(scanner, entry->task, scanner->needs->idle_rate * REPLACED_TURNS))
        entry->stale |= SOURCE_REPLACED;
    thread_scan(&scanner->threads, entry,
                threads_are_due(scanner, entry, scanner->snapshot->refreshes));
}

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

static void add_process(Scanner *scanner, pid_t pid, RunHint run_hint) {
    Snapshot *snapshot = scanner->snapshot;
    Entry *entry = entry_new(pid, NULL, clock_steady());
    uint64_t clock = 0;
    ProcStat stat;
    int result = scanner->files.procfs.foreign || cpu_clock_read(pid, &clock) ? 0 : -ESRCH;
    result = result ? result : task_files_read_stat(&scanner->files, entry, &stat);
    if (result != 0) {
        scanner->must_list = scanner->must_list || !is_gone(result);
        entry_free(entry);
        return;
    }
    entry->seconds = snapshot->interval;
    entry_edit(entry)->born = scanner_is_newborn(scanner, (TaskKey){pid, stat.start_ticks});
    if (entry->task->born)
        entry_mark_ran(entry);
    sched_merge_choose_activities(scanner, entry, false);
    entry->run_hint = (uint8_t)run_hint;
    take_stat(scanner, entry, &stat, clock);
    entry->run_hint = HINT_NONE;
    /* If the process is gone by now, its exit record will still have these. */
    if (scanner->report)
        task_files_fill(&scanner->files, entry,
                        SOURCE_OWNER | (scanner->needs->wants.sources & SOURCE_CGROUP));
    map_put(&scanner->by_pid, (uint64_t)pid, entry);
    entry_list_add(scanner->processes, entry);
}

static int add_listed(Scanner *scanner) {
    const int result = procfs_list(&scanner->files.procfs, ".", &scanner->listed);
    scanner->must_list = result != 0;
    for (size_t i = 0; i < scanner->listed.count; i++)
        if (scanner->listed.items[i] > 0 &&
            !map_get(&scanner->by_pid, (uint64_t)scanner->listed.items[i]))
            add_process(scanner, scanner->listed.items[i], HINT_NONE);
    return result;
}

static void add_reported(Scanner *scanner) {
    const SchedReport *report = scanner->report;
    for (size_t i = 0; i < report->process_count; i++) {
        const ProcessDelta *delta = &report->processes[i];
        if (!delta->entry && delta->key.pid > 0 &&
            !map_get(&scanner->by_pid, (uint64_t)delta->key.pid))
            add_process(scanner, delta->key.pid, delta->finished ? HINT_FINISHED : HINT_RAN);
    }
}

/* Returns the error of listing /proc, if that failed. */
static int add_new(Scanner *scanner, Births births) {
    if (scanner->report) {
        add_reported(scanner);
        return scanner->must_list || scanner->report->lossy ? add_listed(scanner) : 0;
    }
    /* Trying a PID costs less than listing one. Under `hidepid` a process can come into sight with
     * no fork. */
    if (births.kind == BIRTHS_ANYWHERE || scanner->must_list || scanner->files.procfs.foreign ||
        (size_t)(births.last - births.first) > scanner->processes->count ||
        (scanner->snapshot->refreshes % scanner->needs->idle_rate == 0 && procfs_hides_pids()))
        return add_listed(scanner);
    for (int32_t pid = births.first; births.kind == BIRTHS_IN_RANGE && pid <= births.last; pid++)
        if (!map_get(&scanner->by_pid, (uint64_t)pid))
            add_process(scanner, pid, HINT_NONE);
    return 0;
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
        update_process(scanner, entry, now);
        const Task *task = entry->task;
        if (task->ran || entry->threads || i % SLEEPERS_PER_TIMESTAMP == 0)
            now = clock_steady();
        deaths = deaths || task->ended || (task->ran && task->state[0] == 'Z');
    }
    processes->count = kept;
    return deaths;
}

bool scanner_prepare(Scanner *scanner, double deadline) {
    if (scanner->files.procfs.foreign)
        return false;
    for (; scanner->prepared < scanner->processes->count; scanner->prepared++) {
        Entry *entry = scanner->processes->items[scanner->prepared];
        const bool due = threads_are_due(scanner, entry, scanner->snapshot->refreshes + 1);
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
    return add_new(scanner, births);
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
