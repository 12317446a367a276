/* Chooses, for each core type, the best encoding of a built-in event that the kernel accepts. */
#include "base/alloc.h"
#include "events/cpus/encodings.h"
#include "events/generic.h"
#include "events/pmu.h"

#include <errno.h>
#include <stdio.h>
#include <string.h>

static EventCode encoding_code(const Encoding *encoding) {
    GenericEvent generic;
    if (encoding->kind == ENCODING_GENERIC &&
        generic_find(builtin_table[encoding->event].generic, &generic))
        return generic.code;
    return (EventCode){.type = PERF_TYPE_RAW, .config = encoding->raw_code};
}

static bool is_listed_in_sysfs(const Pmu *pmu, const Core *core, const Encoding *encoding) {
    for (size_t i = 0; i < LENGTH(encoding->sysfs_names) && encoding->sysfs_names[i]; i++)
        if (!sysfs_exists(pmu->root, SYSFS_PMUS "/%s/events/%s", core->name,
                          encoding->sysfs_names[i]))
            return false;
    return true;
}

/* Returns 0 and sets the code in `event`, or returns the most informative errno value. */
static int choose(const Pmu *pmu, EventId id, size_t core_type, Event *event, Encoding *chosen) {
    const Core *core = &pmu->cores.items[core_type];
    Encoding encodings[ENCODINGS_MAX];
    const size_t count = encodings_for(core->uarchs, id, encodings);
    int failure = ENOENT;
    for (const Encoding *encoding = encodings; encoding < encodings + count; encoding++) {
        if (!is_listed_in_sysfs(pmu, core, encoding))
            continue;
        event->codes[core_type] = cores_code_for(&pmu->cores, core_type, encoding_code(encoding));
        int result = pmu_try(pmu, event, core_type);
        if (result == 0)
            result = pmu_trial(pmu, event, core_type);
        if (result == 0) {
            *chosen = *encoding;
            return 0;
        }
        if (result != ENOENT && result != EINVAL)
            failure = result;
    }
    return failure;
}

/* Sets the event's meaning to that of the first core type, followed by what differs on the others.
 */
static void describe(const Pmu *pmu, const char *const *meanings, Event *event) {
    const size_t first = (size_t)__builtin_ctz(event->counted_on);
    Buffer text = {0};
    buffer_add(&text, meanings[first]);
    for (size_t i = 0; i < pmu->cores.count; i++) {
        if (!(event->counted_on >> i & 1))
            buffer_format(&text, "; not on %s", pmu->cores.items[i].name);
        else if (strcmp(meanings[i], meanings[first]) != 0)
            buffer_format(&text, "; on %s, %s", pmu->cores.items[i].name, meanings[i]);
    }
    snprintf(event->meaning, sizeof event->meaning, "%s", buffer_text(&text));
    buffer_free(&text);
}

const char *event_builtin_name(EventId id) {
    return builtin_table[id].name;
}

bool builtin_find(const char *name, EventId *id) {
    for (*id = 0; *id < EVENT_NAMED_COUNT; (*id)++)
        if (strcmp(name, builtin_table[*id].name) == 0)
            return true;
    return false;
}

bool builtin_has_code(const Pmu *pmu, size_t core_type, EventCode code) {
    const Core *core = &pmu->cores.items[core_type];
    for (EventId id = 0; id < EVENT_NAMED_COUNT; id++) {
        Encoding encodings[ENCODINGS_MAX];
        const size_t count = encodings_for(core->uarchs, id, encodings);
        for (size_t i = 0; i < count; i++) {
            const EventCode own =
                cores_code_for(&pmu->cores, core_type, encoding_code(&encodings[i]));
            const bool same_type =
                code.type == own.type || (own.type == PERF_TYPE_RAW && code.type == core->type);
            if (same_type && code.config == own.config)
                return true;
        }
    }
    return false;
}

int builtin_resolve(const Pmu *pmu, EventId id, Event *event) {
    event->runs_on = cores_all(&pmu->cores);
    const char *meanings[CORE_TYPES_MAX];
    int failure = ENOENT;
    for (size_t i = 0; i < CORE_TYPES_MAX; i++) {
        Encoding chosen = {.meaning = ""};
        const int result = event->runs_on >> i ? choose(pmu, id, i, event, &chosen) : ENOENT;
        meanings[i] = chosen.meaning;
        if (result == 0)
            event->counted_on |= (CoreTypes)(1U << i);
        else if (result != ENOENT)
            failure = result;
        if (chosen.fit == FIT_NEAR)
            event->notes = NOTE_APPROXIMATE;
    }
    if (event->counted_on) {
        describe(pmu, meanings, event);
        failure = 0;
    }
    pmu_mark_failure(pmu, event, failure);
    return failure;
}
