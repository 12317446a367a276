#include "memory/timer_sampler.h"

#include "base/alloc.h"
#include "base/clock.h"
#include "base/thread.h"
#include "memory/estimator.h"
#include "memory/timer_rings.h"
#include "proc/failure.h"
#include "profile/proc_thread.h"

#include <errno.h>
#include <math.h>
#include <stdlib.h>
#include <unistd.h>

enum {
    PROCESSES_MAX = 256,
    THREADS_TRIED_MAX = 512,
    FEW_THREADS = 4,
};

/* Samples a second. A prime number keeps step with no timer of the program's. */
static const double rate = 199, slowest_rate = 47, machine_rate_max = 6400;
/* Seconds. */
static const double pass_interval = 0.25, aging_interval = 20, close_timeout = 0.2;

typedef struct {
    pid_t pid;
    Stalls stalls;
    double since; /* When its first thread got an event; else 0. */
    double last_sampled;
    Notes refusal;
} SampledProcess;

struct TimerSampler {
    uint64_t cache_bytes;
    pthread_t thread;
    bool has_thread;
    LeafSamples *leaves;

    /* The thread holds the lock except while it sleeps or does something that can take long. */
    pthread_mutex_t lock;
    pthread_cond_t wakeup;
    bool closing;
    Event status;
    TimerRequest request;
    bool woken;
    bool judging;  /* The samples in `processes` are being judged. */
    Map processes; /* Only the thread adds and removes them. */
    double period;
    double interval_start, cpus_since, read_until; /* On the steady clock. */

    /* These are the thread's own. */
    Estimator estimator;
    bool calibrated;
    TimerRings timers;
    bool tried_cpus;
    Procfs procfs;
    double aged_at;
};

static void lock(TimerSampler *sampler) {
    pthread_mutex_lock(&sampler->lock);
}

static void unlock(TimerSampler *sampler) {
    pthread_mutex_unlock(&sampler->lock);
}

static void forget(TimerSampler *sampler, pid_t pid) {
    SampledProcess *process = map_get(&sampler->processes, (uint32_t)pid);
    if (!process)
        return;
    map_remove(&sampler->processes, (uint32_t)pid);
    stalls_free(&process->stalls);
    free(process);
}

/* If the table is full, this evicts the process that has gone longest without a sample. */
static SampledProcess *process_of(TimerSampler *sampler, pid_t pid) {
    Map *processes = &sampler->processes;
    SampledProcess *process = map_get(processes, (uint32_t)pid);
    if (process)
        return process;
    for (size_t i = 0; processes->count >= PROCESSES_MAX && i < processes->capacity; i++) {
        SampledProcess *other = processes->slots[i].value;
        if (other && (!process || other->last_sampled < process->last_sampled))
            process = other;
    }
    if (process)
        forget(sampler, process->pid);
    process = alloc_array(1, sizeof *process);
    *process = (SampledProcess){
        .pid = pid, .stalls.cache_bytes = sampler->cache_bytes, .last_sampled = clock_steady()};
    map_put(processes, (uint32_t)pid, process);
    return process;
}

static bool is_requested(const TimerSampler *sampler, pid_t pid) {
    const PidList *busy = &sampler->request.busy;
    for (size_t i = 0; !sampler->request.everyone && i < busy->count; i++)
        if (busy->items[i] == pid)
            return true;
    return sampler->request.everyone;
}

static void add_to_stalls(TimerSampler *sampler, SampledProcess *process,
                          const RingRecord *record) {
    const RawSample *sample = &record->sample.raw;
    /* The sample of a 32-bit program has no registers. */
    if (sampler->judging && sample->user.registers.size &&
        estimator_wants_code(&sampler->estimator, &process->stalls, sample->address,
                             sampler->processes.count)) {
        unlock(sampler);
        const MemoryAccess access =
            estimator_read_code(&sampler->estimator, process->pid, sample->address);
        lock(sampler);
        stalls_learn(&process->stalls, sample->address, &access);
    }
    stalls_add(&process->stalls, (int32_t)record->tid, sample->address, sample->user.registers);
}

