#include "memory/estimator.h"

#include "base/alloc.h"
#include "base/clock.h"
#include "base/thread.h"
#include "memory/calibration.h"
#include "memory/code_reader.h"
#include "memory/timer_rings.h"
#include "profile/proc_thread.h"

#include <errno.h>
#include <math.h>
#include <stdlib.h>
#include <unistd.h>

enum {
    PROCESSES_MAX = 256,
    SITES_MAX = 2048, /* Of all processes together. */
    THREADS_TRIED_MAX = 512,
    FEW_THREADS = 4,
    FEW_ADDRESSES = 8,
    STRAY_SAMPLES = 2, /* In one interval. */
};

/* Samples a second. A prime number keeps step with no timer of the program's. */
static const double rate = 199, slowest_rate = 47, machine_rate_max = 6400;
/* Reading and decoding code is most of the cost, and a flat profile never runs out of new
 * addresses. So it is rationed. What is left over waits for its next sample. */
static const double decodings_per_second = 50, decodings_saved_max = 500;
/* Seconds. */
static const double pass_interval = 0.25, aging_interval = 20, close_patience = 0.2;

typedef struct {
    pid_t pid;
    Stalls stalls;
    double since; /* When its first thread got an event; else 0. */
    double last_heard;
    Notes refusal;
} SampledProcess;

struct Estimator {
    uint64_t cache_bytes;
    pthread_t thread;
    bool has_thread;
    LeafSamples *leaves;

    /* The thread holds the lock except while it sleeps or does something that can take long. */
    pthread_mutex_t lock;
    pthread_cond_t wakeup;
    bool closing;
    Event status;
    EstimatorOrders orders;
    bool has_news;
    bool judging;  /* The samples in `processes` are being judged. */
    Map processes; /* Only the thread adds and removes them. */
    double period;
    double interval_start, cpus_since, read_until; /* On the steady clock. */

    /* These are the thread's own. */
    InstructionDecoder *decoder; /* NULL unless the calibration has succeeded. */
    bool calibrated;
    TimerRings timers;
    bool tried_cpus;
    Procfs procfs;
    CodeReader reader;
    pid_t reader_pid; /* 0 while the reader is closed. */
    double decodings_left;
    size_t site_count;
    double aged_at;
};

static void lock(Estimator *estimator) {
    pthread_mutex_lock(&estimator->lock);
}

static void unlock(Estimator *estimator) {
    pthread_mutex_unlock(&estimator->lock);
}

static void forget(Estimator *estimator, pid_t pid) {
    SampledProcess *process = map_get(&estimator->processes, (uint32_t)pid);
    if (!process)
        return;
    map_remove(&estimator->processes, (uint32_t)pid);
    stalls_free(&process->stalls);
    free(process);
}

/* If there is no room, it takes that of the process that has been silent for longest. */
static SampledProcess *process_of(Estimator *estimator, pid_t pid) {
    Map *processes = &estimator->processes;
    SampledProcess *process = map_get(processes, (uint32_t)pid);
    if (process)
        return process;
    for (size_t i = 0; processes->count >= PROCESSES_MAX && i < processes->capacity; i++) {
        SampledProcess *other = processes->slots[i].value;
        if (other && (!process || other->last_heard < process->last_heard))
            process = other;
    }
    if (process)
        forget(estimator, process->pid);
    process = alloc_array(1, sizeof *process);
    *process = (SampledProcess){
        .pid = pid, .stalls.cache_bytes = estimator->cache_bytes, .last_heard = clock_steady()};
    map_put(processes, (uint32_t)pid, process);
    return process;
}

static void close_reader(Estimator *estimator) {
    if (estimator->reader_pid)
        code_reader_close(&estimator->reader);
    estimator->reader_pid = 0;
}

static void learn_code(Estimator *estimator, SampledProcess *process, uint64_t address) {
    unlock(estimator);
    if (estimator->reader_pid != process->pid) {
        close_reader(estimator);
        code_reader_open(&estimator->reader, process->pid);
        estimator->reader_pid = process->pid;
    }
    const CodeWindow code = code_reader_window(&estimator->reader, address);
    const MemoryAccess access = access_find(estimator->decoder, code, address);
    lock(estimator);
    stalls_learn(&process->stalls, address, &access);
    estimator->decodings_left--;
}

