#include "scanner.h"

#include "base/clock.h"
#include "cpu_clock.h"

#include <errno.h>
#include <stdlib.h>

/* Start times and the uptime are rounded apart, and a process is listed a moment after it starts.
 */
static const double birth_slack = 0.5;

enum {
    SOURCES_OF_A_RUN = UINT16_MAX & ~SOURCE_STAT & ~SOURCE_COMMAND,
    TITLE_RATE = 4, /* Refreshes. */
    SLEEPERS_PER_TIMESTAMP = 16,
};

static bool is_gone(int error) {
    return error == -ESRCH || error == -ENOENT || error == -EACCES || error == -EPERM ||
           error == -EINVAL || error == -EISDIR || error == -ENOTDIR;
}

static void end(Scanner *scanner, Record *record) {
    record_end(record);
    map_remove(&scanner->by_pid, (uint64_t)record->task.key.pid);
    task_files_release(&scanner->files, record);
    scanner->sample.totals_lost = scanner->sample.totals_lost || record->task.watched;
}

static void take_stat(Scanner *scanner, Record *record, const ProcStat *stat, uint64_t clock) {
    Task *task = &record->task;
    if (scanner->files.procfs.foreign) {
        clock = system_nanoseconds(&scanner->sample.system, stat->cpu_ticks);
        task->ran = task->ran || (record->primed && clock != record->raw[ACTIVITY_CPU]);
    }
    task_files_describe(&scanner->files, record, stat);
    record_measure(record, ACTIVITY_CPU, clock);
    record_measure(record, ACTIVITY_FAULTS, stat->minor_faults + stat->major_faults);
    record_measure(record, ACTIVITY_MAJOR_FAULTS, stat->major_faults);
    task->cpu_seconds = (double)clock / 1e9;
    if (task->ran || scanner->files.procfs.foreign) {
        record->stale |= SOURCES_OF_A_RUN;
        record->last_ran = scanner->sample.now;
        record->may_have_retitled = true;
    }
}

static void read_process(Scanner *scanner, Record *record, uint64_t clock) {
    ProcStat stat;
    const int result = task_files_read_stat(&scanner->files, record, &stat);
    if (result == 0 && stat.start_ticks == record->task.key.start_ticks) {
        take_stat(scanner, record, &stat, clock);
    } else if (result == 0 || is_gone(result)) {
        end(scanner, record);
        scanner->must_walk = true;
    } else {
        const Notes why = task_files_notes(&scanner->files, result);
        record_miss(record, ACTIVITY_CPU, why);
        record_miss(record, ACTIVITY_FAULTS, why);
        record_miss(record, ACTIVITY_MAJOR_FAULTS, why);
    }
}

/* A runnable or waiting process can change its state without gaining any time. */
static bool is_unsettled(const Record *record) {
    return record->task.state[0] == 'R' || record->task.state[0] == 'D' ||
           !(record->primed >> ACTIVITY_CPU & 1);
}

static void rest(Scanner *scanner, Record *record) {
    record_rest(record);
    if (record->filled_at + 1 < scanner->sample.refreshes) {
        record->filled_at = 0;
        task_files_release(&scanner->files, record);
    }
}

static bool has_turn(const Scanner *scanner, const Record *record, uint32_t rate) {
    return ((uint32_t)record->task.key.pid + (uint32_t)scanner->sample.refreshes) % rate == 0;
}

/* Few processes rewrite their command line. On the screen, one that has not yet been seen to is
 * checked only now and then. An exec is noticed at once. */
static void doubt_title(const Scanner *scanner, Record *record) {
    const bool prompt =
        record->retitles || !scanner->needs.responsive || scanner->needs.idle_rate == 1;
    if (record->may_have_retitled && (prompt || has_turn(scanner, record, TITLE_RATE))) {
        record->stale |= SOURCE_COMMAND;
        record->may_have_retitled = false;
    }
}

static void visit(Scanner *scanner, Record *record, double now) {
    Task *task = &record->task;
    const bool foreign = scanner->files.procfs.foreign;
    record_visit(record, now);
    uint64_t clock = 0;
    const bool alive = foreign || cpu_clock_read(task->key.pid, &clock);
    task->ran = !foreign && alive && clock != record->raw[ACTIVITY_CPU];
    const bool its_turn = foreign || has_turn(scanner, record, scanner->needs.idle_rate);
    /* Off the screen, `stat` tells well enough whether `statm` is worth reading. */
    if (its_turn)
        record->stale |=
            scanner->needs.responsive ? SOURCES_RESTLESS & ~SOURCE_STATM : SOURCES_RESTLESS;
    if (alive && !task->ran && !foreign)
        rest(scanner, record);
    if (!alive)
        end(scanner, record);
    else if (task->ran || foreign || is_unsettled(record))
        read_process(scanner, record, clock);
    else if (its_turn)
        task_files_fill(&scanner->files, record, SOURCE_STAT);
    doubt_title(scanner, record);
    tracker_read(&scanner->tracker, record);
    const bool all = foreign || (its_turn && scanner->needs.threads != THREADS_HIDDEN);
    thread_scan(&scanner->threads, record, all ? THREADS_ALL : THREADS_THAT_RAN);
    record->changed_image = false;
}

