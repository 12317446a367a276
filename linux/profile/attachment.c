#include "profile/attachment.h"

#include "base/alloc.h"
#include "base/clock.h"
#include "profile/proc_thread.h"
#include "profile/ring_record.h"

#include <errno.h>
#include <poll.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <unistd.h>

enum { LISTINGS_MAX = 5, EVERY_THREAD = -1 };

static void close_from(EventDescriptors *events, size_t first) {
    while (events->count > first)
        close(events->items[--events->count]);
}

static void add_descriptor(EventDescriptors *events, int descriptor) {
    RESERVE(events->items, events->capacity, events->count + 1);
    events->items[events->count++] = descriptor;
}

static struct perf_event_attr attributes_for(const Attachment *attachment, const SampleRing *ring,
                                             pid_t tid, bool from_exec) {
    struct perf_event_attr attributes = ring->attributes;
    attributes.disabled = attributes.enable_on_exec = from_exec;
    if (tid == EVERY_THREAD)
        attributes.inherit = attributes.inherit_thread = 0;
    if (tid == EVERY_THREAD && !attachment->whole_machine) {
        /* Any other record about a process would make it one of those that are sampled. */
        ring_record_samples_only(&attributes);
    } else if (tid != EVERY_THREAD && attachment->on_cpus.count) {
        attributes.freq = 0;
        attributes.precise_ip = 0;
        attributes.sample_period = 0;
    }
    return attributes;
}

/* These take only descriptors that the queued threads will not need. `open` counts those in use. */
static void open_release_events(Attachment *attachment, EventDescriptors *events, pid_t tid,
                                bool from_exec, size_t open) {
    const SampleRings *rings = attachment->rings;
    LockReleases *releases = &attachment->tasks->releases;
    const size_t threads = attachment->queue_length - attachment->next + 1;
    if (releases->tracepoint && open + threads * rings->count > attachment->descriptor_limit) {
        releases->incomplete = true;
        return;
    }
    for (size_t i = 0; releases->tracepoint && i < rings->count; i++) {
        const SampleRing *ring = &rings->items[i];
        const int descriptor =
            lock_releases_open(releases, attributes_for(attachment, ring, tid, from_exec), tid,
                               ring->cpu, ring->owner);
        if (descriptor >= 0)
            add_descriptor(events, descriptor);
    }
}

/* Opens an event for each ring, or none at all. */
static int open_events(Attachment *attachment, pid_t tid, bool from_exec) {
    const SampleRings *rings = attachment->rings;
    EventDescriptors *events = tid == EVERY_THREAD ? &attachment->on_cpus : &attachment->on_threads;
    const size_t first = events->count;
    const size_t open =
        attachment->on_threads.count + attachment->on_cpus.count + attachment->retired.count;
    int result = open + rings->count > attachment->descriptor_limit ? -EMFILE : 0;
    for (size_t i = 0; i < rings->count && result == 0; i++) {
        const SampleRing *ring = &rings->items[i];
        const struct perf_event_attr attributes = attributes_for(attachment, ring, tid, from_exec);
        const int descriptor = perf_open(&attributes, tid, ring->cpu, -1);
        if (descriptor < 0) {
            result = descriptor;
        } else {
            add_descriptor(events, descriptor);
            result = ioctl(descriptor, PERF_EVENT_IOC_SET_OUTPUT, ring->owner) == 0 ? 0 : -errno;
            /* If this fails, the reader that wanted it counts the samples that it lacks. */
            if (rings->program)
                ioctl(descriptor, PERF_EVENT_IOC_SET_BPF, rings->program);
        }
    }
    if (result != 0)
        close_from(events, first);
    else
        open_release_events(attachment, events, tid, from_exec, open + rings->count);
    return result;
}

/* A command's exec is the first record of it. */
static bool awaits_exec(const Attachment *attachment) {
    return attachment->from_exec && !attachment->tasks->serial;
}

/* If descriptors are short, the retired events give theirs up early. */
static int attach_thread(Attachment *attachment, pid_t tid) {
    const bool from_exec = tid != EVERY_THREAD && awaits_exec(attachment);
    const int result = open_events(attachment, tid, from_exec);
    if (result != -EMFILE || !attachment->retired.count)
        return result;
    close_from(&attachment->retired, 0);
    attachment->tasks->gaps++;
    return open_events(attachment, tid, from_exec);
}

