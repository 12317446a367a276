#include "report/event_list.h"

#include "base/text.h"
#include "report/json.h"

#include <inttypes.h>
#include <string.h>

enum { SPEC_WIDTH = 30, SOURCE_WIDTH = 9 };

static void add_listing(void *out, const EventListing *listing) {
    Buffer line = {0};
    buffer_format(&line, "%-*s %-*s %s", SPEC_WIDTH, listing->spec, SOURCE_WIDTH, listing->source,
                  listing->description);
    for (char *at = strpbrk(line.data, "\n\t"); at; at = strpbrk(at, "\n\t"))
        *at = ' ';
    text_clean(out, line.data);
    buffer_add(out, "\n");
    buffer_free(&line);
}

void event_list_report(Engine *engine, Buffer *out) {
    add_listing(out, &(EventListing){"EVENT", "SOURCE", "DESCRIPTION"});
    engine_list_events(engine, add_listing, out);
}

static const char *json_bool(bool value) {
    return value ? "true" : "false";
}

static void add_json_code(const EventCode *code, Buffer *out) {
    buffer_format(out, "\"type\":%" PRIu32 ",\"config\":\"0x%" PRIx64 "\"", code->type,
                  code->config);
    if (code->config1)
        buffer_format(out, ",\"config1\":\"0x%" PRIx64 "\"", code->config1);
    if (code->config2)
        buffer_format(out, ",\"config2\":\"0x%" PRIx64 "\"", code->config2);
}

/* `runs_on` has a bit for each type of core, and `counted_on` for those that can count the event.
 */
static void add_json_core_types(const Event *event, Buffer *out) {
    buffer_add(out, ",\"core_types\":[");
    for (size_t i = 0; event->runs_on >> i; i++) {
        const bool counted = event->counted_on >> i & 1;
        buffer_format(out, "%s%s", i ? "," : "", counted ? "{" : "null");
        if (counted) {
            add_json_code(&event->codes[i], out);
            buffer_add(out, "}");
        }
    }
    buffer_add(out, "]");
}

void event_explain_json(const Event *event, Buffer *out) {
    buffer_add(out, "{\"version\":1,\"event\":");
    json_string(out, event->name);
    buffer_add(out, ",");
    if (event->counted_on)
        add_json_code(&event->codes[__builtin_ctz(event->counted_on)], out);
    else
        buffer_add(out, "\"type\":null,\"config\":null");
    buffer_format(out, ",\"exclude_user\":%s,\"exclude_kernel\":%s,\"precise\":",
                  json_bool(event->exclude_user), json_bool(event->exclude_kernel));
    /* For `:P` sampling starts at the highest level and steps down. */
    if (event->precise == EVENT_PRECISE_MOST)
        buffer_format(out, "%d,\"precise_most\":true", EVENT_PRECISE_MOST - 1);
    else
        buffer_format(out, "%d", event->precise);
    if (event->runs_on > 1)
        add_json_core_types(event, out);
    buffer_add(out, ",\"meaning\":");
    json_string(out, event->meaning);
    if (event->notes)
        buffer_format(out, ",\"notes\":[\"%s\"]", notes_first(event->notes)->name);
    buffer_add(out, "}\n");
}

static void add_text_code(const EventCode *code, Buffer *out) {
    buffer_format(out, "type %" PRIu32 ", config 0x%" PRIx64, code->type, code->config);
    if (code->config1)
        buffer_format(out, ", config1 0x%" PRIx64, code->config1);
    if (code->config2)
        buffer_format(out, ", config2 0x%" PRIx64, code->config2);
}

void event_explain_text(const Event *event, Buffer *out) {
    buffer_add(out, "event     ");
    text_clean(out, event->name);
    buffer_format(out,
                  "\nstatus    %s: ", event->notes ? notes_first(event->notes)->name : "works");
    text_clean(out, event->meaning);
    for (size_t i = 0; event->runs_on >> i; i++) {
        buffer_add(out, "\nencoding  ");
        if (event->runs_on > 1)
            buffer_format(out, "core type %zu: ", i + 1);
        if (event->counted_on >> i & 1)
            add_text_code(&event->codes[i], out);
        else
            buffer_add(out, "none");
    }
    buffer_format(out, "\nscope     %s\nprecise   ", event_scope_name(event));
    if (event->precise == EVENT_PRECISE_MOST)
        buffer_add(out, "the most that the CPU allows\n");
    else
        buffer_format(out, "%d\n", event->precise);
}
