#include "table/column.h"

#include "base/alloc.h"
#include "table/formula.h"

#include <stdlib.h>
#include <string.h>
#include <strings.h>

const Column *column_find_builtin(const char *name) {
    for (size_t i = 0; i < column_table_count; i++)
        if (strcasecmp(column_table[i].name, name) == 0)
            return &column_table[i];
    return NULL;
}

const Column *column_find_titled(const char *title) {
    for (size_t i = 0; i < column_table_count; i++)
        if (strcmp(column_table[i].title, title) == 0)
            return &column_table[i];
    return NULL;
}

static EventSet events_of(const Column *column) {
    const bool has_metric = column->kind == COLUMN_COUNT || column->kind == COLUMN_RATIO;
    return (has_metric && column->metric < EVENT_MAX ? event_bit(column->metric) : 0) |
           (column->kind == COLUMN_RATIO && column->divisor < EVENT_MAX ? event_bit(column->divisor)
                                                                        : 0);
}

void column_add_wants(const Column *column, Wants *wants) {
    wants->sources |= column->source | (column->changes_asleep ? (Sources)SOURCE_STAT : 0);
    wants->events |= events_of(column) | (column->share ? EVENTS_TOPDOWN : 0);
    /* Without BPF, sleep is estimated as the time that is neither running nor waiting for a CPU. */
    if (column->source == SOURCE_SLEEP)
        wants->sources |= SOURCE_WAIT;
    if (column->kind == COLUMN_VERDICT) {
        wants->sources |= SOURCE_SLEEP;
        wants->verdict = true;
    }
    for (size_t i = 0; column->formula && i < column->formula->count; i++)
        if (column->formula->steps[i].column)
            column_add_wants(column->formula->steps[i].column, wants);
}

static void add_once(ColumnList *list, const Column *column) {
    if (column_list_find(list, column) == list->count)
        column_list_add(list, column);
}

void column_add_counts(const Column *column, ColumnList *counts) {
    if (column->kind == COLUMN_COUNT)
        add_once(counts, column);
    for (size_t i = 0; column->kind == COLUMN_RATIO && i < column_table_count; i++)
        if (column_table[i].kind == COLUMN_COUNT && events_of(&column_table[i]) & events_of(column))
            add_once(counts, &column_table[i]);
    for (size_t i = 0; column->formula && i < column->formula->count; i++)
        if (column->formula->steps[i].column)
            column_add_counts(column->formula->steps[i].column, counts);
}

Notes column_notes(const Column *column, const Events *events, const Event **cause) {
    Wants wants = {0};
    column_add_wants(column, &wants);
    /* Only the first top-down event is checked, since a CPU may use just some of the others. */
    wants.events &= ~EVENTS_FROM(EVENT_TOPDOWN + 1, EVENT_TOPDOWN_MEMORY);
    Notes notes = 0;
    *cause = NULL;
    for (size_t event = 0; event < events->count; event++) {
        const Notes merged = wants.events & event_bit(event)
                                 ? notes_merge(notes, events->items[event].notes)
                                 : notes;
        if (merged != notes)
            *cause = &events->items[event];
        notes = merged;
    }
    if (wants.sources & SOURCE_MEMORY_WAIT &&
        notes_merge(notes, events->memory_wait.notes) != notes) {
        *cause = &events->memory_wait;
        notes = notes_merge(notes, events->memory_wait.notes);
    }
    return notes;
}

const char *column_why_missing(const Column *column, const Events *events, const char *obstacle) {
    const Event *cause;
    if (!(column_notes(column, events, &cause) & NOTES_MISSING))
        return NULL;
    return obstacle && column->section != SECTION_ADDED && cause != &events->memory_wait
               ? obstacle
               : cause->meaning;
}

void column_list_add(ColumnList *list, const Column *column) {
    list->items = alloc_reserve(list->items, &list->capacity, list->count + 1, sizeof(Column *));
    list->items[list->count++] = column;
}

size_t column_list_find(const ColumnList *list, const Column *column) {
    size_t index = 0;
    while (index < list->count && list->items[index] != column)
        index++;
    return index;
}

void column_list_free(ColumnList *list) {
    free(list->items);
    *list = (ColumnList){0};
}
