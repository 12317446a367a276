/* The events that the kernel names alike on every CPU: hardware, cache and software. */
#pragma once

#include "platform/events.h"

typedef struct {
    EventCode code;
    char meaning[96];
} Generic;

/* Takes any of perf's spellings. */
bool generic_find(const char *name, Generic *found);

/* Visits each event under its usual name and, with `aliases`, under its short one too. */
void generic_list(bool aliases, void (*visit)(void *context, const EventListing *listing),
                  void *context);

/* Whether an event happens only in kernel mode, and so counts 0 without it. */
bool generic_needs_kernel(EventCode code);

/* Such an event honours the scope when it is sampled, but not when it is counted. */
bool generic_is_clock(EventCode code);
