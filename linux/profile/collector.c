#include "profile/collector.h"

#include "base/alloc.h"
#include "base/clock.h"
#include "events/generic.h"
#include "profile/glimpse.h"

#include <errno.h>
#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

enum {
    /* /proc and a file in it, the sampler's own, and a second socket while the namer starts. */
    OTHER_DESCRIPTORS = 3 + NAMER_DESCRIPTORS + 1,
    ROUND_MS = 100,
    ROUNDS_PER_SECOND = 1000 / ROUND_MS,
    ROUNDS_BETWEEN_SLOWDOWNS = 3,
    FORKS_BEFORE_CPUS = 16, /* A target that starts this many threads is sampled on each CPU. */
    NANOSECONDS = 1000000000,
};

static const double attach_slice_seconds = 0.01;

/* What the rate is divided by after each slowdown. Primes keep out of step with a program's loops.
 */
static const uint64_t divisors[] = {1, 2, 5, 11, 23, 47};
static const uint64_t switch_divisors[LENGTH(divisors)] = {1, 7, 23, 61, 211, 997};

static const char *describe(int result) {
    switch (-result) {
    case EACCES:
    case EPERM:
        return "permission denied (pmutop --doctor says what would grant it)";
    case ESRCH:
        return "no such process";
    case EMFILE:
        return "too few file descriptors (each thread takes one for each CPU; raise ulimit -n)";
    case ENOSYS:
        return "perf events are not available here (pmutop --doctor says why)";
    default:
        return strerror(-result);
    }
}

static int open_rings(Collector *collector, Event event, size_t limit) {
    collector->event = event;
    return rings_open(&collector->rings, &event, &collector->request, limit);
}

static int open_software(Collector *collector, Scope scope, size_t limit) {
    static const Event clock = {
        .name = "cpu-clock",
        .codes = {{.type = PERF_TYPE_SOFTWARE, .config = PERF_COUNT_SW_CPU_CLOCK}},
    };
    static const Event switches = {
        .name = "off-cpu",
        .codes = {{.type = PERF_TYPE_SOFTWARE, .config = PERF_COUNT_SW_CONTEXT_SWITCHES}},
    };
    Event event = collector->request.off_cpu ? switches : clock;
    event.counted_on = event.runs_on = 1;
    event.exclude_kernel = event.exclude_hypervisor = scope == SCOPE_USER;
    const int result = open_rings(collector, event, limit);
    return result == -EACCES && scope == SCOPE_WIDEST ? open_software(collector, SCOPE_USER, limit)
                                                      : result;
}

static int open_event_or_clock(Collector *collector, const Event *event, Scope scope,
                               size_t limit) {
    if (event && !collector->request.off_cpu) {
        const bool missing = event->notes & NOTES_MISSING;
        const int result = missing ? -ENOENT : open_rings(collector, *event, limit);
        if (result == 0 || result == -EMFILE)
            return result;
        buffer_format(&collector->fallback,
                      "%s cannot be sampled (%s), so this shows where time goes, by cpu-clock.",
                      event->name, missing ? event->meaning : describe(result));
    }
    return open_software(collector, scope, limit);
}

static int begin_attaching(Collector *collector, size_t limit) {
    collector->attachment = (Attachment){.target = &collector->target,
                                         .rings = &collector->rings,
                                         .procfs = &collector->procfs,
                                         .descriptor_limit = limit - collector->rings.count};
    const int result = attachment_begin(&collector->attachment);
    if (collector->target.kind != PROFILE_MACHINE || (result != -EACCES && result != -EPERM))
        return result;
    collector->caveats |= CAVEAT_NOT_MACHINE_WIDE;
    collector->target.kind = collector->request.target = PROFILE_USER;
    collector->target.user = geteuid();
    return attachment_begin(&collector->attachment);
}

static void prepare_off_cpu(Collector *collector) {
    Procfs *procfs = &collector->procfs;
    uint64_t times[2];
    collector->caveats |= collector->event.exclude_kernel ? CAVEAT_NO_SLEEP_STACKS : 0;
    collector->caveats |=
        glimpse_times(procfs, getpid(), 0, &times[0], &times[1]) ? 0 : CAVEAT_NO_RUN_DELAY;
}

