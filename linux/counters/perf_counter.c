#include "counters/perf_counter.h"

#include "base/alloc.h"
#include "base/clock.h"
#include "events/perf_open.h"

#include <errno.h>
#include <sched.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <unistd.h>

enum { ATTACH_TRIES = 8, MANY_THREADS = 256, READ_TRIES = 16 };

/* Indexes into an instance, and into the last sums of one core type. An event's descriptor is -1 if
 * the core type lacks the event. */
enum { INSTANCE_TID, INSTANCE_CORE_TYPE, INSTANCE_MEMBERS };
enum { SUM_ENABLED, SUM_RUNNING, SUM_MEMBERS };

struct AttachProgress {
    PidList threads; /* As listed before the first open. */
    PidList failed;  /* Threads whose open failed with an error that an exiting thread causes. */
    size_t done, tries;
    bool listed;
};

static CoreTypes core_types_of(const Events *events, EventSet group) {
    CoreTypes core_types = 0;
    for (; group; group &= group - 1)
        core_types |= events->items[events_first(group)].counted_on;
    return core_types;
}

size_t perf_counter_cost(const Events *events, EventSet group) {
    size_t cost = 0;
    for (; group; group &= group - 1)
        cost += (size_t)__builtin_popcount(events->items[events_first(group)].counted_on);
    return cost;
}

static int32_t *instance_at(const PerfCounter *counter, size_t index) {
    return counter->instances + index * (INSTANCE_MEMBERS + events_count(counter->group));
}

static size_t instance_bytes(const PerfCounter *counter) {
    return (INSTANCE_MEMBERS + events_count(counter->group)) * sizeof *counter->instances;
}

static uint64_t *last_sums_of(PerfCounter *counter, size_t core_type) {
    return counter->last_sums + core_type * (SUM_MEMBERS + events_count(counter->group));
}

static size_t descriptors_of(const PerfCounter *counter, const int32_t *instance) {
    size_t count = 0;
    for (size_t i = 0; i < events_count(counter->group); i++)
        count += instance[INSTANCE_MEMBERS + i] >= 0;
    return count;
}

size_t perf_counter_descriptors(const PerfCounter *counter) {
    size_t count = 0;
    for (size_t i = 0; i < counter->instance_count; i++)
        count += descriptors_of(counter, instance_at(counter, i));
    return count;
}

PerfCounter *perf_counter_new(const Events *events, EventSet group, pid_t pid,
                              CounterTarget target) {
    uint8_t core_types = 0;
    while (core_types_of(events, group) >> core_types)
        core_types++;
    const size_t last_sums = core_types * (SUM_MEMBERS + events_count(group));
    PerfCounter *counter = alloc_array(1, sizeof *counter + last_sums * sizeof *counter->last_sums);
    *counter = (PerfCounter){.group = group,
                             .pid = pid,
                             .core_types = core_types,
                             .target = (uint8_t)target,
                             .opening = alloc_array(1, sizeof(AttachProgress))};
    return counter;
}

/* The descriptor of the group's leader; -1 if no event is open yet. */
static int leader_of(const PerfCounter *counter, const int32_t *instance) {
    for (size_t i = 0; i < events_count(counter->group); i++)
        if (instance[INSTANCE_MEMBERS + i] >= 0)
            return instance[INSTANCE_MEMBERS + i];
    return -1;
}

static void close_instance(const PerfCounter *counter, const int32_t *instance, CounterPool *pool) {
    for (size_t i = events_count(counter->group); i-- > 0;) {
        if (instance[INSTANCE_MEMBERS + i] >= 0) {
            close(instance[INSTANCE_MEMBERS + i]);
            pool->used--;
        }
    }
}

static bool close_instances(PerfCounter *counter, CounterPool *pool, double deadline) {
    while (counter->instance_count > 0) {
        close_instance(counter, instance_at(counter, --counter->instance_count), pool);
        if (counter->instance_count > 0 && clock_steady() > deadline)
            return false;
    }
    return true;
}

static int open_member(const PerfCounter *counter, CounterPool *pool, const Event *event,
                       const int32_t *instance) {
    const int leader = leader_of(counter, instance);
    struct perf_event_attr attributes =
        perf_attributes(event, (size_t)instance[INSTANCE_CORE_TYPE]);
    attributes.read_format =
        PERF_FORMAT_GROUP | PERF_FORMAT_TOTAL_TIME_ENABLED | PERF_FORMAT_TOTAL_TIME_RUNNING;
    attributes.inherit = counter->target == TARGET_PROCESS || counter->target == TARGET_DESCENDANTS;
    attributes.inherit_thread = counter->target == TARGET_PROCESS;
    /* The group is enabled only once all its events are open. */
    attributes.disabled = leader < 0;
    attributes.enable_on_exec = leader < 0 && counter->from_exec;
    const int result = pool->used < pool->budget
                           ? perf_open(&attributes, instance[INSTANCE_TID], -1, leader)
                           : -EMFILE;
    pool->used += result >= 0;
    return result;
}

