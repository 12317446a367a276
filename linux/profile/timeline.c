#include "profile/timeline.h"

#include "base/alloc.h"
#include "profile/absence.h"
#include "profile/glimpse.h"

#include <stdio.h>
#include <stdlib.h>

enum {
    ROUNDS_AFTER_EXIT = 3,     /* A thread runs on for a little after its exit is recorded. */
    ROUNDS_BETWEEN_LOOKS = 10, /* At something in /proc that told nothing the last time. */
};

#define NOBODY UINT32_MAX /* The ID of a thread that has been reaped. */

typedef struct {
    SubjectKey key;
    size_t threads;
    Layout *layout;
    bool kernel;
    uint32_t matched_serial; /* The program for which `matches` was found. */
    bool matches;
    uint32_t gaps, round; /* When its layout was started. */
} SampledProcess;

typedef struct {
    uint32_t tid;
    SampledProcess *process;
    const Function *name;
    uint32_t exit_round;   /* 0 while it lives. */
    uint32_t gaps;         /* When its absence was last known to be right. */
    uint64_t run_time;     /* When /proc was last asked. */
    uint32_t quiet_rounds; /* Since it last ran. */
    Absence absence;
    uint64_t event_ids[]; /* The one event on each ring whose samples count. */
} SampledThread;

void timeline_init(Timeline *timeline, const ProfileRequest *request, Procfs *procfs,
                   size_t ring_count) {
    *timeline = (Timeline){.target = request->target,
                           .request = *request,
                           .procfs = procfs,
                           .ring_count = ring_count,
                           .round = 1};
    tracer_init(&timeline->tracer, request->call_graph, request->off_cpu);
}

static bool matches_filter(Timeline *timeline, const SampledThread *thread) {
    SampledProcess *process = thread->process;
    if (!timeline->request.matches)
        return true;
    if (process->matched_serial != process->key.serial) {
        Buffer *text = &timeline->procfs->text;
        Task task = {.known = SOURCE_COMMAND};
        task.process = &task;
        snprintf(task.comm, sizeof task.comm, "%s", thread->name->name);
        if (procfs_read(timeline->procfs, procfs_path(process->key.pid, 0, "cmdline").text) != 0)
            buffer_truncate(text, 0);
        for (size_t i = 0; i < text->length; i++)
            text->data[i] = text->data[i] ? text->data[i] : ' ';
        task.command = buffer_text(text);
        process->matches = timeline->request.matches(timeline->request.filter, &task);
        process->matched_serial = process->key.serial;
    }
    return process->matches;
}

static void remove_thread(Timeline *timeline, SampledThread *thread) {
    SampledProcess *process = thread->process;
    absence_book(&thread->absence, &timeline->tracer, thread->name, 0, 0);
    absence_free(&thread->absence);
    map_remove(&timeline->threads, thread->tid);
    free(thread);
    if (--process->threads)
        return;
    if (map_get(&timeline->processes, (uint32_t)process->key.pid) == process)
        map_remove(&timeline->processes, (uint32_t)process->key.pid);
    layout_end(&process->layout);
    free(process);
}

/* Removing an entry can move the next one into its slot. */
static void remove_threads(Timeline *timeline, bool all) {
    for (size_t i = 0; i < timeline->threads.capacity;) {
        SampledThread *thread = timeline->threads.slots[i].value;
        if (thread && (all || (thread->exit_round &&
                               timeline->round - thread->exit_round >= ROUNDS_AFTER_EXIT)))
            remove_thread(timeline, thread);
        else
            i++;
    }
}

void timeline_free(Timeline *timeline) {
    remove_threads(timeline, true);
    map_free(&timeline->threads);
    map_free(&timeline->processes);
    map_free(&timeline->targets);
    tracer_free(&timeline->tracer);
}

static void start_layout(const Timeline *timeline, SampledProcess *process, MapsState state) {
    layout_start(&process->layout, process->key, state);
    process->gaps = timeline->gaps;
    process->round = timeline->round;
}

static SampledProcess *add_process(Timeline *timeline, uint32_t pid, const SampledProcess *parent) {
    SampledProcess *process = alloc_array(1, sizeof *process);
    if (parent)
        *process = *parent;
    process->key = (SubjectKey){(int32_t)pid, ++timeline->serial};
    process->threads = 0;
    if (parent)
        layout_hold(process->layout);
    else
        start_layout(timeline, process, MAPS_UNASKED);
    map_put(&timeline->processes, pid, process);
    return process;
}

