#include "history/recorded_events.h"

#include <stdio.h>
#include <string.h>

/* The decoded first frame; NULL if no frame can be decoded. */
static const Decoded *first_frame(RecordedEvents *events) {
    if (!events->player.decoder) {
        player_open(&events->player, events->source, NULL);
        player_go(&events->player, events->range.first, events->range.last);
    }
    return events->player.decoded ? decoder_state(events->player.decoder) : NULL;
}

/* Two spellings of one event get one code, by which the catalog knows them to be the same. */
static void name_event(RecordedEvents *events, const char *name, Event *event) {
    const size_t place = string_list_find(&events->names, name);
    if (place == events->names.count)
        string_list_add(&events->names, name);
    *event = (Event){.codes = {{.config = place}}, .counted_on = 1, .runs_on = 1};
    snprintf(event->name, sizeof event->name, "%s", name);
    strcpy(event->meaning, "an event of the recording");
}

void recorded_events_builtin(RecordedEvents *events, EventId id, Event *event) {
    name_event(events, schema_event_key(id, "").text, event);
}

bool recorded_events_parse(RecordedEvents *events, const char *spec, Event *event, Error *error) {
    if (!*spec || strlen(spec) > EVENT_SPEC_MAX)
        return error_set(error, "an event is spelled with 1 to %d bytes", EVENT_SPEC_MAX);
    const Decoded *state = first_frame(events);
    for (size_t i = 0; state && i < state->spellings.count; i++) {
        if (strcmp(state->spellings.items[i].spec, spec) == 0) {
            spec = state->keys[state->spellings.items[i].event].text;
            break;
        }
    }
    name_event(events, spec, event);
    return true;
}

void recorded_events_list(RecordedEvents *events, EventVisitor *visit, void *context) {
    const Decoded *state = first_frame(events);
    for (size_t i = 0; state && i < state->spellings.count; i++) {
        const Spelling *spelling = &state->spellings.items[i];
        visit(context,
              &(EventListing){spelling->spec, "recording", state->events[spelling->event].meaning});
    }
}

void recorded_events_free(RecordedEvents *events) {
    player_close(&events->player);
    string_list_free(&events->names);
}