static int open_instance(PerfCounter *counter, CounterPool *pool, pid_t tid, uint8_t core_type) {
    int32_t instance[INSTANCE_MEMBERS + GROUP_EVENTS_MAX] = {tid, core_type};
    int32_t *member = instance + INSTANCE_MEMBERS;
    memset(member, -1, GROUP_EVENTS_MAX * sizeof *member);
    int result = 0;
    for (EventSet rest = counter->group; rest && result >= 0; rest &= rest - 1, member++) {
        const Event *event = &pool->events->items[events_first(rest)];
        if (event->counted_on >> core_type & 1) {
            result = open_member(counter, pool, event, instance);
            *member = result < 0 ? -1 : result;
        }
    }
    const int leader = leader_of(counter, instance);
    if (result >= 0 && leader < 0)
        return 0;
    if (result >= 0 && !counter->from_exec && ioctl(leader, PERF_EVENT_IOC_ENABLE, 0) != 0)
        result = -errno;
    if (result < 0) {
        close_instance(counter, instance, pool);
        return result;
    }
    counter->instances =
        alloc_resize(counter->instances, counter->instance_count + 1, instance_bytes(counter));
    memcpy(instance_at(counter, counter->instance_count++), instance, instance_bytes(counter));
    return 0;
}

static int open_thread(PerfCounter *counter, CounterPool *pool, pid_t tid) {
    int result = 0;
    for (uint8_t type = 0; type < counter->core_types && result == 0; type++)
        result = open_instance(counter, pool, tid, type);
    return result;
}

static int list_threads(const PerfCounter *counter, const CounterPool *pool, PidList *threads) {
    if (counter->target == TARGET_THREAD || counter->from_exec) {
        threads->count = 0;
        pid_list_add(threads, counter->pid);
        return 0;
    }
    return procfs_list_threads(pool->procfs, counter->pid, threads);
}

/* A thread that was born while attaching may or may not have inherited the counter. */
static bool covers_all(const PerfCounter *counter, const CounterPool *pool) {
    PidList now = {0};
    const int result = list_threads(counter, pool, &now);
    bool covered = result == 0 || result == -ESRCH;
    for (size_t i = 0; i < now.count && covered; i++)
        covered = pid_list_has(&counter->opening->threads, now.items[i]) &&
                  !pid_list_has(&counter->opening->failed, now.items[i]);
    pid_list_free(&now);
    return covered;
}

static void end_attaching(PerfCounter *counter) {
    if (!counter->opening)
        return;
    pid_list_free(&counter->opening->threads);
    pid_list_free(&counter->opening->failed);
    free(counter->opening);
    counter->opening = NULL;
}

static int open_listed(PerfCounter *counter, CounterPool *pool, double deadline) {
    AttachProgress *opening = counter->opening;
    if (!opening->listed) {
        const int result = close_instances(counter, pool, deadline)
                               ? list_threads(counter, pool, &opening->threads)
                               : -EINPROGRESS;
        if (result != 0)
            return result;
        opening->listed = true;
        opening->done = opening->failed.count = 0;
    }
    while (opening->done < opening->threads.count) {
        const pid_t tid = opening->threads.items[opening->done++];
        const int result = open_thread(counter, pool, tid);
        if (result == -ENODEV || result == -EINVAL)
            pid_list_add(&opening->failed, tid);
        else if (result != 0 && result != -ESRCH)
            return result;
        if (opening->done < opening->threads.count && clock_steady() > deadline)
            return -EINPROGRESS;
    }
    if (counter->instance_count == 0)
        return opening->failed.count > 0 ? -EINVAL : -ESRCH;
    return 0;
}

int perf_counter_attach(PerfCounter *counter, CounterPool *pool, double deadline) {
    AttachProgress *opening = counter->opening;
    for (;;) {
        const int result = open_listed(counter, pool, deadline);
        if (result != 0)
            return result;
        counter->partial = counter->target != TARGET_LISTED_THREADS && !covers_all(counter, pool);
        if (!counter->partial ||
            ++opening->tries == (opening->threads.count > MANY_THREADS ? 2 : ATTACH_TRIES))
            break;
        opening->listed = false;
    }
    end_attaching(counter);
    return 0;
}

