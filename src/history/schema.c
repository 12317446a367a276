#include "history/schema.h"

#include "base/alloc.h"
#include "platform/events.h"

#include <stdio.h>
#include <stdlib.h>

/* Left out on purpose:
 *   Cpu.ticks                     only the live feed reads them;
 *   Task.chosen                   only watched tasks are kept, and the replay chooses anew;
 *   Snapshot.past, .measured, .breaks  the replay sets them;
 *   each CPU's frequency          it is noise, and the machine's range is kept;
 *   Snapshot.neighbours           they are found only for the process in the detail view;
 *   Event.codes and the like      they mean nothing on another machine. */

/* clang-format off */
#define FIGURE_FIELDS(id, name, facet, join) \
    {name,          FIELD_FIGURE, AT(Snapshot, system.machine.figures[FIGURE_##id].number), MERGE_##join, false}, \
    {name "_notes", FIELD_NOTES,  AT(Snapshot, system.machine.figures[FIGURE_##id].notes),  MERGE_LAST,   false},

#define CGROUP_FIELDS(id, name, part, join) \
    {name,          FIELD_FIGURE, AT(Cgroup, figures[CGROUP_##id].number), MERGE_##join, false}, \
    {name "_notes", FIELD_NOTES,  AT(Cgroup, figures[CGROUP_##id].notes),  MERGE_LAST,   false},

static const Field snapshot_fields[] = {
    {"interval",         FIELD_SECONDS,  AT(Snapshot, interval),         MERGE_SUM,   false},
    {"now",              FIELD_SECONDS,  AT(Snapshot, now),              MERGE_LAST,  true},
    {"timestamp",        FIELD_SECONDS,  AT(Snapshot, timestamp),        MERGE_LAST,  false},
    {"refreshes",        FIELD_UNSIGNED, AT(Snapshot, refreshes),        MERGE_LAST,  false},
    {"totals_since",     FIELD_SECONDS,  AT(Snapshot, totals_since),     MERGE_APART, false},
    {"totals_lost",      FIELD_FLAG,     AT(Snapshot, totals_lost),      MERGE_APART, false},
    {"offline",          FIELD_FLAG,     AT(Snapshot, offline),          MERGE_LAST,  false},
    {"contained",        FIELD_FLAG,     AT(Snapshot, contained),        MERGE_LAST,  false},
    {"children_ignored", FIELD_FLAG,     AT(Snapshot, children_ignored), MERGE_LAST,  false},
    {"system_wide",      FIELD_FLAG,     AT(Snapshot, system_wide),      MERGE_LAST,  false},
    {"counts_lost",      FIELD_FLAG,     AT(Snapshot, counts_lost),      MERGE_ANY,   false},
    {"rivals_lost",      FIELD_FLAG,     AT(Snapshot, waits_for_lost),   MERGE_ANY,   false},
    {"oom_kills",        FIELD_AMOUNT,   AT(Snapshot, oom_kills),        MERGE_SUM,   false},
    {"oom_victim",       FIELD_CHARS,    AT(Snapshot, oom_victim),       MERGE_APART, false},
    {"network_obstacle", FIELD_CHARS,    AT(Snapshot, network_obstacle), MERGE_LAST,  false},
    {"selective",        FIELD_FLAG,     AT(Snapshot, selective),        MERGE_ANY,   false},

    {"cpu_nice",        FIELD_SHARE,    AT(Snapshot, system.all_cpus.shares[TIME_NICE]),      MERGE_MEAN, false},
    {"cpu_user",        FIELD_SHARE,    AT(Snapshot, system.all_cpus.shares[TIME_USER]),      MERGE_MEAN, false},
    {"cpu_system",      FIELD_SHARE,    AT(Snapshot, system.all_cpus.shares[TIME_SYSTEM]),    MERGE_MEAN, false},
    {"cpu_interrupt",   FIELD_SHARE,    AT(Snapshot, system.all_cpus.shares[TIME_INTERRUPT]), MERGE_MEAN, false},
    {"cpu_steal",       FIELD_SHARE,    AT(Snapshot, system.all_cpus.shares[TIME_STEAL]),     MERGE_MEAN, false},
    {"cpu_idle",        FIELD_SHARE,    AT(Snapshot, system.all_cpus.shares[TIME_IDLE]),      MERGE_MEAN, false},
    {"cpu_number",      FIELD_SIGNED,   AT(Snapshot, system.all_cpus.number),                 MERGE_LAST, false},
    {"memory_total",    FIELD_UNSIGNED, AT(Snapshot, system.memory.total),                    MERGE_LAST, false},
    {"memory_used",     FIELD_UNSIGNED, AT(Snapshot, system.memory.used),                     MERGE_LAST, false},
    {"memory_buffers",  FIELD_UNSIGNED, AT(Snapshot, system.memory.buffers),                  MERGE_LAST, false},
    {"memory_cache",    FIELD_UNSIGNED, AT(Snapshot, system.memory.cache),                    MERGE_LAST, false},
    {"swap_total",      FIELD_UNSIGNED, AT(Snapshot, system.memory.swap_total),               MERGE_LAST, false},
    {"swap_used",       FIELD_UNSIGNED, AT(Snapshot, system.memory.swap_used),                MERGE_LAST, false},
    {"load_1",          FIELD_SECONDS,  AT(Snapshot, system.load[0]),                         MERGE_LAST, false},
    {"load_5",          FIELD_SECONDS,  AT(Snapshot, system.load[1]),                         MERGE_LAST, false},
    {"load_15",         FIELD_SECONDS,  AT(Snapshot, system.load[2]),                         MERGE_LAST, false},
    {"pressure_cpu",    FIELD_SHARE,    AT(Snapshot, system.pressure[PRESSURE_CPU]),          MERGE_MEAN, false},
    {"pressure_memory", FIELD_SHARE,    AT(Snapshot, system.pressure[PRESSURE_MEMORY]),       MERGE_MEAN, false},
    {"pressure_io",     FIELD_SHARE,    AT(Snapshot, system.pressure[PRESSURE_IO]),           MERGE_MEAN, false},
    {"pressure_notes",  FIELD_NOTES,    AT(Snapshot, system.pressure_notes),                  MERGE_APART, false},
    {"uptime",          FIELD_SECONDS,  AT(Snapshot, system.uptime),                          MERGE_LAST, false},
    {"boot_time",       FIELD_SECONDS,  AT(Snapshot, system.boot_time),                       MERGE_LAST, false},
    {"boot_clock",      FIELD_SECONDS,  AT(Snapshot, system.boot_clock),                      MERGE_LAST, false},
    {"busy_seconds",    FIELD_SECONDS,  AT(Snapshot, system.busy_seconds),                    MERGE_SUM,  false},
    {"tick_seconds",    FIELD_SHARE,    AT(Snapshot, system.tick_seconds),                    MERGE_LAST, false},
    {"running",         FIELD_UNSIGNED, AT(Snapshot, system.running),                         MERGE_LAST, false},
    {"cpu_iowait",      FIELD_SHARE,    AT(Snapshot, system.all_cpus.iowait_share),           MERGE_MEAN, false},
    {"facets",          FIELD_UNSIGNED, AT(Snapshot, system.machine.facets),                  MERGE_LAST, false},
    {"host",            FIELD_CHARS,    AT(Snapshot, system.machine.host),                    MERGE_LAST, false},
    {"kernel",          FIELD_CHARS,    AT(Snapshot, system.machine.kernel),                  MERGE_LAST, false},
    MACHINE_FIGURES(FIGURE_FIELDS)
};

static const Field cpu_fields[] = {
    {"number",    FIELD_SIGNED, AT(Cpu, number),                 MERGE_LAST, false},
    {"nice",      FIELD_GAUGE,  AT(Cpu, shares[TIME_NICE]),      MERGE_MEAN, false},
    {"user",      FIELD_GAUGE,  AT(Cpu, shares[TIME_USER]),      MERGE_MEAN, false},
    {"system",    FIELD_GAUGE,  AT(Cpu, shares[TIME_SYSTEM]),    MERGE_MEAN, false},
    {"interrupt", FIELD_GAUGE,  AT(Cpu, shares[TIME_INTERRUPT]), MERGE_MEAN, false},
    {"steal",     FIELD_GAUGE,  AT(Cpu, shares[TIME_STEAL]),     MERGE_MEAN, false},
    {"idle",      FIELD_GAUGE,  AT(Cpu, shares[TIME_IDLE]),      MERGE_MEAN, false},
    {"iowait",    FIELD_GAUGE,  AT(Cpu, iowait_share),           MERGE_MEAN, false},
};

static const Field cgroup_fields[] = {
    {"path",    FIELD_TEXT,     AT(Cgroup, path),    MERGE_APART, false},
    {"seconds", FIELD_SECONDS,  AT(Cgroup, seconds), MERGE_APART, false},
    {"parts",   FIELD_UNSIGNED, AT(Cgroup, parts),   MERGE_LAST,  false},
    CGROUP_FIGURES(CGROUP_FIELDS)
};

static const Field activity_fields[] = {
    {"delta",       FIELD_AMOUNT, AT(Activity, delta),       MERGE_APART, false},
    {"total",       FIELD_AMOUNT, AT(Activity, total),       MERGE_APART, true},
    {"notes",       FIELD_NOTES,  AT(Activity, notes),       MERGE_APART, false},
    {"total_notes", FIELD_NOTES,  AT(Activity, total_notes), MERGE_APART, false},
};

static const Field count_fields[] = {
    {"delta_0",       FIELD_AMOUNT,  AT(Count, delta.parts[0]), MERGE_APART, false},
    {"total_0",       FIELD_AMOUNT,  AT(Count, total.parts[0]), MERGE_APART, true},
    {"delta_1",       FIELD_AMOUNT,  AT(Count, delta.parts[1]), MERGE_APART, false},
    {"total_1",       FIELD_AMOUNT,  AT(Count, total.parts[1]), MERGE_APART, true},
    {"delta_2",       FIELD_AMOUNT,  AT(Count, delta.parts[2]), MERGE_APART, false},
    {"total_2",       FIELD_AMOUNT,  AT(Count, total.parts[2]), MERGE_APART, true},
    {"delta_3",       FIELD_AMOUNT,  AT(Count, delta.parts[3]), MERGE_APART, false},
    {"total_3",       FIELD_AMOUNT,  AT(Count, total.parts[3]), MERGE_APART, true},
    {"enabled",       FIELD_SECONDS, AT(Count, delta.enabled),  MERGE_APART, false},
    {"total_enabled", FIELD_SECONDS, AT(Count, total.enabled),  MERGE_APART, true},
    {"running",       FIELD_SECONDS, AT(Count, delta.running),  MERGE_APART, false},
    {"total_running", FIELD_SECONDS, AT(Count, total.running),  MERGE_APART, true},
    {"notes",         FIELD_NOTES,   AT(Count, delta.notes),    MERGE_APART, false},
    {"total_notes",   FIELD_NOTES,   AT(Count, total.notes),    MERGE_APART, false},
    {"seconds",       FIELD_SECONDS, AT(Count, seconds),        MERGE_APART, false},
};

static const Field event_fields[] = {
    {"name",           FIELD_CHARS,    AT(Event, name),           MERGE_LAST, false},
    {"meaning",        FIELD_CHARS,    AT(Event, meaning),        MERGE_LAST, false},
    {"notes",          FIELD_NOTES,    AT(Event, notes),          MERGE_LAST, false},
    {"counted_on",     FIELD_UNSIGNED, AT(Event, counted_on),     MERGE_LAST, false},
    {"runs_on",        FIELD_UNSIGNED, AT(Event, runs_on),        MERGE_LAST, false},
    {"exclude_user",   FIELD_FLAG,     AT(Event, exclude_user),   MERGE_LAST, false},
    {"exclude_kernel", FIELD_FLAG,     AT(Event, exclude_kernel), MERGE_LAST, false},
    {"pipeline_0",     FIELD_UNSIGNED, AT(Event, pipelines[0]),   MERGE_LAST, false},
    {"pipeline_1",     FIELD_UNSIGNED, AT(Event, pipelines[1]),   MERGE_LAST, false},
    {"pipeline_2",     FIELD_UNSIGNED, AT(Event, pipelines[2]),   MERGE_LAST, false},
    {"pipeline_3",     FIELD_UNSIGNED, AT(Event, pipelines[3]),   MERGE_LAST, false},
};

static const Field conditions_fields[] = {
    {"role",              FIELD_UNSIGNED, AT(Conditions, role),              MERGE_LAST, false},
    {"sources",           FIELD_SOURCES,  AT(Conditions, wants.sources),     MERGE_LAST, false},
    {"events",            FIELD_EVENTS,   AT(Conditions, wants.events),      MERGE_LAST, false},
    {"threads",           FIELD_UNSIGNED, AT(Conditions, threads),           MERGE_LAST, false},
    {"focus_pid",         FIELD_SIGNED,   AT(Conditions, focus.pid),         MERGE_LAST, false},
    {"focus_start_ticks", FIELD_UNSIGNED, AT(Conditions, focus.start_ticks), MERGE_LAST, false},
    {"focus_events",      FIELD_EVENTS,   AT(Conditions, focus_events),      MERGE_LAST, false},
    {"by_name",           FIELD_FLAG,     AT(Conditions, by_name),           MERGE_LAST, false},
    {"kernel_counted",    FIELD_FLAG,     AT(Conditions, kernel_counted),    MERGE_LAST, false},
    {"off",               FIELD_NOTES,    AT(Conditions, off),               MERGE_LAST, false},
    {"obstacle",          FIELD_CHARS,    AT(Conditions, obstacle),          MERGE_LAST, false},
};
/* clang-format on */

_Static_assert(FACET_STALL_IRQ == 1 << 13, "recordings hold these bits, so a new Facet goes last");
_Static_assert((int)SOURCE_COUNT <= WORDS_MAX, "older releases read no more names of sources");
_Static_assert(CORE_TYPES_MAX == 4, "count_fields has rows for each core type");

const RecordType record_types[RECORD_TYPE_COUNT] = {
    [RECORD_CONDITIONS] = {"conditions", conditions_fields, LENGTH(conditions_fields)},
    [RECORD_SNAPSHOT] = {"snapshot", snapshot_fields, LENGTH(snapshot_fields)},
    [RECORD_EVENT] = {"event", event_fields, LENGTH(event_fields)},
    [RECORD_CPU] = {"cpu", cpu_fields, LENGTH(cpu_fields)},
    [RECORD_CGROUP] = {"cgroup", cgroup_fields, LENGTH(cgroup_fields)},
    [RECORD_TASK] = {"task", task_field_table, TASK_FIELDS_END},
    [RECORD_EXTRAS] = {"extras", task_field_table + TASK_FIELDS_END,
                       EXTRAS_FIELDS_END - TASK_FIELDS_END},
    [RECORD_ACTIVITY] = {"activity", activity_fields, LENGTH(activity_fields)},
    [RECORD_COUNT] = {"count", count_fields, LENGTH(count_fields)},
};

const char *schema_word(Vocabulary vocabulary, size_t number) {
    if (vocabulary == VOCABULARY_NOTES)
        return number < NOTE_COUNT ? note_table[number].name : NULL;
    if (vocabulary == VOCABULARY_ACTIVITIES)
        return number < ACTIVITY_COUNT ? activity_names[number] : NULL;
    return number < SOURCE_COUNT ? source_names[number] : NULL;
}

EventKey schema_event_key(size_t number, const char *name) {
    EventKey key;
    if (number >= EVENT_TOPDOWN && number < EVENT_BUILTIN_COUNT)
        snprintf(key.text, sizeof key.text, "TOPDOWN#%zu", number - EVENT_TOPDOWN);
    else
        snprintf(key.text, sizeof key.text, "%s",
                 number < EVENT_NAMED_COUNT ? event_builtin_name((EventId)number) : name);
    return key;
}

void spelling_list_add(SpellingList *list, const char *spec, size_t event) {
    RESERVE(list->items, list->capacity, list->count + 1);
    list->items[list->count++] = (Spelling){alloc_string(spec), event};
}

void spelling_list_free(SpellingList *list) {
    for (size_t i = 0; i < list->count; i++)
        free(list->items[i].spec);
    free(list->items);
    *list = (SpellingList){0};
}
