/* A machine made by hand, and seeded random numbers, for the tests of base/ and model/. */
#pragma once

#include "base/alloc.h"
#include "table/catalog.h"
#include "table/table.h"

#include <setjmp.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include <cmocka.h>

/* cmocka's own comparison is in single precision. */
#define assert_number(actual, expected)                                                            \
    do {                                                                                           \
        const double got_ = (actual);                                                              \
        const double wanted_ = (expected);                                                         \
        if (!((got_ - wanted_) * (got_ - wanted_) <= 1e-20 * wanted_ * wanted_))                   \
            fail_msg("%.17g is not %.17g", got_, wanted_);                                         \
    } while (0)

#define assert_value(actual, expected_number, expected_notes)                                      \
    do {                                                                                           \
        const Value value_ = (actual);                                                             \
        assert_int_equal(value_.notes, (expected_notes));                                          \
        assert_number(value_.number, (expected_number));                                           \
    } while (0)

#define assert_mentions(text, part)                                                                \
    do {                                                                                           \
        if (!strstr((text), (part)))                                                               \
            fail_msg("'%s' lacks '%s'", (text), (part));                                           \
    } while (0)

#define WORLD_TEST(test) cmocka_unit_test_setup_teardown(test, world_open, world_close)

static inline uint32_t random_below(uint64_t *seed, uint32_t limit) {
    *seed = *seed * 6364136223846793005ULL + 1442695040888963407ULL;
    return (uint32_t)(*seed >> 33) % limit;
}

/* Its last interval lasted 2 s, and its totals began 10 s ago. */
typedef struct {
    Snapshot snapshot;
    Catalog catalog;
    GroupTotals grouping;
    Marks marks;
    Table table;
    Query query;
    CountMode mode;
    Error error;
} World;

/* An event's spec is its code, in decimal. */
static inline bool world_parse_event(void *context, const char *spec, Event *event, Error *error) {
    (void)context;
    *event =
        (Event){.codes = {{.config = strtoull(spec, NULL, 10)}}, .counted_on = 1, .runs_on = 1};
    return event->codes[0].config > 0 || error_set(error, "no event '%s'", spec);
}

static inline int world_open(void **state) {
    World *world = *state = alloc_array(1, sizeof *world);
    world->snapshot = (Snapshot){.system = {.tick_seconds = 0.01, .boot_clock = 1000},
                                 .now = 110,
                                 .interval = 2,
                                 .totals_since = 100};
    world->catalog.parse_event = world_parse_event;
    for (Events *events = &world->catalog.events; events->count < EVENT_BUILTIN_COUNT;)
        events->items[events->count++] = (Event){.counted_on = 1, .runs_on = 1};
    world->query = (Query){.sort = column_find_builtin("PID"), .filter = ""};
    world->mode = COUNTS_DELTA;
    return 0;
}

static inline void world_clear(World *world) {
    TaskList *processes = &world->snapshot.processes;
    for (size_t i = 0; i < processes->count; i++)
        task_release(processes->items[i]);
    marks_free(&world->marks);
    processes->count = 0;
}

static inline int world_close(void **state) {
    World *world = *state;
    world_clear(world);
    task_list_free(&world->snapshot.processes);
    catalog_free(&world->catalog);
    group_totals_free(&world->grouping);
    table_free(&world->table);
    free(world);
    return 0;
}

/* A sleeper, of which everything is known. */
static inline Task *world_add(World *world, int32_t pid, int32_t ppid, const char *name) {
    Task *task = task_new(NULL);
    task->key.pid = pid;
    task->ppid = ppid;
    task->chosen = true;
    task->known = SOURCES_ALL;
    task->usage.uncounted = 0;
    task->usage.seconds = world->snapshot.interval;
    task->counted_since = world->snapshot.totals_since;
    snprintf(task->comm, sizeof task->comm, "%s", name);
    for (size_t i = 0; i < ACTIVITY_COUNT; i++)
        usage_add_interval(&task->usage, i, 0, 0, false);
    task_list_add(&world->snapshot.processes, task);
    return task;
}

/* Gives the task one more interval of an event. */
static inline void count_event(Task *task, size_t event, double amount, Notes notes) {
    Count *count = usage_edit_count(&task->usage, event);
    count->delta = (Tally){.parts = {amount}, .notes = notes};
    count->seconds = task->usage.seconds;
    tally_accumulate(&count->total, &count->delta, true);
}

static inline void use_cpu(Task *task, double seconds) {
    task->ran = seconds > 0;
    usage_add_interval(&task->usage, ACTIVITY_CPU, seconds, 0, task->ran);
}

static inline Value world_value(World *world, const Row *row, const char *name) {
    const Column *column = catalog_find(&world->catalog, name, &world->error);
    if (!column)
        fail_msg("%s", world->error.message);
    const Context context = {&world->snapshot, &world->catalog.events, world->mode, NULL};
    return row_cell(row, column, &context).value;
}

static inline Value task_value(World *world, const Task *task, const char *name) {
    return world_value(world, &(Row){.task = task}, name);
}

static inline const Row *world_build(World *world) {
    const Context context = {&world->snapshot, &world->catalog.events, world->mode, NULL};
    table_build(&world->table, &world->query, &world->grouping, &world->marks, &context);
    return world->table.rows;
}