static void read_clock_offset(Collector *collector) {
    Procfs *procfs = &collector->procfs;
    const char *offset = procfs_read(procfs, "self/timens_offsets") == 0
                             ? parse_find_field(buffer_text(&procfs->text), "monotonic")
                             : NULL;
    char *fraction = NULL;
    if (offset) {
        collector->merger.clock_offset = strtoll(offset, &fraction, 10) * NANOSECONDS;
        collector->merger.clock_offset += strtoll(fraction, NULL, 10);
    }
}

static bool start(Collector *collector, const Event *event, Scope scope, size_t limit,
                  Error *error) {
    if (collector->procfs.foreign || (event && event->notes & NOTE_OFFLINE))
        return error_set(error, "/proc is a copy, or belongs to another PID namespace");
    if (event && event->notes & NOTE_DISABLED)
        return error_set(error, "--no-counters forbids it");
    const bool all_missing = collector->target.missing && !collector->target.pids.count;
    int result = all_missing ? -ESRCH : open_event_or_clock(collector, event, scope, limit);
    if (result != 0)
        return error_set(error, "%s", describe(result));
    result = rings_map(&collector->rings);
    if (result != 0)
        return error_set(error,
                         "cannot map a sampling ring: %s (see kernel.perf_event_mlock_kb and "
                         "ulimit -l)",
                         strerror(-result));
    result = begin_attaching(collector, limit);
    return result == 0 || error_set(error, "%s", describe(result));
}

/* Every switch is recorded anyway, and a single thread starts nothing that is sampled. */
static void try_cpus(Collector *collector) {
    const ProfileTarget kind = collector->target.kind;
    if (!collector->tried_cpus && !collector->request.off_cpu && kind != PROFILE_THREAD &&
        kind != PROFILE_MACHINE)
        attachment_move_to_cpus(&collector->attachment, &collector->timeline);
    collector->tried_cpus = true;
}

/* A clock on a CPU counts its idle time too. */
static double idle_nanoseconds(Collector *collector) {
    if (collector->target.kind != PROFILE_MACHINE || !generic_is_clock(collector->event.codes[0]))
        return 0;
    KernelStat stat = {0};
    const bool known = procfs_read(&collector->procfs, "stat") == 0 &&
                       parse_kernel_stat(buffer_text(&collector->procfs.text), &stat);
    free(stat.cpus);
    return known ? (double)stat.all.ticks[TIME_IDLE] * NANOSECONDS / (double)sysconf(_SC_CLK_TCK)
                 : NAN;
}

/* Call it just after the rings have been emptied. While events are being replaced some work is
 * counted twice, so that stretch is left out. */
static void measure_coverage(Collector *collector) {
    if (collector->request.off_cpu)
        return;
    const double counted =
        collector->attachment.retired.count
            ? NAN
            : (double)attachment_count(&collector->attachment) - idle_nanoseconds(collector);
    const double sampled = (double)collector->timeline.weight;
    if (!isnan(counted - collector->last_counted)) {
        collector->counted += counted - collector->last_counted;
        collector->sampled += sampled - collector->last_sampled;
    }
    collector->last_counted = counted;
    collector->last_sampled = sampled;
}

static bool refuse(const Collector *collector, const char *reason, Error *error) {
    if (collector->pid && collector->request.target == PROFILE_PROCESSES)
        return error_set(error, "cannot sample process %d: %s", collector->pid, reason);
    return error_set(error, "cannot sample %s: %s", buffer_text(&collector->target_name), reason);
}

