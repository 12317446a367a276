#include "profile/collector.h"

#include "base/clock.h"
#include "events/generic.h"
#include "machine/cache_sizes.h"
#include "model/selection.h"
#include "profile/collector_status.h"
#include "profile/proc_thread.h"

#include <errno.h>
#include <math.h>
#include <stdlib.h>
#include <sys/param.h>
#include <unistd.h>

enum {
    /* /proc and a file in it, the sampler's eventfd, and the symbolizer's socket pair. */
    OTHER_DESCRIPTORS = 5,
    ROUND_MS = 100,
    ROUNDS_PER_SECOND = 1000 / ROUND_MS,
    ROUNDS_BETWEEN_SLOWDOWNS = 3,
    ROUNDS_BETWEEN_SWEEPS = 30,
    ROUNDS_BETWEEN_TRIMS = 100,
    KEPT_ADDRESSES_MAX = 12000, /* When samples go into history, which may be for weeks. */
    NANOSECONDS = 1000000000,
};

static const double attach_slice_seconds = 0.01;

/* What the rate is divided by after each slowdown. Primes avoid keeping step with a loop. */
static const uint64_t divisors[] = {1, 2, 5, 11, 23, 47};
static const uint64_t switch_divisors[LENGTH(divisors)] = {1, 7, 23, 61, 211, 997};

static int refuse(const SamplingPlan *plan, int result, const char *reason, Error *error) {
    if (plan->pid && !plan->request.one_thread &&
        !selection_follows_forks(&plan->request.selection))
        error_set(error, "cannot sample process %d: %s", plan->pid, reason);
    else
        error_set(error, "cannot sample %s: %s", plan->target, reason);
    return result;
}

static int open_rings(Collector *collector, Event event) {
    collector->event = event;
    return sample_rings_open(&collector->rings, &event, &collector->plan.request,
                             collector->plan.descriptor_limit);
}

static int open_software(Collector *collector, Scope scope) {
    static const Event clock = {
        .name = "cpu-clock",
        .codes = {{.type = PERF_TYPE_SOFTWARE, .config = PERF_COUNT_SW_CPU_CLOCK}},
    };
    static const Event switches = {
        .name = "off-cpu",
        .codes = {{.type = PERF_TYPE_SOFTWARE, .config = PERF_COUNT_SW_CONTEXT_SWITCHES}},
    };
    Event event = collector->plan.request.off_cpu ? switches : clock;
    event.counted_on = event.runs_on = 1;
    event.exclude_kernel = event.exclude_hypervisor = scope == SCOPE_USER;
    const int result = open_rings(collector, event);
    return result == -EACCES && scope == SCOPE_WIDEST ? open_software(collector, SCOPE_USER)
                                                      : result;
}

static int open_event_or_clock(Collector *collector) {
    const Event *event = &collector->plan.request.event;
    if (*event->name && !collector->plan.request.off_cpu) {
        const bool missing = event->notes & NOTES_MISSING;
        const int result = missing ? -ENOENT : open_rings(collector, *event);
        if (result == 0 || result == -EMFILE)
            return result;
        buffer_format(&collector->fallback,
                      "%s cannot be sampled (%s), so this shows where time goes, by cpu-clock.",
                      event->name, missing ? event->meaning : sampling_error_text(result));
    }
    return open_software(collector, collector->plan.scope);
}

/* A user may have no process yet, or only some that cannot be sampled. */
static int begin_attaching(Collector *collector) {
    const SamplingPlan *plan = &collector->plan;
    const Selection *selection = &plan->request.selection;
    Attachment *attachment = &collector->attachment;
    attachment->rings = &collector->rings;
    attachment->tasks = &collector->tasks;
    attachment->descriptor_limit = plan->descriptor_limit - collector->rings.count;
    attachment->only_thread = plan->request.one_thread ? plan->pid : 0;
    attachment->whole_machine = selection_is_all(selection);
    attachment->from_exec = selection->command != 0;
    const int result = attachment_begin(attachment);
    return selection->by_user && result != -EMFILE ? 0 : result;
}

