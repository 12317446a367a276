/* The rows to show, in order. The screen and the batch formats read the same table. */
#pragma once

#include "table/baseline/baseline.h"
#include "table/groups/folds.h"
#include "table/marks.h"
#include "table/sort.h"
#include "table/tree.h"

typedef enum { ENDED_HIDDEN, ENDED_SHOWN } EndedRows;

typedef struct {
    Selection selection;
    const Column *sort;
    bool reverse;
    const char *filter;  /* Never NULL. */
    const Column *where; /* A condition that every row meets; or NULL. */
    bool tree;
    bool kernel_threads;
    bool hides_containers;
    ThreadRows threads;
    EndedRows ended; /* Counting system-wide, they are always shown. */
    bool folds;      /* Brief processes share rows: see groups/folds.h. */
} Query;

typedef struct {
    Row *rows; /* They belong to `tree`. */
    size_t count;
    Baseline baseline; /* While it has a snapshot, rows are sorted by their change. */

    /* Working memory, kept so that a steady refresh allocates nothing. */
    TaskList tasks;
    Tree tree;
    Sorter sorter;
    Folds folds;
} Table;

/* The processes that groups are made of: those that pass the query, with all that just ended. */
void table_select_members(const Query *query, GroupBy by, const Snapshot *snapshot,
                          TaskList *members);

/* If `grouping` has a key, the rows are its groups. The rows last until the next refresh. */
void table_build(Table *table, const Query *asked, const GroupTotals *grouping, const Marks *marks,
                 const Context *context);
void table_free(Table *table);