bool collector_open(Collector *collector, const ProfileRequest *request, const Event *event,
                    Scope scope, size_t descriptor_limit, Error *error) {
    collector->request = *request;
    collector->request.pids = NULL;
    /* With no stack, every sleep would be in the scheduler. */
    if (request->off_cpu && request->call_graph == CALL_GRAPH_NONE)
        collector->request.call_graph = CALL_GRAPH_AUTO;
    const int result = procfs_open(&collector->procfs, NULL);
    if (result != 0)
        return error_set(error, "cannot sample: /proc: %s", strerror(-result));
    SamplingTarget *target = &collector->target;
    *target = target_resolve(request, &collector->procfs);
    if (request->pid_count == 1)
        collector->pid = target->pids.count && target->kind != PROFILE_THREAD
                             ? target->pids.items[0]
                             : *request->pids;
    target_describe(request, target, &collector->target_name);
    const size_t limit =
        descriptor_limit > OTHER_DESCRIPTORS ? descriptor_limit - OTHER_DESCRIPTORS : 0;
    if (!start(collector, event, scope, limit, error))
        return refuse(collector, error->message, error);
    if (request->off_cpu)
        prepare_off_cpu(collector);
    timeline_init(&collector->timeline, &collector->request, &collector->procfs,
                  collector->rings.count);
    read_clock_offset(collector);
    measure_coverage(collector);
    collector->counted = 0;
    /* A command may do all its work in its first moments. Events such as page faults come too
     * seldom to share a rate with the rest of the machine without need. */
    const EventCode code = collector->event.codes[0];
    if (request->target == PROFILE_COMMAND &&
        (generic_is_clock(code) ||
         (code.type != PERF_TYPE_SOFTWARE && code.type != PERF_TYPE_TRACEPOINT)))
        try_cpus(collector);
    collector->awaited = alloc_array(collector->rings.count + 2, sizeof *collector->awaited);
    collector->busy = true;
    /* If this fails it is tried again, and then it is told. */
    namer_start(&collector->naming.namer);
    return true;
}

void collector_close(Collector *collector) {
    attachment_close(&collector->attachment);
    rings_close(&collector->rings);
    if (collector->awaited) {
        naming_end(&collector->naming, &collector->timeline.tracer);
        timeline_free(&collector->timeline);
    }
    merger_free(&collector->merger);
    target_free(&collector->target);
    procfs_close(&collector->procfs);
    buffer_free(&collector->target_name);
    buffer_free(&collector->fallback);
    free(collector->awaited);
}

size_t collector_descriptors(Collector *collector) {
    const SamplingTarget *target = &collector->target;
    const size_t rings = collector->rings.count;
    size_t most = collector->attachment.descriptor_limit;
    if (target->kind != PROFILE_USER && target->kind != PROFILE_DESCENDANTS) {
        size_t threads = 1;
        ProcStat stat;
        for (size_t i = 0; target->kind == PROFILE_PROCESSES && i < target->pids.count; i++)
            if (glimpse_stat(&collector->procfs, target->pids.items[i], 0, &stat))
                threads += (size_t)stat.threads;
        most = threads * rings < most ? threads * rings : most;
    }
    return most + 2 * rings + OTHER_DESCRIPTORS;
}

bool collector_check(const Collector *collector, Error *error) {
    const Attachment *attachment = &collector->attachment;
    return attachment->on_threads.count || collector->target.kind == PROFILE_MACHINE ||
           (collector->target.kind == PROFILE_USER && !attachment->left_out) ||
           refuse(collector, describe(attachment->refusal), error);
}

static uint64_t record_time(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (uint64_t)(now.tv_sec * NANOSECONDS + now.tv_nsec);
}

static uint64_t frequency_now(const Collector *collector) {
    const uint64_t frequency = collector->rings.frequency / divisors[collector->slowdowns];
    return frequency ? frequency : 1;
}

/* Samples without stacks cost too little for their rate to be the trouble. */
static void slow_down_if_behind(Collector *collector) {
    Timeline *timeline = &collector->timeline;
    const bool behind = timeline->lost > collector->lost_before ||
                        timeline->tracer.waiting_bytes > TIMELINE_BACKLOG_MAX / 2;
    collector->lost_before = timeline->lost;
    if (!behind || collector->attachment.retired.count ||
        collector->request.call_graph == CALL_GRAPH_NONE ||
        collector->slowdowns + 1 == LENGTH(divisors) ||
        (collector->slowdowns &&
         timeline->round - collector->slowed_round < ROUNDS_BETWEEN_SLOWDOWNS))
        return;
    collector->slowdowns++;
    collector->slowed_round = timeline->round;
    timeline->thinned = collector->request.off_cpu && !collector->event.exclude_kernel;
    for (size_t i = 0; i < collector->rings.count; i++)
        collector->rings.items[i].attributes.sample_freq =
            collector->request.off_cpu ? switch_divisors[collector->slowdowns]
                                       : frequency_now(collector);
    measure_coverage(collector);
    attachment_renew(&collector->attachment, timeline);
}