/* A clock on a CPU counts its idle time too. */
static double idle_nanoseconds(Collector *collector) {
    if (!collector->attachment.whole_machine || !generic_is_clock(collector->event.codes[0]))
        return 0;
    KernelStat stat = {0};
    const bool known = procfs_read(&collector->procfs, "stat") == 0 &&
                       parse_kernel_stat(buffer_text(&collector->procfs.text), &stat);
    free(stat.cpus);
    return known ? (double)stat.all.ticks[TIME_IDLE] * NANOSECONDS / (double)sysconf(_SC_CLK_TCK)
                 : NAN;
}

/* Call it just after the rings have been emptied. While events are being replaced some work is
 * counted twice, so that time is left out. */
static void measure_coverage(Collector *collector) {
    double counted = NAN;
    if (!collector->plan.request.off_cpu && !collector->attachment.retired.count)
        counted = (double)attachment_count(&collector->attachment) - idle_nanoseconds(collector);
    SampleSet *set = collector->tasks.unwinder.output.set;
    if (!isnan(counted - collector->last_counted)) {
        set->counted += counted - collector->last_counted;
        set->sampled += (double)collector->tasks.weight - collector->last_sampled;
    }
    collector->last_counted = counted;
    collector->last_sampled = (double)collector->tasks.weight;
}

/* Off the CPU, even the shortest thread's switches are recorded. */
static void try_cpus(Collector *collector) {
    collector->tried_cpus = true;
    if (!collector->plan.request.off_cpu)
        attachment_move_to_cpus(&collector->attachment);
}

int collector_open(Collector *collector, const SamplingPlan *given, Error *error) {
    SamplingPlan *plan = &collector->plan;
    *plan = *given;
    plan->descriptor_limit = (size_t)count_gain(OTHER_DESCRIPTORS, plan->descriptor_limit);
    collector->attachment.processes = plan->processes;
    collector->symbols.low_memory = plan->request.kept && plan->request.rate > 0;
    /* With no stack, every sleep would be in the scheduler. */
    if (plan->request.off_cpu && plan->request.call_graph == CALL_GRAPH_NONE)
        plan->request.call_graph = CALL_GRAPH_AUTO;
    sampled_tasks_init(&collector->tasks, &plan->request, &collector->procfs, 0);
    int result = procfs_open(&collector->procfs, NULL);
    if (result != 0)
        return refuse(plan, result, "cannot open /proc", error);
    if (collector->procfs.foreign)
        return refuse(plan, -EINVAL, "/proc is a copy, or belongs to another PID namespace", error);
    if ((result = open_event_or_clock(collector)) != 0)
        return refuse(plan, result, sampling_error_text(result), error);
    if ((result = sample_rings_map(&collector->rings)) != 0) {
        error_set(error,
                  "cannot map a sampling ring: %s (see kernel.perf_event_mlock_kb and ulimit -l)",
                  strerror(-result));
        return refuse(plan, -ENOMEM, error->message, error);
    }
    collector->tasks.ring_count = collector->rings.count;
    collector->tasks.unwinder.accesses = collector->rings.accesses;
    collector->tasks.unwinder.listings = plan->request.listings;
    if (collector->rings.accesses != ACCESSES_OFF)
        cache_sizes_by_level(collector->caches);
    if (plan->request.off_cpu && !collector->event.exclude_kernel && UNWIND_REGISTER_MASK != 0)
        lock_releases_enable(&collector->tasks.releases);
    if ((result = begin_attaching(collector)) != 0)
        return refuse(plan, result, sampling_error_text(result), error);
    if (plan->request.off_cpu && procfs_read(&collector->procfs, "self/schedstat") != 0)
        collector->notices |= NOTICE_NO_RUN_DELAY;
    sample_rings_find_clock(&collector->rings, &collector->procfs);
    collector->last_counted = NAN;
    measure_coverage(collector);
    /* A command may do all its work in its first moments. Events such as page faults are too rare
     * to share a rate with the rest of the machine without need. */
    const EventCode code = collector->event.codes[0];
    const bool rare = !generic_is_clock(code) &&
                      (code.type == PERF_TYPE_SOFTWARE || code.type == PERF_TYPE_TRACEPOINT);
    if (plan->request.selection.command && !rare)
        try_cpus(collector);
    collector->awaited = alloc_array(collector->rings.count + 2, sizeof *collector->awaited);
    collector->busy = true;
    /* If this fails it is tried again at the first request, and then a notice says so. */
    symbolizer_start(&collector->symbols.symbolizer);
    return 0;
}

