#include "report/profile/data.h"

#include "report/json.h"
#include "report/top.h"
#include "table/profile/annotation.h"
#include "table/profile/data_words.h"

#include <inttypes.h>

static void add_shares(const Profile *profile, uint64_t weight, uint64_t waited, uint64_t whole,
                       Buffer *out) {
    buffer_format(out, ",\"percent\":%.2f", weight_percent(weight, whole));
    if (profile->data.source == ACCESSES_OF_TIME)
        buffer_format(out, ",\"memory_wait_percent\":%.2f", weight_percent(waited, whole));
}

static void add_bytes(const char *prefix, uint64_t bytes, Buffer *out) {
    buffer_add(out, prefix);
    buffer_format(out, bytes ? "%" PRIu64 : "null", bytes);
}

static void add_item(const Profile *profile, const HotData *item, Buffer *out) {
    json_string(out, item->name);
    buffer_format(out, ",\"kind\":\"%s\",\"pid\":%" PRId32, data_kind_name(item->kind), item->pid);
    add_shares(profile, item->weight, item->waited, profile->weight, out);
    add_bytes(",\"reach\":", item->reach, out);
    add_bytes(",\"size\":", item->extent, out);
    buffer_add(out, ",\"functions\":[");
    for (size_t i = 0; i < item->user_count; i++) {
        buffer_add(out, i ? ",{\"name\":" : "{\"name\":");
        json_string(out, item->users[i].function->name);
        buffer_format(out, ",\"percent\":%.2f}",
                      weight_percent(item->users[i].weight, item->weight));
    }
    buffer_add(out, "]}");
}

static void add_line(const Profile *profile, const SharedLine *line, Buffer *out) {
    buffer_format(out, "{\"sharing\":\"%s\",\"fields\":[", line->same_bytes ? "true" : "false");
    for (size_t i = 0; i < line->field_count; i++) {
        buffer_add(out, i ? "," : "");
        json_string(out, line->fields[i]);
    }
    buffer_format(out, "],\"pid\":%" PRId32 ",\"threads\":%zu,\"percent\":%.2f}", line->pid,
                  line->threads, weight_percent(line->weight, profile->weight));
}

void profile_data_json(const Profile *profile, size_t top, Buffer *out) {
    const DataProfile *data = &profile->data;
    Buffer sentence = {0};
    data_add_sentence(profile, &sentence);
    buffer_add(out, ",\"finding\":");
    json_string(out, buffer_text(&sentence));
    buffer_free(&sentence);
    if (data->source == ACCESSES_OF_TIME)
        buffer_format(out,
                      ",\"memory_wait\":{\"percent\":%.2f,\"unjudged_percent\":%.2f,\"notes\":["
                      "\"approximate\"%s]}",
                      weight_percent(data->waited, profile->weight),
                      weight_percent(data->unjudged, profile->weight),
                      data_wait_is_partial(profile) ? ",\"partial\"" : "");
    for (size_t level = 0; level < CACHE_LEVELS; level++)
        add_bytes(level ? "," : ",\"caches\":[", data->caches[level], out);
    buffer_format(out, "],\"untraced_percent\":%.2f,\"data\":[",
                  weight_percent(data->untraced, profile->weight));
    for (size_t i = 0; i < top_count(data->count, top); i++) {
        buffer_add(out, i ? ",{\"name\":" : "{\"name\":");
        add_item(profile, &data->items[i], out);
    }
    buffer_add(out, "],\"shared_lines\":[");
    for (size_t i = 0; i < top_count(data->line_count, top); i++) {
        buffer_add(out, i ? "," : "");
        add_line(profile, &data->lines[i], out);
    }
    buffer_add(out, "]");
}

void profile_annotation_json(const Profile *profile, const HotFunction *function, Buffer *out) {
    static const char *const keys[ANNOTATION_PARTS] = {"lines", "instructions"};
    buffer_add(out, function ? ",\"annotation\":{\"name\":" : ",\"annotation\":null");
    if (!function)
        return;
    Annotation annotation = annotation_make(profile, function);
    json_string(out, annotation.function->name);
    buffer_format(out, ",\"percent\":%.2f", weight_percent(annotation.weight, profile->weight));
    if (annotation.notes.length) {
        buffer_add(out, ",\"caveat\":");
        json_string(out, annotation.notes.data);
    }
    for (AnnotationPart part = 0; part < ANNOTATION_PARTS; part++) {
        buffer_format(out, ",\"%s\":[", keys[part]);
        for (size_t i = 0; i < annotation.parts[part].count; i++) {
            const HotInstruction *line = &annotation.parts[part].items[i];
            buffer_add(out, i ? ",{" : "{");
            if (part == ANNOTATION_INSTRUCTIONS)
                buffer_format(out, "\"address\":\"0x%" PRIx64 "\",", line->address);
            buffer_add(out, "\"source\":");
            json_string(out, line->source);
            buffer_add(out, ",\"text\":");
            json_string(out, line->text);
            add_shares(profile, line->weight, line->waited, annotation.weight, out);
            buffer_add(out, "}");
        }
        buffer_add(out, "]");
    }
    buffer_add(out, "}");
    annotation_free(&annotation);
}
