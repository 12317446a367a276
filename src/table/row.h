/* A line of the table, and the value of each of its cells. */
#pragma once

#include "table/column.h"
#include "table/verdict/last_verdicts.h"

typedef enum { COUNTS_RATE, COUNTS_DELTA, COUNTS_TOTAL, COUNTS_MODE_COUNT } CountMode;

extern const char *const count_mode_names[COUNTS_MODE_COUNT];

typedef struct Baseline Baseline;
typedef struct Group Group;

enum { TREE_DEPTH_MAX = 64 }; /* Deeper rows are not indented further. */

typedef struct {
    const Task *task; /* NULL for a group. */
    const Group *group;
    const Task *const *members; /* What it sums, if it is a group or a collapsed node. */
    const Baseline *baseline;   /* What its table is compared with; or NULL. */
    uint32_t member_count;
    uint32_t depth;
    uint64_t
        guides; /* Bit i: the ancestor at depth i + 1 (or the row itself) has a later sibling. */
    bool has_children;
    bool dimmed; /* Only an ancestor of a match, or a ratio of too few events. */
} Row;

/* What values are computed from. */
typedef struct {
    const Snapshot *snapshot;
    const Events *events;
    CountMode mode;
    const LastVerdicts *last_verdicts; /* Or NULL. */
} Context;

/* Identifies a row from one interval to the next. A collapsed branch differs from its root. */
uint64_t row_key(const Row *row);

Cell row_cell(const Row *row, const Column *column, const Context *context);

/* What the row was bound by in the last interval, and why. Only the events in `counted` are looked
 * at. */
Verdict row_verdict(const Row *row, const Context *context, EventSet counted, Evidence *evidence);

/* Whether a condition from catalog_condition() is known to hold. NULL always does. */
bool row_meets(const Row *row, const Column *condition, const Context *context);
