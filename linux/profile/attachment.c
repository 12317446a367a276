#include "profile/attachment.h"

#include "base/alloc.h"
#include "base/clock.h"
#include "profile/glimpse.h"

#include <errno.h>
#include <poll.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <unistd.h>

enum { LOOKS_MAX = 5, EVERY_THREAD = -1 };

static void close_from(EventDescriptors *events, size_t first) {
    while (events->count > first)
        close(events->items[--events->count]);
}

static void add_descriptor(EventDescriptors *events, int descriptor) {
    RESERVE(events->items, events->capacity, events->count + 1);
    events->items[events->count++] = descriptor;
}

static struct perf_event_attr attributes_for(const Attachment *attachment, const Ring *ring,
                                             pid_t tid, bool from_exec) {
    struct perf_event_attr attributes = ring->attributes;
    attributes.disabled = attributes.enable_on_exec = from_exec;
    if (tid == EVERY_THREAD)
        attributes.inherit = attributes.inherit_thread = 0;
    if (tid == EVERY_THREAD && attachment->target->kind != PROFILE_MACHINE) {
        attributes.mmap = attributes.mmap2 = attributes.task = 0;
        attributes.comm = attributes.comm_exec = 0;
    } else if (tid != EVERY_THREAD && attachment->on_cpus.count) {
        attributes.freq = 0;
        attributes.precise_ip = 0;
        attributes.sample_period = 0;
    }
    return attributes;
}

/* Opens an event for each ring, or none at all. */
static int open_events(Attachment *attachment, pid_t tid, bool from_exec) {
    const Rings *rings = attachment->rings;
    EventDescriptors *events = tid == EVERY_THREAD ? &attachment->on_cpus : &attachment->on_threads;
    const size_t first = events->count;
    const size_t open =
        attachment->on_threads.count + attachment->on_cpus.count + attachment->retired.count;
    int result = open + rings->count > attachment->descriptor_limit ? -EMFILE : 0;
    for (size_t i = 0; i < rings->count && result == 0; i++) {
        const Ring *ring = &rings->items[i];
        const struct perf_event_attr attributes = attributes_for(attachment, ring, tid, from_exec);
        const int descriptor = perf_open(&attributes, tid, ring->cpu, -1);
        if (descriptor < 0) {
            result = descriptor;
        } else {
            add_descriptor(events, descriptor);
            result = ioctl(descriptor, PERF_EVENT_IOC_SET_OUTPUT, ring->owner) == 0 ? 0 : -errno;
        }
    }
    if (result != 0)
        close_from(events, first);
    return result;
}

/* If descriptors are short, the retired events give theirs up early. */
static int attach_thread(Attachment *attachment, Timeline *timeline, pid_t tid) {
    const bool from_exec = tid != EVERY_THREAD && attachment->target->kind == PROFILE_COMMAND &&
                           !timeline->processes.count;
    const int result = open_events(attachment, tid, from_exec);
    if (result != -EMFILE || !attachment->retired.count)
        return result;
    close_from(&attachment->retired, 0);
    timeline->gaps++;
    return open_events(attachment, tid, from_exec);
}

/* A dying thread gives other errors besides ESRCH. */
static bool has_ended(Procfs *procfs, pid_t pid, pid_t tid, int result) {
    ProcStat stat;
    if (result == -ENODEV || result == -EINVAL || result == -EACCES)
        return !glimpse_stat(procfs, pid, tid, &stat) || strchr("ZX", stat.state);
    return result == -ESRCH;
}

static int list_threads(const Attachment *attachment, pid_t pid, PidList *threads) {
    threads->count = 0;
    if (attachment->target->kind != PROFILE_THREAD)
        return procfs_list_threads(attachment->procfs, pid, threads);
    pid_list_add(threads, attachment->target->thread);
    return 0;
}

/* Tries the first thread that lives. */
static int try_process(const Attachment *attachment, pid_t pid) {
    const Ring *ring = &attachment->rings->items[0];
    struct perf_event_attr attributes = ring->attributes;
    attributes.disabled = 1;
    PidList threads = {0};
    const int listed = list_threads(attachment, pid, &threads);
    int result = listed != 0 ? listed : -ESRCH;
    for (size_t i = 0; i < threads.count && result == -ESRCH; i++) {
        result = perf_open(&attributes, threads.items[i], ring->cpu, -1);
        if (result >= 0)
            close(result);
        else if (has_ended(attachment->procfs, pid, threads.items[i], result))
            result = -ESRCH;
    }
    pid_list_free(&threads);
    return result < 0 ? result : 0;
}

