#include "history/store/reader.h"

#if HAVE_SQLITE && HAVE_ZSTD

#include "base/alloc.h"
#include "history/compression.h"
#include "history/schema.h"
#include "history/store/database.h"

#include <stdlib.h>

enum {
    SEARCH_MAX = 100000,    /* Numbers in a row that are tried for a frame that may not exist. */
    LOST_RUN_MAX = 1 << 21, /* The same for frames that the file says it had. */
};

/* What is known of a damaged file. It is surveyed when damage first shows. */
typedef struct {
    bool done;
    FrameRange range; /* Of the frames that the file had. */
    bool first_sure,
        last_sure;        /* Otherwise that end is only the furthest frame that can be read. */
    FrameLabel *readable; /* They stand in for the index of times. */
    size_t count, capacity;
} DamageSurvey;

typedef struct {
    FrameSource source;
    const char *path;
    Database *database;
    Compression *compression;
    Buffer compressed;
    DamageSurvey survey;
} RecordingReader;

/* The second parameter says whether the frame's bytes are wanted. */
#define SELECT_FRAME "SELECT number, start, time, CASE WHEN ?2 THEN data END FROM frames "

static const char *const by_number[] = {
    [FRAMES_FORWARD] = SELECT_FRAME "WHERE number >= ?1 ORDER BY number LIMIT 1",
    [FRAMES_BACKWARD] = SELECT_FRAME "WHERE number <= ?1 ORDER BY number DESC LIMIT 1",
};

static const char *const by_time[] = {
    [FRAMES_FORWARD] = SELECT_FRAME "WHERE time >= ?1 ORDER BY time LIMIT 1",
    [FRAMES_BACKWARD] = SELECT_FRAME "WHERE time <= ?1 ORDER BY time DESC LIMIT 1",
};

static bool is_valid(FrameRange range) {
    return range.first >= 1 && range.first <= range.last && range.last < FRAME_NUMBER_MAX;
}

static SqlResult select_frame(RecordingReader *reader, const char *statement, int64_t bound,
                              FrameLabel *label, Buffer *bytes) {
    SqlRow row = {.blob = &reader->compressed};
    const SqlResult result = database_query(reader->database, statement,
                                            (SqlRow){.numbers = {bound, bytes != NULL}}, &row);
    if (result == SQL_FAILED)
        database_explain(reader->database, "read", &reader->source.failure);
    if (result != SQL_ROW)
        return result;
    *label = (FrameLabel){row.numbers[0], row.numbers[1],
                          fmin(fmax((double)row.numbers[2] / 1000, 0), 1e12)};
    if (label->start < 1 || label->start > label->number)
        label->start = label->number;
    if (bytes)
        compression_decompress(reader->compression, row.blob->data, row.blob->length, bytes);
    return is_valid((FrameRange){label->number, label->number}) ? SQL_ROW : SQL_DAMAGED;
}

static SqlResult select_by_number(RecordingReader *reader, int64_t number, FrameDirection way,
                                  FrameLabel *label, Buffer *bytes) {
    const SqlResult result = select_frame(reader, by_number[way], number, label, bytes);
    if (result != SQL_ROW)
        return result;
    const bool wrong_side = way == FRAMES_FORWARD ? label->number < number : label->number > number;
    return wrong_side ? SQL_DAMAGED : SQL_ROW;
}

/* Files of earlier releases lack the table `extent`, or may have outgrown it. */
static void find_ends(RecordingReader *reader, DamageSurvey *survey) {
    static const char stated[] = "SELECT first, last FROM extent";
    static const char earliest[] = "SELECT number FROM frames ORDER BY time LIMIT 1";
    SqlRow row = {0};
    database_query(reader->database, stated, (SqlRow){0}, &row);
    survey->range = (FrameRange){row.numbers[0], row.numbers[1]};
    survey->first_sure = survey->last_sure = is_valid(survey->range);
    if (!survey->first_sure) {
        const bool indexed =
            database_query(reader->database, earliest, (SqlRow){0}, &row) == SQL_ROW &&
            is_valid((FrameRange){row.numbers[0], row.numbers[0]});
        survey->range = (FrameRange){indexed ? row.numbers[0] : 1, 0};
    }
    FrameLabel label;
    if (select_by_number(reader, 1, FRAMES_FORWARD, &label, NULL) == SQL_ROW) {
        survey->range.first = label.number;
        survey->first_sure = true;
    }
    if (select_by_number(reader, survey->range.last + 1, FRAMES_FORWARD, &label, NULL) == SQL_ROW)
        survey->last_sure = false;
    if (select_by_number(reader, FRAME_NUMBER_MAX, FRAMES_BACKWARD, &label, NULL) == SQL_ROW) {
        survey->range.last = label.number;
        survey->last_sure = true;
    }
}