static SampledThread *add_thread(Timeline *timeline, SampledProcess *process, uint32_t tid,
                                 const Function *name) {
    SampledThread *old = map_get(&timeline->threads, tid);
    process->threads++;
    if (old)
        remove_thread(timeline, old);
    SampledThread *thread =
        alloc_array(1, sizeof *thread + timeline->ring_count * sizeof *thread->event_ids);
    *thread = (SampledThread){.tid = tid, .process = process, .name = name};
    map_put(&timeline->threads, tid, thread);
    return thread;
}

static void look_at_bed(Timeline *timeline, SampledThread *thread) {
    Code *code = &timeline->tracer.code;
    const SleepPlace place =
        glimpse_place(timeline->procfs, thread->process->key.pid, (pid_t)thread->tid);
    absence_set_bed(&thread->absence,
                    (Bed){.call = *place.call.text ? code_kernel_name(code, place.call.text) : NULL,
                          .wchan = *place.wchan ? code_kernel_name(code, place.wchan) : NULL});
}

static uint64_t run_delay_of(Timeline *timeline, SampledThread *thread) {
    uint64_t waiting = 0;
    thread->run_time = 0;
    glimpse_times(timeline->procfs, thread->process->key.pid, (pid_t)thread->tid, &thread->run_time,
                  &waiting);
    return waiting;
}

/* Then no record of it can have been lost. */
static bool has_slept_on(Timeline *timeline, SampledThread *thread) {
    const uint64_t before = thread->run_time;
    if (thread->absence.state != ABSENCE_ASLEEP || thread->absence.has_run || !before)
        return false;
    run_delay_of(timeline, thread);
    return thread->run_time == before;
}

static void restart_absence(Timeline *timeline, SampledThread *thread, uint64_t now) {
    ProcStat stat;
    const bool asleep =
        glimpse_stat(timeline->procfs, thread->process->key.pid, (pid_t)thread->tid, &stat) &&
        !strchr("RZX", stat.state);
    absence_restart(&thread->absence, asleep ? ABSENCE_ASLEEP : ABSENCE_UNKNOWN, now,
                    run_delay_of(timeline, thread));
    thread->gaps = timeline->gaps;
    if (asleep)
        look_at_bed(timeline, thread);
}

/* The ID 0 is the idle task's, and that of every process outside our PID namespace. */
static SampledThread *find_thread(Timeline *timeline, uint32_t pid, uint32_t tid) {
    SampledThread *thread = map_get(&timeline->threads, tid);
    if (thread && (uint32_t)thread->process->key.pid == pid)
        return thread;
    SampledProcess *process = map_get(&timeline->processes, pid);
    process = process ? process : add_process(timeline, pid, NULL);
    ProcStat stat;
    const bool seen = pid && glimpse_stat(timeline->procfs, (pid_t)pid, (pid_t)tid, &stat);
    process->kernel = seen ? stat.kernel : process->kernel || !pid;
    const bool contained = !pid && timeline->procfs && procfs_is_contained(timeline->procfs);
    const char *name = seen ? stat.comm : pid ? "[unknown]" : contained ? "[outside]" : "swapper";
    thread = add_thread(timeline, process, tid, code_thread_name(&timeline->tracer.code, name));
    if (timeline->tracer.off_cpu)
        absence_restart(&thread->absence, ABSENCE_UNKNOWN, 0, run_delay_of(timeline, thread));
    thread->gaps = timeline->gaps;
    return thread;
}

void timeline_meet(Timeline *timeline, pid_t pid, pid_t tid, uint64_t now) {
    map_put(&timeline->targets, (uint32_t)pid, timeline);
    SampledThread *thread = find_thread(timeline, (uint32_t)pid, (uint32_t)tid);
    if (timeline->tracer.off_cpu && thread->absence.state == ABSENCE_UNKNOWN &&
        matches_filter(timeline, thread))
        restart_absence(timeline, thread, now);
}

bool timeline_knows(const Timeline *timeline, pid_t pid) {
    return map_get(&timeline->processes, (uint32_t)pid) != NULL;
}

void timeline_list_processes(const Timeline *timeline, PidList *processes) {
    for (size_t i = 0; i < timeline->processes.capacity; i++)
        if (timeline->processes.slots[i].value)
            pid_list_add(processes, (pid_t)timeline->processes.slots[i].key);
}