static void admit(Scanner *scanner, pid_t pid) {
    Sample *sample = &scanner->sample;
    Record *record = record_new(pid, NULL, clock_steady());
    uint64_t clock = 0;
    ProcStat stat;
    int result = scanner->files.procfs.foreign || cpu_clock_read(pid, &clock) ? 0 : -ESRCH;
    result = result ? result : task_files_read_stat(&scanner->files, record, &stat);
    if (result != 0) {
        scanner->must_walk = scanner->must_walk || !is_gone(result);
        record_free(record);
        return;
    }
    const double started = (double)stat.start_ticks * sample->system.tick_seconds;
    record->task.born = sample->refreshes > 1 && started >= scanner->last_uptime - birth_slack;
    record->task.ran = record->task.born;
    record->task.seconds = sample->interval;
    take_stat(scanner, record, &stat, clock);
    map_put(&scanner->by_pid, (uint64_t)pid, record);
    task_list_add(&sample->processes, &record->task);
}

static int walk(Scanner *scanner) {
    const int result = procfs_list(&scanner->files.procfs, ".", &scanner->listed);
    scanner->must_walk = result != 0;
    for (size_t i = 0; i < scanner->listed.count; i++)
        if (scanner->listed.items[i] > 0 &&
            !map_get(&scanner->by_pid, (uint64_t)scanner->listed.items[i]))
            admit(scanner, scanner->listed.items[i]);
    return result;
}

static void discard(Scanner *scanner, Record *record) {
    thread_scan_forget(&scanner->threads, record);
    tracker_retire(&scanner->tracker, record, 0);
    task_files_release(&scanner->files, record);
    record_free(record);
}

/* Being given to a new parent does not move a child's clock. */
static void reread_orphans(Scanner *scanner) {
    const TaskList *processes = &scanner->sample.processes;
    for (size_t i = 0; i < processes->count; i++) {
        Task *task = processes->items[i];
        const Record *parent = map_get(&scanner->by_pid, (uint64_t)task->ppid);
        if (task->ppid != 0 && (!parent || parent->task.state[0] == 'Z' || parent->task.born) &&
            !task->ran) {
            record_of(task)->stale |= SOURCE_STAT;
            task_files_fill(&scanner->files, record_of(task), SOURCE_STAT);
        }
    }
}

static void linger(Scanner *scanner, Record *record) {
    record->task.ran = record->task.born = record->at_rest = false;
    record_rest(record);
    tracker_read(&scanner->tracker, record);
    thread_scan_forget(&scanner->threads, record);
}

/* Returns whether any of them has ended, or become a zombie. */
static bool visit_known(Scanner *scanner) {
    TaskList *processes = &scanner->sample.processes;
    bool deaths = false;
    size_t kept = 0;
    double now = clock_steady();
    for (size_t i = 0; i < processes->count; i++) {
        Task *task = processes->items[i];
        if (task->ended &&
            scanner->sample.now - record_of(task)->visited_at >= scanner->needs.linger_seconds) {
            discard(scanner, record_of(task));
            continue;
        }
        processes->items[kept++] = task;
        if (task->ended) {
            linger(scanner, record_of(task));
            continue;
        }
        visit(scanner, record_of(task), now);
        if (task->ran || task->threads.count || i % SLEEPERS_PER_TIMESTAMP == 0)
            now = clock_steady();
        deaths = deaths || task->ended || (task->ran && task->state[0] == 'Z');
    }
    processes->count = kept;
    return deaths;
}

int scanner_refresh(Scanner *scanner) {
    Sample *sample = &scanner->sample;
    const double now = clock_steady();
    sample->interval = sample->refreshes++ ? now - sample->now : 0;
    sample->now = now;
    sample->timestamp = clock_calendar();
    const bool forked = system_scan(&scanner->system, &scanner->files.procfs, &sample->system);
    const bool deaths = visit_known(scanner);
    const size_t first_new = sample->processes.count;
    scanner->behind = 0;
    int result = 0;
    /* Under `hidepid` a process can come into sight with no fork. */
    if (forked || scanner->must_walk || scanner->files.procfs.foreign ||
        sample->refreshes % scanner->needs.idle_rate == 0)
        result = walk(scanner);
    scanner->last_uptime = sample->system.uptime;
    if (deaths)
        reread_orphans(scanner);
    scanner_choose(scanner, first_new);
    for (size_t i = 0; i < sample->processes.count; i++) {
        Record *record = record_of(sample->processes.items[i]);
        scanner_select(scanner, record, 0);
        sample->children_ignored =
            sample->children_ignored || (record->task.watched && record->ignores_children);
        if (thread_scan_can_defer(&scanner->threads, record))
            scanner->behind = i + 1;
        if (i >= first_new) {
            tracker_read(&scanner->tracker, record);
            thread_scan(&scanner->threads, record, THREADS_ALL);
        }
    }
    return result;
}

void scanner_clear(Scanner *scanner) {
    for (size_t i = 0; i < scanner->sample.processes.count; i++)
        discard(scanner, record_of(scanner->sample.processes.items[i]));
    task_list_free(&scanner->sample.processes);
    free(scanner->sample.system.cpus.items);
    free(scanner->system.stat.cpus.items);
    thread_scan_free(&scanner->threads);
    map_free(&scanner->by_pid);
    pid_list_free(&scanner->listed);
}
