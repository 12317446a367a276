#include "profile/lock_releases.h"

#include "base/alloc.h"
#include "base/file.h"
#include "events/perf_open.h"
#include "model/count.h"
#include "profile/ring_record.h"

#include <fcntl.h>
#include <stdlib.h>
#include <sys/ioctl.h>
#include <unistd.h>

enum { ID_BYTES_MAX = 64 };

#define TRACEPOINT_ID "events/syscalls/sys_enter_futex/id"
/* FUTEX_WAKE and FUTEX_UNLOCK_PI, each shared and private. */
static const char wake_filter[] = "op == 1 || op == 129 || op == 7 || op == 135";

typedef struct {
    pid_t tid;
    uint64_t began, counted_until;
} LockWaiter;

typedef struct {
    LockWaiter *items;
    size_t count, capacity;
} LockQueue;

void lock_releases_enable(LockReleases *releases) {
    Buffer text = {0};
    if (file_read(AT_FDCWD, "/sys/kernel/tracing/" TRACEPOINT_ID, ID_BYTES_MAX, &text) != 0)
        file_read(AT_FDCWD, "/sys/kernel/debug/tracing/" TRACEPOINT_ID, ID_BYTES_MAX, &text);
    releases->tracepoint = strtoull(buffer_text(&text), NULL, 10);
    buffer_free(&text);
}

int lock_releases_open(LockReleases *releases, struct perf_event_attr like, pid_t tid, int cpu,
                       int ring) {
    like.type = PERF_TYPE_TRACEPOINT;
    like.config = releases->tracepoint;
    ring_record_samples_only(&like);
    const int descriptor = perf_open(&like, tid, cpu, -1);
    if (descriptor < 0)
        return -1;
    uint64_t id = 0;
    if (ioctl(descriptor, PERF_EVENT_IOC_SET_FILTER, wake_filter) != 0 ||
        ioctl(descriptor, PERF_EVENT_IOC_ID, &id) != 0 ||
        ioctl(descriptor, PERF_EVENT_IOC_SET_OUTPUT, ring) != 0) {
        close(descriptor);
        return -1;
    }
    map_put(&releases->event_ids, id, releases);
    return descriptor;
}

static uint64_t key_of(const SleepCall *call) {
    return call->arguments[0] ^ call->process.serial * 0x9E3779B97F4A7C15;
}

void lock_releases_add_waiter(LockReleases *releases, const SleepCall *call, pid_t tid,
                              uint64_t time) {
    if (!releases->tracepoint || !sleep_call_awaits_lock(call))
        return;
    LockQueue *queue = map_get(&releases->queues, key_of(call));
    if (!queue)
        map_put(&releases->queues, key_of(call), queue = alloc_array(1, sizeof *queue));
    RESERVE(queue->items, queue->capacity, queue->count + 1);
    queue->items[queue->count++] = (LockWaiter){tid, time, time};
}

static void drop_woken(LockQueue *queue, SleepCheck *is_asleep, const void *context) {
    size_t kept = 0;
    for (size_t i = 0; i < queue->count; i++)
        if (is_asleep && is_asleep(context, queue->items[i].tid, queue->items[i].began))
            queue->items[kept++] = queue->items[i];
    queue->count = kept;
}

LockWaiting lock_releases_take(LockReleases *releases, const SleepCall *call, uint64_t time,
                               SleepCheck *is_asleep, const void *context) {
    LockQueue *queue = map_get(&releases->queues, key_of(call));
    LockWaiting waiting = {.since = time};
    if (!queue)
        return waiting;
    drop_woken(queue, is_asleep, context);
    for (size_t i = 0; i < queue->count; i++) {
        const uint64_t part = count_gain(queue->items[i].counted_until, time);
        queue->items[i].counted_until += part;
        waiting.nanoseconds += part;
        waiting.since = time - part < waiting.since ? time - part : waiting.since;
    }
    return waiting;
}

/* Removing an entry can move the next one into its slot. */
void lock_releases_sweep(LockReleases *releases, SleepCheck *is_asleep, const void *context) {
    for (size_t i = 0; i < releases->queues.capacity;) {
        LockQueue *queue = releases->queues.slots[i].value;
        if (queue)
            drop_woken(queue, is_asleep, context);
        if (!queue || queue->count) {
            i++;
            continue;
        }
        map_remove(&releases->queues, releases->queues.slots[i].key);
        free(queue->items);
        free(queue);
    }
}

void lock_releases_free(LockReleases *releases) {
    lock_releases_sweep(releases, NULL, NULL);
    map_free(&releases->queues);
    map_free(&releases->event_ids);
}
