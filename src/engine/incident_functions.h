/* The functions in which an incident's culprits spent their time. */
#pragma once

#include "history/frame_source.h"
#include "model/incident.h"

/* Sets the incident's `has_stacks`, `samples` and `functions`. The caller frees the functions'
 * names. */
void incident_find_functions(FrameSource *source, Incident *incident);
