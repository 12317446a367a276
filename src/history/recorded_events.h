/* Finds events by name in a recording. These functions stand in for the live feed's, so that a
 * replay never probes this machine. */
#pragma once

#include "base/string_list.h"
#include "history/player.h"

/* Set the first two members, and zero the rest. */
typedef struct {
    FrameSource *source;
    FrameRange range;
    Player player;    /* It stays at the first frame, which lists the events' spellings. */
    StringList names; /* The events asked for. An event's code is its index here. */
} RecordedEvents;

void recorded_events_builtin(RecordedEvents *events, EventId id, Event *event);
/* It accepts an event that was not recorded. A replay gives that one its note. */
bool recorded_events_parse(RecordedEvents *events, const char *spec, Event *event, Error *error);
/* Visits the events that -e added to the recording. */
void recorded_events_list(RecordedEvents *events, EventVisitor *visit, void *context);
void recorded_events_free(RecordedEvents *events);
