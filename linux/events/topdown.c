/* Finds each core type's Pipeline, and which of its top-down events can be counted. */
#include "base/alloc.h"
#include "events/pmu.h"

#include <errno.h>
#include <stdio.h>
#include <string.h>

static const Uarchs uarchs_of[PIPELINE_COUNT] = {
    [PIPELINE_HASWELL] = UARCH_HASWELL,
    [PIPELINE_SKYLAKE] = UARCH_SKYLAKE,
    [PIPELINE_ICE_LAKE] = UARCH_ICE_LAKE,
    [PIPELINE_GOLDEN_COVE] = UARCH_GOLDEN_COVE,
    [PIPELINE_LION_COVE] = UARCH_LION_COVE,
    [PIPELINE_GRACEMONT] = UARCH_GRACEMONT,
    [PIPELINE_CRESTMONT] = UARCH_CRESTMONT,
    [PIPELINE_SKYMONT] = UARCH_SKYMONT | UARCH_DARKMONT,
    [PIPELINE_ZEN_4] = UARCH_ZEN_4,
    [PIPELINE_ZEN_5] = UARCH_ZEN_5,
    [PIPELINE_NEOVERSE_V1] = UARCH_NEOVERSE_V1,
    [PIPELINE_NEOVERSE_N2_EARLY] = UARCH_NEOVERSE_N2_EARLY,
    [PIPELINE_NEOVERSE_N2] = UARCH_NEOVERSE_N2,
    [PIPELINE_NEOVERSE_V2] = UARCH_NEOVERSE_V2,
    [PIPELINE_NEOVERSE_N3] = UARCH_NEOVERSE_N3,
    [PIPELINE_NEOVERSE_V3] = UARCH_NEOVERSE_V3,
};

/* A range of events that are useful only if all can be counted. The first carries the notes of the
 * range. */
typedef struct {
    size_t first, end;
    const char *name, *meaning;
    PipelineCaveat doubt;
} PipelinePart;

static const PipelinePart level_1 = {0, PIPELINE_FIRST_MEMORY_EVENT, "TOPDOWN",
                                     "shares of the pipeline's slots", CAVEAT_SIBLING};
static const PipelinePart memory = {PIPELINE_FIRST_MEMORY_EVENT, PIPELINE_EVENTS, "TOPDOWN_MEMORY",
                                    "the share that waits for memory", CAVEAT_MEMORY};

static PipelineId pipeline_of(const Core *core) {
    for (PipelineId id = 0; id < PIPELINE_COUNT; id++)
        if (uarchs_of[id] & core->uarchs)
            return id;
    return PIPELINE_NONE;
}

/* Returns 0 or an errno value. */
static int try_event(const Pmu *pmu, size_t core_type, const PipelineEvent *wanted, Event *event) {
    if (wanted->sysfs_name && !sysfs_exists(pmu->root, SYSFS_PMUS "/%s/events/%s",
                                            pmu->cores.items[core_type].name, wanted->sysfs_name))
        return ENXIO;
    event->codes[core_type] = cores_code_for(
        &pmu->cores, core_type, (EventCode){.type = PERF_TYPE_RAW, .config = wanted->code});
    const int result = pmu_try(pmu, event, core_type);
    return result || wanted->rare ? result : pmu_trial(pmu, event, core_type);
}

/* Returns ENOSPC unless each group of `members`, a set of EventIds, fits on the PMU. */
static int try_groups(const Pmu *pmu, size_t core_type, EventSet members, const Event *events) {
    int result = 0;
    for (; members && result == 0; members &= ~events_first_group(members)) {
        struct perf_event_attr group[GROUP_EVENTS_MAX];
        size_t count = 0;
        for (EventSet rest = events_first_group(members); rest; rest &= rest - 1)
            group[count++] =
                perf_attributes(&events[events_first(rest) - EVENT_TOPDOWN], core_type);
        /* On a hybrid CPU this process may be running on another type of core. */
        result = pmu->group_probe(group, count, !pmu->cores.hybrid);
    }
    return result;
}