/* A dying thread gives other errors besides ESRCH. */
static bool has_ended(Procfs *procfs, pid_t pid, pid_t tid, int result) {
    ProcStat stat;
    if (result == -ENODEV || result == -EINVAL || result == -EACCES)
        return !proc_thread_stat(procfs, pid, tid, &stat) || strchr("ZX", stat.state);
    return result == -ESRCH;
}

static int list_threads(const Attachment *attachment, pid_t pid, PidList *threads) {
    threads->count = 0;
    if (!attachment->only_thread)
        return procfs_list_threads(attachment->tasks->procfs, pid, threads);
    pid_list_add(threads, attachment->only_thread);
    return 0;
}

/* Tries the first thread that lives. */
static int try_process(const Attachment *attachment, pid_t pid) {
    const SampleRing *ring = &attachment->rings->items[0];
    struct perf_event_attr attributes = ring->attributes;
    attributes.disabled = 1;
    PidList threads = {0};
    const int listed = list_threads(attachment, pid, &threads);
    int result = listed != 0 ? listed : -ESRCH;
    for (size_t i = 0; i < threads.count && result == -ESRCH; i++) {
        result = perf_open(&attributes, threads.items[i], ring->cpu, -1);
        if (result >= 0)
            close(result);
        else if (has_ended(attachment->tasks->procfs, pid, threads.items[i], result))
            result = -ESRCH;
    }
    pid_list_free(&threads);
    return result < 0 ? result : 0;
}

int attachment_begin(Attachment *attachment) {
    attachment->refusal = -ESRCH;
    if (attachment->rings->count > attachment->descriptor_limit)
        return -EMFILE;
    if (attachment->whole_machine)
        return open_events(attachment, EVERY_THREAD, false);
    int result = -ESRCH;
    for (size_t i = 0; i < attachment->processes.count && result != 0; i++) {
        const int tried = try_process(attachment, attachment->processes.items[i]);
        result = tried == -ESRCH ? result : tried;
    }
    return result;
}

static int compare_pending(const void *a, const void *b) {
    const PendingThread *left = a;
    const PendingThread *right = b;
    if (left->running != right->running)
        return right->running - left->running;
    return (left->run_time < right->run_time) - (left->run_time > right->run_time);
}

static void put_busiest_first(Attachment *attachment) {
    for (size_t i = 0; i < attachment->queue_length; i++) {
        PendingThread *pending = &attachment->queue[i];
        ProcStat stat;
        pending->running =
            proc_thread_stat(attachment->tasks->procfs, pending->pid, pending->tid, &stat) &&
            stat.state == 'R';
        pending->run_time =
            proc_thread_times(attachment->tasks->procfs, pending->pid, pending->tid).running;
    }
    qsort(attachment->queue, attachment->queue_length, sizeof(PendingThread), compare_pending);
}

static void queue_threads(Attachment *attachment, const PidList *processes) {
    PidList threads = {0};
    attachment->next = attachment->queue_length = 0;
    for (size_t i = 0; i < processes->count; i++) {
        const int listed = list_threads(attachment, processes->items[i], &threads);
        if (listed != 0 && listed != -ESRCH && !attachment->left_out)
            attachment->refusal = listed;
        for (size_t j = 0; j < threads.count; j++) {
            if (map_get(&attachment->seen, (uint32_t)threads.items[j]))
                continue;
            map_put(&attachment->seen, (uint32_t)threads.items[j], attachment);
            RESERVE(attachment->queue, attachment->queue_capacity, attachment->queue_length + 1);
            attachment->queue[attachment->queue_length++] =
                (PendingThread){.pid = processes->items[i], .tid = threads.items[j]};
        }
    }
    pid_list_free(&threads);
    if (!attachment->whole_machine && attachment->queue_length &&
        attachment->on_threads.count + attachment->queue_length * attachment->rings->count >
            attachment->descriptor_limit)
        put_busiest_first(attachment);
}

