#include "proc/cgroups/cgroup_table.h"

#include "base/alloc.h"
#include "base/text.h"
#include "proc/failure.h"
#include "proc/parse/parse.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

/* Version 1 writes the largest number of whole pages for "no limit". */
static const uint64_t no_limit = (uint64_t)1 << 62;

/* The names of the memory controller's files and fields, in version 1 and in version 2. */
static const struct {
    const char *used, *limit, *events, *reclaimable[3];
} memory_names[] = {
    {"memory.usage_in_bytes",
     "memory.limit_in_bytes",
     "memory.oom_control",
     {"total_active_file", "total_inactive_file"}},
    {"memory.current",
     "memory.max",
     "memory.events",
     {"active_file", "inactive_file", "slab_reclaimable"}},
};

static int read_file(CgroupTable *table, const CgroupEntry *entry, HierarchyId id,
                     const char *name) {
    return hierarchies_read(&table->hierarchies, id, entry->record.path, name);
}

static const char *last_text(const CgroupTable *table) {
    return buffer_text(&table->hierarchies.text);
}

/* Reads the field `key` of a file or, if that is NULL, the file's first number. It gives -ENODATA
 * if the file has no such number. */
static int read_number(CgroupTable *table, const CgroupEntry *entry, HierarchyId id,
                       const char *name, const char *key, uint64_t *number) {
    const int result = read_file(table, entry, id, name);
    if (result != 0)
        return result;
    const char *text = last_text(table);
    return (key ? parse_field(text, key, number) : parse_numbers(text, number, 1)) ? 0 : -ENODATA;
}

/* Reads a file that starts with a limit. "max" and -1 give `no_limit`. */
static int read_limit(CgroupTable *table, const CgroupEntry *entry, HierarchyId id,
                      const char *name, uint64_t *limit) {
    const int result = read_number(table, entry, id, name, NULL, limit);
    if (result != -ENODATA ||
        !(text_starts_with(last_text(table), "max") || text_starts_with(last_text(table), "-1")))
        return result;
    *limit = no_limit;
    return 0;
}

/* Whether a controller's file gave `result` because the cgroup does not have that controller. The
 * file is also absent if the cgroup has been removed, or if another mount hides it. */
static bool lacks_controller(CgroupTable *table, const CgroupEntry *entry, HierarchyId id,
                             int result) {
    const bool unified = table->hierarchies.items[id].unified;
    const char *in_every_cgroup = unified ? "cgroup.controllers" : "notify_on_release";
    return result == -ENOENT && read_file(table, entry, id, in_every_cgroup) == 0;
}

static Value failure(int result) {
    return (Value){.notes = failure_note(result, NOTE_UNSUPPORTED)};
}

/* The parent whose limits also apply; or NULL. One above the mount is taken to set none, since
 * otherwise no container would have a known limit. */
static const CgroupEntry *mounted_parent(const CgroupTable *table, const CgroupEntry *entry,
                                         HierarchyId id) {
    const CgroupEntry *parent = entry->parent;
    return parent && hierarchies_cover(&table->hierarchies, id, parent->record.path) ? parent
                                                                                     : NULL;
}

static void read_time(CgroupTable *table, CgroupEntry *entry) {
    uint64_t usage = 0;
    double unit = 1e-6;
    int result = read_number(table, entry, HIERARCHY_UNIFIED, "cpu.stat", "usage_usec", &usage);
    if (result != 0) {
        unit = 1e-9;
        result = read_number(table, entry, HIERARCHY_CPUACCT, "cpuacct.usage", NULL, &usage);
    }
    const double seconds = (double)usage * unit;
    if (entry->earlier & CGROUP_TIME && entry->has_usage && seconds > entry->usage)
        entry->record.seconds = seconds - entry->usage;
    entry->usage = seconds;
    entry->has_usage = result == 0;
}

