#include "proc/new_processes.h"

#include "base/clock.h"
#include "proc/cpu_clock.h"
#include "proc/mounts.h"
#include "proc/process_update.h"
#include "proc/sched_merge.h"

#include <errno.h>

static void add_process(Scanner *scanner, pid_t pid, RunHint run_hint) {
    Snapshot *snapshot = scanner->snapshot;
    Entry *entry = entry_new(pid, NULL, clock_steady());
    uint64_t clock = 0;
    ProcStat stat;
    int result = scanner->files.procfs.foreign || cpu_clock_read(pid, &clock) ? 0 : -ESRCH;
    result = result ? result : task_files_read_stat(&scanner->files, entry, &stat);
    if (result != 0) {
        if (!process_is_gone(result))
            scanner->must_list = true;
        entry_free(entry);
        return;
    }
    entry->seconds = snapshot->interval;
    entry_edit(entry)->born = scanner_is_newborn(scanner, (TaskKey){pid, stat.start_ticks});
    if (entry->task->born)
        entry_mark_ran(entry);
    sched_merge_choose_activities(scanner, entry, false);
    entry->run_hint = (uint8_t)run_hint;
    process_take_stat(scanner, entry, &stat, clock);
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

int new_processes_add(Scanner *scanner, Births births) {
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
