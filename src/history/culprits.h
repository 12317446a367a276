/* Finds the processes that caused an incident. */
#pragma once

#include "history/frame_summary.h"
#include "history/replay.h"
#include "model/incident.h"

/* Fills in the culprits from the incident's frames. A process is charged with what it used beyond
 * its use in the frames `before`, which may be NULL. `rise` is the mean of the figure above the
 * usual: what the processes do not explain of it is charged to none. */
void culprits_find(const Replay *replay, SummaryFigure figure, const FrameRange *before,
                   double rise, Incident *incident);