/* When events are renewed, the processes that had inherited the old ones need new ones too. */
static void list_again(Attachment *attachment) {
    PidList processes = {0};
    const Map *known = &attachment->tasks->processes;
    for (size_t i = 0; i < attachment->processes.count; i++)
        pid_list_add(&processes, attachment->processes.items[i]);
    for (size_t i = 0; !attachment->whole_machine && i < known->capacity; i++)
        if (known->slots[i].value)
            pid_list_add(&processes, (pid_t)known->slots[i].key);
    queue_threads(attachment, &processes);
    pid_list_free(&processes);
    if (attachment->whole_machine) {
        attachment->state = ATTACHMENT_SETTLED;
    } else if (!attachment->queue_length || ++attachment->listings == LISTINGS_MAX) {
        attachment->state = attachment->queue_length ? ATTACHMENT_UNSETTLED : ATTACHMENT_SETTLED;
        sampled_tasks_request_maps(attachment->tasks);
    }
}

static void attach_pending(Attachment *attachment, PendingThread pending, uint64_t now) {
    const int result = attachment->whole_machine ? 0 : attach_thread(attachment, pending.tid);
    if (result == 0) {
        attachment->threads++;
        if (!awaits_exec(attachment))
            sampled_tasks_add_thread(attachment->tasks, pending.pid, pending.tid, now);
    } else if (!has_ended(attachment->tasks->procfs, pending.pid, pending.tid, result)) {
        attachment->left_out++;
        attachment->refusal = result;
    }
}

bool attachment_work(Attachment *attachment, double deadline, uint64_t now) {
    /* Each listing is in a call of its own, so that the forks before it have been read. */
    if (attachment->next == attachment->queue_length && attachment->state == ATTACHMENT_LISTING)
        list_again(attachment);
    while (attachment->next < attachment->queue_length && clock_steady() <= deadline)
        attach_pending(attachment, attachment->queue[attachment->next++], now);
    if (attachment->next < attachment->queue_length || attachment->state == ATTACHMENT_LISTING)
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

void attachment_update(Attachment *attachment, PidList processes) {
    pid_list_free(&attachment->processes);
    attachment->processes = processes;
    if (attachment->next < attachment->queue_length || attachment->state == ATTACHMENT_LISTING)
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

    PidList fresh = {0};
    Map seen = {0};
    for (size_t i = 0; i < processes.count; i++) {
        const pid_t pid = processes.items[i];
        if (map_get(&attachment->seen, (uint32_t)pid) ||
            sampled_tasks_knows(attachment->tasks, pid))
            map_put(&seen, (uint32_t)pid, attachment);
        else
            pid_list_add(&fresh, pid);
    }
    map_free(&attachment->seen);
    attachment->seen = seen;
    queue_threads(attachment, &fresh);
    pid_list_free(&fresh);
}

/* The kernel numbers events in the order in which they are opened. */
static void retire(Attachment *attachment, EventDescriptors *events) {
    uint64_t id = 0;
    if (events->count && ioctl(events->items[events->count - 1], PERF_EVENT_IOC_ID, &id) == 0 &&
        id > attachment->tasks->last_retired_id)
        attachment->tasks->last_retired_id = id;
    while (events->count)
        add_descriptor(&attachment->retired, events->items[--events->count]);
}

static void renew_threads(Attachment *attachment) {
    retire(attachment, &attachment->on_threads);
    map_clear(&attachment->seen);
    attachment->state = ATTACHMENT_LISTING;
    attachment->listings = 0;
    attachment->next = attachment->queue_length = attachment->threads = attachment->left_out = 0;
}

void attachment_renew(Attachment *attachment) {
    if (attachment->on_cpus.count) {
        retire(attachment, &attachment->on_cpus);
        if (attach_thread(attachment, EVERY_THREAD) == 0)
            return;
    }
    renew_threads(attachment);
}

void attachment_move_to_cpus(Attachment *attachment) {
    if (attachment->on_cpus.count || open_events(attachment, EVERY_THREAD, false) != 0)
        return;
    attachment->tasks->samples_all_processes = true;
    renew_threads(attachment);
}

uint64_t attachment_count(const Attachment *attachment) {
    const EventDescriptors *events =
        attachment->whole_machine ? &attachment->on_cpus : &attachment->on_threads;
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
    free(attachment->queue);
    pid_list_free(&attachment->processes);
    map_free(&attachment->seen);
}
