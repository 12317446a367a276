#include "table/sort.h"

#include "base/alloc.h"
#include "table/baseline/change.h"
#include "table/count_cells.h"
#include "table/groups/group.h"

#include <stdlib.h>
#include <string.h>
#include <strings.h>

typedef enum { RANK_NORMAL, RANK_WEAK, RANK_MISSING } Rank;

typedef struct {
    bool text;
    int direction;
} Order;

static int compare_keys(const SortItem *left, const SortItem *right, const Order *order) {
    if (left->rank != right->rank)
        return left->rank - right->rank;
    int difference = 0;
    if (left->rank != RANK_MISSING)
        difference = order->text ? strcasecmp(left->text, right->text)
                                 : (left->number > right->number) - (left->number < right->number);
    if (difference == 0 && left->rank != RANK_MISSING && order->text)
        difference = strcmp(left->text, right->text);
    return difference * order->direction;
}

static int compare(const void *a, const void *b, void *order) {
    const SortItem *left = a;
    const SortItem *right = b;
    const int difference = compare_keys(left, right, order);
    return difference ? difference : (left->tie > right->tie) - (left->tie < right->tie);
}

/* Most rows are sleepers with one and the same key, and in order already. Only the others are
 * sorted, and then merged with them. */
static void sort_items(SortItem *items, size_t count, Order *order) {
    if (count == 0)
        return;
    const SortItem usual = items[count / 2];
    SortItem *others = alloc_resize(NULL, count, sizeof *others);
    size_t kept = 0;
    size_t left = 0;
    for (size_t i = 0; i < count; i++) {
        if (compare_keys(&items[i], &usual, order) == 0 &&
            (kept == 0 || items[kept - 1].tie < items[i].tie))
            items[kept++] = items[i];
        else
            others[left++] = items[i];
    }
    qsort_r(others, left, sizeof *others, compare, order);
    while (left > 0) {
        const bool kept_is_later =
            kept > 0 && compare(&items[kept - 1], &others[left - 1], order) > 0;
        SortItem *place = &items[kept + left - 1];
        *place = kept_is_later ? items[--kept] : others[--left];
    }
    free(others);
}

/* Equal rows go by PID or, with `by_cpu`, by CPU time. That keeps a table useful if its sort column
 * is missing in every row, or is 0 in most, as the wait for memory is. */
static uint64_t tie_breaker(const Row *row, bool by_cpu) {
    const uint64_t identity = row->task ? task_slot(row->task) : row->group->place;
    const double busy =
        by_cpu && row->task ? row->task->usage.activities[ACTIVITY_CPU].delta * 1e4 : 0;
    const uint32_t idleness = busy < UINT32_MAX ? UINT32_MAX - (uint32_t)busy : 0;
    return (uint64_t)idleness << 32 | (identity & UINT32_MAX);
}

static double least_evidence(const Row *rows, size_t count, const Column *column,
                             const Context *context) {
    double least = EVIDENCE_MIN;
    for (size_t i = 0; i < count; i++) {
        const double share = row_evidence(&rows[i], column, context) / EVIDENCE_DIVISOR;
        least = share > least ? share : least;
    }
    return least;
}

const SortItem *sort_rows(Sorter *sorter, Row *rows, size_t count, const Column *column,
                          bool reverse, const Context *context) {
    RESERVE(sorter->items, sorter->capacity, count);
    Order order = {column->format == FORMAT_TEXT, column->ascending != reverse ? 1 : -1};
    const double least =
        column->kind == COLUMN_RATIO ? least_evidence(rows, count, column, context) : 0;
    for (size_t i = 0; i < count; i++) {
        if (i + PREFETCH_AHEAD < count && rows[i + PREFETCH_AHEAD].task)
            task_prefetch(rows[i + PREFETCH_AHEAD].task);
        const Cell cell = change_cell(&rows[i], column, context);
        const bool missing = value_missing(cell.value);
        const bool weak = !missing && least > 0 && row_evidence(&rows[i], column, context) < least;
        SortItem *item = &sorter->items[i];
        *item = (SortItem){
            .number = cell.value.number,
            .tie = tie_breaker(&rows[i], missing || column->source == SOURCE_MEMORY_WAIT),
            .index = (uint32_t)i,
            .rank = missing ? RANK_MISSING
                    : weak  ? RANK_WEAK
                            : RANK_NORMAL};
        if (order.text)
            item->text = cell.text;
        rows[i].dimmed |= weak;
    }
    sort_items(sorter->items, count, &order);
    return sorter->items;
}

void sorter_free(Sorter *sorter) {
    free(sorter->items);
    *sorter = (Sorter){0};
}