void collector_close(Collector *collector) {
    attachment_close(&collector->attachment);
    sample_rings_close(&collector->rings);
    symbol_client_end(&collector->symbols, &collector->tasks.unwinder);
    sampled_tasks_free(&collector->tasks);
    procfs_close(&collector->procfs);
    buffer_free(&collector->fallback);
    free(collector->awaited);
}

size_t collector_descriptors(Collector *collector) {
    const Attachment *attachment = &collector->attachment;
    const Selection *selection = &collector->plan.request.selection;
    size_t threads = 2; /* One to spare, and the events on the CPUs. */
    ProcStat stat;
    for (size_t i = 0; !selection_follows_forks(selection) && i < attachment->processes.count; i++)
        if (proc_thread_stat(&collector->procfs, attachment->processes.items[i], 0, &stat))
            threads += (size_t)stat.threads;
    threads *= collector->tasks.releases.tracepoint ? 2 : 1;
    const size_t most =
        selection->by_user || selection->descendants ? SIZE_MAX : threads * collector->rings.count;
    return (most < attachment->descriptor_limit ? most : attachment->descriptor_limit) +
           collector->rings.count + OTHER_DESCRIPTORS;
}

/* Samples without stacks cost too little for their rate to be the cause. */
static void slow_down_if_behind(Collector *collector) {
    SampledTasks *tasks = &collector->tasks;
    const SamplingRequest *request = &collector->plan.request;
    const bool behind = collector->ring_filled || tasks->lost > collector->lost_by_round ||
                        tasks->unwinder.waiting_bytes > UNWINDER_BACKLOG_MAX / 2;
    const bool too_soon =
        collector->attachment.retired.count ||
        (collector->slowdowns && tasks->round - collector->slowed_round < ROUNDS_BETWEEN_SLOWDOWNS);
    collector->lost_by_round = tasks->lost;
    collector->ring_filled = false;
    if (!behind || too_soon || request->call_graph == CALL_GRAPH_NONE ||
        collector->slowdowns + 1 == LENGTH(divisors))
        return;
    collector->slowdowns++;
    collector->slowed_round = tasks->round;
    tasks->thinned = request->off_cpu && !collector->event.exclude_kernel;
    const uint64_t frequency = collector->rings.frequency / divisors[collector->slowdowns];
    collector->lowered_rate =
        request->off_cpu ? switch_divisors[collector->slowdowns] : MAX(frequency, 1);
    for (size_t i = 0; i < collector->rings.count; i++)
        collector->rings.items[i].attributes.sample_freq = collector->lowered_rate;
    measure_coverage(collector);
    attachment_renew(&collector->attachment);
}

/* A thread inherits an event as it then is, so the events are replaced to change them. */
static void renew_events_for_runtimes(Collector *collector) {
    for (size_t i = 0; i < RUNTIME_COUNT && !collector->attachment.retired.count; i++) {
        if (!sample_rings_serve_runtime(&collector->rings,
                                        &collector->tasks.unwinder.code.runtimes[i]))
            continue;
        measure_coverage(collector);
        attachment_renew(&collector->attachment);
        collector->last_counted = NAN;
        collector->busy = true;
    }
}

/* An exiting process loses its program before the kernel takes its events away. */
static void check_detachment(Collector *collector) {
    ProcStat stat;
    if (collector->events_ended || !collector->plan.pid ||
        !attachment_has_ended(&collector->attachment))
        return;
    collector->events_ended = true;
    if (proc_thread_stat(&collector->procfs, collector->plan.pid, 0, &stat) && stat.image &&
        !stat.exiting)
        collector->notices |= NOTICE_DETACHED;
}

static void end_round(Collector *collector, uint64_t now) {
    SampledTasks *tasks = &collector->tasks;
    const bool whole_second = tasks->round % ROUNDS_PER_SECOND == 0;
    const bool wants_cpus = tasks->forks >= FORKS_BEFORE_CPUS && !collector->tried_cpus;
    collector->round_due = clock_steady() + ROUND_MS / 1000.0;
    sampled_tasks_end_round(tasks, now);
    if (tasks->round % ROUNDS_BETWEEN_SWEEPS == 0)
        sampled_tasks_sweep(tasks);
    /* Otherwise a burst of short processes would leave the heap at its peak for good. */
    if (collector->symbols.low_memory && tasks->round % ROUNDS_BETWEEN_TRIMS == 0)
        alloc_trim();
    code_check_perf_maps(&tasks->unwinder.code, whole_second);
    if (whole_second || wants_cpus || isnan(collector->last_counted))
        measure_coverage(collector);
    slow_down_if_behind(collector);
    if (wants_cpus)
        try_cpus(collector);
    if (collector->attachment.retired.count) {
        collector->last_counted = NAN;
        collector->busy = true;
    }
    check_detachment(collector);
}

