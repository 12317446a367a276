#include "proc/cgroups/throttling.h"

#include "base/alloc.h"
#include "base/file.h"
#include "base/map.h"
#include "proc/mounts.h"

#include <fcntl.h>
#include <stdlib.h>
#include <string.h>

enum { FILE_MAX = 65536, KEPT_REFRESHES = 20 };

static const double least_wait = 0.01; /* Of an interval. */

/* What a cgroup's cpu.stat says, and has gained since the last refresh. */
typedef struct {
    char *path;
    uint64_t used_in; /* The last refresh in which a process in it waited. */
    uint64_t periods, throttled_periods, throttled_nanoseconds;
    double share;   /* Of the periods, those in which it was throttled. */
    double seconds; /* Summed over the CPUs. */
    Notes notes;
} Quota;

typedef struct {
    Probe probe;
    char *mount; /* Of the hierarchy that has the cpu controller; or NULL. */
    bool knows_mount, unified;
    Quota **quotas;
    size_t count, capacity;
    Map by_path;
    Buffer path, text;
} Throttling;

static void read_quota(Throttling *throttling, Quota *quota, bool first) {
    char *file = alloc_format("%s%s/cpu.stat", throttling->mount, quota->path);
    const int result = file_read(AT_FDCWD, file, FILE_MAX, &throttling->text);
    free(file);
    /* A cgroup without the controller has none of these, and no quota. */
    const char *text = result == 0 ? buffer_text(&throttling->text) : "";
    uint64_t periods = 0;
    uint64_t throttled = 0;
    uint64_t time = 0;
    parse_field(text, "nr_periods", &periods);
    parse_field(text, "nr_throttled", &throttled);
    parse_field(text, throttling->unified ? "throttled_usec" : "throttled_time", &time);
    time *= throttling->unified ? 1000 : 1;
    const uint64_t passed = first ? 0 : count_gain(quota->periods, periods);
    quota->share =
        passed ? (double)count_gain(quota->throttled_periods, throttled) / (double)passed : 0;
    quota->seconds = (double)count_gain(quota->throttled_nanoseconds, time) / 1e9;
    quota->notes = first && throttled > 0 ? NOTE_PENDING : 0;
    quota->periods = periods;
    quota->throttled_periods = throttled;
    quota->throttled_nanoseconds = time;
}

static bool has_path(const void *quota, const void *path) {
    return strcmp(((const Quota *)quota)->path, path) == 0;
}

static uint64_t slot_of(const Throttling *throttling, const char *path) {
    return map_probe(&throttling->by_path, map_hash_text(path), has_path, path);
}

static Quota *quota_of(Throttling *throttling, const char *path) {
    Quota *quota = map_get(&throttling->by_path, slot_of(throttling, path));
    if (quota)
        return quota;
    quota = alloc_array(1, sizeof *quota);
    quota->path = alloc_string(path);
    throttling->quotas = alloc_reserve(throttling->quotas, &throttling->capacity,
                                       throttling->count + 1, sizeof(Quota *));
    throttling->quotas[throttling->count++] = quota;
    map_put(&throttling->by_path, slot_of(throttling, path), quota);
    read_quota(throttling, quota, true);
    return quota;
}

static void destroy(Quota *quota) {
    free(quota->path);
    free(quota);
}

static void read_known(Throttling *throttling, uint64_t refresh) {
    size_t kept = 0;
    map_clear(&throttling->by_path);
    for (size_t i = 0; i < throttling->count; i++) {
        Quota *quota = throttling->quotas[i];
        if (refresh - quota->used_in > KEPT_REFRESHES) {
            destroy(quota);
            continue;
        }
        read_quota(throttling, quota, false);
        throttling->quotas[kept++] = quota;
        map_put(&throttling->by_path, slot_of(throttling, quota->path), quota);
    }
    throttling->count = kept;
}

static bool has_mount(Throttling *throttling) {
    if (!throttling->knows_mount) {
        throttling->mount = cgroup_mount("cpu");
        throttling->unified = !throttling->mount;
        throttling->mount = throttling->unified ? cgroup_mount(NULL) : throttling->mount;
        throttling->knows_mount = true;
    }
    return throttling->mount != NULL;
}