void timeline_want_maps(Timeline *timeline) {
    for (size_t i = 0; i < timeline->processes.capacity; i++) {
        SampledProcess *process = timeline->processes.slots[i].value;
        if (!process || process->layout->program->current != &process->layout)
            continue;
        /* A thread may have mapped more between an earlier reading and its own attachment. */
        if (process->layout->program->state == MAPS_READ)
            start_layout(timeline, process, MAPS_UNASKED);
        layout_want_maps(process->layout, &timeline->tracer.code);
    }
}

/* A thread that starts while sampling begins can both inherit an event and be given its own. Each
 * sees all that the thread does, so only one may count. A retired one gives way to its replacement.
 */
static bool is_duplicate(const Timeline *timeline, SampledThread *thread, const RingRecord *record,
                         size_t ring) {
    if (!thread->event_ids[ring] || (thread->event_ids[ring] <= timeline->last_retired_id &&
                                     record->event_id > timeline->last_retired_id))
        thread->event_ids[ring] = record->event_id;
    return thread->event_ids[ring] != record->event_id;
}

/* An exec may be among lost records, and one thread's events do not tell what the others map. */
static bool has_stale_layout(const Timeline *timeline, const SampledProcess *process) {
    const bool missed = timeline->target == PROFILE_THREAD && process->layout->program->missed &&
                        timeline->round - process->round >= ROUNDS_BETWEEN_LOOKS;
    return missed || process->gaps != timeline->gaps;
}

static void add_sample(Timeline *timeline, SampledThread *thread, const RingRecord *record) {
    Tracer *tracer = &timeline->tracer;
    SampledProcess *process = thread->process;
    if (tracer->waiting_bytes > TIMELINE_BACKLOG_MAX) {
        timeline->lost++;
        return;
    }
    timeline->weight += record->sample.period;
    if (!matches_filter(timeline, thread))
        return;
    if (has_stale_layout(timeline, process))
        start_layout(timeline, process, MAPS_UNASKED);
    const Sampled sampled = {process->key, process->layout, thread->name, process->kernel};
    Trace *trace = tracer_trace(tracer, &sampled, &record->sample.capture);
    if (tracer->off_cpu) {
        absence_set_bed(&thread->absence, (Bed){.trace = trace});
        return;
    }
    tracer_charge(tracer, trace, (Weight){1, record->sample.period});
    trace_release(trace);
}

static void take_fork(Timeline *timeline, const RingRecord *record) {
    const SampledThread *parent = find_thread(timeline, record->parent.pid, record->parent.tid);
    SampledProcess *process = record->pid == record->parent.pid
                                  ? parent->process
                                  : add_process(timeline, record->pid, parent->process);
    timeline->forks++;
    SampledThread *thread = add_thread(timeline, process, record->tid, parent->name);
    thread->gaps = timeline->gaps;
    if (timeline->tracer.off_cpu && matches_filter(timeline, thread))
        absence_switch(&thread->absence, ABSENCE_WAITING, record->time);
}

/* The thread that executes takes over the main thread's ID, and brings its own events. */
static void take_exec(Timeline *timeline, SampledThread *thread) {
    SampledProcess *process = thread->process;
    process->key.serial = ++timeline->serial;
    process->kernel = false;
    start_layout(timeline, process, MAPS_NEEDLESS);
    thread->exit_round = 0;
    memset(thread->event_ids, 0, timeline->ring_count * sizeof *thread->event_ids);
}

static void take_switch(Timeline *timeline, SampledThread *thread, const RingRecord *record) {
    if (thread->gaps != timeline->gaps && thread->absence.state != ABSENCE_RUNNING)
        absence_restart(&thread->absence, ABSENCE_UNKNOWN, 0, run_delay_of(timeline, thread));
    thread->gaps = timeline->gaps;
    const AbsenceState state = record->kind == RECORD_SWITCH_IN         ? ABSENCE_RUNNING
                               : record->kind == RECORD_SWITCH_TO_SLEEP ? ABSENCE_ASLEEP
                                                                        : ABSENCE_WAITING;
    if (!thread->exit_round)
        absence_switch(&thread->absence, state, record->time);
}

