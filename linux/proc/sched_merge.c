#include "proc/sched_merge.h"

#include "base/search.h"
#include "proc/cpu_clock.h"
#include "proc/names.h"

#include <stdio.h>
#include <string.h>
#include <unistd.h>

enum { ANCESTORS_MAX = 64, LAST_STEPS_NS = 1000000 };

static Entry *find(const Map *entries, TaskKey key) {
    Entry *entry = map_get(entries, (uint64_t)key.pid);
    return entry && task_key_equal(entry->task->key, key) ? entry : NULL;
}

void sched_merge_mark_running(Scanner *scanner) {
    const SchedReport *report = scanner->report;
    for (size_t i = 0; i < report->process_count; i++) {
        ProcessDelta *delta = &report->processes[i];
        Entry *entry = find(&scanner->by_pid, delta->key);
        if (!entry)
            continue;
        delta->entry = entry;
        entry->run_hint = delta->finished ? HINT_FINISHED : HINT_RAN;
    }
}

void sched_merge_choose_activities(const Scanner *scanner, Entry *process, bool ends) {
    const Needs *needs = scanner->needs;
    Activities supplied = 0;
    if (scanner->report) {
        const bool focus = task_key_equal(process->task->key, needs->focus);
        supplied = (Activities)((1U << ACTIVITY_FIRST_SUMMED) - 1) |
                   activities_of(focus ? SOURCES_SUMMED : needs->wants.sources | needs->kept);
        supplied &= (Activities) ~(scanner->report->lacking | (ends ? 0 : ACTIVITIES_OFF_CPU));
    }
    entry_supply(process, supplied);
}

static uint64_t sum_of(const ProcessDelta *delta, ActivityId id) {
    uint64_t sum = 0;
    for (size_t i = 0; i < delta->thread_count; i++)
        sum += delta->threads[i].amounts[id];
    return sum;
}

static bool has_pid_up_to(const void *delta, const void *pid) {
    return ((const ProcessDelta *)delta)->key.pid <= *(const int32_t *)pid;
}

/* The entry's delta, if that has a status that can stand in for /proc; or NULL. */
static const ProcessDelta *find_described(const SchedReport *report, const Entry *entry) {
    /* Under `hidepid` a process can go out of sight, and only /proc knows when. */
    if (report->lossy || report->others_hidden || entry->exit_unreported ||
        !entry_is_primed(entry, ACTIVITY_CPU))
        return NULL;
    const size_t after = search_place(report->processes, report->process_count,
                                      sizeof(ProcessDelta), has_pid_up_to, &entry->task->key.pid);
    const ProcessDelta *delta = &report->processes[after - 1];
    for (size_t i = 0; i < delta->thread_count; i++)
        if (delta->threads[i].incomplete)
            return NULL;
    return delta->entry == entry && delta->status ? delta : NULL;
}

/* The sources whose last values the status shows to be still true. The values themselves always
 * come from /proc, whose rounding of memory varies between kernels. */
static Sources confirmed_sources(const Task *task, const ProcessStatus *status) {
    const bool same_memory = status->has_memory &&
                             status->stat.virtual_bytes == task->virtual_bytes &&
                             status->resident_bytes == task->resident_bytes &&
                             status->shared_bytes == task->shared_bytes;
    return task->known &
           ((same_memory ? SOURCE_STATM : 0) | (status->uid == task->uid ? SOURCE_OWNER : 0));
}

/* Keeps the last readings in step with /proc, for when system-wide counting is turned off. */
static void advance_readings(Entry *entry, const ProcessDelta *delta, uint64_t clock) {
    entry_measure(entry, ACTIVITY_CPU, clock);
    entry->raw[ACTIVITY_FAULTS] += sum_of(delta, ACTIVITY_FAULTS);
    entry->raw[ACTIVITY_MAJOR_FAULTS] += sum_of(delta, ACTIVITY_MAJOR_FAULTS);
    /* /proc rescales the system time each time that it is read, so no sum can follow it. */
    entry->primed &= ~(1U << ACTIVITY_SYSTEM);
    entry->reaped = delta->status->stat.reaped;
}

