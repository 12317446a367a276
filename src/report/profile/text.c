#include "report/profile/writers.h"

#include "base/text.h"
#include "report/profile/data.h"
#include "report/profile/waits.h"
#include "report/top.h"
#include "table/profile/annotation.h"
#include "table/profile/calls.h"
#include "table/profile/weight.h"

#include <inttypes.h>
#include <stdlib.h>

/* A longer cell pushes the rest of its own line along, and no other. */
enum { PADDED_WIDTH_MAX = 60 };
enum { CALLERS_SHOWN = 3, FIGURES_WIDTH = 26 };

void profile_headline(const Profile *profile, Buffer *out) {
    buffer_add(out, profile->off_cpu ? "Time off the CPU of " : "Hot spots of ");
    if (profile->target)
        buffer_add(out, profile->target);
    else
        buffer_format(out, "PID %" PRId32, profile->pid);
    if (!profile->off_cpu)
        buffer_format(out, " on %s (%s)", profile->event, profile->scope);
    if (profile->precise)
        buffer_format(out, ", precise %d", profile->precise);
    buffer_add(out, ": ");
    if (profile->off_cpu)
        buffer_format(out, "%s, summed over threads, in ",
                      weight_text(profile->weight, profile->unit).text);
    buffer_format(out, "%" PRIu64 " sample%s, %" PRIu64 " lost", profile->samples,
                  profile->samples == 1 ? "" : "s", profile->lost);
    if (profile->counted > 0)
        buffer_format(out, ", covering %.0f%% of the %s", weight_coverage_percent(profile),
                      profile->unit == WEIGHT_EVENTS ? "events" : "CPU time");
}

static void add_line(Buffer *out, const char *prefix, const char *text, bool unicode) {
    if (!text)
        return;
    buffer_add(out, prefix);
    text_show(out, text, unicode);
    buffer_add(out, "\n");
}

static void add_cell(Buffer *out, const char *text, int width, bool unicode) {
    const int used = text_show(out, text, unicode);
    buffer_repeat(out, ' ', (size_t)(used < width ? width - used : 0) + 2);
}

static int widen(int width, const char *text, bool unicode) {
    const int needed = text_width(text, unicode);
    return needed > width && needed <= PADDED_WIDTH_MAX ? needed : width;
}

static void add_figures(const Profile *profile, const HotFunction *function, Buffer *out) {
    buffer_format(out, "%6.1f%% ", function->percent);
    if (profile->call_graph != CALL_GRAPH_NONE)
        buffer_format(out, "%6.1f%% ", function->total_percent);
    if (profile->data.source == ACCESSES_OF_TIME)
        buffer_format(out, "%7.1f%% ", weight_percent(function->waited, profile->weight));
    if (profile->off_cpu)
        buffer_format(out, "%8s  ", weight_text(function->own, profile->unit).text);
    else
        buffer_format(out, "%8" PRIu64 "  ", function->samples);
}

static void add_caller(const CallEdge *call, bool unicode, Buffer *out) {
    buffer_format(out, "%*s%6.1f%%", FIGURES_WIDTH, "",
                  weight_percent(call->weight, call->callee->total));
    add_line(out, " from ", call->caller->name, unicode);
}

static void add_table(const Profile *profile, size_t count, bool unicode, Buffer *out) {
    const HotFunction *functions = profile->functions;
    const bool has_calls = profile->call_graph != CALL_GRAPH_NONE;
    int name_width = text_width("FUNCTION", unicode);
    int source_width = text_width("SOURCE", unicode);
    for (size_t i = 0; i < count; i++) {
        name_width = widen(name_width, functions[i].name, unicode);
        source_width = widen(source_width, functions[i].source, unicode);
    }
    buffer_format(out, "%7s %s%s%8s  %-*s  %-*s  OBJECT\n", "SHARE", has_calls ? "  TOTAL " : "",
                  profile->data.source == ACCESSES_OF_TIME ? "~MEMWAIT " : "",
                  profile->off_cpu ? "TIME" : "SAMPLES", name_width, "FUNCTION", source_width,
                  "SOURCE");
    const CallEdges calls = has_calls ? calls_list(profile) : (CallEdges){0};
    for (size_t i = 0, call = 0; i < count; i++) {
        add_figures(profile, &functions[i], out);
        add_cell(out, functions[i].name, name_width, unicode);
        add_cell(out, *functions[i].source ? functions[i].source : "-", source_width, unicode);
        add_line(out, "", *functions[i].object ? functions[i].object : "-", unicode);
        for (const size_t first = call;
             call < calls.count && calls.items[call].callee == &functions[i]; call++)
            if (call < first + CALLERS_SHOWN)
                add_caller(&calls.items[call], unicode, out);
    }
    free(calls.items);
}

void profile_text(const Profile *profile, size_t top, Buffer *out) {
    const bool unicode = text_locale_is_utf8();
    Buffer headline = {0};
    profile_headline(profile, &headline);
    add_line(out, "WARNING: ", profile->fallback, unicode);
    add_line(out, "", headline.data, unicode);
    add_line(out, "Note: ", profile->notices, unicode);
    buffer_free(&headline);
    if (profile->function_count)
        add_table(profile, top_count(profile->function_count, top), unicode, out);
    else if (profile->off_cpu)
        buffer_add(out, "No samples: no thread left its CPU.\n");
    else
        buffer_add(out, "No samples: the process did not run, or did not cause this event.\n");
    profile_waits_text(profile, top, out);
    if (profile->reports_data)
        profile_data_text(profile, top, out);
    if (profile->annotated)
        profile_annotation_text(profile, annotation_find_function(profile, profile->annotated),
                                out);
}