static void apply_to_thread(Timeline *timeline, const RingRecord *record, size_t ring) {
    SampledThread *thread = find_thread(timeline, record->pid, record->tid);
    Code *code = &timeline->tracer.code;
    if (record->kind == RECORD_SAMPLE) {
        if (!is_duplicate(timeline, thread, record, ring))
            add_sample(timeline, thread, record);
    } else if (record->kind == RECORD_MAPPING) {
        Mapping mapping = record->mapping;
        mapping.time = record->time;
        layout_map(&thread->process->layout, code, &mapping);
    } else if (record->kind == RECORD_RENAME || record->kind == RECORD_EXEC) {
        absence_book(&thread->absence, &timeline->tracer, thread->name, 0, 0);
        thread->name = code_thread_name(code, record->name);
        if (record->kind == RECORD_EXEC)
            take_exec(timeline, thread);
    } else if (record->kind == RECORD_THREAD_EXIT) {
        thread->exit_round = timeline->round;
        absence_restart(&thread->absence, ABSENCE_UNKNOWN, 0, 0);
    } else if (timeline->tracer.off_cpu && matches_filter(timeline, thread)) {
        take_switch(timeline, thread, record);
    }
}

static bool is_wanted(const Timeline *timeline, const RingRecord *record) {
    if (timeline->sees_strangers && record->kind == RECORD_SAMPLE)
        return timeline_knows(timeline, (pid_t)record->pid);
    /* Before Linux 5.13, forked children inherit the events too. */
    if (timeline->target == PROFILE_PROCESSES || timeline->target == PROFILE_THREAD)
        return map_get(&timeline->targets, record->pid) &&
               (timeline->target != PROFILE_THREAD || record->kind != RECORD_FORK);
    /* The threads that share an ID have no history of their own. */
    return (record->tid && record->tid != NOBODY) ||
           (record->kind == RECORD_SAMPLE && !timeline->tracer.off_cpu);
}

void timeline_apply(Timeline *timeline, const RingRecord *record, size_t ring) {
    if (record->kind == RECORD_LOST || record->kind == RECORD_LOST_SAMPLES) {
        timeline->lost += record->lost;
        timeline->gaps += record->kind == RECORD_LOST;
    } else if (record->kind == RECORD_IGNORED || !is_wanted(timeline, record)) {
        return;
    } else if (record->kind == RECORD_THROTTLE) {
        timeline->tracer.code.caveats |= CAVEAT_THROTTLED;
    } else if (record->kind == RECORD_FORK) {
        take_fork(timeline, record);
    } else {
        apply_to_thread(timeline, record, ring);
    }
}

/* No record tells of a waking, and on a busy machine the wait for a CPU can last many rounds. /proc
 * is asked less and less often as a sleep goes on. */
static void notice_waking(Timeline *timeline, SampledThread *thread, uint64_t now) {
    Absence *absence = &thread->absence;
    thread->quiet_rounds = absence->has_run ? 1 : thread->quiet_rounds + 1;
    ProcStat stat;
    if (absence->state == ABSENCE_ASLEEP && __builtin_popcount(thread->quiet_rounds) == 1 &&
        glimpse_stat(timeline->procfs, thread->process->key.pid, (pid_t)thread->tid, &stat) &&
        stat.state == 'R')
        absence_wake(absence, now);
}

static void book_absence(Timeline *timeline, SampledThread *thread, uint64_t now) {
    Absence *absence = &thread->absence;
    if (!matches_filter(timeline, thread))
        return;
    if (thread->gaps != timeline->gaps && !thread->exit_round && !has_slept_on(timeline, thread))
        restart_absence(timeline, thread, now);
    thread->gaps = timeline->gaps;
    /* Where only some sleeps are sampled, the short ones are spread over those. */
    const bool worth_a_look =
        absence->has_run ? !timeline->thinned
                         : timeline->thinned || timeline->round % ROUNDS_BETWEEN_LOOKS == 0;
    if (absence->state == ABSENCE_ASLEEP && !bed_is_known(absence->bed) && worth_a_look)
        look_at_bed(timeline, thread);
    notice_waking(timeline, thread, now);
    absence_book(absence, &timeline->tracer, thread->name, now,
                 absence->has_run && !thread->exit_round ? run_delay_of(timeline, thread) : 0);
}

void timeline_flush(Timeline *timeline) {
    remove_threads(timeline, true);
}

void timeline_end_round(Timeline *timeline, uint64_t now) {
    for (size_t i = 0; timeline->tracer.off_cpu && i < timeline->threads.capacity; i++)
        if (timeline->threads.slots[i].value)
            book_absence(timeline, timeline->threads.slots[i].value, now);
    remove_threads(timeline, false);
    timeline->round++;
}
