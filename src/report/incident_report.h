/* The incidents of a recording, for --summary. Each function appends to `out`. */
#pragma once

#include "base/buffer.h"
#include "model/incident.h"

/* Plain text with local times, to be pasted into a postmortem. */
void incidents_text(const IncidentList *list, bool unicode, Buffer *out);
void incidents_json(const IncidentList *list, bool unicode, Buffer *out);