static const DamageSurvey *survey_damage(RecordingReader *reader) {
    DamageSurvey *survey = &reader->survey;
    if (survey->done)
        return survey;
    survey->done = true;
    find_ends(reader, survey);
    const int64_t most_missing = survey->last_sure ? LOST_RUN_MAX : SEARCH_MAX;
    int64_t last_readable = survey->range.first - 1;
    int64_t number = survey->range.first;
    for (; number - last_readable <= most_missing; number++) {
        if (survey->last_sure && number > survey->range.last)
            return survey;
        FrameLabel label;
        const SqlResult result = select_by_number(reader, number, FRAMES_FORWARD, &label, NULL);
        if (result == SQL_DAMAGED)
            continue;
        if (result != SQL_ROW)
            break;
        if (survey->count == 0 && !survey->first_sure)
            survey->range.first = label.number;
        RESERVE(survey->readable, survey->capacity, survey->count + 1);
        survey->readable[survey->count++] = label;
        last_readable = number = label.number;
    }
    survey->range.last = last_readable;
    survey->last_sure = false;
    return survey;
}

static void report_unknown_loss(RecordingReader *reader) {
    error_set(&reader->source.failure,
              "cannot read all of %s: it is damaged, and the number of frames lost is unknown",
              reader->path);
}

/* Each frame that a damaged page held is given as a damaged frame, so that it is counted once. */
static bool read_frame(FrameSource *source, int64_t number, FrameDirection way, FrameLabel *label,
                       Buffer *bytes) {
    RecordingReader *reader = (RecordingReader *)source;
    if (bytes)
        buffer_truncate(bytes, 0);
    const SqlResult result = select_by_number(reader, number, way, label, bytes);
    if (result != SQL_DAMAGED)
        return result == SQL_ROW;
    const DamageSurvey *survey = survey_damage(reader);
    const FrameRange range = survey->range;
    const bool is_before = number < range.first;
    const bool is_after = number > range.last;
    if ((is_before && !survey->first_sure) || (is_after && !survey->last_sure))
        report_unknown_loss(reader);
    if (!is_valid(range) || (way == FRAMES_FORWARD ? is_after : is_before))
        return false;
    if (is_before || is_after)
        return read_frame(source, is_before ? range.first : range.last, way, label, bytes);
    if (bytes)
        buffer_truncate(bytes, 0);
    *label = (FrameLabel){number, number, 0};
    return true;
}

static bool find(FrameSource *source, double time, FrameDirection way, FrameLabel *label) {
    RecordingReader *reader = (RecordingReader *)source;
    const int64_t bound = sql_milliseconds(time);
    const SqlResult result = select_frame(reader, by_time[way], bound, label, NULL);
    if (result != SQL_DAMAGED)
        return result == SQL_ROW;
    const DamageSurvey *survey = survey_damage(reader);
    const int64_t sign = way == FRAMES_FORWARD ? 1 : -1;
    int64_t nearest = INT64_MAX;
    for (size_t i = 0; i < survey->count; i++) {
        const int64_t distance = sign * (sql_milliseconds(survey->readable[i].time) - bound);
        if (distance >= 0 && distance < nearest) {
            nearest = distance;
            *label = survey->readable[i];
        }
    }
    return nearest < INT64_MAX;
}

static bool span(FrameSource *source, double from, double to, FrameRange *range) {
    static const char statement[] =
        "SELECT min(number), max(number) FROM frames WHERE time BETWEEN ?1 AND ?2";
    RecordingReader *reader = (RecordingReader *)source;
    const int64_t low = sql_milliseconds(from);
    const int64_t high = sql_milliseconds(to);
    SqlRow row = {0};
    const SqlResult result =
        database_query(reader->database, statement, (SqlRow){.numbers = {low, high}}, &row);
    *range = (FrameRange){row.numbers[0], row.numbers[1]};
    if (result == SQL_FAILED)
        return database_explain(reader->database, "read", &source->failure);
    const DamageSurvey *survey = result == SQL_DAMAGED ? survey_damage(reader) : NULL;
    for (size_t i = 0; survey && i < survey->count; i++) {
        const FrameLabel *label = &survey->readable[i];
        const int64_t time = sql_milliseconds(label->time);
        if (time >= low && time <= high)
            *range = (FrameRange){range->first > 0 ? range->first : label->number, label->number};
    }
    return is_valid(*range);
}

/* A file of an earlier release has no such table, and then the query fails. */
static bool read_summaries(FrameSource *source, int64_t start, Buffer *bytes) {
    static const char statement[] = "SELECT 0, 0, 0, data FROM summaries WHERE start = ?1";
    RecordingReader *reader = (RecordingReader *)source;
    SqlRow row = {.blob = &reader->compressed};
    return database_query(reader->database, statement, (SqlRow){.numbers = {start}}, &row) ==
               SQL_ROW &&
           compression_decompress(reader->compression, row.blob->data, row.blob->length, bytes);
}

FrameSource *recording_reader_open(const char *path, Error *error) {
    static const FrameSourceKind kind = {read_frame, find, span, read_summaries};
    RecordingReader *reader = alloc_array(1, sizeof *reader);
    reader->source.kind = &kind;
    reader->path = path;
    reader->compression = compression_open(COMPRESS_FOR_FILE, error);
    reader->database = reader->compression ? database_open(path, STORE_READ, error) : NULL;
    if (reader->database)
        return &reader->source;
    recording_reader_close(&reader->source);
    return NULL;
}

void recording_reader_close(FrameSource *source) {
    RecordingReader *reader = (RecordingReader *)source;
    if (!reader)
        return;
    database_close(reader->database);
    compression_close(reader->compression);
    buffer_free(&reader->compressed);
    free(reader->survey.readable);
    free(reader);
}

#endif
