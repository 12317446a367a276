#include "profile/sampled_tasks.h"

#include "data/lookup.h"
#include "model/selection.h"
#include "profile/proc_thread.h"
#include "profile/sleep_tracking.h"

#include <stdio.h>
#include <stdlib.h>

/* A thread runs on for a little after its exit is recorded. */
enum { ROUNDS_AFTER_EXIT = 3 };

#define REAPED_ID UINT32_MAX

void sampled_tasks_init(SampledTasks *tasks, const SamplingRequest *request, Procfs *procfs,
                        size_t ring_count) {
    *tasks = (SampledTasks){.follows_forks = selection_follows_forks(&request->selection),
                            .one_thread = request->one_thread,
                            .procfs = procfs,
                            .ring_count = ring_count,
                            .round = 1};
    unwinder_init(&tasks->unwinder, request->call_graph, request->off_cpu);
}

static void remove_thread(SampledTasks *tasks, TrackedThread *thread) {
    TrackedProcess *process = thread->process;
    sleep_tracking_flush(tasks, thread, 0, 0);
    off_cpu_free(&thread->off_cpu);
    pending_stack_release(thread->last_sleep.stack);
    map_remove(&tasks->threads, (uint32_t)thread->tid);
    free(thread);
    if (--process->threads)
        return;
    if (map_get(&tasks->processes, (uint32_t)process->key.pid) == process)
        map_remove(&tasks->processes, (uint32_t)process->key.pid);
    memory_map_end(&process->map);
    free(process);
}

/* Removing an entry can move the next one into its slot. */
static void remove_threads(SampledTasks *tasks, bool all) {
    for (size_t i = 0; i < tasks->threads.capacity;) {
        TrackedThread *thread = tasks->threads.slots[i].value;
        if (thread &&
            (all || (thread->exit_round && tasks->round - thread->exit_round >= ROUNDS_AFTER_EXIT)))
            remove_thread(tasks, thread);
        else
            i++;
    }
}

void sampled_tasks_free(SampledTasks *tasks) {
    remove_threads(tasks, true);
    map_free(&tasks->threads);
    map_free(&tasks->processes);
    lock_releases_free(&tasks->releases);
    unwinder_free(&tasks->unwinder);
}

static void start_map(const SampledTasks *tasks, TrackedProcess *process, MapsState state) {
    memory_map_start(&process->map, process->key, state);
    process->gaps = tasks->gaps;
    process->round = tasks->round;
}

static TrackedProcess *add_process(SampledTasks *tasks, uint32_t pid,
                                   const TrackedProcess *parent) {
    TrackedProcess *process = alloc_array(1, sizeof *process);
    if (parent)
        *process = *parent;
    process->key = (ProgramKey){(int32_t)pid, ++tasks->serial};
    process->threads = 0;
    process->start_ticks = 0;
    process->identified = false;
    if (parent)
        memory_map_hold(process->map);
    else
        start_map(tasks, process, MAPS_UNASKED);
    map_put(&tasks->processes, pid, process);
    return process;
}

static void set_name(TrackedThread *thread, const char *name) {
    snprintf(thread->name, sizeof thread->name, "%s", name);
    if (thread->tid == thread->process->key.pid)
        memcpy(thread->process->name, thread->name, COMM_MAX);
}

static TrackedThread *add_thread(SampledTasks *tasks, TrackedProcess *process, uint32_t tid,
                                 const char *name) {
    TrackedThread *thread =
        alloc_array(1, sizeof *thread + tasks->ring_count * sizeof *thread->event_ids);
    *thread = (TrackedThread){.tid = (pid_t)tid, .process = process, .gaps = tasks->gaps};
    set_name(thread, name);
    process->threads++;
    TrackedThread *old = map_get(&tasks->threads, tid);
    if (old)
        remove_thread(tasks, old);
    map_put(&tasks->threads, tid, thread);
    return thread;
}

/* The ID 0 is the idle task's, and that of every process outside our PID namespace. */
static TrackedThread *find_thread(SampledTasks *tasks, uint32_t pid, uint32_t tid) {
    TrackedThread *thread = map_get(&tasks->threads, tid);
    if (thread && (uint32_t)thread->process->key.pid == pid)
        return thread;
    TrackedProcess *process = map_get(&tasks->processes, pid);
    process = process ? process : add_process(tasks, pid, NULL);
    ProcStat stat;
    const bool seen = pid && proc_thread_stat(tasks->procfs, (pid_t)pid, (pid_t)tid, &stat);
    process->kernel = seen ? stat.kernel : process->kernel || !pid;
    const bool contained = !pid && tasks->procfs && procfs_is_contained(tasks->procfs);
    const char *name = seen ? stat.comm : pid ? "[unknown]" : contained ? "[outside]" : "swapper";
    thread = add_thread(tasks, process, tid, name);
    if (tasks->unwinder.off_cpu)
        sleep_tracking_reset(tasks, thread);
    return thread;
}