static bool is_ordered(const Estimator *estimator, pid_t pid) {
    const PidList *busy = &estimator->orders.busy;
    for (size_t i = 0; !estimator->orders.everyone && i < busy->count; i++)
        if (busy->items[i] == pid)
            return true;
    return estimator->orders.everyone;
}

/* A new process must get its code read even while others have used up the ration or the table. */
static bool has_room(const Estimator *estimator, const SampledProcess *process) {
    const double least = process->stalls.sites.count < FEW_ADDRESSES ? 1 : decodings_saved_max / 5;
    return estimator->decodings_left >= least &&
           (estimator->site_count < SITES_MAX ||
            process->stalls.site_count < SITES_MAX / estimator->processes.count);
}

static void take_record(void *context, const RingRecord *record, size_t ring) {
    (void)ring;
    Estimator *estimator = context;
    const pid_t pid = (pid_t)record->pid;
    SampledProcess *process = map_get(&estimator->processes, record->pid);
    if (process && (record->kind == RECORD_EXEC ||
                    (record->kind == RECORD_FORK && record->pid == record->tid))) {
        stalls_free(&process->stalls);
        process->stalls = (Stalls){.cache_bytes = estimator->cache_bytes};
        close_reader(estimator);
    }
    /* The PID is 0 for a process of an outer PID namespace. */
    if (pid <= 0 || (!process && !is_ordered(estimator, pid)))
        return;
    if (estimator->orders.leaves)
        leaf_samples_offer(estimator->leaves, record, estimator->period);
    if (record->kind != RECORD_SAMPLE)
        return;
    const RawSample *sample = &record->sample.raw;
    process = process_of(estimator, pid);
    process->last_heard = clock_steady();
    /* A process with hardly any samples gets no estimate, so its code is not worth reading. */
    const bool is_busy = process->stalls.sites.count > 0 || process->stalls.taken >= STRAY_SAMPLES;
    /* The sample of a 32-bit program has no registers. */
    if (estimator->judging && is_busy && sample->user.registers.size &&
        stalls_lacks_code(&process->stalls, sample->address) && has_room(estimator, process))
        learn_code(estimator, process, sample->address);
    stalls_add(&process->stalls, (int32_t)record->tid, sample->address, sample->user.registers);
}

static void read_samples(Estimator *estimator) {
    const double now = clock_steady();
    const bool ages = now - estimator->aged_at > aging_interval;
    estimator->aged_at = ages ? now : estimator->aged_at;
    estimator->decodings_left =
        fmin(decodings_saved_max,
             estimator->decodings_left + (now - estimator->read_until) * decodings_per_second);
    timer_rings_drain(&estimator->timers, take_record, estimator);
    close_reader(estimator);
    estimator->read_until = now;
    estimator->site_count = 0;
    PidList silent = {0};
    for (size_t i = 0; i < estimator->processes.capacity; i++) {
        SampledProcess *process = estimator->processes.slots[i].value;
        if (process && process->last_heard >= now)
            stalls_judge(&process->stalls);
        if (process && ages)
            stalls_age(&process->stalls);
        /* One that has had no sample for a while is kept until its interval has been read. */
        if (process && now - process->last_heard > aging_interval && !process->stalls.taken)
            pid_list_add(&silent, process->pid);
        estimator->site_count += process ? process->stalls.site_count : 0;
    }
    for (size_t i = 0; i < silent.count; i++)
        forget(estimator, silent.items[i]);
    pid_list_free(&silent);
}

/* Gives an event to each thread that is running, or to all if they are few. A thread that is missed
 * leaves its process uncovered, and so gets another chance. Returns 0 if any has one. */
static int attach_threads(Estimator *estimator, pid_t pid) {
    PidList threads = {0};
    procfs_list_threads(&estimator->procfs, pid, &threads);
    int result = -ESRCH;
    const size_t first = threads.count ? (size_t)random() % threads.count : 0;
    for (size_t i = 0; i < threads.count && i < THREADS_TRIED_MAX; i++) {
        const pid_t tid = threads.items[(first + i) % threads.count];
        ProcStat stat;
        if (timer_rings_has_thread(&estimator->timers, tid)) {
            result = 0;
        } else if (threads.count <= FEW_THREADS ||
                   (proc_thread_stat(&estimator->procfs, pid, tid, &stat) && stat.state == 'R')) {
            const int added = timer_rings_add_thread(&estimator->timers, tid, estimator->period);
            result = result == 0 || added == -ESRCH ? result : added;
        }
    }
    pid_list_free(&threads);
    return result;
}

