#include "report/profile/data.h"

#include "base/text.h"
#include "report/top.h"
#include "table/profile/annotation.h"
#include "table/profile/data_words.h"
#include "table/profile/weight.h"

#include <inttypes.h>

enum { USERS_SHOWN = 3, SOURCE_WIDTH_MAX = 40 };

/* Moves the line to `out`, as harmless text. */
static void end_line(Buffer *line, Buffer *out) {
    buffer_trim_spaces(line);
    text_show(out, buffer_text(line), text_locale_is_utf8());
    buffer_add(out, "\n");
    buffer_free(line);
}

static void add_shares(const Profile *profile, uint64_t weight, uint64_t waited, uint64_t whole,
                       Buffer *line) {
    if (weight)
        buffer_format(line, "%6.1f%%", weight_percent(weight, whole));
    else
        buffer_repeat(line, ' ', sizeof "  SHARE" - 1);
    if (*weight_wait_title(profile))
        buffer_format(line, waited ? "%8.1f%%" : "         ", weight_percent(waited, whole));
}

static void add_item(const Profile *profile, const HotData *item, Buffer *out) {
    Buffer line = {0};
    add_shares(profile, item->weight, item->waited, profile->weight, &line);
    buffer_format(&line, " %6s %4s %6s  %-9s  ", data_size_text(item->reach).text,
                  data_cache_name(&profile->data, item), data_size_text(item->extent).text,
                  data_kind_name(item->kind));
    const int indent = (int)line.length;
    data_add_name(&profile->data, item, &line);
    end_line(&line, out);
    for (size_t i = 0; i < item->user_count && i < USERS_SHOWN; i++) {
        buffer_format(&line, "%*s%6.1f%% in %s", indent, "",
                      weight_percent(item->users[i].weight, item->weight),
                      item->users[i].function->name);
        end_line(&line, out);
    }
}

void profile_data_text(const Profile *profile, size_t top, Buffer *out) {
    const DataProfile *data = &profile->data;
    Buffer line = {0};
    buffer_add(out, "\n");
    data_add_sentence(profile, &line);
    end_line(&line, out);
    if (!data->count)
        return;
    buffer_format(out, "  SHARE%s ~REACH FITS   SIZE  KIND       DATA\n",
                  weight_wait_title(profile));
    for (size_t i = 0; i < top_count(data->count, top); i++)
        add_item(profile, &data->items[i], out);
    data_add_footnote(profile, &line);
    end_line(&line, out);
    if (data->line_count)
        buffer_add(out, "\n  SHARE  SHARING  THREADS  CACHE LINE OF\n");
    for (size_t i = 0; i < top_count(data->line_count, top); i++) {
        const SharedLine *shared = &data->lines[i];
        buffer_format(&line, "%6.1f%%  %-7s  %7zu  ",
                      weight_percent(shared->weight, profile->weight),
                      shared->same_bytes ? "true" : "false", shared->threads);
        data_add_fields(shared, &line);
        end_line(&line, out);
    }
}

static void add_part(const Profile *profile, const Annotation *annotation, AnnotationPart part,
                     Buffer *out) {
    const AnnotatedLines *lines = &annotation->parts[part];
    const bool has_addresses = part == ANNOTATION_INSTRUCTIONS;
    int width = 0;
    for (size_t i = 0; i < lines->count; i++) {
        const int needed = text_width(lines->items[i].source, true);
        width = needed > width && needed <= SOURCE_WIDTH_MAX ? needed : width;
    }
    if (lines->count)
        buffer_format(out, "\n  SHARE%s  %s\n", weight_wait_title(profile),
                      has_addresses ? "INSTRUCTIONS" : "SOURCE");
    for (size_t i = 0; i < lines->count; i++) {
        const HotInstruction *item = &lines->items[i];
        Buffer line = {0};
        add_shares(profile, item->weight, item->waited, annotation->weight, &line);
        if (width)
            buffer_format(&line, "  %-*s", width, item->source);
        if (has_addresses)
            buffer_format(&line, "  %6" PRIx64, item->address);
        buffer_format(&line, "  %s", item->text);
        end_line(&line, out);
    }
}

void profile_annotation_text(const Profile *profile, const HotFunction *function, Buffer *out) {
    if (!function)
        return;
    Annotation annotation = annotation_make(profile, function);
    Buffer line = {0};
    buffer_add(out, "\n");
    buffer_format(&line, "%s in %s has %.1f%% of the profile. The shares below are of that. %s",
                  annotation.function->name, annotation.function->object,
                  weight_percent(annotation.weight, profile->weight),
                  buffer_text(&annotation.notes));
    end_line(&line, out);
    add_part(profile, &annotation, ANNOTATION_SOURCE, out);
    add_part(profile, &annotation, ANNOTATION_INSTRUCTIONS, out);
    annotation_free(&annotation);
}
