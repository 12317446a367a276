/* Finds the incidents of a recording. docs/recordings.md gives the rules. */
#pragma once

#include "history/summary_list.h"
#include "model/incident.h"

/* At most `limit` of them. It decodes frames only to name the culprits. The caller frees `items`.
 */
IncidentList incidents_find(const SummaryList *summaries, size_t limit);
