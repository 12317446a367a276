/* The event browser. What is typed both searches the list and can be added as it stands. */
#include "base/alloc.h"
#include "table/filter.h"
#include "ui/setup/setup.h"
#include "ui/table/screen_edit.h"
#include "ui/table/status.h"
#include "ui/widgets/prompt.h"

#include <stdlib.h>
#include <string.h>

static void add_entry(void *context, const EventListing *listing) {
    Setup *setup = context;
    RESERVE(setup->events, setup->event_capacity, setup->event_count + 1);
    setup->events[setup->event_count++] =
        (EventEntry){.spec = alloc_string(listing->spec),
                     .description = alloc_format("%s: %s", listing->source, listing->description)};
}

void setup_free_events(Setup *setup) {
    for (size_t i = 0; i < setup->event_count; i++) {
        free(setup->events[i].spec);
        free(setup->events[i].description);
        free(setup->events[i].why);
    }
    free(setup->events);
    free(setup->matches);
    buffer_free(&setup->query);
}

/* The exact name first, then names that match, then descriptions. Past them, the text as typed. */
static void search(Setup *setup) {
    const char *query = buffer_text(&setup->query);
    bool exact = !*query;
    setup->match_count = 0;
    for (int pass = 0; pass < 3; pass++) {
        for (size_t i = 0; i < setup->event_count; i++) {
            const EventEntry *entry = &setup->events[i];
            const int rank = strcmp(query, entry->spec) == 0                          ? 0
                             : filter_matches(query, entry->spec)                     ? 1
                             : pass == 2 && filter_matches(query, entry->description) ? 2
                                                                                      : 3;
            exact = exact || rank == 0;
            if (rank == pass)
                setup->matches[setup->match_count++] = i;
        }
    }
    if (!exact)
        setup->matches[setup->match_count++] = setup->event_count;
}

static void try_event(Engine *engine, EventEntry *entry) {
    Event event;
    Error error;
    const bool parsed = engine_parse_event(engine, entry->spec, &event, &error);
    entry->tried = true;
    entry->notes = parsed ? event.notes : NOTE_UNSUPPORTED;
    if (entry->notes)
        entry->why = alloc_string(parsed ? event.meaning : error.message);
}

static void list_events(Ui *ui, Setup *setup) {
    if (!setup->matches) {
        engine_list_events(ui->engine, add_entry, setup);
        setup->matches = alloc_array(setup->event_count + 1, sizeof *setup->matches);
        search(setup);
    }
    /* The cursor is always in sight, so these are all that can be. */
    const size_t cursor = *setup_cursor(setup);
    const size_t first = cursor > SETUP_LINES_MAX ? cursor - SETUP_LINES_MAX : 0;
    for (size_t i = first; i < setup->match_count && i < cursor + SETUP_LINES_MAX; i++)
        if (setup->matches[i] < setup->event_count && !setup->events[setup->matches[i]].tried)
            try_event(ui->engine, &setup->events[setup->matches[i]]);
}

static size_t count_events(Ui *ui, Setup *setup, size_t pane) {
    (void)ui;
    (void)pane;
    return setup->match_count;
}

static const char *spec_at(const Setup *setup, size_t index) {
    return setup->matches[index] < setup->event_count ? setup->events[setup->matches[index]].spec
                                                      : buffer_text(&setup->query);
}

static const char *column_name(Setup *setup, size_t index) {
    buffer_truncate(&setup->text, 0);
    buffer_format(&setup->text, "{%s}", spec_at(setup, index));
    return setup->text.data;
}

static SetupItem event_item(Ui *ui, Setup *setup, size_t pane, size_t index) {
    (void)pane;
    SetupItem item = {.box = BOX_EMPTY, .name = spec_at(setup, index), .status = ""};
    item.text = item.hint = "As typed, in perf's spelling";
    if (setup->matches[index] < setup->event_count) {
        const EventEntry *entry = &setup->events[setup->matches[index]];
        item.text = entry->description;
        item.hint = entry->why ? entry->why : entry->description;
        if (entry->tried)
            setup_set_status(&item, entry->notes);
    }
    const ColumnList *shown = &engine_plan(ui->engine)->columns;
    const char *name = column_name(setup, index);
    for (size_t i = 0; i < shown->count; i++)
        item.box = strcmp(shown->items[i]->name, name) == 0 ? BOX_TICKED : item.box;
    return item;
}

static void event_input(Ui *ui, Setup *setup, Input input) {
    if (prompt_edit(&setup->query, &(size_t){setup->query.length}, input) == EDIT_CHANGED) {
        search(setup);
        *setup_cursor(setup) = 0;
    }
    if (input.code != INPUT_ENTER || setup->match_count == 0)
        return;
    Error error;
    const Column *column =
        catalog_find(engine_catalog(ui->engine), column_name(setup, *setup_cursor(setup)), &error);
    if (!column)
        ui_say(ui, LOOK_BAD, "%s", error.message);
    else
        (screen_shows(ui, column) ? screen_remove_column : screen_add_column)(ui, column);
    if (column && screen_shows(ui, column) && status_why_missing(ui, column))
        ui_say(ui, LOOK_WARNING, "%s is -1: %s.", column->name, status_why_missing(ui, column));
}

const SetupPage setup_events_page = {
    .name = "Events",
    .titles = {"Type to search: "},
    .name_width = 34,
    .status_width = 11,
    .bar = SETUP_BAR({"Enter", "Toggle", INPUT_ENTER}),
    .fill = list_events,
    .count = count_events,
    .item = event_item,
    .input = event_input,
    .takes_text = true,
};