/* A process has no program from early in its exit, before the kernel takes its events away. */
static void notice_detachment(Collector *collector) {
    ProcStat stat;
    if (collector->events_ended || !collector->pid || !attachment_has_ended(&collector->attachment))
        return;
    collector->events_ended = true;
    if (glimpse_stat(&collector->procfs, collector->pid, 0, &stat) && stat.image && !stat.exiting)
        collector->caveats |= CAVEAT_DETACHED;
}

static void end_round(Collector *collector, uint64_t now) {
    Timeline *timeline = &collector->timeline;
    const bool whole_second = timeline->round % ROUNDS_PER_SECOND == 0;
    collector->round_due = clock_steady() + ROUND_MS / 1000.0;
    timeline_end_round(timeline, now);
    code_watch_perf_maps(&timeline->tracer.code, whole_second);
    if (whole_second || isnan(collector->last_counted))
        measure_coverage(collector);
    slow_down_if_behind(collector);
    if (timeline->forks >= FORKS_BEFORE_CPUS && !collector->tried_cpus) {
        measure_coverage(collector);
        try_cpus(collector);
    }
    if (collector->attachment.retired.count) {
        collector->last_counted = NAN;
        collector->busy = true;
    }
    notice_detachment(collector);
    if (whole_second && collector->target.kind == PROFILE_USER)
        attachment_look_again(&collector->attachment, timeline);
}

/* A ring wakes its reader when it is half full. */
static void await_work(Collector *collector, int wake) {
    const size_t rings = collector->state <= COLLECTOR_SAMPLING ? collector->rings.count : 0;
    struct pollfd *awaited = collector->awaited;
    awaited[0] = (struct pollfd){wake, POLLIN, 0};
    awaited[1] = naming_awaited(&collector->naming);
    for (size_t i = 0; i < rings; i++)
        awaited[i + 2] = (struct pollfd){collector->rings.items[i].owner, POLLIN, 0};
    const double left = rings ? (collector->round_due - clock_steady()) * 1000 + 1 : ROUND_MS;
    poll(awaited, rings + 2, collector->busy || left < 0 ? 0 : (int)left);
    collector->busy = false;
}

static void sample(Collector *collector) {
    const uint64_t now = record_time();
    collector->busy = attachment_work(&collector->attachment, &collector->timeline,
                                      clock_steady() + attach_slice_seconds, now);
    if (!collector->busy)
        collector->state = COLLECTOR_SAMPLING;
    merger_drain(&collector->merger, &collector->rings, &collector->timeline);
    if (clock_steady() >= collector->round_due)
        end_round(collector, now);
}

void collector_step(Collector *collector, int wake) {
    Tracer *tracer = &collector->timeline.tracer;
    await_work(collector, wake);
    naming_receive(&collector->naming);
    if (collector->state <= COLLECTOR_SAMPLING)
        sample(collector);
    naming_advance(&collector->naming, tracer);
    if (collector->state < COLLECTOR_NAMING || naming_is_busy(&collector->naming, tracer))
        return;
    collector->busy = collector->naming.urgent = true;
    if (collector->state == COLLECTOR_NAMING)
        code_watch_perf_maps(&tracer->code, true);
    collector->state = collector->state == COLLECTOR_NAMING ? COLLECTOR_NAMING_JIT : COLLECTOR_DONE;
}

void collector_stop(Collector *collector) {
    const uint64_t now = record_time();
    notice_detachment(collector);
    merger_drain(&collector->merger, &collector->rings, &collector->timeline);
    timeline_end_round(&collector->timeline, now);
    timeline_flush(&collector->timeline);
    measure_coverage(collector);
    collector->caveats |= collector->state == COLLECTOR_ATTACHING ? CAVEAT_ATTACHING : 0;
    collector->state = COLLECTOR_NAMING;
    collector->busy = collector->naming.urgent = true;
}

