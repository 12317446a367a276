/* Chooses, for each core type, the best recipe for a built-in event that the kernel accepts. */
#include "events/generic.h"
#include "events/pmu.h"
#include "events/recipes.h"

#include <errno.h>
#include <stdio.h>
#include <string.h>

static EventCode recipe_code(const Recipe *recipe) {
    Generic generic;
    if (recipe->way == WAY_GENERIC && generic_find(builtin_table[recipe->event].generic, &generic))
        return generic.code;
    return (EventCode){.type = PERF_TYPE_RAW, .config = recipe->raw_code};
}

/* Returns 0 with the code set in `event`, or the errno value that says most. */
static int choose(const Pmu *pmu, EventId id, size_t core_type, Event *event, Recipe *chosen) {
    const Core *core = &pmu->cores.items[core_type];
    Recipe recipes[RECIPES_MAX];
    const size_t count = recipes_for(core->designs, id, recipes);
    int failure = ENOENT;
    for (const Recipe *recipe = recipes; recipe < recipes + count; recipe++) {
        if (recipe->witness &&
            !sysfs_exists(pmu->root, SYSFS_PMUS "/%s/events/%s", core->name, recipe->witness))
            continue;
        event->codes[core_type] = cores_aim(&pmu->cores, core_type, recipe_code(recipe));
        const int result = pmu_try(pmu, event, core_type);
        if (result == 0) {
            *chosen = *recipe;
            return 0;
        }
        if (result != ENOENT && result != EINVAL)
            failure = result;
    }
    return failure;
}

/* One meaning if the core types agree. Otherwise the first, then what differs on each other. */
static void describe(const Pmu *pmu, const Recipe *chosen, Event *event) {
    const char *first = chosen[__builtin_ctz(event->counted_on)].meaning;
    Buffer text = {0};
    buffer_add(&text, first);
    for (size_t i = 0; i < pmu->cores.count; i++) {
        if (!chosen[i].meaning)
            buffer_format(&text, "; not on %s", pmu->cores.items[i].name);
        else if (strcmp(chosen[i].meaning, first) != 0)
            buffer_format(&text, "; on %s, %s", pmu->cores.items[i].name, chosen[i].meaning);
    }
    snprintf(event->meaning, sizeof event->meaning, "%s", buffer_text(&text));
    buffer_free(&text);
}

void builtin_resolve(const Pmu *pmu, EventId id, Event *event) {
    *event = (Event){.runs_on = cores_all(&pmu->cores)};
    snprintf(event->name, sizeof event->name, "%s", builtin_table[id].name);
    pmu_apply_scope(pmu, event);

    Recipe chosen[CORE_TYPES_MAX] = {{0}};
    int failure = ENOENT;
    for (size_t i = 0; i < CORE_TYPES_MAX && event->runs_on >> i; i++) {
        const int result = choose(pmu, id, i, event, &chosen[i]);
        if (result == 0)
            event->counted_on |= (CoreTypes)(1U << i);
        else if (result != ENOENT)
            failure = result;
        if (chosen[i].fit == FIT_NEAR)
            event->notes = NOTE_APPROXIMATE;
    }
    if (event->counted_on)
        describe(pmu, chosen, event);
    pmu_judge(pmu, event, event->counted_on ? 0 : failure);
}
