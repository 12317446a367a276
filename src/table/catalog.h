/* Every column that can be named in this run: the built-in ones, added events and formulas. */
#pragma once

#include "base/error.h"
#include "table/formula.h"

enum { FORMULAS_MAX = 256, FORMULA_NAME_MAX = 64 };

typedef bool EventParser(void *context, const char *spec, Event *event, Error *error);

typedef struct AddedColumn AddedColumn;

typedef struct {
    Events events; /* The owner fills in the built-in ones. */
    AddedColumn **added;
    size_t added_count, added_capacity;
    Column condition;
    Formula condition_formula;
    EventParser *parse_event;
    void *context;
    size_t depth;          /* Of the formulas being compiled. */
    Error innermost_error; /* The error of the innermost formula that failed. */
} Catalog;

void catalog_free(Catalog *catalog);

/* Records NAME=EXPR, in place of an earlier formula of that name, and returns the name. Formulas
 * may name each other in any order, so define them all first: the first catalog_find() compiles
 * one. */
const char *catalog_define(Catalog *catalog, const char *definition, Error *error);

/* By name, without regard to case; by title; or by "{SPEC}", which adds that event. */
const Column *catalog_find(Catalog *catalog, const char *name, Error *error);

/* Compiles the condition of --where, in place of an earlier one, for row_meets(). */
const Column *catalog_condition(Catalog *catalog, const char *text, Error *error);

/* Replaces `list` with every usable column, by section. */
void catalog_list(Catalog *catalog, ColumnList *list);
