#include "engine/process.h"

#include "engine/state.h"
#include "platform/control.h"
#include "platform/inspection.h"

const char *engine_why_read_only(const Engine *engine) {
    if (engine_snapshot(engine)->past)
        return "this is the past";
    return engine_snapshot(engine)->offline ? notes_first(NOTE_OFFLINE)->meaning : NULL;
}

static bool may_act(const Engine *engine, Error *error) {
    const char *why = engine_why_read_only(engine);
    return !why || error_set(error, "%s", why);
}

bool engine_control(Engine *engine, const Target *target, const Control *control, Error *error) {
    return may_act(engine, error) && control_set(target, control, error);
}

bool engine_read_control(Engine *engine, const Target *target, Control *control, Error *error) {
    return may_act(engine, error) && control_get(target, control, error);
}

Inspection *engine_inspect(Engine *engine, TaskKey process, InspectionTopic topic) {
    return inspection_start(engine->live->proc_root, process, topic);
}

InspectionState engine_take_inspection(Inspection *inspection, StringList *lines, Error *error) {
    return inspection_take(inspection, lines, error);
}

void engine_end_inspection(Inspection *inspection) {
    inspection_close(inspection);
}