/* Takes the cgroup's own limit into account, after those of its ancestors. */
static void take_memory_limit(CgroupTable *table, CgroupEntry *entry, double limit) {
    Value *figures = entry->record.figures;
    const bool unified = table->hierarchies.items[HIERARCHY_MEMORY].unified;
    const int result = read_file(table, entry, HIERARCHY_MEMORY, "memory.stat");
    double held = figures[CGROUP_MEMORY_USED].number;
    for (size_t i = 0; result == 0 && i < LENGTH(memory_names[0].reclaimable); i++) {
        const char *key = memory_names[unified].reclaimable[i];
        uint64_t bytes;
        held -= key && parse_field(last_text(table), key, &bytes) ? (double)bytes : 0;
    }
    entry->held_bytes = held > 0 ? held : 0;
    if (!entry->memory_limiter || limit < figures[CGROUP_MEMORY_LIMIT].number) {
        figures[CGROUP_MEMORY_LIMIT].number = limit;
        entry->memory_limiter = entry;
    }
    if (!value_missing(figures[CGROUP_FULLEST_HELD]) &&
        entry->held_bytes * figures[CGROUP_FULLEST_LIMIT].number >=
            figures[CGROUP_FULLEST_HELD].number * limit) {
        figures[CGROUP_FULLEST_HELD] = result ? failure(result) : (Value){entry->held_bytes, 0};
        figures[CGROUP_FULLEST_LIMIT].number = limit;
    }
}

static int read_memory_limit(CgroupTable *table, const CgroupEntry *entry, uint64_t *limit) {
    const bool unified = table->hierarchies.items[HIERARCHY_MEMORY].unified;
    /* Version 1 also gives the limit of ancestors that a container cannot see. */
    if (!unified && !mounted_parent(table, entry, HIERARCHY_MEMORY)) {
        const int result = read_number(table, entry, HIERARCHY_MEMORY, "memory.stat",
                                       "hierarchical_memory_limit", limit);
        if (result != -ENODATA && result != -ENOENT)
            return result;
    }
    return read_limit(table, entry, HIERARCHY_MEMORY, memory_names[unified].limit, limit);
}

static void read_memory_limits(CgroupTable *table, CgroupEntry *entry) {
    const CgroupEntry *parent = mounted_parent(table, entry, HIERARCHY_MEMORY);
    Value *figures = entry->record.figures;
    entry->memory_limiter = parent ? parent->memory_limiter : NULL;
    for (CgroupFigure id = CGROUP_MEMORY_LIMIT; id <= CGROUP_FULLEST_LIMIT; id++)
        figures[id] = parent ? parent->record.figures[id] : (Value){0};
    if (value_missing(figures[CGROUP_MEMORY_LIMIT]))
        return;
    uint64_t limit = 0;
    const int result = read_memory_limit(table, entry, &limit);
    if (result == 0 && limit < no_limit)
        take_memory_limit(table, entry, (double)limit);
    for (CgroupFigure id = CGROUP_MEMORY_LIMIT; result != 0 && id <= CGROUP_FULLEST_LIMIT; id++)
        figures[id] = failure(result);
}

static void read_memory(CgroupTable *table, CgroupEntry *entry) {
    const bool unified = table->hierarchies.items[HIERARCHY_MEMORY].unified;
    const CgroupEntry *parent = entry->parent;
    Value *figures = entry->record.figures;
    uint64_t number = 0;
    int result =
        read_number(table, entry, HIERARCHY_MEMORY, memory_names[unified].used, NULL, &number);
    if (result == 0) {
        figures[CGROUP_MEMORY_USED] = (Value){(double)number, 0};
        result = read_number(table, entry, HIERARCHY_MEMORY, memory_names[unified].events,
                             "oom_kill", &number);
        figures[CGROUP_OOM_KILLS] = result ? failure(result) : (Value){(double)number, 0};
        read_memory_limits(table, entry);
        return;
    }
    /* Under version 2 a cgroup without the controller is charged to its parent, and the root has no
     * such files and no limit. */
    const bool uncontrolled = unified && lacks_controller(table, entry, HIERARCHY_MEMORY, result);
    entry->memory_limiter = uncontrolled && parent ? parent->memory_limiter : NULL;
    for (CgroupFigure id = CGROUP_MEMORY_USED; id <= CGROUP_OOM_KILLS; id++) {
        const bool counts_use = id == CGROUP_MEMORY_USED || id == CGROUP_OOM_KILLS;
        if (uncontrolled && parent)
            figures[id] = parent->record.figures[id];
        else
            figures[id] = uncontrolled && !counts_use ? (Value){0} : failure(result);
    }
}

