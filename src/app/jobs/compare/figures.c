#include "app/jobs/compare/figures.h"

#include "base/alloc.h"

/* Every CPU with a PMU has at least this many counters. */
enum { HARDWARE_COUNTERS = 4 };

static bool is_total(const Column *column) {
    if (column->format == FORMAT_TEXT || column == column_find_builtin("PID"))
        return false;
    return column->kind != COLUMN_FIELD || column->summarised;
}

static bool add_figure(App *app, Comparison *comparison, const Column *column, size_t *index) {
    if (!is_total(column))
        return error_set(&app->error, "%s is not a number that a command's run has", column->name);
    *index = comparison_add_figure(comparison, column);
    comparison->figures[*index].why_missing = column_why_missing(
        column, engine_events(app->engine), engine_counting_support(app->engine)->obstacle);
    return true;
}

static void add_default_counts(App *app, Comparison *comparison) {
    static const char *const names[] = {"CYCLES", "INSTRUCTIONS", CYCLES_PER_INSTRUCTION};
    Catalog *catalog = engine_catalog(app->engine);
    catalog_define(catalog, CYCLES_PER_INSTRUCTION "=CYCLES/INSTRUCTIONS", &app->error);
    for (size_t i = 0; i < LENGTH(names); i++) {
        const Column *column = catalog_find(catalog, names[i], &app->error);
        if (column && !column_why_missing(column, engine_events(app->engine), NULL))
            comparison_add_figure(comparison, column);
    }
}

Status figures_choose(App *app, Comparison *comparison) {
    static const char *const always[] = {
        [FIGURE_ELAPSED] = "ELAPSED", [FIGURE_CPU_TIME] = "TIME", "M_RESIDENT"};
    const Plan *plan = engine_plan(app->engine);
    for (size_t i = 0; i < LENGTH(always); i++)
        comparison_add_figure(comparison, column_find_builtin(always[i]));
    if (!app->options.columns)
        add_default_counts(app, comparison);
    bool added = true;
    size_t index = 0;
    for (size_t i = 0; added && app->options.columns && i < plan->columns.count; i++)
        added = add_figure(app, comparison, plan->columns.items[i], &index);
    for (size_t i = 0; added && i < app->extras.count; i++)
        added = add_figure(
            app, comparison,
            catalog_find(engine_catalog(app->engine), app->extras.items[i], &app->error), &index);
    if (added && app->options.sort)
        added = add_figure(app, comparison, plan->query.sort, &comparison->main);
    return added ? STATUS_OK : STATUS_WRONG_CALL;
}

static EventSet events_of(const Figure *figure, const Events *events) {
    Wants wants = {0};
    column_add_wants(figure->column, &wants);
    return figure->why_missing ? 0 : events_with_groups(wants.events) & events_countable(events);
}

static size_t counters_for(EventSet set, const Events *events) {
    size_t counters = 0;
    for (; set; set &= set - 1)
        counters += event_takes_counter(&events->items[events_first(set)]);
    return counters;
}

/* Each figure joins the first set in which its events fit. Every set has those of the main figure,
 * and all that take no counter. */
Rotation figures_rotation(const Comparison *comparison, const Events *events) {
    EventSet common = events_of(&comparison->figures[comparison->main], events);
    for (size_t i = 0; i < comparison->figure_count; i++)
        if (counters_for(events_of(&comparison->figures[i], events), events) == 0)
            common |= events_of(&comparison->figures[i], events);
    Rotation rotation = {{common}, 1};
    for (size_t i = 0; i < comparison->figure_count; i++) {
        const EventSet wanted = events_of(&comparison->figures[i], events) | common;
        size_t set = 0;
        while (set < rotation.count && rotation.sets[set] != common &&
               wanted & ~rotation.sets[set] &&
               counters_for(rotation.sets[set] | wanted, events) > HARDWARE_COUNTERS)
            set++;
        if (set == rotation.count && rotation.count < LENGTH(rotation.sets))
            rotation.count++;
        rotation.sets[set < rotation.count ? set : set - 1] |= wanted;
    }
    return rotation;
}