static void take_record(void *context, const RingRecord *record, size_t ring) {
    (void)ring;
    TimerSampler *sampler = context;
    const pid_t pid = (pid_t)record->pid;
    SampledProcess *process = map_get(&sampler->processes, record->pid);
    if (process && (record->kind == RECORD_EXEC ||
                    (record->kind == RECORD_FORK && record->pid == record->tid))) {
        stalls_free(&process->stalls);
        process->stalls = (Stalls){.cache_bytes = sampler->cache_bytes};
        estimator_close_reader(&sampler->estimator);
    }
    /* The PID is 0 for a process of an outer PID namespace. */
    if (pid <= 0 || (!process && !is_requested(sampler, pid)))
        return;
    if (sampler->request.leaves)
        leaf_samples_offer(sampler->leaves, record, sampler->period);
    if (record->kind != RECORD_SAMPLE)
        return;
    process = process_of(sampler, pid);
    process->last_sampled = clock_steady();
    add_to_stalls(sampler, process, record);
}

static void read_samples(TimerSampler *sampler) {
    const double now = clock_steady();
    const bool ages = now - sampler->aged_at > aging_interval;
    sampler->aged_at = ages ? now : sampler->aged_at;
    estimator_pass_time(&sampler->estimator, now - sampler->read_until);
    timer_rings_drain(&sampler->timers, take_record, sampler);
    estimator_close_reader(&sampler->estimator);
    sampler->read_until = now;
    size_t site_count = 0;
    PidList silent = {0};
    for (size_t i = 0; i < sampler->processes.capacity; i++) {
        SampledProcess *process = sampler->processes.slots[i].value;
        if (process && process->last_sampled >= now)
            stalls_judge(&process->stalls);
        if (process && ages)
            stalls_age(&process->stalls);
        /* One that has had no sample for a while is kept until its interval has been read. */
        if (process && now - process->last_sampled > aging_interval && !process->stalls.taken)
            pid_list_add(&silent, process->pid);
        site_count += process ? process->stalls.site_count : 0;
    }
    sampler->estimator.site_count = site_count;
    for (size_t i = 0; i < silent.count; i++)
        forget(sampler, silent.items[i]);
    pid_list_free(&silent);
}

/* Gives an event to each thread that is running, or to all if they are few. A thread that is missed
 * leaves its process uncovered, and so gets another chance. Returns 0 if any has one. */
static int attach_threads(TimerSampler *sampler, pid_t pid) {
    PidList threads = {0};
    procfs_list_threads(&sampler->procfs, pid, &threads);
    int result = -ESRCH;
    const size_t first = threads.count ? (size_t)random() % threads.count : 0;
    for (size_t i = 0; i < threads.count && i < THREADS_TRIED_MAX; i++) {
        const pid_t tid = threads.items[(first + i) % threads.count];
        ProcStat stat;
        if (timer_rings_has_thread(&sampler->timers, tid)) {
            result = 0;
        } else if (threads.count <= FEW_THREADS ||
                   (proc_thread_stat(&sampler->procfs, pid, tid, &stat) && stat.state == 'R')) {
            const int added = timer_rings_add_thread(&sampler->timers, tid, sampler->period);
            result = result == 0 || added == -ESRCH ? result : added;
        }
    }
    pid_list_free(&threads);
    return result;
}