void collector_give_up(Collector *collector) {
    naming_end(&collector->naming, &collector->timeline.tracer);
    collector->state = COLLECTOR_DONE;
}

static const char *space_after(const Buffer *text) {
    return text->length ? " " : "";
}

static void describe_limits(const Collector *collector, Digest *digest) {
    const Attachment *attachment = &collector->attachment;
    Buffer *out = &digest->caveat;
    if (attachment->left_out)
        buffer_format(out, "Only %zu of %zu threads are sampled: %s.", attachment->threads,
                      attachment->threads + attachment->left_out, describe(attachment->refusal));
    if (collector->target.missing)
        buffer_format(out, "%sThere is no process %d.", space_after(out),
                      collector->target.missing);
    if (collector->slowdowns && collector->request.off_cpu)
        buffer_format(out,
                      "%sTo keep up, the rate was lowered to one stack in %" PRIu64
                      " switches, so the shares of short sleeps are estimates.",
                      space_after(out), switch_divisors[collector->slowdowns]);
    else if (collector->slowdowns)
        buffer_format(out, "%sTo keep up, the rate was lowered to %" PRIu64 " samples a second.",
                      space_after(out), frequency_now(collector));
    if (collector->timeline.forks >= FORKS_BEFORE_CPUS && !attachment->on_cpus.count &&
        collector->sampled < collector->counted * 0.9)
        buffer_format(out,
                      "%sThe samples cover only %.0f%% of the work. To see very short threads, "
                      "pmutop needs the right to sample the whole machine (see pmutop --doctor).",
                      space_after(out), 100 * collector->sampled / collector->counted);
    Caveats caveats = digest->caveats | collector->caveats;
    for (size_t i = 0; i < collector->rings.count; i++)
        caveats |= collector->rings.items[i].was_full ? CAVEAT_RING_FULL : 0;
    if (!generic_is_clock(collector->event.codes[0]))
        caveats |= collector->event.notes & NOTE_APPROXIMATE ? CAVEAT_APPROXIMATE : 0;
    if (collector->rings.precise && collector->request.call_graph != CALL_GRAPH_NONE)
        caveats |= CAVEAT_PRECISE_STACKS;
    caveats |= collector->rings.incomplete ? CAVEAT_SOME_CPUS : 0;
    caveats |= collector->state == COLLECTOR_ATTACHING ? CAVEAT_ATTACHING : 0;
    caveats |= attachment->state == ATTACHMENT_UNSETTLED ? CAVEAT_THREAD_CHURN : 0;
    caveats_describe(caveats, out);
    if (digest->advice.length)
        buffer_format(out, "%s%s", space_after(out), digest->advice.data);
}

Digest *collector_digest(const Collector *collector) {
    const Tracer *tracer = &collector->timeline.tracer;
    const Event *event = &collector->event;
    Digest *digest = digest_make(&tracer->tree, &tracer->code, tracer->off_cpu ? 1000 : 1);
    describe_limits(collector, digest);
    Profile *profile = &digest->profile;
    profile->pid = collector->pid;
    profile->target = buffer_text(&collector->target_name);
    profile->event = event->name;
    profile->scope = event->exclude_user
                         ? "kernel"
                         : scope_name(event->exclude_kernel ? SCOPE_USER : SCOPE_USER_KERNEL);
    profile->fallback = collector->fallback.data;
    profile->caveat = digest->caveat.length ? digest->caveat.data : NULL;
    profile->precise = collector->rings.precise;
    profile->call_graph = tracer->call_graph;
    profile->off_cpu = tracer->off_cpu;
    profile->unit = tracer->off_cpu                     ? WEIGHT_MICROSECONDS
                    : generic_is_clock(event->codes[0]) ? WEIGHT_NANOSECONDS
                                                        : WEIGHT_EVENTS;
    profile->sampled = collector->sampled;
    profile->counted = collector->counted;
    profile->lost = collector->timeline.lost;
    return digest;
}
