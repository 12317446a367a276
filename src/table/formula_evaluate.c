/* Runs a formula's steps. formula.c compiles them. */
#include "table/formula.h"

#include <math.h>
#include <string.h>

/* Binary operators have five levels of precedence. Each level of parentheses leaves at most one
 * operand waiting for each of them. */
enum { STACK_MAX = 5 * (FORMULA_NESTING_MAX + 2) };

static double calculate(StepKind kind, double left, double right) {
    switch (kind) {
    case STEP_ADD:
        return left + right;
    case STEP_SUBTRACT:
        return left - right;
    case STEP_LESS:
        return left < right;
    case STEP_AT_MOST:
        return left <= right;
    case STEP_MORE:
        return left > right;
    case STEP_AT_LEAST:
        return left >= right;
    case STEP_EQUAL:
        return left == right;
    case STEP_UNEQUAL:
        return left != right;
    default:
        return left * right;
    }
}

/* && or ||. One side that is known to be `decisive` gives the result. Otherwise the result is
 * missing if either side is. */
static Value combine_truths(Value left, Value right, double decisive) {
    if (!value_missing(left) && left.number == decisive)
        return left;
    if (!value_missing(right) && right.number == decisive)
        return right;
    return (Value){1 - decisive, notes_merge(left.notes, right.notes)};
}

static Value combine(StepKind kind, Value left, Value right) {
    if (kind == STEP_DIVIDE)
        return value_divide(left, right);
    if (kind == STEP_AND || kind == STEP_OR)
        return combine_truths(left, right, kind == STEP_OR);
    return (Value){calculate(kind, left.number, right.number),
                   notes_merge(left.notes, right.notes)};
}

/* The command lines of pmutop, and of what started it, hold the expression and so would match. */
static bool has_text(const Step *step, const char *text) {
    if (step->pattern)
        return pattern_matches(step->pattern, text) && !strstr(text, step->text);
    return strcmp(text, step->text) == 0;
}

Value formula_evaluate(const Formula *formula, Value seconds, FormulaOperand *operand,
                       const void *context) {
    Value stack[STACK_MAX] = {{0}};
    size_t top = 0;
    for (size_t i = 0; i < formula->count; i++) {
        const Step *step = &formula->steps[i];
        if (step->kind == STEP_COLUMN) {
            stack[++top] = operand(context, step->column).value;
        } else if (step->kind == STEP_HAS_TEXT) {
            const Cell cell = operand(context, step->column);
            stack[++top] = (Value){cell.text && has_text(step, cell.text), cell.value.notes};
        } else if (step->kind == STEP_NUMBER || step->kind == STEP_SECONDS) {
            stack[++top] = step->kind == STEP_NUMBER ? (Value){step->number, 0} : seconds;
        } else if (step->kind == STEP_NEGATE || step->kind == STEP_NOT) {
            stack[top].number = (step->kind == STEP_NOT ? 1 : 0) - stack[top].number;
        } else if (top > 1) {
            top--;
            stack[top] = combine(step->kind, stack[top], stack[top + 1]);
        }
        /* No output format can carry an infinity. */
        if (!isfinite(stack[top].number))
            stack[top] = (Value){.notes = notes_merge(stack[top].notes, NOTE_UNSUPPORTED)};
    }
    return stack[top];
}