static void attach_uncovered(TimerSampler *sampler) {
    PidList uncovered = sampler->request.uncovered;
    sampler->request.uncovered = (PidList){0};
    for (size_t i = 0; i < uncovered.count && !sampler->timers.on_cpus; i++) {
        unlock(sampler);
        const int result = attach_threads(sampler, uncovered.items[i]);
        lock(sampler);
        SampledProcess *process = process_of(sampler, uncovered.items[i]);
        process->last_sampled = clock_steady();
        if (result == 0 && process->since == 0)
            process->since = process->last_sampled;
        process->refusal =
            result == 0 || result == -ESRCH ? 0 : failure_note(result, NOTE_NO_DESCRIPTORS);
    }
    pid_list_free(&uncovered);
}

/* On a large machine the rate is lower, so that reading the samples stays cheap. */
static void try_cpus(TimerSampler *sampler) {
    const double cpus = (double)sysconf(_SC_NPROCESSORS_ONLN);
    const double period = 1 / fmax(slowest_rate, fmin(rate, machine_rate_max / cpus));
    unlock(sampler);
    const bool opened = timer_rings_add_cpus(&sampler->timers, period) == 0;
    sample_rings_find_clock(&sampler->timers.rings, &sampler->procfs);
    lock(sampler);
    sampler->tried_cpus = true;
    sampler->period = opened ? period : 1 / rate;
    sampler->cpus_since = opened ? clock_steady() : 0;
}

static void stop_sampling(TimerSampler *sampler) {
    for (size_t i = 0; i < sampler->processes.capacity; i++) {
        SampledProcess *process = sampler->processes.slots[i].value;
        if (process)
            stalls_free(&process->stalls);
    }
    map_free_values(&sampler->processes);
    sampler->cpus_since = 0;
    sampler->tried_cpus = false;
    unlock(sampler);
    timer_rings_close(&sampler->timers);
    lock(sampler);
}

static void calibrate(TimerSampler *sampler) {
    unlock(sampler);
    Event status = {0};
    estimator_calibrate(&sampler->estimator, sampler->cache_bytes, &status);
    lock(sampler);
    sampler->status = status;
    sampler->calibrated = true;
}

static void run_pass(TimerSampler *sampler) {
    if (sampler->request.estimates && !sampler->calibrated)
        calibrate(sampler);
    const bool judging = sampler->request.estimates && sampler->estimator.decoder;
    const bool samples = judging || sampler->request.leaves;
    /* Samples from before the judging began would count as ones that could not be judged. */
    if (!samples || judging != sampler->judging)
        stop_sampling(sampler);
    sampler->judging = judging;
    if (!samples)
        return;
    if (!sampler->tried_cpus)
        try_cpus(sampler);
    attach_uncovered(sampler);
    read_samples(sampler);
    if (sampler->request.leaves) {
        unlock(sampler);
        leaf_samples_end_pass(sampler->leaves, &sampler->procfs, sampler->timers.on_cpus);
        lock(sampler);
    }
}

static struct timespec time_after(clockid_t clock, double seconds) {
    struct timespec time;
    clock_gettime(clock, &time);
    const long nanoseconds = time.tv_nsec + (long)(seconds * 1e9);
    return (struct timespec){time.tv_sec + nanoseconds / 1000000000, nanoseconds % 1000000000};
}

static void *run(void *argument) {
    TimerSampler *sampler = argument;
    procfs_open(&sampler->procfs, NULL);
    lock(sampler);
    while (!sampler->closing) {
        sampler->woken = false;
        run_pass(sampler);
        const struct timespec next = time_after(CLOCK_MONOTONIC, pass_interval);
        if (!sampler->woken && sampler->timers.rings.count)
            pthread_cond_timedwait(&sampler->wakeup, &sampler->lock, &next);
        else if (!sampler->woken)
            pthread_cond_wait(&sampler->wakeup, &sampler->lock);
    }
    stop_sampling(sampler);
    unlock(sampler);
    estimator_free(&sampler->estimator);
    procfs_close(&sampler->procfs);
    return NULL;
}

