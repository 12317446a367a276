#include "proc/sched_merge.h"

#include "proc/cpu_clock.h"
#include "proc/names.h"

#include <stdio.h>
#include <string.h>

enum { ANCESTORS_MAX = 64, LAST_STEPS_NS = 1000000 };

static Entry *entry_of(const Scanner *scanner, const ProcessDelta *runner) {
    return (Entry *)snapshot_edit(scanner->snapshot, runner->task);
}

static Entry *find(const Map *entries, TaskKey key) {
    Entry *entry = map_get(entries, (uint64_t)key.pid);
    return entry && task_key_equal(entry->task.key, key) ? entry : NULL;
}

void sched_merge_mark_running(Scanner *scanner) {
    const SchedReport *report = scanner->report;
    for (size_t i = 0; i < report->runner_count; i++) {
        ProcessDelta *runner = &report->runners[i];
        Entry *entry = find(&scanner->by_pid, runner->key);
        if (!entry)
            continue;
        runner->task = &entry->task;
        entry->run_hint = runner->finished ? HINT_FINISHED : HINT_RAN;
    }
}

void sched_merge_choose_activities(const Scanner *scanner, Entry *process, bool ends) {
    const Needs *needs = scanner->needs;
    Activities supplied = 0;
    if (scanner->report) {
        const bool focus = task_key_equal(process->task.key, needs->focus);
        supplied = (Activities)((1U << ACTIVITY_FIRST_SUMMED) - 1) |
                   activities_of(focus ? SOURCES_SUMMED : needs->wants.sources);
        supplied &= (Activities) ~(scanner->report->lacking | (ends ? 0 : ACTIVITIES_OFF_CPU));
    }
    entry_supply(process, supplied);
}

static uint64_t sum_of(const ProcessDelta *runner, ActivityId id) {
    uint64_t sum = 0;
    for (size_t i = 0; i < runner->stint_count; i++)
        sum += runner->stints[i].amounts[id];
    return sum;
}

static void take_name(Task *task, const char comm[SCHED_COMM_SIZE]) {
    snprintf(task->comm, sizeof task->comm, "%.*s", SCHED_COMM_SIZE, comm);
}

static void take_stint(Task *task, const ThreadDelta *stint) {
    take_name(task, stint->comm);
    task->processor = stint->processor;
    task->state[0] = 'R';
    task->known |= SOURCE_STAT;
}

/* One that has not finished gets its last row at the next refresh, with its last counts. */
static Entry *add_departed(Scanner *scanner, const ProcessDelta *runner) {
    Entry *entry = entry_new(runner->key.pid, NULL, scanner->snapshot->now);
    Task *task = &entry->task;
    task->key = runner->key;
    task->born = runner->key.pid != 0 && scanner_is_newborn(scanner, runner->key);
    task->thread_count = (int32_t)runner->stint_count;
    take_stint(task, &runner->stints[0]);
    const bool ends = runner->finished || map_get(&scanner->by_pid, (uint64_t)runner->key.pid);
    sched_merge_choose_activities(scanner, entry, ends);
    entry->overdue = true;
    if (ends)
        entry_end(entry);
    map_put(ends ? &scanner->departed : &scanner->by_pid, (uint64_t)runner->key.pid, entry);
    entry_list_add(&scanner->processes, entry);
    return entry;
}

static bool deserves_entry(const ProcessDelta *runner, const ExitRecord *record) {
    /* A process can be reaped a moment before it leaves the CPU for good. */
    if (record && record->reported == runner->started)
        return sum_of(runner, ACTIVITY_CPU) > LAST_STEPS_NS;
    /* Under `hidepid` it may be alive and out of sight. */
    uint64_t clock;
    return runner->finished || (record && record->exited) ||
           !cpu_clock_read(runner->key.pid, &clock);
}

static void take_exit(Scanner *scanner, Task *task, const ExitRecord *record) {
    take_name(task, record->comm);
    task->ppid = record->ppid;
    task->priority = record->priority;
    task->nice = record->nice;
    task->kernel = record->kernel;
    task->tty = names_terminal(&scanner->files.terminals, record->tty);
    task->uid = record->uid;
    task->user = names_user(&scanner->files.users, record->uid);
    task->known |= SOURCE_OWNER;
    if (!task->ended)
        return;
    task->virtual_bytes = task->shared_bytes = task->swapped_bytes = 0;
    task->resident_bytes = record->peak_pages * scanner->files.page_bytes;
    task->known |= SOURCE_STATM | SOURCE_SWAP;
}