static int add_reading(const PerfCounter *counter, const int32_t *instance,
                       Reading sums[CORE_TYPES_MAX]) {
    struct {
        uint64_t count, enabled, running, values[GROUP_EVENTS_MAX];
    } data = {0};
    /* ECHILD is temporary: an exiting thread is removing its inherited copy of the group. */
    for (int tries = 1; read(leader_of(counter, instance), &data, sizeof data) < 0; tries++) {
        if ((errno != ECHILD && errno != EINTR) || tries == READ_TRIES)
            return -errno;
        sched_yield();
    }
    if (data.count != descriptors_of(counter, instance))
        return -EIO;
    Reading *sum = &sums[instance[INSTANCE_CORE_TYPE]];
    sum->enabled += data.enabled;
    sum->running += data.running;
    for (size_t i = 0, next = 0; i < events_count(counter->group); i++)
        sum->counts[i] += instance[INSTANCE_MEMBERS + i] >= 0 ? data.values[next++] : 0;
    return 0;
}

/* A sum can dip for a moment while a thread exits, so the last sum only ever moves up. The
 * arithmetic wraps, because forget_instance() can take it below zero. */
static uint64_t advance(uint64_t *last_sum, uint64_t value) {
    const uint64_t gain = value - *last_sum <= INT64_MAX ? value - *last_sum : 0;
    *last_sum += gain;
    return gain;
}

int perf_counter_delta(PerfCounter *counter, const CounterPool *pool,
                       Tally deltas[GROUP_EVENTS_MAX]) {
    Reading readings[CORE_TYPES_MAX] = {{0}};
    for (size_t i = 0; i < counter->instance_count; i++) {
        const int result = add_reading(counter, instance_at(counter, i), readings);
        if (result != 0)
            return result;
    }
    for (size_t type = 0; type < counter->core_types; type++) {
        uint64_t *last_sums = last_sums_of(counter, type);
        readings[type].enabled = advance(&last_sums[SUM_ENABLED], readings[type].enabled);
        readings[type].running = advance(&last_sums[SUM_RUNNING], readings[type].running);
        for (size_t i = 0; i < events_count(counter->group); i++)
            readings[type].counts[i] =
                advance(&last_sums[SUM_MEMBERS + i], readings[type].counts[i]);
    }
    const CoreTypes opened = core_types_of(pool->events, counter->group);
    size_t member = 0;
    for (EventSet rest = counter->group; rest; rest &= rest - 1, member++)
        deltas[member] =
            tally_from_readings(readings, opened, &pool->events->items[events_first(rest)], member);
    return 0;
}

/* Closes the instance of a thread that has ended. The last sums are lowered by its final counts, so
 * that the next delta still includes its last gain. */
static bool forget_instance(PerfCounter *counter, CounterPool *pool, const int32_t *instance) {
    Reading finals[CORE_TYPES_MAX] = {{0}};
    if (add_reading(counter, instance, finals) != 0)
        return false;
    const Reading *final = &finals[instance[INSTANCE_CORE_TYPE]];
    uint64_t *last_sums = last_sums_of(counter, (size_t)instance[INSTANCE_CORE_TYPE]);
    last_sums[SUM_ENABLED] -= final->enabled;
    last_sums[SUM_RUNNING] -= final->running;
    for (size_t i = 0; i < events_count(counter->group); i++)
        last_sums[SUM_MEMBERS + i] -= final->counts[i];
    close_instance(counter, instance, pool);
    return true;
}

bool perf_counter_follow_threads(PerfCounter *counter, CounterPool *pool) {
    PidList threads = {0};
    bool covered = list_threads(counter, pool, &threads) == 0;
    bool *has_instance = alloc_array(threads.count, sizeof *has_instance);
    uint32_t kept = 0;
    for (size_t i = 0; i < counter->instance_count; i++) {
        const int32_t *instance = instance_at(counter, i);
        const pid_t *listed = pid_list_find(&threads, instance[INSTANCE_TID]);
        if (listed)
            has_instance[listed - threads.items] = true;
        if (listed || !covered || !forget_instance(counter, pool, instance))
            memmove(instance_at(counter, kept++), instance, instance_bytes(counter));
    }
    counter->instance_count = kept;
    for (size_t i = 0; i < threads.count; i++)
        if (!has_instance[i] && open_thread(counter, pool, threads.items[i]) != -ESRCH)
            covered = false;
    free(has_instance);
    pid_list_free(&threads);
    return covered;
}

bool perf_counter_delete(PerfCounter *counter, CounterPool *pool, double deadline) {
    if (!close_instances(counter, pool, deadline))
        return false;
    end_attaching(counter);
    free(counter->instances);
    free(counter);
    return true;
}