TimerSampler *timer_sampler_open(uint64_t cache_bytes) {
    TimerSampler *sampler = alloc_array(1, sizeof *sampler);
    sampler->cache_bytes = cache_bytes;
    sampler->leaves = leaf_samples_open();
    estimator_init(&sampler->estimator);
    sampler->aged_at = sampler->interval_start = clock_steady();
    pthread_condattr_t attributes;
    pthread_condattr_init(&attributes);
    pthread_condattr_setclock(&attributes, CLOCK_MONOTONIC);
    pthread_cond_init(&sampler->wakeup, &attributes);
    pthread_condattr_destroy(&attributes);
    pthread_mutex_init(&sampler->lock, NULL);
    sampler->has_thread = thread_start(&sampler->thread, run, sampler) == 0;
    if (!sampler->has_thread)
        sampler->status = (Event){.notes = NOTE_UNSUPPORTED, .meaning = "cannot start a thread"};
    return sampler;
}

static void wake_and_unlock(TimerSampler *sampler) {
    sampler->woken = true;
    unlock(sampler);
    pthread_cond_signal(&sampler->wakeup);
}

void timer_sampler_close(TimerSampler *sampler) {
    lock(sampler);
    sampler->closing = true;
    wake_and_unlock(sampler);
    /* A thread that is stuck on a process's memory keeps what it uses, until the program exits. */
    const struct timespec deadline = time_after(CLOCK_REALTIME, close_timeout);
    if (sampler->has_thread && pthread_timedjoin_np(sampler->thread, NULL, &deadline) != 0)
        return;
    pid_list_free(&sampler->request.busy);
    pid_list_free(&sampler->request.uncovered);
    leaf_samples_close(sampler->leaves);
    free(sampler);
}

LeafSamples *timer_sampler_leaves(TimerSampler *sampler) {
    return sampler->leaves;
}

void timer_sampler_request(TimerSampler *sampler, TimerRequest request) {
    lock(sampler);
    const bool urgent = request.estimates != sampler->request.estimates ||
                        request.leaves != sampler->request.leaves ||
                        (request.uncovered.count && sampler->cpus_since == 0);
    pid_list_free(&sampler->request.busy);
    pid_list_free(&sampler->request.uncovered);
    sampler->request = request;
    if (urgent)
        wake_and_unlock(sampler);
    else
        unlock(sampler);
}

void timer_sampler_wake(TimerSampler *sampler) {
    lock(sampler);
    wake_and_unlock(sampler);
}

void timer_sampler_status(TimerSampler *sampler, Event *status) {
    lock(sampler);
    if (sampler->status.notes & NOTES_MISSING)
        *status = sampler->status;
    unlock(sampler);
}

StallReading timer_sampler_read(TimerSampler *sampler, pid_t pid, pid_t tid) {
    StallReading reading = {0};
    lock(sampler);
    /* Until the thread has seen the request, its samples are not what was asked for. */
    if (sampler->request.estimates != sampler->judging) {
        unlock(sampler);
        return reading;
    }
    const SampledProcess *process = map_get(&sampler->processes, (uint32_t)pid);
    double since = process ? process->since : 0;
    if (sampler->cpus_since > 0 && (process || is_requested(sampler, pid)))
        since = sampler->cpus_since;
    const double start = sampler->interval_start;
    if (since > 0)
        reading.covered_share =
            fmax(0, (sampler->read_until - fmax(since, start)) / (clock_steady() - start));
    if (process) {
        reading.counts = stalls_count(&process->stalls, tid);
        reading.sampled_seconds = (double)process->stalls.taken * sampler->period;
        reading.refusal = process->refusal;
    }
    unlock(sampler);
    return reading;
}

void timer_sampler_end_interval(TimerSampler *sampler) {
    lock(sampler);
    for (size_t i = 0; i < sampler->processes.capacity; i++) {
        SampledProcess *process = sampler->processes.slots[i].value;
        if (process)
            stalls_end_interval(&process->stalls);
    }
    sampler->interval_start = clock_steady();
    unlock(sampler);
}
