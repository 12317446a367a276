/* The verdict that each row had in the interval before. The rules favour it, so that a verdict near
 * a threshold does not flicker. Rows are known here only by row_key(). */
#pragma once

#include "base/map.h"
#include "model/event.h"
#include "table/verdict/rules.h"

/* Zero-initialise it. */
typedef struct {
    EventSet counted;  /* The events by which rows are judged. The owner sets it. */
    Map current, next; /* From a row's key to an element of `bounds`. */
    Bound bounds[BOUND_COUNT];
} LastVerdicts;

/* BOUND_UNKNOWN if the row had none, or if `verdicts` is NULL. */
Bound last_verdict_of(const LastVerdicts *verdicts, uint64_t key);
/* Stores a verdict, which takes effect at last_verdicts_commit(). */
void last_verdicts_put(LastVerdicts *verdicts, uint64_t key, Bound bound);
/* Replaces all verdicts by those that have been put since the last commit. */
void last_verdicts_commit(LastVerdicts *verdicts);
void last_verdicts_free(LastVerdicts *verdicts);