/* The cgroup's own quota in cores, or 0. */
static Value read_cores(CgroupTable *table, const CgroupEntry *entry) {
    enum { QUOTA, PERIOD, NUMBERS };
    uint64_t numbers[NUMBERS] = {0};
    const bool unified = table->hierarchies.items[HIERARCHY_CPU].unified;
    int result = read_limit(table, entry, HIERARCHY_CPU, unified ? "cpu.max" : "cpu.cfs_quota_us",
                            &numbers[QUOTA]);
    if (numbers[QUOTA] == no_limit || lacks_controller(table, entry, HIERARCHY_CPU, result))
        return (Value){0};
    if (result == 0 && unified)
        result = parse_numbers(last_text(table), numbers, NUMBERS) ? 0 : -EINVAL;
    else if (result == 0)
        result =
            read_number(table, entry, HIERARCHY_CPU, "cpu.cfs_period_us", NULL, &numbers[PERIOD]);
    if (result != 0)
        return failure(result);
    return value_divide((Value){(double)numbers[QUOTA], 0}, (Value){(double)numbers[PERIOD], 0});
}

/* `cores` is the cgroup's own quota. Without one, it needs no `cpu.stat`. */
static void read_throttling(CgroupTable *table, CgroupEntry *entry, Value cores) {
    const bool unified = table->hierarchies.items[HIERARCHY_CPU].unified;
    const int result = read_file(table, entry, HIERARCHY_CPU, "cpu.stat");
    const bool had_reading = entry->earlier & CGROUP_QUOTA && entry->has_throttling;
    entry->has_throttling = !value_missing(cores) && (result == 0 || cores.number == 0);
    if (!entry->has_throttling) {
        entry->throttled_share = value_missing(cores) ? cores : failure(result);
        entry->throttled_seconds = 0;
        return;
    }
    const char *text = result == 0 ? last_text(table) : "";
    uint64_t periods = 0, throttled = 0, time = 0;
    parse_field(text, "nr_periods", &periods);
    parse_field(text, "nr_throttled", &throttled);
    parse_field(text, unified ? "throttled_usec" : "throttled_time", &time);
    const double seconds = (double)time / (unified ? 1e6 : 1e9);
    if (had_reading)
        entry->throttled_share =
            value_divide((Value){(double)count_gain(entry->throttled_periods, throttled), 0},
                         (Value){(double)count_gain(entry->periods, periods), 0});
    else
        entry->throttled_share = (Value){.notes = throttled > 0 ? NOTE_PENDING : 0};
    entry->throttled_seconds =
        seconds > entry->throttled_time ? seconds - entry->throttled_time : 0;
    entry->periods = periods;
    entry->throttled_periods = throttled;
    entry->throttled_time = seconds;
}

static void read_quota(CgroupTable *table, CgroupEntry *entry) {
    const CgroupEntry *parent = mounted_parent(table, entry, HIERARCHY_CPU);
    const Value inherited = parent ? parent->record.figures[CGROUP_CPU_LIMIT] : (Value){0};
    Value *limit = &entry->record.figures[CGROUP_CPU_LIMIT];
    Value *throttled = &entry->record.figures[CGROUP_THROTTLED];
    *limit = value_missing(inherited) ? inherited : read_cores(table, entry);
    read_throttling(table, entry, *limit);
    *throttled = entry->throttled_share;
    entry->cpu_limiter = limit->number > 0 ? entry : NULL;
    if (value_missing(*limit) || !parent || !parent->cpu_limiter)
        return;
    if (!entry->cpu_limiter || inherited.number <= limit->number) {
        *limit = inherited;
        entry->cpu_limiter = parent->cpu_limiter;
    }
    const Value above = parent->record.figures[CGROUP_THROTTLED];
    *throttled = (Value){above.number > throttled->number ? above.number : throttled->number,
                         notes_merge(above.notes, throttled->notes)};
}

