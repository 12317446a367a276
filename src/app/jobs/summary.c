/* --summary: lists the incidents of a recording. */
#include "app/jobs/jobs.h"

#include "base/clock.h"
#include "engine/incident_functions.h"
#include "history/incidents.h"

#include <stdlib.h>

enum { INCIDENTS_LISTED = 20 };

/* How often a long read looks for signals. */
static const double slice_seconds = 0.1;

static bool write_incidents(App *app, const SummaryList *summaries) {
    const Options *options = &app->options;
    const Error *failure = &replay_frames(app->replay)->failure;
    if (summaries->count == 0)
        return *failure->message
                   ? error_set(&app->error, "%s", failure->message)
                   : error_set(&app->error, "%s holds no interval to report", options->replay);
    const IncidentList list =
        incidents_find(summaries, options->top ? (size_t)options->top : INCIDENTS_LISTED);
    for (size_t i = 0; i < list.count; i++)
        incident_find_functions(replay_frames(app->replay), &list.items[i]);
    options->format->write_incidents(&list, cli_allows_unicode(options), &app->text);
    for (size_t i = 0; i < list.count; i++)
        for (size_t j = 0; j < list.items[i].function_count; j++)
            free(list.items[i].functions[j].name);
    free(list.items);
    return app_write(app, &app->text) &&
           (!*failure->message || error_set(&app->error, "%s", failure->message));
}

Status job_summary(App *app) {
    SummaryList summaries;
    summary_list_open(&summaries, app->replay);
    while (!app->stopping && summary_list_extend(&summaries, clock_steady() + slice_seconds))
        app_take_signals(app);
    if (replay_lost(summaries.reader) > 0)
        error_print("the recording is damaged, and its lost frames count as gaps");
    const bool written = app->stopping
                             ? error_set(&app->error, "stopped before the whole recording was read")
                             : write_incidents(app, &summaries);
    summary_list_close(&summaries);
    return written ? STATUS_OK : STATUS_FAILED;
}