static int try_part(const Pmu *pmu, size_t core_type, const PipelinePart *part, Event *events) {
    const PipelineEvent *wanted = pipeline_table[events->pipelines[core_type]].events;
    int result = wanted[part->first].name ? 0 : ENOENT;
    EventSet members = 0;
    for (size_t i = part->first; i < part->end && result == 0; i++) {
        if (!wanted[i].name)
            continue;
        members |= event_bit(EVENT_TOPDOWN + i);
        result = try_event(pmu, core_type, &wanted[i], &events[i]);
    }
    if (result == 0)
        result = try_groups(pmu, core_type, members, events);
    for (; members && result == 0; members &= members - 1)
        events[events_first(members) - EVENT_TOPDOWN].counted_on |= (CoreTypes)(1U << core_type);
    return result;
}

/* A guest is not told whether its host's cores run two threads. */
static bool may_share_cores(const Pmu *pmu) {
    Line active;
    sysfs_line(&active, pmu->root, "/sys/devices/system/cpu/smt/active");
    return pmu->cores.virtual || strcmp(active.text, "0") != 0;
}

static void describe(const Pmu *pmu, const PipelinePart *part, Event *events) {
    Event *lead = &events[part->first];
    Buffer text = {0};
    buffer_add(&text, part->meaning);
    for (size_t type = 0; type < pmu->cores.count; type++) {
        const Pipeline *pipeline = &pipeline_table[events->pipelines[type]];
        const bool counted = lead->counted_on >> type & 1;
        buffer_format(&text, counted ? ", on %s" : "; not on %s",
                      counted ? pipeline->name : pmu->cores.items[type].name);
        if (!counted || pipeline->doubt != part->doubt ||
            (part->doubt == CAVEAT_SIBLING && !may_share_cores(pmu)))
            continue;
        lead->notes = NOTE_APPROXIMATE;
        buffer_add(&text, part->doubt == CAVEAT_SIBLING
                              ? "; a busy SMT sibling looks like backend stalls"
                              : "; only misses of the core's last cache");
    }
    snprintf(lead->meaning, sizeof lead->meaning, "%s", buffer_text(&text));
    buffer_free(&text);
}

/* Returns 0 if one of `core_types` counts the part, or else an errno value. That is `failure` if
 * there is no better reason. */
static int resolve_part(const Pmu *pmu, const PipelinePart *part, CoreTypes core_types, int failure,
                        Event *events) {
    for (size_t type = 0; type < pmu->cores.count; type++) {
        const int result = core_types >> type & 1 ? try_part(pmu, type, part, events) : ENOENT;
        failure = result == 0 || result == ENOENT || result == EINVAL ? failure : result;
    }
    if (events[part->first].counted_on) {
        describe(pmu, part, events);
        failure = 0;
    }
    for (size_t i = part->first; i < part->end; i++)
        pmu_mark_failure(pmu, &events[i], events[i].counted_on || failure ? failure : ENOENT);
    return failure;
}

void topdown_resolve(const Pmu *pmu, Event events[PIPELINE_EVENTS]) {
    for (size_t i = 0; i < PIPELINE_EVENTS; i++) {
        char name[32];
        const PipelinePart *part = i < memory.first ? &level_1 : &memory;
        snprintf(name, sizeof name, i == part->first ? "%s" : "%s_%zu", part->name,
                 i - part->first);
        events[i] = pmu_blank_event(pmu, name);
        events[i].runs_on = cores_all(&pmu->cores);
    }
    for (size_t type = 0; type < pmu->cores.count; type++)
        events->pipelines[type] = (uint8_t)pipeline_of(&pmu->cores.items[type]);
    const int failure =
        resolve_part(pmu, &level_1, events->runs_on, pmu->restriction ? EACCES : ENOENT, events);
    resolve_part(pmu, &memory, events->counted_on, failure ? failure : ENOENT, events);
}
