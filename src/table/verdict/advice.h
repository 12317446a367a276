/* What verdicts and ratios mean to someone who is not an expert. */
#pragma once

#include "base/buffer.h"
#include "table/row.h"

/* Appends the rule's sentence with its figures, and no full stop. */
void advice_add_sentence(Buffer *out, const Rule *rule, const Evidence *evidence);

/* Appends a second sentence on the next longest wait, if that is long too. */
void advice_add_second_cause(Buffer *out, const Rule *rule, const Evidence *evidence);

typedef struct {
    const char *meaning, *remedy;
    /* The columns whose samples show where it happens, best first. With none, the time does. */
    const char *columns[3];
    const char *shows; /* What those are, or the places where it blocks. */
    bool off_cpu;
} BoundAdvice;

extern const BoundAdvice bound_advice[BOUND_COUNT];

/* Rules of thumb. Lower is better unless `good` is above `poor`. */
typedef struct {
    const char *column;
    double good, poor;
    const char *remedy;
} RatioAdvice;

extern const RatioAdvice ratio_advice[];
extern const size_t ratio_advice_count;

/* Whether the row's `value` for a ratio is poor, and rests on enough work to matter. */
bool advice_is_poor(const Row *row, const Column *column, Value value, const Context *context);
