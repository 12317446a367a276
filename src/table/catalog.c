#include "table/catalog.h"

#include "base/alloc.h"
#include "base/nearest.h"
#include "base/text.h"

#include <stdlib.h>
#include <string.h>
#include <strings.h>

typedef enum { UNCOMPILED, COMPILING, READY } CompileState;

struct AddedColumn {
    Column column;
    char *name, *text;
    Formula formula;
    CompileState state;
};

static AddedColumn *find_added(const Catalog *catalog, const char *name) {
    /* The case of an event's spec matters, and that of a formula's name does not. */
    for (size_t i = 0; i < catalog->added_count; i++) {
        const char *own = catalog->added[i]->name;
        if (*name == '{' ? strcmp(own, name) == 0 : strcasecmp(own, name) == 0)
            return catalog->added[i];
    }
    return NULL;
}

static AddedColumn *add(Catalog *catalog, Column column, const char *name, const char *text) {
    AddedColumn *added = find_added(catalog, name);
    if (!added) {
        added = alloc_array(1, sizeof *added);
        catalog->added = alloc_reserve(catalog->added, &catalog->added_capacity,
                                       catalog->added_count + 1, sizeof(AddedColumn *));
        catalog->added[catalog->added_count++] = added;
    }
    alloc_assign(&added->name, name);
    alloc_assign(&added->text, text);
    added->column = column;
    added->column.name = added->column.title = added->name;
    added->column.help = added->text;
    added->column.section = SECTION_ADDED;
    added->column.width = 6;
    return added;
}

void catalog_free(Catalog *catalog) {
    for (size_t i = 0; i < catalog->added_count; i++) {
        AddedColumn *added = catalog->added[i];
        formula_free(&added->formula);
        free(added->name);
        free(added->text);
        free(added);
    }
    free(catalog->added);
    formula_free(&catalog->condition_formula);
}

const char *catalog_define(Catalog *catalog, const char *definition, Error *error) {
    const size_t length = formula_name_length(definition);
    const char *sign = definition + length + strspn(definition + length, " \t");
    char *name = alloc_substring(definition, length);
    AddedColumn *added = NULL;
    if (length == 0 || *sign != '=')
        error_at(error, definition, (size_t)(sign - definition),
                 "expected NAME=EXPR, where NAME is a letter and then letters, digits or _");
    else if (length > FORMULA_NAME_MAX)
        error_set(error, "the name '%.20s...' is longer than %d letters", name, FORMULA_NAME_MAX);
    else if (strcasecmp(name, "SECONDS") == 0 || strcmp(name, "notes") == 0 ||
             strcmp(name, "timestamp") == 0)
        error_set(error, "the name '%s' is reserved", name);
    else if (catalog->added_count >= FORMULAS_MAX && !find_added(catalog, name))
        error_set(error, "there are more than %d formulas", FORMULAS_MAX);
    else
        added =
            add(catalog, (Column){.kind = COLUMN_FORMULA, .format = FORMAT_RATIO}, name, sign + 1);
    free(name);
    if (added)
        added->column.formula = &added->formula;
    return added ? added->name : NULL;
}

static const Column *find_named(Catalog *catalog, const char *name, Error *error);

static const Column *look_up(void *catalog, const char *name, Error *error) {
    return find_named(catalog, name, error);
}

static bool compile(Catalog *catalog, AddedColumn *added, Error *error) {
    if (added->state == COMPILING)
        return error_set(error, "%s depends on itself, which is a cycle", added->name);
    if (catalog->depth >= FORMULA_NESTING_MAX)
        return error_set(error, "formulas nest more than %d deep", FORMULA_NESTING_MAX);
    added->state = COMPILING;
    *catalog->innermost_error.message = '\0';
    catalog->depth++;
    const bool compiled = formula_compile(&added->formula, added->text, look_up, catalog, error);
    catalog->depth--;
    added->state = compiled ? READY : UNCOMPILED;
    if (compiled)
        return true;
    formula_free(&added->formula);
    /* Only the innermost formula's error is reported. Naming every enclosing formula too would
     * truncate the cause. */
    if (!*catalog->innermost_error.message)
        error_set(&catalog->innermost_error, "formula %s: %s", added->name, error->message);
    *error = catalog->innermost_error;
    return false;
}

