#include "profile/tracked_task.h"

#include "profile/proc_thread.h"

SampledTask tracked_thread_identify(const SampledTasks *tasks, const TrackedThread *thread) {
    TrackedProcess *process = thread->process;
    ProcStat stat;
    if (!process->identified &&
        proc_thread_stat(tasks->procfs, process->key.pid, process->key.pid, &stat)) {
        process->start_ticks = stat.start_ticks;
        if (!*process->name)
            memcpy(process->name, stat.comm, COMM_MAX);
    }
    process->identified = true;
    SampledTask task = {{process->key.pid, process->start_ticks}, .thread = thread->tid};
    memcpy(task.process_name, *process->name ? process->name : thread->name, COMM_MAX);
    memcpy(task.thread_name, thread->name, COMM_MAX);
    return task;
}

char tracked_thread_state(const SampledTasks *tasks, const TrackedThread *thread) {
    ProcStat stat;
    return proc_thread_stat(tasks->procfs, thread->process->key.pid, thread->tid, &stat)
               ? stat.state
               : 'X';
}
