/* Repeated runs of a command, and perhaps of a baseline, and what they show. A round is one run of
 * each. docs/comparing.md gives the methods. */
#pragma once

#include "base/string_list.h"
#include "table/compare/change.h"
#include "table/compare/function_changes.h"
#include "table/row.h"

#include <string.h>

/* One column's total in each run. */
typedef struct {
    const Column *column;
    const char *why_missing; /* NULL unless this machine cannot measure it. */
    double *values[SIDE_COUNT];
    size_t count, capacities[SIDE_COUNT];
    Change change;
} Figure;

/* The first two figures. */
enum { FIGURE_ELAPSED, FIGURE_CPU_TIME };

/* The formula that stands beside INSTRUCTIONS. Their product is CYCLES. */
#define CYCLES_PER_INSTRUCTION "CYCLES_PER_INSTRUCTION"

/* The parts of the elapsed time. */
typedef enum {
    SPLIT_USER,
    SPLIT_MEMORY_WAIT, /* An estimated part of the user time, from rounds of its own. */
    SPLIT_KERNEL,
    SPLIT_CPU_WAIT,
    SPLIT_SLEEP,
    /* It replaces the last two unless one thread did all the work. Threads that run in parallel
     * make it negative. */
    SPLIT_REST,
    SPLIT_COUNT,
} TimePartId;

typedef struct {
    PairedValues values;
    Change change;
    bool shown;
} TimePart;

/* Zero-initialise it, and set the first group of members. */
typedef struct {
    const char *commands[SIDE_COUNT]; /* The baseline's is NULL if there is none. */
    size_t main;                      /* The figure that the verdict is about. */
    size_t planned_rounds;
    bool interrupted;

    Figure *figures;
    size_t figure_count, figure_capacity;
    size_t rounds;
    double first_seconds[SIDE_COUNT]; /* Of the very first run, even if that was a warm-up. */
    TimePart parts[SPLIT_COUNT];
    FunctionChanges functions;

    StringList warnings; /* comparison_conclude() adds to them. */
    Buffer sentence;
} Comparison;

/* Returns the figure's index. A column is added only once. */
size_t comparison_add_figure(Comparison *comparison, const Column *column);

/* NULL if there is none. */
static inline const Figure *comparison_find(const Comparison *comparison, const char *column_name) {
    for (size_t i = 0; i < comparison->figure_count; i++)
        if (strcmp(comparison->figures[i].column->name, column_name) == 0)
            return &comparison->figures[i];
    return NULL;
}

/* Takes each side's summary; the baseline's is NULL if there is none. A figure that needs other
 * events than `counted` skips this round. */
void comparison_add_round(Comparison *comparison, const Task *const summaries[SIDE_COUNT],
                          const Context *context, EventSet counted);

/* The same for a round that was made to estimate the wait for memory, which is all that it adds. */
void comparison_add_memory_round(Comparison *comparison, const Task *const summaries[SIDE_COUNT],
                                 const Context *context);
/* After the timed rounds: whether a figure needs that estimate, or it could explain a change. */
bool comparison_needs_memory_wait(const Comparison *comparison);

/* Computes every Change, the warnings and the sentence. Call it once, after at least one round. */
void comparison_conclude(Comparison *comparison);

/* Whether the whole interval of the main figure is worse than the baseline by more than `percent`.
 */
bool comparison_is_worse(const Comparison *comparison, double percent);

void comparison_free(Comparison *comparison);