static void read_pressure(CgroupTable *table, CgroupEntry *entry) {
    static const char *const names[CGROUP_PRESSURES] = {"cpu.pressure", "memory.pressure",
                                                        "io.pressure"};
    for (size_t i = 0; i < CGROUP_PRESSURES; i++) {
        Value *figure = &entry->record.figures[CGROUP_PRESSURE_CPU + i];
        const int result = read_file(table, entry, HIERARCHY_UNIFIED, names[i]);
        uint64_t microseconds;
        if (result != 0 || !parse_pressure(last_text(table), &microseconds)) {
            *figure = failure(result);
            entry->stalls[i] = -1;
            continue;
        }
        const double seconds = (double)microseconds / 1e6;
        const bool has_delta = entry->earlier & CGROUP_PRESSURE && table->interval > 0 &&
                               entry->stalls[i] >= 0 && seconds >= entry->stalls[i];
        const double share = has_delta ? (seconds - entry->stalls[i]) / table->interval : 0;
        *figure = (Value){share < 1 ? share : 1, has_delta ? 0 : NOTE_PENDING};
        entry->stalls[i] = seconds;
    }
}

static void read_parts(CgroupTable *table, CgroupEntry *entry, CgroupParts parts) {
    static const struct {
        CgroupPart part;
        void (*read)(CgroupTable *table, CgroupEntry *entry);
    } readers[] = {{CGROUP_TIME, read_time},
                   {CGROUP_MEMORY, read_memory},
                   {CGROUP_QUOTA, read_quota},
                   {CGROUP_PRESSURE, read_pressure}};
    parts &= ~entry->record.parts;
    if (!parts)
        return;
    if (entry->parent)
        read_parts(table, entry->parent, parts & (CGROUP_MEMORY | CGROUP_QUOTA));
    for (size_t i = 0; i < LENGTH(readers); i++)
        if (parts & readers[i].part)
            readers[i].read(table, entry);
    entry->record.parts |= parts;
}

static bool has_path(const void *entry, const void *path) {
    return strcmp(((const CgroupEntry *)entry)->record.path, path) == 0;
}

static uint64_t slot_of(const CgroupTable *table, const char *path) {
    return map_probe(&table->by_path, map_hash_text(path), has_path, path);
}

static CgroupEntry *find_or_add(CgroupTable *table, const char *path) {
    CgroupEntry *entry = map_get(&table->by_path, slot_of(table, path));
    if (entry)
        return entry;
    entry = alloc_array(1, sizeof *entry);
    entry->record.path = shared_text_new(path);
    if (path[1]) {
        const size_t length = (size_t)(strrchr(path, '/') - path);
        char *above = alloc_substring(path, length ? length : 1);
        entry->parent = find_or_add(table, above);
        free(above);
    }
    table->entries =
        alloc_reserve(table->entries, &table->capacity, table->count + 1, sizeof(CgroupEntry *));
    table->entries[table->count++] = entry;
    map_put(&table->by_path, slot_of(table, path), entry);
    return entry;
}

CgroupEntry *cgroup_table_get(CgroupTable *table, const char *path, CgroupParts parts) {
    if (!table->knows_hierarchies)
        hierarchies_find(&table->hierarchies);
    table->knows_hierarchies = true;
    CgroupEntry *entry = find_or_add(table, path);
    read_parts(table, entry, parts);
    entry->asked |= parts;
    return entry;
}

static void destroy(CgroupEntry *entry) {
    shared_text_release(entry->record.path);
    free(entry);
}

void cgroup_table_advance(CgroupTable *table, double interval) {
    table->interval = interval;
    for (size_t i = 0; i < table->count; i++)
        table->entries[i]->in_use = false;
    for (size_t i = table->count; i-- > 0;) {
        CgroupEntry *entry = table->entries[i];
        entry->in_use |= entry->record.parts & ~(CgroupParts)(entry->has_usage ? 0 : CGROUP_TIME);
        if (entry->in_use && entry->parent)
            entry->parent->in_use = true;
    }
    map_clear(&table->by_path);
    size_t kept = 0;
    for (size_t i = 0; i < table->count; i++) {
        CgroupEntry *entry = table->entries[i];
        if (!entry->in_use) {
            destroy(entry);
            continue;
        }
        entry->earlier = entry->record.parts;
        entry->record = (Cgroup){.path = entry->record.path};
        entry->asked = 0;
        table->entries[kept++] = entry;
        map_put(&table->by_path, slot_of(table, entry->record.path), entry);
    }
    table->count = kept;
}

void cgroup_table_free(CgroupTable *table) {
    for (size_t i = 0; i < table->count; i++)
        destroy(table->entries[i]);
    free(table->entries);
    map_free(&table->by_path);
    hierarchies_free(&table->hierarchies);
    *table = (CgroupTable){0};
}
