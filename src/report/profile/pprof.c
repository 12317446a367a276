/* A profile as a gzipped message of pprof's profile.proto. */
#include "report/profile/writers.h"

#include "base/alloc.h"
#include "base/gzip.h"
#include "base/text.h"
#include "base/text_index.h"

#include <stdlib.h>
#include <string.h>

/* The numbers of the fields, message by message. */
enum {
    PROFILE_SAMPLE_TYPE = 1,
    PROFILE_SAMPLE = 2,
    PROFILE_MAPPING = 3,
    PROFILE_LOCATION = 4,
    PROFILE_FUNCTION = 5,
    PROFILE_STRING = 6,
    PROFILE_PERIOD_TYPE = 11,
    PROFILE_COMMENT = 13,
};
enum { VALUE_TYPE = 1, VALUE_UNIT = 2 };
enum { SAMPLE_LOCATION = 1, SAMPLE_VALUE = 2, SAMPLE_LABEL = 3 };
enum { LABEL_KEY = 1, LABEL_TEXT = 2, LABEL_NUMBER = 3 };
enum { MAPPING_ID = 1, MAPPING_FILE = 5, MAPPING_HAS_FUNCTIONS = 7 };
enum { LOCATION_ID = 1, LOCATION_MAPPING = 2, LOCATION_LINE = 4 };
enum { LINE_FUNCTION = 1 };
enum { FUNCTION_ID = 1, FUNCTION_NAME = 2, FUNCTION_FILE = 4 };

enum { WIRE_VARINT = 0, WIRE_BYTES = 2, WIRE_TYPE_BITS = 3 };

typedef struct {
    const Profile *profile;
    Buffer whole;
    TextIndex strings, objects;
} PprofWriter;

static void add_varint(Buffer *out, uint64_t number) {
    for (; number >= 0x80; number >>= 7)
        buffer_repeat(out, (char)(number | 0x80), 1);
    buffer_repeat(out, (char)number, 1);
}

static void add_number(Buffer *out, unsigned field, uint64_t number) {
    add_varint(out, field << WIRE_TYPE_BITS | WIRE_VARINT);
    add_varint(out, number);
}

/* It frees `bytes`. */
static void add_bytes(Buffer *out, unsigned field, Buffer *bytes) {
    add_varint(out, field << WIRE_TYPE_BITS | WIRE_BYTES);
    add_varint(out, bytes->length);
    buffer_append(out, buffer_text(bytes), bytes->length);
    buffer_free(bytes);
}

/* A string is written when it is first used, since fields may come in any order. */
static size_t string_number(PprofWriter *writer, const char *text) {
    const size_t known = writer->strings.count;
    const size_t number = text_index_add(&writer->strings, text);
    if (number == known) {
        Buffer clean = {0};
        text_clean(&clean, text);
        add_bytes(&writer->whole, PROFILE_STRING, &clean);
    }
    return number;
}

static void add_value_type(PprofWriter *writer, unsigned field) {
    static const char *const units[] = {[WEIGHT_EVENTS] = "count",
                                        [WEIGHT_NANOSECONDS] = "nanoseconds",
                                        [WEIGHT_MICROSECONDS] = "microseconds"};
    const Profile *profile = writer->profile;
    const bool is_cpu_time = profile->unit == WEIGHT_NANOSECONDS;
    Buffer type = {0};
    add_number(&type, VALUE_TYPE, string_number(writer, is_cpu_time ? "cpu" : profile->event));
    add_number(&type, VALUE_UNIT, string_number(writer, units[profile->unit]));
    add_bytes(&writer->whole, field, &type);
}

static size_t mapping_id(PprofWriter *writer, const char *object) {
    const size_t known = writer->objects.count;
    const size_t id = text_index_add(&writer->objects, object) + 1;
    if (id > known) {
        Buffer mapping = {0};
        add_number(&mapping, MAPPING_ID, id);
        add_number(&mapping, MAPPING_FILE, string_number(writer, object));
        add_number(&mapping, MAPPING_HAS_FUNCTIONS, true);
        add_bytes(&writer->whole, PROFILE_MAPPING, &mapping);
    }
    return id;
}

/* Each function has one location, with the same ID. */
static void add_function(PprofWriter *writer, const HotFunction *function, size_t id) {
    const char *colon = strrchr(function->source, ':');
    char *file = alloc_substring(function->source, colon ? (size_t)(colon - function->source) : 0);
    Buffer message = {0};
    add_number(&message, FUNCTION_ID, id);
    add_number(&message, FUNCTION_NAME, string_number(writer, function->name));
    add_number(&message, FUNCTION_FILE, string_number(writer, file));
    add_bytes(&writer->whole, PROFILE_FUNCTION, &message);
    free(file);
    Buffer line = {0};
    add_number(&line, LINE_FUNCTION, id);
    add_number(&message, LOCATION_ID, id);
    add_number(&message, LOCATION_MAPPING, mapping_id(writer, function->object));
    add_bytes(&message, LOCATION_LINE, &line);
    add_bytes(&writer->whole, PROFILE_LOCATION, &message);
}

static void add_label(PprofWriter *writer, Buffer *sample, const char *key, unsigned field,
                      uint64_t value) {
    Buffer label = {0};
    add_number(&label, LABEL_KEY, string_number(writer, key));
    add_number(&label, field, value);
    add_bytes(sample, SAMPLE_LABEL, &label);
}

static void add_sample(PprofWriter *writer, const StackNode *node) {
    const Profile *profile = writer->profile;
    Buffer sample = {0};
    add_number(&sample, SAMPLE_VALUE, node->own);
    for (; node->function; node = &profile->nodes[node->parent])
        add_number(&sample, SAMPLE_LOCATION, (uint64_t)(node->function - profile->functions) + 1);
    add_label(writer, &sample, "thread", LABEL_TEXT, string_number(writer, node->name));
    const Location *thread = node->thread;
    if (thread && thread->start) {
        add_label(writer, &sample, "process", LABEL_TEXT, string_number(writer, thread->object));
        add_label(writer, &sample, "pid", LABEL_NUMBER, thread->start >> 32);
        add_label(writer, &sample, "tid", LABEL_NUMBER, thread->start & UINT32_MAX);
    }
    add_bytes(&writer->whole, PROFILE_SAMPLE, &sample);
}

void profile_pprof(const Profile *profile, size_t top, Buffer *out) {
    (void)top;
    PprofWriter writer = {.profile = profile};
    string_number(&writer, "");
    add_value_type(&writer, PROFILE_SAMPLE_TYPE);
    add_value_type(&writer, PROFILE_PERIOD_TYPE);
    Buffer headline = {0};
    profile_headline(profile, &headline);
    const char *const comments[] = {headline.data, profile->fallback, profile->notices};
    for (size_t i = 0; i < LENGTH(comments); i++)
        if (comments[i])
            add_number(&writer.whole, PROFILE_COMMENT, string_number(&writer, comments[i]));
    for (size_t i = 0; i < profile->function_count; i++)
        add_function(&writer, &profile->functions[i], i + 1);
    for (size_t i = 1; i < profile->node_count; i++)
        if (profile->nodes[i].own > 0)
            add_sample(&writer, &profile->nodes[i]);
    gzip_add(out, &writer.whole);
    buffer_free(&headline);
    buffer_free(&writer.whole);
    text_index_free(&writer.strings);
    text_index_free(&writer.objects);
}