static bool has_command(const Task *task) {
    return task->command && *task->command;
}

static void take_record(Scanner *scanner, Entry *entry, uint64_t started, ExitRecord *record) {
    Task *task = &entry->task;
    if (record->exited)
        take_exit(scanner, task, record);
    record->reported = task->ended ? started : 0;
    if (!record->command || (has_command(task) && !(task->ended && record->just_execed)))
        return;
    task_set_text(&task->command, record->command);
    entry->command_outdated = entry->command_outdated && !record->just_execed;
    task->program_start = record->program_start;
    task->program_end = record->program_end;
}

static ExitRecord *recall(const Scanner *scanner, TaskKey key) {
    return scanner->report->recall(scanner->report, key);
}

/* The parent's spelling is /proc's own, whatever the hierarchy and the namespace. */
static const char *last_cgroup(Scanner *scanner, Entry *entry) {
    const char *path = NULL;
    for (size_t i = 0; entry && i < ANCESTORS_MAX; i++, entry = scanner_parent_of(scanner, entry)) {
        const ExitRecord *record = recall(scanner, entry->task.key);
        if (!record || !record->exited) {
            task_files_fill(&scanner->files, entry, SOURCE_CGROUP);
            return entry->task.cgroup ? entry->task.cgroup : path;
        }
        path = record->cgroup;
        if (!record->in_parents_cgroup)
            break;
    }
    return path;
}

/* Without an exec a process has its parent's command line. */
static void inherit_command(const Scanner *scanner, Entry *entry) {
    Task *task = &entry->task;
    for (size_t i = 0; i < ANCESTORS_MAX && !has_command(task); i++) {
        entry = scanner_parent_of(scanner, entry);
        if (!entry || strcmp(entry->task.comm, task->comm) != 0)
            return;
        if (!has_command(&entry->task))
            continue;
        task_set_text(&task->command, entry->task.command);
        task->program_start = entry->task.program_start;
        task->program_end = entry->task.program_end;
    }
}

static void inherit(Scanner *scanner, Entry *entry) {
    const ExitRecord *record = recall(scanner, entry->task.key);
    if (!record || !record->exited)
        return;
    inherit_command(scanner, entry);
    const bool wanted = (scanner->needs->wants.sources | scanner->needs->shown) & SOURCE_CGROUP;
    const char *cgroup = wanted ? last_cgroup(scanner, entry) : NULL;
    if (!cgroup)
        return;
    task_set_text(&entry->task.cgroup, cgroup);
    entry->task.known |= SOURCE_CGROUP;
    entry->stale &= ~(Sources)SOURCE_CGROUP;
}

void sched_merge_describe(Scanner *scanner) {
    const SchedReport *report = scanner->report;
    ProcessDelta *const end = report->runners + report->runner_count;
    for (ProcessDelta *runner = report->runners; runner < end; runner++) {
        ExitRecord *record = recall(scanner, runner->key);
        Entry *entry =
            runner->task ? entry_of(scanner, runner) : find(&scanner->by_pid, runner->key);
        if (!entry && deserves_entry(runner, record))
            entry = add_departed(scanner, runner);
        runner->task = entry ? &entry->task : NULL;
        if (entry && record && record->started >= runner->started)
            take_record(scanner, entry, runner->started, record);
    }
    for (ProcessDelta *runner = report->runners; runner < end; runner++)
        if (runner->task)
            inherit(scanner, entry_of(scanner, runner));
}

