#include "proc/cgroups/cgroup_times.h"

#include "base/alloc.h"
#include "base/file.h"
#include "base/map.h"
#include "proc/mounts.h"
#include "proc/parse/parse.h"

#include <fcntl.h>
#include <stdlib.h>
#include <string.h>

enum { FILE_MAX = 65536 };

typedef enum { HIERARCHY_UNIFIED, HIERARCHY_CPUACCT, HIERARCHY_COUNT } Hierarchy;

typedef struct {
    const char *path; /* A shared text. */
    double seconds;   /* Since the cgroup was made. Negative until it has been read. */
} CgroupAccount;

typedef struct {
    Probe probe;
    char *mounts[HIERARCHY_COUNT];
    bool knows_mounts;
    CgroupAccount **accounts;
    size_t count, capacity;
    Map by_path;
    CgroupTime *published;
    size_t published_capacity;
    Buffer text;
} CgroupTimes;

static void find_mounts(CgroupTimes *times) {
    times->mounts[HIERARCHY_UNIFIED] = cgroup_mount(NULL);
    times->mounts[HIERARCHY_CPUACCT] = cgroup_mount("cpuacct");
    times->knows_mounts = true;
}

static bool read_under(CgroupTimes *times, Hierarchy hierarchy, const char *path,
                       const char *name) {
    if (!times->mounts[hierarchy])
        return false;
    char *file = alloc_format("%s%s/%s", times->mounts[hierarchy], path, name);
    const int result = file_read(AT_FDCWD, file, FILE_MAX, &times->text);
    free(file);
    return result == 0;
}

/* Negative if they cannot be read. */
static double read_seconds(CgroupTimes *times, const char *path) {
    uint64_t usage;
    if (read_under(times, HIERARCHY_UNIFIED, path, "cpu.stat") &&
        parse_field(times->text.data, "usage_usec", &usage))
        return (double)usage / 1e6;
    if (read_under(times, HIERARCHY_CPUACCT, path, "cpuacct.usage") &&
        parse_numbers(times->text.data, &usage, 1))
        return (double)usage / 1e9;
    return -1;
}

static bool has_path(const void *account, const void *path) {
    return strcmp(((const CgroupAccount *)account)->path, path) == 0;
}

static uint64_t slot_of(const CgroupTimes *times, const char *path) {
    return map_probe(&times->by_path, map_hash_text(path), has_path, path);
}

static void follow(CgroupTimes *times, const char *path) {
    /* A cgroup outside this namespace has a path that climbs out of the mount. */
    if (*path != '/' || map_get(&times->by_path, slot_of(times, path)) || strstr(path, "/.."))
        return;
    CgroupAccount *account = alloc_array(1, sizeof *account);
    *account = (CgroupAccount){shared_text_hold(path), -1};
    times->accounts =
        alloc_reserve(times->accounts, &times->capacity, times->count + 1, sizeof(void *));
    times->accounts[times->count++] = account;
    map_put(&times->by_path, slot_of(times, path), account);
}

static void destroy(CgroupAccount *account) {
    shared_text_release(account->path);
    free(account);
}

/* Cgroup times only detect missed processes, and system-wide counting misses none. */
static bool is_needed(const Draft *draft) {
    return draft->needs.cgroup_times && !draft->needs.system_wide && !draft->snapshot.offline;
}

static void collect(Probe *probe, Draft *draft) {
    CgroupTimes *times = (CgroupTimes *)probe;
    Snapshot *snapshot = &draft->snapshot;
    if (!is_needed(draft))
        return;
    if (!times->knows_mounts)
        find_mounts(times);
    for (size_t i = 0; i < draft->processes.count; i++) {
        const Entry *process = draft->processes.items[i];
        if (process->watched && process->task->cgroup)
            follow(times, process->task->cgroup);
    }
    RESERVE(times->published, times->published_capacity, times->count);
    map_clear(&times->by_path);
    size_t kept = 0;
    for (size_t i = 0; i < times->count; i++) {
        CgroupAccount *account = times->accounts[i];
        const double seconds = read_seconds(times, account->path);
        if (seconds < 0) {
            destroy(account);
            continue;
        }
        times->published[kept] =
            (CgroupTime){account->path, account->seconds < 0 ? 0 : seconds - account->seconds};
        account->seconds = seconds;
        times->accounts[kept++] = account;
        map_put(&times->by_path, slot_of(times, account->path), account);
    }
    snapshot->cgroups = times->published;
    snapshot->cgroup_count = times->count = kept;
}

static void clear(CgroupTimes *times, Snapshot *snapshot) {
    for (size_t i = 0; i < times->count; i++)
        destroy(times->accounts[i]);
    for (size_t i = 0; i < HIERARCHY_COUNT; i++)
        free(times->mounts[i]);
    free(times->accounts);
    free(times->published);
    map_free(&times->by_path);
    buffer_free(&times->text);
    *times = (CgroupTimes){.probe = times->probe};
    snapshot->cgroups = NULL;
    snapshot->cgroup_count = 0;
}

/* The first reading is taken at once, so that the next refresh has a delta. */
static void want(Probe *probe, Draft *draft) {
    CgroupTimes *times = (CgroupTimes *)probe;
    if (!is_needed(draft))
        clear(times, &draft->snapshot);
    else if (!times->knows_mounts)
        collect(probe, draft);
}

static void close_probe(Probe *probe, Draft *draft) {
    clear((CgroupTimes *)probe, &draft->snapshot);
    free(probe);
}

Probe *cgroup_times_open(void) {
    static const ProbeKind kind = {.want = want, .collect = collect, .close = close_probe};
    CgroupTimes *times = alloc_array(1, sizeof *times);
    times->probe.kind = &kind;
    return &times->probe;
}
