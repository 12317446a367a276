/* The events that the kernel names alike on every CPU: hardware, cache and software. */
#pragma once

#include "platform/events.h"

typedef struct {
    EventCode code;
    char meaning[96];
} GenericEvent;

/* Accepts any of perf's names for the event. */
bool generic_find(const char *name, GenericEvent *found);

/* Visits each event under its usual name and, with `aliases`, under its short one too. */
void generic_list(bool aliases, EventVisitor *visit, void *context);

/* Whether an event happens only in kernel mode, and so counts 0 without it. */
bool generic_needs_kernel(EventCode code);

/* Whether it is cpu-clock or task-clock, which obey the scope when sampled, but not when counted.
 */
bool generic_is_clock(EventCode code);