bool sched_merge_take_status(Scanner *scanner, Entry *entry) {
    const ProcessDelta *delta = find_described(scanner->report, entry);
    if (!delta)
        return false;
    const ProcessStatus *status = delta->status;
    const bool may_have_execed = status->exec_mark != entry->exec_mark;
    entry->exec_mark = status->exec_mark;
    uint64_t clock = status->cpu_clock;
    if (may_have_execed || (clock == 0 && !cpu_clock_read(delta->key.pid, &clock)))
        return false;
    const Sources confirmed = confirmed_sources(entry->task, status);
    ProcStat stat = status->stat;
    /* With no image, the rough sizes in `stat` do not replace the exact ones. */
    stat.image = confirmed & SOURCE_STATM ? 0 : entry->image;
    task_files_describe(&scanner->files, entry, &stat);
    task_files_release_one(&scanner->files, entry, KEPT_STAT);
    entry_mark_ran(entry);
    entry_edit(entry)->cpu_seconds = (double)clock / 1e9;
    advance_readings(entry, delta, clock);
    entry_expire(entry, SOURCES_OF_A_RUN & ~confirmed);
    entry->stale &= ~confirmed;
    return true;
}

static void take_name(Task *task, const char comm[SCHED_COMM_SIZE]) {
    snprintf(task->comm, sizeof task->comm, "%.*s", SCHED_COMM_SIZE, comm);
}

static void take_thread(Task *task, const ThreadDelta *thread_delta) {
    take_name(task, thread_delta->comm);
    task->processor = thread_delta->processor;
    task->state[0] = 'R';
    task->known |= SOURCE_STAT;
}

/* Adds an entry for a process that ran and is not in /proc. If the report does not say that it has
 * finished, the next one will have its last counts, and it gets its last row then. */
static Entry *add_departed(Scanner *scanner, const ProcessDelta *delta) {
    Entry *entry = entry_new(delta->key.pid, NULL, scanner->snapshot->now);
    Task *task = entry_edit(entry);
    task->key = delta->key;
    task->born = delta->key.pid != 0 && scanner_is_newborn(scanner, delta->key);
    task->thread_count = (int32_t)delta->thread_count;
    take_thread(task, &delta->threads[0]);
    const bool ends = delta->finished || map_get(&scanner->by_pid, (uint64_t)delta->key.pid);
    sched_merge_choose_activities(scanner, entry, ends);
    entry->exit_unreported = true;
    if (ends)
        entry_end(entry);
    map_put(ends ? &scanner->departed : &scanner->by_pid, (uint64_t)delta->key.pid, entry);
    entry_list_add(scanner->processes, entry);
    return entry;
}

static bool belonged_to_our_user(const ExitRecord *record) {
    return record && record->exited && record->uid == geteuid();
}

static bool deserves_entry(const SchedReport *report, const ProcessDelta *delta,
                           const ExitRecord *record) {
    if (report->others_hidden && delta->key.pid != 0 && !belonged_to_our_user(record))
        return false;
    /* A process can be reaped a moment before its last context switch. Those last steps get no
     * second row. */
    if (record && record->reported == delta->started)
        return sum_of(delta, ACTIVITY_CPU) > LAST_STEPS_NS;
    /* A process that could not be read from /proc may be alive nevertheless. */
    uint64_t clock;
    return delta->finished || (record && record->exited) || !cpu_clock_read(delta->key.pid, &clock);
}

static void take_exit(Scanner *scanner, Task *task, const ExitRecord *record) {
    take_name(task, record->comm);
    task->ppid = record->ppid;
    task->priority = record->priority;
    task->nice = record->nice;
    task->kernel = record->kernel;
    shared_text_share(&task->tty, names_terminal(&scanner->files.terminals, record->tty));
    task->uid = record->uid;
    shared_text_share(&task->user, names_user(&scanner->files.users, record->uid));
    task->known |= SOURCE_OWNER;
    task->unconfirmed &= ~(Sources)SOURCE_OWNER;
    if (!task->ended)
        return;
    task->virtual_bytes = task->shared_bytes = task->swapped_bytes = 0;
    task->resident_bytes = record->peak_pages * scanner->files.page_bytes;
    task->known |= SOURCE_STATM | SOURCE_SWAP;
    task->unconfirmed &= ~(Sources)(SOURCE_STATM | SOURCE_SWAP);
}