static void charge(const Scanner *scanner, Entry *entry, const uint64_t *gains,
                   Activities doubtful) {
    Task *task = &entry->task;
    for (ActivityId id = 0; id < ACTIVITY_COUNT; id++)
        if (entry->process->supplied >> id & 1)
            task_add_interval(task, id, activity_amount_of(id, gains[id]),
                              doubtful >> id & 1 ? NOTE_PARTIAL : 0, true);
    task->ran = true;
    task->seconds = scanner->snapshot->interval;
    entry->at_rest = false;
    if (task->born)
        task->counted_since = scanner->snapshot->now - snapshot_age_of(scanner->snapshot, task);
    /* Its clock has gone with it. */
    if (task->ended || !entry_is_primed(entry, ACTIVITY_CPU))
        task->cpu_seconds += task->activities[ACTIVITY_CPU].delta;
}

/* Returns those of the gains that may lack something. */
static Activities thread_gains(const Scanner *scanner, const ThreadDelta *stint, const Entry *known,
                               uint64_t gains[ACTIVITY_COUNT]) {
    Activities doubtful = stint->incomplete ? UINT16_MAX : 0;
    for (ActivityId id = 0; id < ACTIVITY_COUNT; id++) {
        gains[id] = stint->amounts[id];
        if (!(ACTIVITIES_OFF_CPU >> id & 1))
            continue;
        /* The kernel keeps no account of the time that it was blocked. */
        if (id == ACTIVITY_BLOCKED) {
            doubtful |= 1U << ACTIVITY_BLOCKED;
        } else if (known && entry_is_primed(known, id)) {
            gains[id] = count_gain(known->raw[id], gains[id]);
        } else if (!scanner_is_newborn(scanner, stint->key)) {
            gains[id] = 0;
            doubtful |= (Activities)(1U << id);
        }
    }
    return doubtful;
}

static Entry *add_thread(Scanner *scanner, Entry *process, const ThreadDelta *stint) {
    Entry *thread = entry_new(stint->key.pid, process, scanner->snapshot->now);
    thread->task.key = stint->key;
    thread->task.born = scanner_is_newborn(scanner, stint->key);
    thread->task.priority = process->task.priority;
    thread->task.nice = process->task.nice;
    take_stint(&thread->task, stint);
    if (stint->dead || process->task.ended)
        entry_end(thread);
    thread_scan_adopt(process, thread);
    return thread;
}

static void charge_runner(Scanner *scanner, const ProcessDelta *runner, Activities doubt) {
    Entry *process = entry_of(scanner, runner);
    const bool has_rows = threads_have_rows(&process->task, scanner->needs->threads) ||
                          task_key_equal(runner->key, scanner->needs->focus);
    uint64_t sums[ACTIVITY_COUNT] = {0};
    Activities doubtful = doubt;
    for (ThreadDelta *stint = runner->stints; stint < runner->stints + runner->stint_count;
         stint++) {
        Entry *thread = thread_scan_find(process, stint->key);
        uint64_t gains[ACTIVITY_COUNT];
        const Activities unsure = doubt | thread_gains(scanner, stint, thread, gains);
        if (!thread && has_rows && process->threads)
            thread = add_thread(scanner, process, stint);
        if (thread)
            charge(scanner, thread, gains, unsure);
        /* It may have taken a new name since /proc last had it. */
        if (thread && thread->task.ended)
            take_name(&thread->task, stint->comm);
        stint->task = thread && has_rows ? &thread->task : NULL;
        for (size_t id = 0; id < ACTIVITY_COUNT; id++)
            sums[id] += gains[id];
        doubtful |= unsure;
    }
    charge(scanner, process, sums, doubtful);
}

static void doubt_if_ran(Entry *entry) {
    for (ActivityId id = 0; entry->task.ran && id < ACTIVITY_COUNT; id++)
        if (entry->process->supplied >> id & 1)
            task_add_interval(&entry->task, id, 0, NOTE_PARTIAL, true);
}

void sched_merge_add_activities(Scanner *scanner) {
    const SchedReport *report = scanner->report;
    for (size_t i = 0; report->lossy && i < scanner->processes.count; i++) {
        Entry *process = scanner->processes.items[i];
        doubt_if_ran(process);
        for (size_t j = 0; process->threads && j < process->threads->entries.count; j++)
            doubt_if_ran(process->threads->entries.items[j]);
    }
    for (size_t i = 0; i < report->runner_count; i++)
        if (report->runners[i].task)
            charge_runner(scanner, &report->runners[i], report->lossy ? UINT16_MAX : 0);
}