int attachment_begin(Attachment *attachment) {
    const SamplingTarget *target = attachment->target;
    attachment->refusal = -ESRCH;
    if (attachment->rings->count > attachment->descriptor_limit)
        return -EMFILE;
    if (target->kind == PROFILE_MACHINE)
        return open_events(attachment, EVERY_THREAD, false);
    int result = target->kind == PROFILE_USER ? 0 : -ESRCH;
    for (size_t i = 0; i < target->pids.count && result != 0; i++) {
        const int tried = try_process(attachment, target->pids.items[i]);
        result = tried == -ESRCH ? result : tried;
    }
    return result;
}

static int compare_prospects(const void *a, const void *b) {
    const Prospect *left = a;
    const Prospect *right = b;
    if (left->running != right->running)
        return right->running - left->running;
    return (left->run_time < right->run_time) - (left->run_time > right->run_time);
}

static void put_busiest_first(Attachment *attachment) {
    for (size_t i = 0; i < attachment->prospect_count; i++) {
        Prospect *prospect = &attachment->prospects[i];
        ProcStat stat;
        uint64_t waiting = 0;
        prospect->running = glimpse_stat(attachment->procfs, prospect->pid, prospect->tid, &stat) &&
                            stat.state == 'R';
        glimpse_times(attachment->procfs, prospect->pid, prospect->tid, &prospect->run_time,
                      &waiting);
    }
    qsort(attachment->prospects, attachment->prospect_count, sizeof(Prospect), compare_prospects);
}

static void add_prospects(Attachment *attachment, const PidList *processes) {
    PidList threads = {0};
    attachment->next = attachment->prospect_count = 0;
    for (size_t i = 0; i < processes->count; i++) {
        const int listed = list_threads(attachment, processes->items[i], &threads);
        if (listed != 0 && listed != -ESRCH && !attachment->left_out)
            attachment->refusal = listed;
        for (size_t j = 0; j < threads.count; j++) {
            if (map_get(&attachment->seen, (uint32_t)threads.items[j]))
                continue;
            map_put(&attachment->seen, (uint32_t)threads.items[j], attachment);
            RESERVE(attachment->prospects, attachment->prospect_capacity,
                    attachment->prospect_count + 1);
            attachment->prospects[attachment->prospect_count++] =
                (Prospect){.pid = processes->items[i], .tid = threads.items[j]};
        }
    }
    pid_list_free(&threads);
    if (attachment->target->kind != PROFILE_MACHINE && attachment->prospect_count &&
        attachment->on_threads.count + attachment->prospect_count * attachment->rings->count >
            attachment->descriptor_limit)
        put_busiest_first(attachment);
}

/* On the whole machine, threads are listed only to find those that sleep throughout. */
static void look(Attachment *attachment, Timeline *timeline) {
    const ProfileTarget kind = attachment->target->kind;
    PidList processes = {0};
    if (kind != PROFILE_MACHINE || (timeline->tracer.off_cpu && !attachment->looks))
        target_list(attachment->target, attachment->procfs, &processes);
    if (kind != PROFILE_MACHINE)
        timeline_list_processes(timeline, &processes);
    add_prospects(attachment, &processes);
    pid_list_free(&processes);
    if (attachment->prospect_count && ++attachment->looks < LOOKS_MAX)
        return;
    attachment->state = attachment->prospect_count ? ATTACHMENT_UNSETTLED : ATTACHMENT_SETTLED;
    if (kind != PROFILE_MACHINE)
        timeline_want_maps(timeline);
}

static void attach_prospect(Attachment *attachment, Timeline *timeline, Prospect prospect,
                            uint64_t now) {
    const ProfileTarget kind = attachment->target->kind;
    const int result =
        kind == PROFILE_MACHINE ? 0 : attach_thread(attachment, timeline, prospect.tid);
    if (result == 0) {
        attachment->threads++;
        if (kind != PROFILE_COMMAND)
            timeline_meet(timeline, prospect.pid, prospect.tid, now);
    } else if (!has_ended(attachment->procfs, prospect.pid, prospect.tid, result)) {
        attachment->left_out++;
        attachment->refusal = result;
    }
}

