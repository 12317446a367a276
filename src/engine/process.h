/* The screen's actions on a process, such as signals, and its inspections, such as open files. */
#pragma once

#include "engine/engine.h"
#include "model/request.h"

/* Why the table's processes cannot be acted on; NULL if they can. */
const char *engine_why_read_only(const Engine *engine);

/* These check first that the target's PID still means the same task. */
bool engine_control(Engine *engine, const Target *target, const Control *control, Error *error);
/* Fills in the present value of `control->kind`. */
bool engine_read_control(Engine *engine, const Target *target, Control *control, Error *error);

/* Starts reading in the background. */
Inspection *engine_inspect(Engine *engine, TaskKey process, InspectionTopic topic);
/* Adds the lines that have come since the last call. It never waits. */
InspectionState engine_take_inspection(Inspection *inspection, StringList *lines, Error *error);
void engine_end_inspection(Inspection *inspection);