static bool has_command(const Task *task) {
    return task->command && *task->command;
}

static void take_record(Scanner *scanner, Entry *entry, uint64_t started, ExitRecord *record) {
    Task *task = entry_edit(entry);
    if (record->exited)
        take_exit(scanner, task, record);
    record->reported = task->ended ? started : 0;
    if (!record->command || (has_command(task) && !(task->ended && record->just_execed)))
        return;
    shared_text_assign(&task->command, record->command);
    entry->command_outdated = entry->command_outdated && !record->just_execed;
    task->program_start = record->program_start;
    task->program_end = record->program_end;
}

static ExitRecord *find_record(const Scanner *scanner, TaskKey key) {
    return map_get(&scanner->report->exit_records, exit_record_slot(key));
}

/* The cgroup of a process that has ended. If it shared that with an ancestor, the ancestor's path
 * is preferred, because /proc has spelt it for the right hierarchy and namespace. */
static const char *last_cgroup(Scanner *scanner, Entry *entry) {
    const char *path = NULL;
    for (size_t i = 0; entry && i < ANCESTORS_MAX; i++, entry = scanner_parent_of(scanner, entry)) {
        const ExitRecord *record = find_record(scanner, entry->task->key);
        if (!record || !record->exited) {
            task_files_fill(&scanner->files, entry, SOURCE_CGROUP);
            return entry->task->cgroup ? entry->task->cgroup : path;
        }
        path = record->cgroup;
        if (!record->in_parents_cgroup)
            break;
    }
    return path;
}

/* Without an exec a process has its parent's command line. */
static void inherit_command(const Scanner *scanner, Entry *entry) {
    Task *task = entry_edit(entry);
    for (size_t i = 0; i < ANCESTORS_MAX && !has_command(task); i++) {
        entry = scanner_parent_of(scanner, entry);
        if (!entry || strcmp(entry->task->comm, task->comm) != 0)
            return;
        if (!has_command(entry->task))
            continue;
        shared_text_assign(&task->command, entry->task->command);
        task->program_start = entry->task->program_start;
        task->program_end = entry->task->program_end;
    }
}

static void inherit(Scanner *scanner, Entry *entry) {
    const ExitRecord *record = find_record(scanner, entry->task->key);
    if (!record || !record->exited)
        return;
    inherit_command(scanner, entry);
    const bool wanted = (scanner->needs->wants.sources | scanner->needs->shown) & SOURCE_CGROUP;
    const char *cgroup = wanted ? last_cgroup(scanner, entry) : NULL;
    if (!cgroup)
        return;
    shared_text_assign(&entry_edit(entry)->cgroup, cgroup);
    entry_edit(entry)->known |= SOURCE_CGROUP;
    entry_edit(entry)->unconfirmed &= ~(Sources)SOURCE_CGROUP;
    entry->stale &= ~(Sources)SOURCE_CGROUP;
}

void sched_merge_describe(Scanner *scanner) {
    const SchedReport *report = scanner->report;
    ProcessDelta *const end = report->processes + report->process_count;
    for (ProcessDelta *delta = report->processes; delta < end; delta++) {
        ExitRecord *record = find_record(scanner, delta->key);
        Entry *entry = delta->entry ? delta->entry : find(&scanner->by_pid, delta->key);
        if (!entry && deserves_entry(report, delta, record))
            entry = add_departed(scanner, delta);
        delta->entry = entry;
        if (entry && record && record->started >= delta->started)
            take_record(scanner, entry, delta->started, record);
    }
    for (ProcessDelta *delta = report->processes; delta < end; delta++)
        if (delta->entry)
            inherit(scanner, delta->entry);
}

static void add_gains(const Scanner *scanner, Entry *entry, const uint64_t *gains,
                      Activities doubtful) {
    Task *task = entry_edit(entry);
    for (ActivityId id = 0; id < ACTIVITY_COUNT; id++)
        if (entry->process->supplied >> id & 1)
            usage_add_interval(&task->usage, id, activity_amount_of(id, gains[id]),
                               doubtful >> id & 1 ? NOTE_PARTIAL : 0, true);
    entry->seconds = scanner->snapshot->interval;
    entry_mark_ran(entry);
    entry->deltas_are_zero = false;
    if (task->born)
        task->counted_since = scanner->snapshot->now - snapshot_age_of(scanner->snapshot, task);
    /* A process that is gone has no CPU clock to read. */
    if (task->ended || !entry_is_primed(entry, ACTIVITY_CPU))
        task->cpu_seconds += task->usage.activities[ACTIVITY_CPU].delta;
}

