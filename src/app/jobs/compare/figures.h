/* Chooses a comparison's figures from the options, and the events that each round counts. */
#pragma once

#include "app/app.h"
#include "table/compare/comparison.h"

/* The rounds take these sets of events in turn, so that no counter is shared within a run. */
typedef struct {
    EventSet sets[EVENT_MAX];
    size_t count; /* At least 1. */
} Rotation;

Status figures_choose(App *app, Comparison *comparison);
Rotation figures_rotation(const Comparison *comparison, const Events *events);