static void attach_uncovered(Estimator *estimator) {
    PidList uncovered = estimator->orders.uncovered;
    estimator->orders.uncovered = (PidList){0};
    for (size_t i = 0; i < uncovered.count && !estimator->timers.on_cpus; i++) {
        unlock(estimator);
        const int result = attach_threads(estimator, uncovered.items[i]);
        lock(estimator);
        SampledProcess *process = process_of(estimator, uncovered.items[i]);
        process->last_heard = clock_steady();
        if (result == 0 && process->since == 0)
            process->since = process->last_heard;
        process->refusal = result == 0 || result == -ESRCH         ? 0
                           : result == -EACCES || result == -EPERM ? NOTE_DENIED
                                                                   : NOTE_NO_DESCRIPTORS;
    }
    pid_list_free(&uncovered);
}

/* On a large machine the rate is lower, so that reading the samples stays cheap. */
static void try_cpus(Estimator *estimator) {
    const double cpus = (double)sysconf(_SC_NPROCESSORS_ONLN);
    const double period = 1 / fmax(slowest_rate, fmin(rate, machine_rate_max / cpus));
    unlock(estimator);
    const bool opened = timer_rings_add_cpus(&estimator->timers, period) == 0;
    sample_rings_find_clock(&estimator->timers.rings, &estimator->procfs);
    lock(estimator);
    estimator->tried_cpus = true;
    estimator->period = opened ? period : 1 / rate;
    estimator->cpus_since = opened ? clock_steady() : 0;
}

static void stop_sampling(Estimator *estimator) {
    for (size_t i = 0; i < estimator->processes.capacity; i++) {
        SampledProcess *process = estimator->processes.slots[i].value;
        if (process)
            stalls_free(&process->stalls);
    }
    map_free_values(&estimator->processes);
    estimator->cpus_since = 0;
    estimator->tried_cpus = false;
    unlock(estimator);
    timer_rings_close(&estimator->timers);
    lock(estimator);
}

static void calibrate(Estimator *estimator) {
    unlock(estimator);
    Event status = {0};
    estimator->decoder = calibration_open_decoder(estimator->cache_bytes, &status);
    lock(estimator);
    estimator->status = status;
    estimator->calibrated = true;
}

static void follow_orders(Estimator *estimator) {
    if (estimator->orders.estimates && !estimator->calibrated)
        calibrate(estimator);
    const bool judging = estimator->orders.estimates && estimator->decoder;
    const bool samples = judging || estimator->orders.leaves;
    /* Samples from before the judging began would count as ones that could not be judged. */
    if (!samples || judging != estimator->judging)
        stop_sampling(estimator);
    estimator->judging = judging;
    if (!samples)
        return;
    if (!estimator->tried_cpus)
        try_cpus(estimator);
    attach_uncovered(estimator);
    read_samples(estimator);
    if (estimator->orders.leaves) {
        unlock(estimator);
        leaf_samples_end_pass(estimator->leaves, &estimator->procfs, estimator->timers.on_cpus);
        lock(estimator);
    }
}

static struct timespec time_after(clockid_t clock, double seconds) {
    struct timespec time;
    clock_gettime(clock, &time);
    const long nanoseconds = time.tv_nsec + (long)(seconds * 1e9);
    return (struct timespec){time.tv_sec + nanoseconds / 1000000000, nanoseconds % 1000000000};
}

static void *run(void *argument) {
    Estimator *estimator = argument;
    procfs_open(&estimator->procfs, NULL);
    lock(estimator);
    while (!estimator->closing) {
        estimator->has_news = false;
        follow_orders(estimator);
        const struct timespec next = time_after(CLOCK_MONOTONIC, pass_interval);
        if (!estimator->has_news && estimator->timers.rings.count)
            pthread_cond_timedwait(&estimator->wakeup, &estimator->lock, &next);
        else if (!estimator->has_news)
            pthread_cond_wait(&estimator->wakeup, &estimator->lock);
    }
    stop_sampling(estimator);
    unlock(estimator);
    if (estimator->decoder)
        estimator->decoder->close(estimator->decoder);
    procfs_close(&estimator->procfs);
    return NULL;
}