void sampled_tasks_add_thread(SampledTasks *tasks, pid_t pid, pid_t tid, uint64_t now) {
    TrackedThread *thread = find_thread(tasks, (uint32_t)pid, (uint32_t)tid);
    if (tasks->unwinder.off_cpu && thread->off_cpu.state == OFF_CPU_UNKNOWN)
        sleep_tracking_restart(tasks, thread, now);
}

bool sampled_tasks_knows(const SampledTasks *tasks, pid_t pid) {
    return map_get(&tasks->processes, (uint32_t)pid) != NULL;
}

void sampled_tasks_request_maps(SampledTasks *tasks) {
    for (size_t i = 0; i < tasks->processes.capacity; i++) {
        TrackedProcess *process = tasks->processes.slots[i].value;
        if (!process || process->map->initial->current != &process->map)
            continue;
        /* A thread may have mapped more between an earlier reading and its own attachment. */
        if (process->map->initial->state == MAPS_READ)
            start_map(tasks, process, MAPS_UNASKED);
        memory_map_request_initial(process->map, &tasks->unwinder.code);
    }
}

/* A thread that starts while sampling begins can both inherit an event and be given its own. Each
 * sees all that the thread does, so only one may count. An event that is being replaced gives way
 * to the new one. */
static bool is_duplicate(const SampledTasks *tasks, TrackedThread *thread, const RingRecord *record,
                         size_t ring) {
    if (!thread->event_ids[ring] || (thread->event_ids[ring] <= tasks->last_retired_id &&
                                     record->event_id > tasks->last_retired_id))
        thread->event_ids[ring] = record->event_id;
    return thread->event_ids[ring] != record->event_id;
}

/* An exec may be among lost records, and one thread's events do not report what the others map. */
static bool has_stale_map(const SampledTasks *tasks, const TrackedProcess *process) {
    const bool missed = tasks->one_thread && process->map->initial->missed &&
                        tasks->round - process->round >= ROUNDS_BETWEEN_RETRIES;
    return missed || process->gaps != tasks->gaps;
}

static void take_sample(SampledTasks *tasks, TrackedThread *thread, const RingRecord *record,
                        size_t ring, bool releases) {
    Unwinder *unwinder = &tasks->unwinder;
    TrackedProcess *process = thread->process;
    if (unwinder->waiting_bytes > UNWINDER_BACKLOG_MAX) {
        tasks->lost++;
        return;
    }
    SleepCall call = {0};
    if (unwinder->off_cpu && !process->kernel)
        call = sleep_call_read(process->key, &record->sample.raw.user);
    call.releases = releases;
    uint64_t events = record->sample.period;
    if (releases) {
        events = sleep_tracking_take_release(tasks, thread, &call, record->time);
        if (!events)
            return;
    }
    tasks->weight += record->sample.period;
    if (has_stale_map(tasks, process))
        start_map(tasks, process, MAPS_UNASKED);
    const SampleOwner owner = {tracked_thread_identify(tasks, thread),
                               process->key,
                               process->map,
                               process->kernel,
                               (uint16_t)ring,
                               call,
                               process->ancestry};
    PendingStack *stack = unwinder_begin(unwinder, &owner, &record->sample.raw);
    if (unwinder->off_cpu && !releases) {
        sleep_tracking_set_site(tasks, thread, (SleepSite){.stack = stack}, &call, record->time);
        return;
    }
    unwinder_charge(unwinder, stack, (Weight){1, .events = events}, record->time);
    pending_stack_release(stack);
}

static void add_ancestor(Ancestry *ancestry, Ancestor parent) {
    memmove(ancestry->items + 1, ancestry->items, (ANCESTORS_MAX - 1) * sizeof parent);
    ancestry->items[0] = parent;
}

static void take_fork(SampledTasks *tasks, const RingRecord *record) {
    const TrackedThread *parent = find_thread(tasks, record->parent.pid, record->parent.tid);
    TrackedProcess *process = record->pid == record->parent.pid
                                  ? parent->process
                                  : add_process(tasks, record->pid, parent->process);
    if (process != parent->process)
        add_ancestor(&process->ancestry, (Ancestor){parent->process->key, record->time});
    tasks->forks++;
    TrackedThread *thread = add_thread(tasks, process, record->tid, parent->name);
    if (tasks->unwinder.off_cpu)
        off_cpu_switch(&thread->off_cpu, OFF_CPU_WAITING, record->time);
}

