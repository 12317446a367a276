/* From a task's top-down counts to shares, by the formulas of the Pipeline that its events name. */
#pragma once

#include "model/pipeline.h"
#include "model/task.h"

/* Slots add up over core types and tasks, as shares do not. */
typedef struct {
    double taken, all;
    Notes notes;
} Slots;

/* In the last interval, or in `total`. */
Slots topdown_slots(const Usage *usage, Share share, const Events *events, bool total);
