#include "report/incident_report.h"

#include "base/text.h"
#include "model/profile.h"
#include "report/json.h"
#include "report/report.h"
#include "table/format.h"

#include <inttypes.h>
#include <string.h>
#include <time.h>

static const struct {
    const char *name, *title;
    Format format;
    const char *unit;
} kinds[INCIDENT_KIND_COUNT] = {
    [INCIDENT_CPU] = {"cpu", "CPU", FORMAT_PERCENT, "% of a core"},
    [INCIDENT_MEMORY] = {"memory", "Memory", FORMAT_BYTES, " in use"},
    [INCIDENT_DISK] = {"disk", "Disk", FORMAT_BYTES, "/s"},
    [INCIDENT_NETWORK] = {"network", "Network", FORMAT_BYTES, "/s"},
    [INCIDENT_THROTTLED] = {"throttled", "Throttled", FORMAT_PERCENT, "% of a core held back"},
    [INCIDENT_OOM_KILL] = {"oom-kill", "OOM kill", FORMAT_INTEGER, " killed"},
};

/* The end has its date only if that differs. The zone is given, since the reader may be in another.
 */
static void add_period(Buffer *out, double from, double to) {
    const Formatted first = format_date_and_time(from);
    const Formatted last = format_date_and_time(to);
    const size_t date = sizeof "2026-12-25";
    const time_t seconds = (time_t)to;
    struct tm parts;
    char zone[16] = "";
    if (localtime_r(&seconds, &parts))
        strftime(zone, sizeof zone, "%Z", &parts);
    buffer_format(out, "%s to %s %s (%s)", first.text,
                  last.text + (strncmp(first.text, last.text, date) == 0 ? date : 0), zone,
                  to - from < 1 ? "under 1s" : format_span(to - from).text);
}

static void add_functions(Buffer *out, const Incident *incident, bool unicode) {
    if (!incident->has_stacks) {
        buffer_add(out, "   The recording has no stacks for it.\n");
        return;
    }
    buffer_format(out, "   Functions, from %" PRIu64 " sample%s%s%s\n", incident->samples,
                  incident->samples == 1 ? "" : "s",
                  incident->samples < PROFILE_TOO_FEW_SAMPLES ? " (too few to trust)" : "",
                  incident->function_count > 0 ? ":" : ": none stands out");
    for (size_t i = 0; i < incident->function_count; i++) {
        buffer_format(out, "   %3.0f%%  ", incident->functions[i].percent);
        text_show(out, incident->functions[i].name, unicode);
        buffer_add(out, "\n");
    }
}

static void add_incident(Buffer *out, const Incident *incident, size_t rank, bool unicode) {
    const Format format = kinds[incident->kind].format;
    buffer_format(out, "\n%zu. %s, ", rank, kinds[incident->kind].title);
    add_period(out, incident->from, incident->to);
    buffer_format(out, "\n   %s%s%s", incident->kind == INCIDENT_OOM_KILL ? "" : "Peak ",
                  format_value(incident->peak, format, STYLE_SHORT).text,
                  kinds[incident->kind].unit);
    if (incident->kind != INCIDENT_OOM_KILL)
        buffer_format(out, ", against a usual %s%.*s",
                      format_value((Value){incident->usual, 0}, format, STYLE_SHORT).text,
                      (int)strcspn(kinds[incident->kind].unit, " "), kinds[incident->kind].unit);
    buffer_add(out, "\n");
    for (size_t i = 0; i < incident->culprit_count; i++) {
        const Culprit *culprit = &incident->culprits[i];
        buffer_format(out, "   %3.0f%%  ", culprit->percent);
        text_show(out, culprit->comm, unicode);
        buffer_format(out, " (PID %d", culprit->pid);
        if (culprit->count > 1)
            buffer_format(out, " and %zu more", culprit->count - 1);
        buffer_add(out, ")\n");
    }
    if (incident->culprit_count == 0)
        buffer_add(out, "   No recorded process accounts for it.\n");
    else
        add_functions(out, incident, unicode);
}

void incidents_text(const IncidentList *list, bool unicode, Buffer *out) {
    if (list->count == 0)
        buffer_add(out, "No incidents from ");
    else
        buffer_format(out, "%zu incident%s from ", list->count, list->count == 1 ? "" : "s");
    add_period(out, list->from, list->to);
    if (list->gaps > 0)
        buffer_format(out, ", with %zu gap%s", list->gaps, list->gaps == 1 ? "" : "s");
    buffer_add(out, list->count > 1 ? ", worst first\n" : "\n");
    for (size_t i = 0; i < list->count; i++)
        add_incident(out, &list->items[i], i + 1, unicode);
    if (list->omitted > 0)
        buffer_format(out, "\nUp to %zu lesser ones are left out. --top lists more.\n",
                      list->omitted);
}

static void add_json_period(Buffer *out, double from, double to) {
    buffer_format(out, "\"from\":\"%s\",\"to\":\"%s\"", format_timestamp(from).text,
                  format_timestamp(to).text);
}

static void add_json_incident(Buffer *out, const Incident *incident) {
    buffer_format(out, "{\"kind\":\"%s\",", kinds[incident->kind].name);
    add_json_period(out, incident->from, incident->to);
    buffer_format(out, ",\"peak\":%.4g,\"usual\":%.4g,", incident->peak.number, incident->usual);
    if (incident->peak.notes)
        buffer_add(out, "\"notes\":{\"peak\":[\"approximate\"]},");
    buffer_add(out, "\"processes\":[");
    for (size_t i = 0; i < incident->culprit_count; i++) {
        const Culprit *culprit = &incident->culprits[i];
        buffer_format(out, "%s{\"PID\":%d,\"COMM\":", i ? "," : "", culprit->pid);
        json_string(out, culprit->comm);
        buffer_format(out, ",\"percent\":%.3g,\"count\":%zu}", culprit->percent, culprit->count);
    }
    buffer_format(out, "],\"samples\":%" PRId64 ",\"functions\":[",
                  incident->has_stacks ? (int64_t)incident->samples : -1);
    for (size_t i = 0; i < incident->function_count; i++) {
        buffer_format(out, "%s{\"name\":", i ? "," : "");
        json_string(out, incident->functions[i].name);
        buffer_format(out, ",\"percent\":%.3g}", incident->functions[i].percent);
    }
    buffer_add(out, "]}");
}

void incidents_json(const IncidentList *list, bool unicode, Buffer *out) {
    (void)unicode;
    buffer_format(out, "{\"version\":%d,", REPORT_VERSION);
    add_json_period(out, list->from, list->to);
    buffer_format(out, ",\"gaps\":%zu,\"omitted\":%zu,\"incidents\":[", list->gaps, list->omitted);
    for (size_t i = 0; i < list->count; i++) {
        buffer_add(out, i ? "," : "");
        add_json_incident(out, &list->items[i]);
    }
    buffer_add(out, "]}\n");
}