/* The thread that executes takes over the main thread's ID, and brings its own events. */
static void take_exec(SampledTasks *tasks, TrackedThread *thread) {
    TrackedProcess *process = thread->process;
    process->key.serial = ++tasks->serial;
    process->ancestry = (Ancestry){0};
    process->kernel = false;
    start_map(tasks, process, MAPS_NEEDLESS);
    thread->exit_round = 0;
    memset(thread->event_ids, 0, tasks->ring_count * sizeof *thread->event_ids);
}

static void apply_to_thread(SampledTasks *tasks, const RingRecord *record, size_t ring) {
    TrackedThread *thread = find_thread(tasks, record->pid, record->tid);
    if (record->kind == RECORD_SAMPLE) {
        const bool releases = map_get(&tasks->releases.event_ids, record->event_id) != NULL;
        if (releases || !is_duplicate(tasks, thread, record, ring))
            take_sample(tasks, thread, record, ring, releases);
    } else if (record->kind == RECORD_MAPPING) {
        Mapping mapping = record->mapping;
        mapping.time = record->time;
        if (!mapping.is_data)
            memory_map_add(&thread->process->map, thread->process->key, &tasks->unwinder.code,
                           &mapping);
        if (tasks->unwinder.accesses != ACCESSES_OFF)
            data_lookup_mapping(&tasks->unwinder.code, thread->process->key, &mapping);
    } else if (record->kind == RECORD_RENAME || record->kind == RECORD_EXEC) {
        sleep_tracking_flush(tasks, thread, 0, 0);
        set_name(thread, record->name);
        if (record->kind == RECORD_EXEC)
            take_exec(tasks, thread);
    } else if (record->kind == RECORD_THREAD_EXIT) {
        thread->exit_round = tasks->round;
        off_cpu_restart(&thread->off_cpu, OFF_CPU_UNKNOWN, record->time, 0);
    } else if (tasks->unwinder.off_cpu) {
        sleep_tracking_take_switch(tasks, thread, record);
    }
}

static bool is_wanted(const SampledTasks *tasks, const RingRecord *record) {
    /* Before Linux 5.13, forked children inherit the events even if they are not followed. */
    if (!tasks->follows_forks || (tasks->samples_all_processes && record->kind == RECORD_SAMPLE))
        return sampled_tasks_knows(tasks, (pid_t)record->pid) &&
               !(tasks->one_thread && record->kind == RECORD_FORK);
    /* These two IDs stand for many threads, whose switches and mappings cannot be told apart. */
    return (record->tid && record->tid != REAPED_ID) ||
           (record->kind == RECORD_SAMPLE && !tasks->unwinder.off_cpu);
}

void sampled_tasks_apply(void *context, const RingRecord *record, size_t ring) {
    SampledTasks *tasks = context;
    if (record->kind == RECORD_LOST || record->kind == RECORD_LOST_SAMPLES) {
        tasks->lost += record->lost;
        tasks->gaps += record->kind == RECORD_LOST;
    } else if (record->kind == RECORD_IGNORED || !is_wanted(tasks, record)) {
        return;
    } else if (record->kind == RECORD_THROTTLE) {
        tasks->unwinder.code.notices |= NOTICE_THROTTLED;
    } else if (record->kind == RECORD_FORK) {
        take_fork(tasks, record);
    } else {
        apply_to_thread(tasks, record, ring);
    }
}

void sampled_tasks_end_round(SampledTasks *tasks, uint64_t now) {
    if (tasks->unwinder.off_cpu)
        sleep_tracking_end_round(tasks, now);
    remove_threads(tasks, false);
    sleep_tracking_sweep_waiters(tasks);
    tasks->round++;
}

void sampled_tasks_sweep(SampledTasks *tasks) {
    CodeCache *code = &tasks->unwinder.code;
    for (size_t i = 0; i < tasks->threads.capacity; i++) {
        TrackedThread *thread = tasks->threads.slots[i].value;
        if (!thread)
            continue;
        /* Its exit may be among lost records. */
        if (tasks->gaps != tasks->swept_gaps && !thread->exit_round &&
            tracked_thread_state(tasks, thread) == 'X')
            thread->exit_round = tasks->round;
        if (thread->process->swept_in == code->sweep + 1)
            continue;
        thread->process->swept_in = code->sweep + 1;
        memory_map_mark(thread->process->map, code);
        code_mark(code, map_get(&code->jit_objects, thread->process->key.serial));
    }
    tasks->swept_gaps = tasks->gaps;
    unwinder_sweep(&tasks->unwinder);
}

void sampled_tasks_flush(SampledTasks *tasks) {
    remove_threads(tasks, true);
}
