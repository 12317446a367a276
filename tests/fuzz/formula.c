/* Formulas: each line defines one, and they may name each other. */
#include "fuzz.h"

#include "base/string_list.h"
#include "events/specs/spec.h"
#include "table/catalog.h"

#include <math.h>

static bool parse_event(void *context, const char *text, Event *event, Error *error) {
    (void)context;
    Spec spec;
    *event = (Event){.counted_on = 1, .runs_on = 1, .codes = {{.config = strlen(text)}}};
    return spec_parse(text, &spec, error);
}

static Cell operand(const void *given, const Column *column) {
    return (Cell){.value = column->kind == COLUMN_FORMULA
                               ? formula_evaluate(column->formula, (Value){2, 0}, operand, given)
                               : *(const Value *)given};
}

static void require_sound(const Formula *formula) {
    static const Value operands[] = {{0, 0}, {1e300, 0}, {-3, NOTE_SCALED}, {0, NOTE_DENIED}};
    REQUIRE(formula->cost <= FORMULA_COST_MAX);
    bool has_operand = false;
    for (size_t i = 0; i < formula->count; i++)
        has_operand |= formula->steps[i].kind == STEP_COLUMN &&
                       formula->steps[i].column->kind != COLUMN_FORMULA;
    for (size_t i = 0; i < LENGTH(operands); i++) {
        const Value value = formula_evaluate(formula, (Value){2, 0}, operand, &operands[i]);
        REQUIRE(value_missing(value) || isfinite(value.number));
        REQUIRE(!has_operand || value_missing(value) ||
                (value.notes & operands[i].notes) == operands[i].notes);
    }
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    char *text = fuzz_text(data, size);
    Catalog catalog = {.parse_event = parse_event, .events.count = EVENT_BUILTIN_COUNT};
    StringList names = {0};
    for (char *rest = text; rest;) {
        Error error = {0};
        const char *name = catalog_define(&catalog, strsep(&rest, "\n"), &error);
        REQUIRE_EXPLAINED(name, error);
        if (name)
            string_list_add(&names, name);
    }
    for (size_t i = 0; i < names.count; i++) {
        Error error = {0};
        const Column *column = catalog_find(&catalog, names.items[i], &error);
        REQUIRE_EXPLAINED(column, error);
        if (column)
            require_sound(column->formula);
    }
    string_list_free(&names);
    catalog_free(&catalog);
    free(text);
    return 0;
}
