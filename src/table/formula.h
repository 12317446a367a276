/* Arithmetic and conditions over columns, compiled to steps for a stack machine. */
#pragma once

#include "base/error.h"
#include "table/column.h"
#include "table/pattern.h"

enum {
    FORMULA_LENGTH_MAX = 4096, /* Bytes. */
    FORMULA_NESTING_MAX = 32,  /* Of parentheses, and of formulas within formulas. */
    FORMULA_COST_MAX = 4096,   /* Steps, with those of the formulas that it names. */
};

typedef enum {
    STEP_NUMBER,
    STEP_COLUMN,
    STEP_SECONDS,
    STEP_NEGATE,
    STEP_ADD,
    STEP_SUBTRACT,
    STEP_MULTIPLY,
    STEP_DIVIDE,
    /* From here on the result is a truth: 1, 0, or missing if it cannot be known. */
    STEP_LESS,
    STEP_AT_MOST,
    STEP_MORE,
    STEP_AT_LEAST,
    STEP_EQUAL,
    STEP_UNEQUAL,
    STEP_HAS_TEXT,
    STEP_NOT,
    STEP_AND,
    STEP_OR,
} StepKind;

typedef struct {
    StepKind kind;
    double number;
    const Column *column;
    char *text;
    Pattern *pattern; /* For STEP_HAS_TEXT with ~. `text` is then that part of the condition. */
    uint8_t power;    /* While compiling: 1 for a number with K, 2 with M, and so on. */
} Step;

struct Formula {
    Step *steps;
    size_t count, capacity;
    size_t cost;
};

/* Finds a column by name, or an event by "{SPEC}". */
typedef const Column *FormulaLookup(void *context, const char *name, Error *error);

/* `formula` starts zeroed, and is to be freed whether or not this succeeds. */
bool formula_compile(Formula *formula, const char *text, FormulaLookup *lookup, void *context,
                     Error *error);
/* The same for a condition, which compares numbers, or a text column with "text" or a
 * regular expression. */
bool formula_compile_condition(Formula *formula, const char *text, FormulaLookup *lookup,
                               void *context, Error *error);
void formula_free(Formula *formula);

typedef Cell FormulaOperand(const void *context, const Column *column);

Value formula_evaluate(const Formula *formula, Value seconds, FormulaOperand *operand,
                       const void *context);

/* The length of the name at the start of `text`: 0 if there is none. */
size_t formula_name_length(const char *text);