static bool same_encoding(const Event *a, const Event *b) {
    bool same = !a->notes && !b->notes && a->counted_on == b->counted_on &&
                a->runs_on == b->runs_on && a->exclude_user == b->exclude_user &&
                a->exclude_kernel == b->exclude_kernel && a->precise == b->precise &&
                a->exclude_host == b->exclude_host && a->include_guest == b->include_guest;
    for (size_t type = 0; same && type < CORE_TYPES_MAX; type++) {
        const EventCode *x = &a->codes[type];
        const EventCode *y = &b->codes[type];
        same =
            !(a->counted_on >> type & 1) || (x->type == y->type && x->config == y->config &&
                                             x->config1 == y->config1 && x->config2 == y->config2);
    }
    return same;
}

static const Column *add_event(Catalog *catalog, const char *name, Error *error) {
    if (!text_ends_with(name, "}")) {
        error_set(error, "the '{' of '%.200s' has no '}'", name);
        return NULL;
    }
    char *spec = alloc_substring(name + 1, strlen(name) - 2);
    Event event;
    const bool parsed = catalog->parse_event(catalog->context, spec, &event, error);
    free(spec);
    if (!parsed)
        return NULL;
    /* Two spellings of one event share its counter, so that they cannot disagree. */
    Events *events = &catalog->events;
    size_t number = 0;
    while (number < events->count &&
           (event_bit(number) & (EVENTS_TOPDOWN | EVENTS_TOPDOWN_MEMORY) ||
            !same_encoding(&events->items[number], &event)))
        number++;
    if (number == EVENT_MAX) {
        error_set(error, "cannot add %s: there are more than %d added events", name,
                  EVENT_MAX - EVENT_BUILTIN_COUNT);
        return NULL;
    }
    if (number == events->count)
        events->items[events->count++] = event;
    AddedColumn *added = add(
        catalog, (Column){.kind = COLUMN_COUNT, .format = FORMAT_COUNT, .metric = (Metric)number},
        name, event.meaning);
    added->state = READY;
    return &added->column;
}

static const Column *find_named(Catalog *catalog, const char *name, Error *error) {
    AddedColumn *added = find_added(catalog, name);
    if (added)
        return added->state == READY || compile(catalog, added, error) ? &added->column : NULL;
    if (*name == '{')
        return add_event(catalog, name, error);
    const Column *column = column_find_builtin(name);
    if (column)
        return column;
    Nearest nearest = {.typed = name};
    for (size_t i = 0; i < column_table_count; i++)
        nearest_offer(&nearest, column_table[i].name);
    for (size_t i = 0; i < catalog->added_count; i++)
        nearest_offer(&nearest, catalog->added[i]->name);
    error_set(error, "unknown column '%.200s'%s", name, nearest_hint(&nearest, ""));
    return NULL;
}

const Column *catalog_find(Catalog *catalog, const char *name, Error *error) {
    const bool named = find_added(catalog, name) || column_find_builtin(name);
    const Column *titled = named ? NULL : column_find_titled(name);
    return find_named(catalog, titled ? titled->name : name, error);
}

const Column *catalog_condition(Catalog *catalog, const char *text, Error *error) {
    Formula *formula = &catalog->condition_formula;
    formula_free(formula);
    catalog->condition = (Column){.name = "--where", .kind = COLUMN_FORMULA, .formula = formula};
    return formula_compile_condition(formula, text, look_up, catalog, error) ? &catalog->condition
                                                                             : NULL;
}

void catalog_list(Catalog *catalog, ColumnList *list) {
    list->count = 0;
    for (size_t i = 0; i < column_table_count; i++)
        if (!find_added(catalog, column_table[i].name))
            column_list_add(list, &column_table[i]);
    for (size_t i = 0; i < catalog->added_count; i++) {
        Error ignored;
        if (catalog_find(catalog, catalog->added[i]->name, &ignored))
            column_list_add(list, &catalog->added[i]->column);
    }
}