/* Computes a thread's gains in the interval. Returns the activities that may be incomplete. */
static Activities thread_gains(const Scanner *scanner, const ThreadDelta *thread_delta,
                               const Entry *known, uint64_t gains[ACTIVITY_COUNT]) {
    Activities doubtful = thread_delta->incomplete ? UINT32_MAX : 0;
    for (ActivityId id = 0; id < ACTIVITY_COUNT; id++) {
        gains[id] = thread_delta->amounts[id];
        if (!(ACTIVITIES_OFF_CPU >> id & 1))
            continue;
        /* The kernel keeps no account of the time that it was blocked. */
        if (id == ACTIVITY_BLOCKED) {
            doubtful |= 1U << ACTIVITY_BLOCKED;
        } else if (known && entry_is_primed(known, id)) {
            gains[id] = count_gain(known->raw[id], gains[id]);
        } else if (!scanner_is_newborn(scanner, thread_delta->key)) {
            gains[id] = 0;
            doubtful |= (Activities)(1U << id);
        }
    }
    return doubtful;
}

static Entry *add_thread(Scanner *scanner, Entry *process, const ThreadDelta *thread_delta) {
    Entry *thread = entry_new(thread_delta->key.pid, process, scanner->snapshot->now);
    Task *task = entry_edit(thread);
    task->key = thread_delta->key;
    task->born = scanner_is_newborn(scanner, thread_delta->key);
    task->priority = process->task->priority;
    task->nice = process->task->nice;
    take_thread(task, thread_delta);
    if (thread_delta->dead || process->task->ended)
        entry_end(thread);
    thread_scan_adopt(process, thread);
    return thread;
}

static void add_process_gains(Scanner *scanner, const ProcessDelta *delta, Activities doubt) {
    Entry *process = delta->entry;
    const bool has_rows = threads_have_rows(process->task, scanner->needs->threads) ||
                          task_key_equal(delta->key, scanner->needs->focus);
    uint64_t sums[ACTIVITY_COUNT] = {0};
    Activities doubtful = doubt;
    for (ThreadDelta *thread_delta = delta->threads;
         thread_delta < delta->threads + delta->thread_count; thread_delta++) {
        Entry *thread = thread_scan_find(process, thread_delta->key);
        uint64_t gains[ACTIVITY_COUNT];
        const Activities unsure = doubt | thread_gains(scanner, thread_delta, thread, gains);
        if (!thread && has_rows && process->threads)
            thread = add_thread(scanner, process, thread_delta);
        if (thread)
            add_gains(scanner, thread, gains, unsure);
        /* The thread may have been renamed since /proc last showed it. */
        if (thread && thread->task->ended)
            take_name(entry_edit(thread), thread_delta->comm);
        thread_delta->entry = has_rows ? thread : NULL;
        for (size_t id = 0; id < ACTIVITY_COUNT; id++)
            sums[id] += gains[id];
        doubtful |= unsure;
    }
    add_gains(scanner, process, sums, doubtful);
}

static void mark_partial_if_ran(Entry *entry) {
    for (ActivityId id = 0; entry->task->ran && id < ACTIVITY_COUNT; id++)
        if (entry->process->supplied >> id & 1)
            entry_add_interval(entry, id, 0, NOTE_PARTIAL, true);
}

void sched_merge_add_activities(Scanner *scanner) {
    const SchedReport *report = scanner->report;
    for (size_t i = 0; report->lossy && i < scanner->processes->count; i++) {
        Entry *process = scanner->processes->items[i];
        mark_partial_if_ran(process);
        for (size_t j = 0; process->threads && j < process->threads->entries.count; j++)
            mark_partial_if_ran(process->threads->entries.items[j]);
    }
    for (size_t i = 0; i < report->process_count; i++)
        if (report->processes[i].entry)
            add_process_gains(scanner, &report->processes[i], report->lossy ? UINT32_MAX : 0);
}