Estimator *estimator_open(uint64_t cache_bytes) {
    Estimator *estimator = alloc_array(1, sizeof *estimator);
    estimator->cache_bytes = cache_bytes;
    estimator->leaves = leaf_samples_open();
    estimator->decodings_left = decodings_saved_max;
    estimator->aged_at = estimator->interval_start = clock_steady();
    pthread_condattr_t attributes;
    pthread_condattr_init(&attributes);
    pthread_condattr_setclock(&attributes, CLOCK_MONOTONIC);
    pthread_cond_init(&estimator->wakeup, &attributes);
    pthread_condattr_destroy(&attributes);
    pthread_mutex_init(&estimator->lock, NULL);
    estimator->has_thread = thread_start(&estimator->thread, run, estimator) == 0;
    if (!estimator->has_thread)
        estimator->status = (Event){.notes = NOTE_UNSUPPORTED, .meaning = "cannot start a thread"};
    return estimator;
}

static void wake_and_unlock(Estimator *estimator) {
    estimator->has_news = true;
    unlock(estimator);
    pthread_cond_signal(&estimator->wakeup);
}

void estimator_close(Estimator *estimator) {
    lock(estimator);
    estimator->closing = true;
    wake_and_unlock(estimator);
    /* A thread that is stuck on a process's memory keeps what it uses, until the program exits. */
    const struct timespec deadline = time_after(CLOCK_REALTIME, close_patience);
    if (estimator->has_thread && pthread_timedjoin_np(estimator->thread, NULL, &deadline) != 0)
        return;
    pid_list_free(&estimator->orders.busy);
    pid_list_free(&estimator->orders.uncovered);
    leaf_samples_close(estimator->leaves);
    free(estimator);
}

LeafSamples *estimator_leaves(Estimator *estimator) {
    return estimator->leaves;
}

void estimator_order(Estimator *estimator, EstimatorOrders orders) {
    lock(estimator);
    const bool urgent = orders.estimates != estimator->orders.estimates ||
                        orders.leaves != estimator->orders.leaves ||
                        (orders.uncovered.count && estimator->cpus_since == 0);
    pid_list_free(&estimator->orders.busy);
    pid_list_free(&estimator->orders.uncovered);
    estimator->orders = orders;
    if (urgent)
        wake_and_unlock(estimator);
    else
        unlock(estimator);
}

void estimator_wake(Estimator *estimator) {
    lock(estimator);
    wake_and_unlock(estimator);
}

void estimator_status(Estimator *estimator, Event *status) {
    lock(estimator);
    if (estimator->status.notes & NOTES_MISSING)
        *status = estimator->status;
    unlock(estimator);
}

StallReading estimator_read(Estimator *estimator, pid_t pid, pid_t tid) {
    StallReading reading = {0};
    lock(estimator);
    /* Until the thread has followed its orders, its samples are not what was asked for. */
    if (estimator->orders.estimates != estimator->judging) {
        unlock(estimator);
        return reading;
    }
    const SampledProcess *process = map_get(&estimator->processes, (uint32_t)pid);
    double since = process ? process->since : 0;
    if (estimator->cpus_since > 0 && (process || is_ordered(estimator, pid)))
        since = estimator->cpus_since;
    const double start = estimator->interval_start;
    if (since > 0)
        reading.covered_share =
            fmax(0, (estimator->read_until - fmax(since, start)) / (clock_steady() - start));
    if (process) {
        reading.counts = stalls_count(&process->stalls, tid);
        reading.sampled_seconds = (double)process->stalls.taken * estimator->period;
        reading.refusal = process->refusal;
    }
    unlock(estimator);
    return reading;
}

void estimator_end_interval(Estimator *estimator) {
    lock(estimator);
    for (size_t i = 0; i < estimator->processes.capacity; i++) {
        SampledProcess *process = estimator->processes.slots[i].value;
        if (process)
            stalls_end_interval(&process->stalls);
    }
    estimator->interval_start = clock_steady();
    unlock(estimator);
}
