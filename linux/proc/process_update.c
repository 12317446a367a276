#include "proc/process_update.h"

#include "proc/cpu_clock.h"
#include "proc/sched_merge.h"

#include <errno.h>

enum { REPLACED_TURNS = 4 }; /* `maps` is long, and upgrades are rare. */

bool process_is_gone(int error) {
    return error == -ESRCH || error == -ENOENT || error == -EACCES || error == -EPERM ||
           error == -EINVAL || error == -EISDIR || error == -ENOTDIR;
}

static void end_process(Scanner *scanner, Entry *entry) {
    sched_merge_choose_activities(scanner, entry, true);
    entry_end(entry);
    map_put(&scanner->departed, (uint64_t)entry->task->key.pid, entry);
    map_remove(&scanner->by_pid, (uint64_t)entry->task->key.pid);
    task_files_release(&scanner->files, entry);
    if (entry->watched)
        scanner->snapshot->totals_lost = true;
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

void process_take_stat(Scanner *scanner, Entry *entry, const ProcStat *stat, uint64_t clock) {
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
    task->ever_lost_children |= task->lost_children;
    entry->reaped = stat->reaped;
    if (task->ran || scanner->files.procfs.foreign)
        entry_expire(entry, SOURCES_OF_A_RUN);
}

static void read_process(Scanner *scanner, Entry *entry, uint64_t clock) {
    ProcStat stat;
    const int result = task_files_read_stat(&scanner->files, entry, &stat);
    if (result == 0 && stat.start_ticks == entry->task->key.start_ticks) {
        process_take_stat(scanner, entry, &stat, clock);
    } else if (result == 0 || process_is_gone(result)) {
        if (result == 0 || !awaits_report(scanner, entry))
            end_process(scanner, entry);
        if (!scanner->report)
            scanner->must_list = true;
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

bool process_threads_are_due(const Scanner *scanner, const Entry *entry, uint64_t refresh) {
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
            end_process(scanner, entry);
        break;
    }
}

void process_update(Scanner *scanner, Entry *entry, double now) {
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
                process_threads_are_due(scanner, entry, scanner->snapshot->refreshes));
}