/* A ring wakes its reader when it is half full. */
static void await_work(Collector *collector, int wake) {
    const size_t rings = collector->state <= COLLECTOR_SAMPLING ? collector->rings.count : 0;
    struct pollfd *awaited = collector->awaited;
    awaited[0] = (struct pollfd){wake, POLLIN, 0};
    awaited[1] = symbol_client_awaited(&collector->symbols);
    for (size_t i = 0; i < rings; i++)
        awaited[i + 2] = (struct pollfd){collector->rings.items[i].owner, POLLIN, 0};
    const double left = rings ? (collector->round_due - clock_steady()) * 1000 + 1 : ROUND_MS;
    poll(awaited, rings + 2, collector->busy || left < 0 ? 0 : (int)left);
    collector->busy = false;
}

/* Treats a full ring as a loss of records. The kernel reports a loss only when it next writes to
 * that ring, and it writes nothing there while the sampled threads run on other CPUs. */
static void drain_rings(Collector *collector) {
    if (!sample_rings_drain(&collector->rings, sampled_tasks_apply, &collector->tasks))
        return;
    collector->tasks.gaps++;
    collector->ring_filled = true;
}

static void sample(Collector *collector) {
    const Attachment *attachment = &collector->attachment;
    const double now = clock_steady();
    collector->busy = attachment_work(&collector->attachment, now + attach_slice_seconds,
                                      (uint64_t)(now * NANOSECONDS));
    if (!collector->busy && collector->state == COLLECTOR_ATTACHING) {
        collector->state = COLLECTOR_SAMPLING;
        const bool may_be_empty =
            attachment->whole_machine ||
            (collector->plan.request.selection.by_user && !attachment->left_out);
        if (!attachment->threads && !may_be_empty)
            refuse(&collector->plan, attachment->refusal, sampling_error_text(attachment->refusal),
                   &collector->failure);
    }
    drain_rings(collector);
    renew_events_for_runtimes(collector);
    if (clock_steady() >= collector->round_due)
        end_round(collector, (uint64_t)(now * NANOSECONDS));
}

void collector_step(Collector *collector, int wake) {
    await_work(collector, wake);
    symbol_client_receive(&collector->symbols);
    if (collector->state <= COLLECTOR_SAMPLING)
        sample(collector);
    symbol_client_advance(&collector->symbols, &collector->tasks.unwinder);
    if (collector->symbols.low_memory)
        code_trim(&collector->tasks.unwinder.code, KEPT_ADDRESSES_MAX);
}

static void await_names(Collector *collector, double deadline) {
    collector->busy = true;
    do
        collector_step(collector, -1);
    while (collector->symbols.sent.length && clock_steady() < deadline);
}

void collector_finish(Collector *collector, double deadline) {
    SampledTasks *tasks = &collector->tasks;
    const uint64_t now = (uint64_t)(clock_steady() * NANOSECONDS);
    check_detachment(collector);
    drain_rings(collector);
    measure_coverage(collector);
    sampled_tasks_end_round(tasks, now);
    sampled_tasks_flush(tasks);
    collector->notices |= collector->state == COLLECTOR_ATTACHING ? NOTICE_ATTACHING : 0;
    collector->state = COLLECTOR_STOPPED;
    collector->symbols.urgent = true;
    await_names(collector, deadline);
    /* A runtime may have written its perf map only now. */
    code_check_perf_maps(&tasks->unwinder.code, true);
    await_names(collector, deadline);
    symbol_client_end(&collector->symbols, &tasks->unwinder);
}

const SampleSet *collector_take_set(Collector *collector) {
    SampleSet *set = open_set_take(&collector->tasks.unwinder.output);
    set->lost += collector->tasks.lost - collector->lost_by_set;
    collector->lost_by_set = collector->tasks.lost;
    set->state = collector_status(collector, &set->table);
    collector->sets++;
    return set;
}