/* Sets `path` from the line of /proc/PID/cgroup that is the cpu controller's. */
static bool find_path(Throttling *throttling, const char *text) {
    static const char *const marks[] = {":cpu:", ":cpu,", ",cpu:", ",cpu,"};
    for (const char *end; (end = strchr(text, '\n')); text = end + 1) {
        const char *path = memmem(text, (size_t)(end - text), ":/", 2);
        bool found = path && throttling->unified && strncmp(text, "0::", 3) == 0;
        for (size_t i = 0; path && i < LENGTH(marks); i++)
            found = found || memmem(text, (size_t)(path + 1 - text), marks[i], strlen(marks[i]));
        if (!found)
            continue;
        buffer_truncate(&throttling->path, 0);
        buffer_append(&throttling->path, path + 1, (size_t)(end - path - 1));
        /* A cgroup outside this namespace has a path that climbs out of the mount. */
        return !strstr(throttling->path.data, "/..");
    }
    return false;
}

/* The share of `wait` that a quota explains. Neither of its two accounts is of one process, so the
 * lower is taken. */
static Value throttled_share(Throttling *throttling, double wait, uint64_t refresh) {
    Buffer *path = &throttling->path;
    Value most = {0};
    for (;;) {
        Quota *quota = quota_of(throttling, path->data);
        quota->used_in = refresh;
        const double by_time = quota->seconds < wait ? quota->seconds / wait : 1;
        const double share = by_time < quota->share ? by_time : quota->share;
        most = (Value){share > most.number ? share : most.number, most.notes | quota->notes};
        if (path->length == 1)
            return most;
        const size_t parent = (size_t)(strrchr(path->data, '/') - path->data);
        buffer_truncate(path, parent ? parent : 1);
    }
}

/* A process that is runnable may wait in the next interval, for which this reading is the start. */
static bool is_contending(const Entry *process) {
    const Task *task = process->task;
    bool contending = task_activity(task, ACTIVITY_WAIT)->delta > least_wait * process->seconds;
    for (size_t i = 0; !contending && i < task->threads.count; i++)
        contending = task->threads.items[i]->state[0] == 'R';
    return contending;
}

static void charge(Entry *entry, Value share) {
    const Activity *wait = task_activity(entry->task, ACTIVITY_WAIT);
    entry_add_interval(entry, ACTIVITY_THROTTLED, wait->delta * share.number,
                       notes_merge(wait->notes, share.notes), false);
}

static void collect(Probe *probe, Draft *draft) {
    Throttling *throttling = (Throttling *)probe;
    const Snapshot *snapshot = &draft->snapshot;
    read_known(throttling, snapshot->refreshes);
    for (size_t i = 0; i < draft->processes.count; i++) {
        Entry *process = entry_list_walk(&draft->processes, i);
        const Task *task = process->task;
        if (!task->usage.summed && !process->threads)
            continue;
        Value share = {0};
        if (snapshot->offline)
            share.notes = NOTE_OFFLINE;
        else if (is_contending(process) && has_mount(throttling) &&
                 procfs_read(draft->procfs, procfs_path(task->key.pid, 0, "cgroup").text) == 0 &&
                 find_path(throttling, draft->procfs->text.data))
            share = throttled_share(throttling, task_activity(task, ACTIVITY_WAIT)->delta,
                                    snapshot->refreshes);
        charge(process, share);
        const EntryList threads = entry_threads(process);
        for (size_t j = 0; j < threads.count; j++)
            charge(threads.items[j], share);
    }
}

static void close_probe(Probe *probe, Draft *draft) {
    (void)draft;
    Throttling *throttling = (Throttling *)probe;
    for (size_t i = 0; i < throttling->count; i++)
        destroy(throttling->quotas[i]);
    free(throttling->quotas);
    free(throttling->mount);
    map_free(&throttling->by_path);
    buffer_free(&throttling->path);
    buffer_free(&throttling->text);
    free(throttling);
}

Probe *throttling_open(void) {
    static const ProbeKind kind = {.collect = collect, .close = close_probe};
    Throttling *throttling = alloc_array(1, sizeof *throttling);
    throttling->probe.kind = &kind;
    return &throttling->probe;
}
