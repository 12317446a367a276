#include "profile/sleep_tracking.h"

#include "model/count.h"
#include "profile/proc_thread.h"

void sleep_tracking_flush(SampledTasks *tasks, TrackedThread *thread, uint64_t now,
                          uint64_t run_delay) {
    if (!tasks->unwinder.off_cpu)
        return;
    const SampledTask task = tracked_thread_identify(tasks, thread);
    off_cpu_flush(&thread->off_cpu, &tasks->unwinder, &task, now, run_delay);
}

void sleep_tracking_set_site(SampledTasks *tasks, TrackedThread *thread, SleepSite site,
                             const SleepCall *call, uint64_t time) {
    off_cpu_set_site(&thread->off_cpu, site);
    thread->site_time = time;
    thread->site_object = call->arguments[0];
    lock_releases_add_waiter(&tasks->releases, call, thread->tid, time);
}

/* A SleepCheck. */
static bool is_still_asleep(const void *context, pid_t tid, uint64_t began) {
    const TrackedThread *thread = map_get(&((const SampledTasks *)context)->threads, (uint32_t)tid);
    return thread && thread->site_time == began && sleep_site_is_known(thread->off_cpu.site);
}

/* The names go into the kernel's object, which is never evicted. */
static void read_sleep_site(SampledTasks *tasks, TrackedThread *thread) {
    SleepSite site = {0};
    if (proc_thread_wait(tasks->procfs, thread->process->key.pid, thread->tid,
                         &tasks->unwinder.code.kernel->table, site.calls, site.call.arguments,
                         CALL_ARGUMENTS))
        site.call.process = thread->process->key;
    sleep_tracking_set_site(tasks, thread, site, &site.call, thread->off_cpu.since);
}

static uint64_t read_run_delay(SampledTasks *tasks, TrackedThread *thread) {
    const ThreadTimes times =
        proc_thread_times(tasks->procfs, thread->process->key.pid, thread->tid);
    thread->run_time = times.running;
    return times.waiting;
}

/* If the thread has not run since /proc was last read, none of its records can have been lost. */
static bool has_not_run(SampledTasks *tasks, TrackedThread *thread) {
    const uint64_t before = thread->run_time;
    if (thread->off_cpu.state != OFF_CPU_ASLEEP || thread->off_cpu.has_run || !before)
        return false;
    read_run_delay(tasks, thread);
    return thread->run_time == before;
}

void sleep_tracking_reset(SampledTasks *tasks, TrackedThread *thread) {
    off_cpu_restart(&thread->off_cpu, OFF_CPU_UNKNOWN, 0, read_run_delay(tasks, thread));
}

void sleep_tracking_restart(SampledTasks *tasks, TrackedThread *thread, uint64_t now) {
    const bool asleep = !strchr("RZX", tracked_thread_state(tasks, thread));
    off_cpu_restart(&thread->off_cpu, asleep ? OFF_CPU_ASLEEP : OFF_CPU_UNKNOWN, now,
                    read_run_delay(tasks, thread));
    thread->gaps = tasks->gaps;
    if (asleep)
        read_sleep_site(tasks, thread);
}

/* Whether a thread that releases a lock has slept on something else for most of the time that
 * others waited. That sleep's stack says more than the release's, which lacks the holder if the
 * unlock is a tail call. */
static bool slept_with_lock(const EndedSleep *sleep, const SleepCall *release, uint64_t since,
                            uint64_t now) {
    const uint64_t overlap = count_gain(sleep->began > since ? sleep->began : since, sleep->ended);
    return sleep->stack && sleep->object != release->arguments[0] && overlap > (now - since) / 2;
}

uint64_t sleep_tracking_take_release(SampledTasks *tasks, TrackedThread *thread,
                                     const SleepCall *call, uint64_t time) {
    const LockWaiting waiting =
        lock_releases_take(&tasks->releases, call, time, is_still_asleep, tasks);
    if (!waiting.nanoseconds || !slept_with_lock(&thread->last_sleep, call, waiting.since, time))
        return waiting.nanoseconds;
    unwinder_charge_as(&tasks->unwinder, thread->last_sleep.stack, call,
                       (Weight){1, .events = waiting.nanoseconds}, time);
    return 0;
}

void sleep_tracking_take_switch(SampledTasks *tasks, TrackedThread *thread,
                                const RingRecord *record) {
    if (thread->gaps != tasks->gaps && thread->off_cpu.state != OFF_CPU_RUNNING)
        sleep_tracking_reset(tasks, thread);
    thread->gaps = tasks->gaps;
    const OffCpuState state = record->kind == RECORD_SWITCH_IN         ? OFF_CPU_RUNNING
                              : record->kind == RECORD_SWITCH_TO_SLEEP ? OFF_CPU_ASLEEP
                                                                       : OFF_CPU_WAITING;
    PendingStack *slept_in = thread->off_cpu.site.stack;
    if (state == OFF_CPU_RUNNING && slept_in) {
        pending_stack_release(thread->last_sleep.stack);
        thread->last_sleep = (EndedSleep){pending_stack_hold(slept_in), thread->site_object,
                                          thread->site_time, record->time};
    }
    if (!thread->exit_round)
        off_cpu_switch(&thread->off_cpu, state, record->time);
}

static void end_thread_round(SampledTasks *tasks, TrackedThread *thread, uint64_t now) {
    OffCpu *off_cpu = &thread->off_cpu;
    if (thread->gaps != tasks->gaps && !thread->exit_round && !has_not_run(tasks, thread))
        sleep_tracking_restart(tasks, thread, now);
    thread->gaps = tasks->gaps;
    /* If only some sleeps are sampled, the short ones are spread over those, and need no site. */
    const bool wants_site = off_cpu->has_run
                                ? !tasks->thinned
                                : tasks->thinned || tasks->round % ROUNDS_BETWEEN_RETRIES == 0;
    if (off_cpu->state == OFF_CPU_ASLEEP && !sleep_site_is_known(off_cpu->site) && wants_site)
        read_sleep_site(tasks, thread);
    /* No record reports a waking, and on a busy machine the wait for a CPU can last many rounds.
     * The state is read after 1, 2, 4 and so on rounds of a sleep. */
    thread->quiet_rounds = off_cpu->has_run ? 1 : thread->quiet_rounds + 1;
    if (off_cpu->state == OFF_CPU_ASLEEP && __builtin_popcount(thread->quiet_rounds) == 1 &&
        tracked_thread_state(tasks, thread) == 'R')
        off_cpu_wake(off_cpu, now);
    sleep_tracking_flush(tasks, thread, now,
                         off_cpu->has_run && !thread->exit_round ? read_run_delay(tasks, thread)
                                                                 : 0);
}

void sleep_tracking_end_round(SampledTasks *tasks, uint64_t now) {
    for (size_t i = 0; i < tasks->threads.capacity; i++)
        if (tasks->threads.slots[i].value)
            end_thread_round(tasks, tasks->threads.slots[i].value, now);
}

void sleep_tracking_sweep_waiters(SampledTasks *tasks) {
    lock_releases_sweep(&tasks->releases, is_still_asleep, tasks);
}
