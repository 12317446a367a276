#include "report/profile/writers.h"

#include "report/json.h"
#include "report/profile/data.h"
#include "report/profile/waits.h"
#include "report/top.h"
#include "table/profile/annotation.h"
#include "table/profile/calls.h"
#include "table/profile/weight.h"

#include <inttypes.h>
#include <stdlib.h>

static const char *const unit_names[] = {[WEIGHT_EVENTS] = "events",
                                         [WEIGHT_NANOSECONDS] = "nanoseconds",
                                         [WEIGHT_MICROSECONDS] = "microseconds"};

/* Takes the function's calls off the list at `*next`. */
static void add_callers(const HotFunction *function, const CallEdges *calls, size_t *next,
                        Buffer *out) {
    buffer_format(out, ",\"total_percent\":%.2f,\"callers\":[", function->total_percent);
    for (const size_t first = *next; *next < calls->count && calls->items[*next].callee == function;
         ++*next) {
        const CallEdge *call = &calls->items[*next];
        buffer_add(out, *next > first ? ",{\"name\":" : "{\"name\":");
        json_string(out, call->caller->name);
        buffer_format(out, ",\"percent\":%.2f}", weight_percent(call->weight, function->total));
    }
    buffer_add(out, "]");
}

void profile_json(const Profile *profile, size_t top, Buffer *out) {
    const bool has_calls = profile->call_graph != CALL_GRAPH_NONE;
    if (profile->pid) {
        buffer_format(out, "{\"version\":1,\"pid\":%" PRId32, profile->pid);
    } else {
        buffer_add(out, "{\"version\":1,\"pid\":null");
        json_text_member(out, "target", profile->target ? profile->target : "");
    }
    json_text_member(out, "event", profile->event);
    json_text_member(out, "scope", profile->scope);
    buffer_format(out, ",\"precise\":%d,\"samples\":%" PRIu64 ",\"lost\":%" PRIu64,
                  profile->precise, profile->samples, profile->lost);
    if (profile->counted > 0)
        buffer_format(out, ",\"coverage_percent\":%.1f", weight_coverage_percent(profile));
    if (has_calls || profile->off_cpu)
        buffer_format(out, ",\"weight\":%" PRIu64 ",\"unit\":\"%s\"", profile->weight,
                      unit_names[profile->unit]);
    json_text_member(out, "fallback", profile->fallback);
    json_text_member(out, "caveat", profile->notices);
    buffer_add(out, ",\"functions\":[");
    const CallEdges calls = has_calls ? calls_list(profile) : (CallEdges){0};
    for (size_t i = 0, call = 0; i < top_count(profile->function_count, top); i++) {
        const HotFunction *function = &profile->functions[i];
        buffer_add(out, i ? ",{\"name\":" : "{\"name\":");
        json_string(out, function->name);
        json_text_member(out, "object", function->object);
        json_text_member(out, "source", function->source);
        buffer_format(out, ",\"samples\":%" PRIu64 ",\"percent\":%.2f", function->samples,
                      function->percent);
        if (profile->data.source == ACCESSES_OF_TIME)
            buffer_format(out, ",\"memory_wait_percent\":%.2f",
                          weight_percent(function->waited, profile->weight));
        if (has_calls)
            add_callers(function, &calls, &call, out);
        buffer_add(out, "}");
    }
    free(calls.items);
    buffer_add(out, "]");
    if (profile->off_cpu)
        profile_waits_json(profile, top, out);
    if (profile->reports_data)
        profile_data_json(profile, top, out);
    if (profile->annotated)
        profile_annotation_json(profile, annotation_find_function(profile, profile->annotated),
                                out);
    buffer_add(out, "}\n");
}
