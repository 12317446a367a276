#include "table/profile/annotation.h"

#include "base/alloc.h"
#include "table/profile/stack_search.h"

#include <stdlib.h>
#include <string.h>

static const HotFunction *host_of(const Profile *profile, const HotFunction *function) {
    uint32_t node = function->inlined ? stack_heaviest_frame(profile, function) : 0;
    while (profile->nodes[node].function && profile->nodes[node].function->inlined)
        node = profile->nodes[node].parent;
    return profile->nodes[node].function ? profile->nodes[node].function : function;
}

static HotInstruction *add_line(AnnotatedLines *lines, HotInstruction line) {
    RESERVE(lines->items, lines->capacity, lines->count + 1);
    lines->items[lines->count] = line;
    return &lines->items[lines->count++];
}

static void parse_listing(Annotation *annotation) {
    for (char *rest = annotation->listing, *line; (line = strsep(&rest, "\n")) && *line;) {
        const char *head = strsep(&line, "\t");
        const char *source = strsep(&line, "\t");
        if (!line || !*head)
            continue;
        if (*head == LISTING_NOTE)
            buffer_format(&annotation->notes, "%s%s", annotation->notes.length ? " " : "", line);
        else
            add_line(&annotation->parts[*head == LISTING_SOURCE ? ANNOTATION_SOURCE
                                                                : ANNOTATION_INSTRUCTIONS],
                     (HotInstruction){strtoull(head + 1, NULL, 16), line, .source = source});
    }
}

/* Both are in order of address. A sampled instruction that the listing lacks is shown all the same.
 */
static void weigh_instructions(Annotation *annotation) {
    const HotFunction *function = annotation->function;
    AnnotatedLines *lines = &annotation->parts[ANNOTATION_INSTRUCTIONS];
    const AnnotatedLines listed = *lines;
    *lines = (AnnotatedLines){0};
    size_t next = 0;
    for (size_t i = 0; i < function->instruction_count; i++) {
        const HotInstruction *sampled = &function->instructions[i];
        for (; next < listed.count && listed.items[next].address <= sampled->address; next++)
            if (listed.items[next].address < sampled->address)
                add_line(lines, listed.items[next]);
        add_line(lines, *sampled);
        annotation->weight += sampled->weight;
    }
    while (next < listed.count)
        add_line(lines, listed.items[next++]);
    free(listed.items);
}

/* A line whose file cannot be read has a share but no text. */
static void weigh_source(Annotation *annotation) {
    const HotFunction *function = annotation->function;
    AnnotatedLines *lines = &annotation->parts[ANNOTATION_SOURCE];
    for (size_t i = 0; i < function->instruction_count; i++) {
        const HotInstruction *sampled = &function->instructions[i];
        if (!*sampled->source)
            continue;
        size_t at = 0;
        while (at < lines->count && strcmp(lines->items[at].source, sampled->source) != 0)
            at++;
        HotInstruction *line =
            at < lines->count
                ? &lines->items[at]
                : add_line(lines, (HotInstruction){.text = "", .source = sampled->source});
        line->weight += sampled->weight;
        line->waited += sampled->waited;
    }
}

Annotation annotation_make(const Profile *profile, const HotFunction *function) {
    Annotation annotation = {.function = host_of(profile, function)};
    function = annotation.function;
    annotation.listing = alloc_string(function->listing ? function->listing : "");
    parse_listing(&annotation);
    weigh_instructions(&annotation);
    weigh_source(&annotation);
    for (AnnotatedLines *lines = annotation.parts; lines < annotation.parts + ANNOTATION_PARTS;
         lines++)
        for (size_t i = 0; i < lines->count; i++)
            lines->hottest =
                lines->items[i].weight > lines->items[lines->hottest].weight ? i : lines->hottest;
    if (function->kind != FUNCTION_USER)
        buffer_add(&annotation.notes,
                   "Only the code of programs can be shown, and not the kernel's.");
    else if (profile->off_cpu)
        buffer_add(&annotation.notes, "Time off the CPU is not spent in instructions.");
    else if (!function->instruction_count)
        buffer_add(&annotation.notes, function->own ? "Its code cannot be read."
                                                    : "No sample has fallen in its own code.");
    else if (!function->listing)
        buffer_add(&annotation.notes, "Only the instructions that have samples are shown.");
    return annotation;
}

void annotation_free(Annotation *annotation) {
    for (size_t i = 0; i < ANNOTATION_PARTS; i++)
        free(annotation->parts[i].items);
    buffer_free(&annotation->notes);
    free(annotation->listing);
    *annotation = (Annotation){0};
}

const HotFunction *annotation_find_function(const Profile *profile, const char *name) {
    const HotFunction *partly = NULL;
    for (size_t i = 0; i < profile->function_count; i++) {
        const HotFunction *function = &profile->functions[i];
        if (strcmp(function->name, name) == 0)
            return function;
        partly = !partly && stack_name_matches(function->name, name) ? function : partly;
    }
    return partly;
}
