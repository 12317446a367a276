#include "engine/plan.h"

#include "table/verdict/evidence.h"

#include <string.h>

static const Column *resolve(Catalog *catalog, const char *name, StringList *problems) {
    Error error;
    const Column *column = catalog_find(catalog, name, &error);
    if (!column && problems)
        string_list_add_once(problems, error.message);
    return column;
}

void plan_add_column(Plan *plan, const Column *column) {
    ColumnList *columns = &plan->columns;
    /* By name, since a formula may hide the built-in column. */
    for (size_t i = 0; column && i < columns->count; i++)
        column = strcmp(columns->items[i]->name, column->name) == 0 ? NULL : column;
    if (!column)
        return;
    const size_t place = column_list_find(columns, column_find_builtin("COMMAND"));
    column_list_add(columns, column);
    for (size_t i = columns->count - 1; i > place; i--)
        columns->items[i] = columns->items[i - 1];
    columns->items[place] = column;
}

void plan_use_screen(Plan *plan, Catalog *catalog, const Screen *screen, const StringList *extras,
                     StringList *problems) {
    plan->columns.count = 0;
    for (size_t i = 0; i < screen->columns.count; i++) {
        const Column *column = resolve(catalog, screen->columns.items[i], problems);
        if (column && column_list_find(&plan->columns, column) == plan->columns.count)
            column_list_add(&plan->columns, column);
    }
    for (size_t i = 0; i < extras->count; i++)
        plan_add_column(plan, resolve(catalog, extras->items[i], problems));
    const Column *sort = resolve(catalog, screen->sort, problems);
    plan->query.sort = sort ? sort : column_find_builtin("PERCENT_CPU");
    plan->query.reverse = screen->reverse;
}

void plan_use_options(Plan *plan, const Settings *settings) {
    const int32_t *options = settings->options;
    plan->mode = (CountMode)options[OPTION_COUNTS];
    plan->idle_rate = (uint32_t)options[OPTION_IDLE_RATE];
    plan->system_wide = options[OPTION_SYSTEM_WIDE];
    plan->samples_history = options[OPTION_HISTORY_SAMPLES];
    plan->query.tree = options[OPTION_TREE];
    plan->query.kernel_threads = options[OPTION_KERNEL_THREADS];
    plan->query.threads =
        options[OPTION_USER_THREADS] && !plan->group_by ? THREADS_BESIDE : THREADS_HIDDEN;
}

Needs plan_needs(const Plan *plan, const Events *events) {
    Needs needs = {
        .events = events,
        .selection = plan->query.selection,
        .threads = plan->query.threads,
        .focus = plan->focus,
        .focus_events = plan->focus_events,
        .responsive = plan->responsive,
        .cgroup_times = plan->group_by == GROUP_BY_CGROUP,
        .facets = plan->facets,
        .system_wide = plan->system_wide && !plan->starting,
        .describes_cpus = plan->group_by == GROUP_BY_CPU,
        .idle_rate = plan->idle_rate,
        .linger_seconds = plan->linger_seconds,
    };
    Wants columns = {0};
    for (size_t i = 0; i < plan->columns.count; i++)
        column_add_wants(plan->columns.items[i], &columns);
    needs.shown = columns.sources | (columns.sources & SOURCE_COMMAND ? plan->command_sources : 0);

    /* Probes read these for all processes at once, and a group needs those of every member. */
    const Sources limits = SOURCE_CONTROLLERS | SOURCE_DESCRIPTORS | SOURCE_EXIT;
    /* A delta cannot be had after the fact, so those are taken for rows off the screen too. */
    needs.wants = (Wants){columns.sources & (limits | SOURCES_SUMMED | SOURCE_NETWORK |
                                             SOURCE_MEMORY_WAIT | SOURCE_WAITS_FOR | SOURCE_SLEEP),
                          columns.events, columns.verdict};
    column_add_wants(plan->query.sort, &needs.wants);
    if (plan->query.where)
        column_add_wants(plan->query.where, &needs.wants);
    needs.wants.events |= needs.wants.verdict ? evidence_events(events) : 0;
    if (needs.wants.verdict && events_lack_misses(events))
        needs.wants.sources |= SOURCE_MEMORY_WAIT;
    if (!plan->focus.pid && plan->subject.pid) {
        needs.focus = plan->subject;
        /* A screen with no counter column opens no counter. */
        needs.focus_events = needs.wants.events ? evidence_events(events) : 0;
    }
    /* Reading `statm` can wait, unless the order needs it and `stat` has no fallback for that. */
    const bool order_needs_statm =
        needs.wants.sources & SOURCE_STATM && !plan->query.sort->has_fallback;
    needs.deferred = needs.responsive && !order_needs_statm ? SOURCE_STATM : 0;
    column_add_wants(column_find_builtin(group_by_table[plan->group_by].column), &needs.wants);
    if (plan->cpu_ipc && needs.system_wide)
        column_add_wants(column_find_builtin("IPC"), &needs.wants);
    /* A row that is a sum shows sleepers that are not on the screen themselves. */
    if (plan->responsive && (plan->group_by || plan->query.tree))
        needs.wants.sources |= SOURCE_STAT;
    if (*plan->query.filter || plan->searching)
        needs.wants.sources |= SOURCE_COMMAND;
    if (plan->query.hides_containers)
        needs.wants.sources |= SOURCE_CONTAINER;
    return needs;
}

NeedsChange plan_compare_needs(const Needs *old, const Needs *needs) {
    const bool other_events =
        (old->wants.events ^ needs->wants.events) & events_countable(needs->events);
    const bool more_sums = needs->wants.sources & ~old->wants.sources &
                           (SOURCES_SUMMED | SOURCE_NETWORK | SOURCE_MEMORY_WAIT);
    const bool more_threads = needs->threads != old->threads && needs->threads != THREADS_HIDDEN;
    if (other_events || more_sums || more_threads ||
        !selection_equal(&old->selection, &needs->selection))
        return CHANGE_TOTALS;
    const bool refocused =
        !task_key_equal(old->focus, needs->focus) || old->focus_events != needs->focus_events;
    return refocused && needs->focus.pid != 0 ? CHANGE_FOCUS : CHANGE_NONE;
}