bool attachment_work(Attachment *attachment, Timeline *timeline, double deadline, uint64_t now) {
    /* Each look is in a call of its own, so that the forks before it have been read. */
    if (attachment->next == attachment->prospect_count && attachment->state == ATTACHMENT_LOOKING)
        look(attachment, timeline);
    while (attachment->next < attachment->prospect_count && clock_steady() <= deadline)
        attach_prospect(attachment, timeline, attachment->prospects[attachment->next++], now);
    if (attachment->next < attachment->prospect_count || attachment->state == ATTACHMENT_LOOKING)
        return true;
    while (attachment->retired.count && clock_steady() <= deadline)
        close_from(&attachment->retired, attachment->retired.count - 1);
    return attachment->retired.count > 0;
}

static uint64_t read_count(int descriptor) {
    uint64_t count = 0;
    return read(descriptor, &count, sizeof count) == sizeof count ? count : 0;
}

/* An event hangs up when its thread has ended, and all that inherited from it. */
static bool has_hung_up(int descriptor) {
    struct pollfd event = {descriptor, 0, 0};
    return poll(&event, 1, 0) == 1;
}

void attachment_look_again(Attachment *attachment, const Timeline *timeline) {
    if (attachment->next < attachment->prospect_count || attachment->state == ATTACHMENT_LOOKING)
        return;
    EventDescriptors *events = &attachment->on_threads;
    size_t kept = 0;
    for (size_t i = 0; i < events->count; i++) {
        if (has_hung_up(events->items[i])) {
            attachment->closed_count += read_count(events->items[i]);
            close(events->items[i]);
        } else {
            events->items[kept++] = events->items[i];
        }
    }
    events->count = kept;

    PidList processes = {0};
    target_list(attachment->target, attachment->procfs, &processes);
    Map seen = {0};
    size_t fresh = 0;
    for (size_t i = 0; i < processes.count; i++) {
        const pid_t pid = processes.items[i];
        if (map_get(&attachment->seen, (uint32_t)pid) || timeline_knows(timeline, pid))
            map_put(&seen, (uint32_t)pid, attachment);
        else
            processes.items[fresh++] = pid;
    }
    processes.count = fresh;
    map_free(&attachment->seen);
    attachment->seen = seen;
    add_prospects(attachment, &processes);
    pid_list_free(&processes);
}

/* The kernel numbers events in the order in which they are opened. */
static void retire(Attachment *attachment, EventDescriptors *events, Timeline *timeline) {
    uint64_t id = 0;
    if (events->count && ioctl(events->items[events->count - 1], PERF_EVENT_IOC_ID, &id) == 0 &&
        id > timeline->last_retired_id)
        timeline->last_retired_id = id;
    while (events->count)
        add_descriptor(&attachment->retired, events->items[--events->count]);
}

static void renew_threads(Attachment *attachment, Timeline *timeline) {
    retire(attachment, &attachment->on_threads, timeline);
    map_clear(&attachment->seen);
    attachment->state = ATTACHMENT_LOOKING;
    attachment->looks = 0;
    attachment->next = attachment->prospect_count = attachment->threads = attachment->left_out = 0;
}

void attachment_renew(Attachment *attachment, Timeline *timeline) {
    if (attachment->on_cpus.count) {
        retire(attachment, &attachment->on_cpus, timeline);
        if (attach_thread(attachment, timeline, EVERY_THREAD) == 0)
            return;
    }
    renew_threads(attachment, timeline);
}

void attachment_move_to_cpus(Attachment *attachment, Timeline *timeline) {
    if (attachment->on_cpus.count || open_events(attachment, EVERY_THREAD, false) != 0)
        return;
    timeline->sees_strangers = true;
    renew_threads(attachment, timeline);
}

uint64_t attachment_count(const Attachment *attachment) {
    const EventDescriptors *events = attachment->target->kind == PROFILE_MACHINE
                                         ? &attachment->on_cpus
                                         : &attachment->on_threads;
    uint64_t count = attachment->closed_count;
    for (size_t i = 0; i < events->count; i++)
        count += read_count(events->items[i]);
    return count;
}

bool attachment_has_ended(const Attachment *attachment) {
    for (size_t i = 0; i < attachment->on_threads.count; i++)
        if (!has_hung_up(attachment->on_threads.items[i]))
            return false;
    return attachment->on_threads.count > 0;
}

void attachment_close(Attachment *attachment) {
    EventDescriptors *const all[] = {&attachment->on_cpus, &attachment->on_threads,
                                     &attachment->retired};
    for (size_t i = 0; i < LENGTH(all); i++) {
        close_from(all[i], 0);
        free(all[i]->items);
    }
    free(attachment->prospects);
    map_free(&attachment->seen);
}
