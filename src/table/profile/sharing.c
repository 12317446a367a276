#include "table/profile/sharing.h"

#include "base/alloc.h"
#include "model/reach.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>

enum {
    RECENT_BITS = 12,
    LINES_MAX = 1024,
    THREADS_MAX = 256,
    OVERLAPS_MIN = 3,   /* Fewer can be chance, or a hand-over from one thread to another. */
    SHOWN_ONE_IN = 500, /* A line with less of the profile is left out. */
};

/* Two threads' samples of a line overlap if they are this close: a few periods of the sampling. */
static const double overlap_seconds = 0.005;

typedef struct LineUse {
    uint64_t key;
    double time;
    int32_t thread;
    uint16_t cpu;
} LineUse;

/* The accesses that start at one byte of a line. */
typedef struct {
    const char *name;
    uint64_t bytes; /* A bit for each that they cover. */
    uint64_t weight;
} LinePlace;

typedef struct {
    int32_t pid;
    uint64_t overlaps, weight;
    uint64_t written, contested; /* A bit for each byte: stored to, and used by several threads. */
    int32_t first_users[CACHE_LINE_BYTES];
    LinePlace places[CACHE_LINE_BYTES];
    Map threads;
} LineSum;

static void free_line(LineSum *line) {
    if (line)
        map_free(&line->threads);
    free(line);
}

/* In a large table, two threads sometimes use a line by chance. Such lines are dropped for room. */
static void drop_chance_lines(Sharing *sharing) {
    Map kept = {0};
    for (size_t i = 0; i < sharing->lines.capacity; i++) {
        LineSum *line = sharing->lines.slots[i].value;
        if (line && line->overlaps >= OVERLAPS_MIN)
            map_put(&kept, sharing->lines.slots[i].key, line);
        else
            free_line(line);
    }
    map_free(&sharing->lines);
    sharing->lines = kept;
}

static const char *place_name(StackTable *texts, const SampleAccess *access) {
    char *name = access->facts.kind == DATA_VARIABLE
                     ? alloc_format("%s%s", access->name, access->field)
                     : alloc_format("0x%" PRIx64 " in %s", access->facts.address, access->name);
    const char *own = stack_table_text(texts, name);
    free(name);
    return own;
}

static void add_use(LineSum *line, StackTable *texts, int32_t thread, const Sample *sample) {
    const AccessFacts *facts = &sample->access->facts;
    const size_t offset = facts->address % CACHE_LINE_BYTES;
    LinePlace *place = &line->places[offset];
    place->name = place->name ? place->name : place_name(texts, sample->access);
    place->weight += sample->weight.events;
    line->weight += sample->weight.events;
    for (size_t byte = offset; byte < offset + facts->size && byte < CACHE_LINE_BYTES; byte++) {
        const uint64_t bit = (uint64_t)1 << byte;
        place->bytes |= bit;
        line->written |= facts->writes ? bit : 0;
        line->first_users[byte] = line->first_users[byte] ? line->first_users[byte] : thread;
        line->contested |= line->first_users[byte] != thread ? bit : 0;
    }
    if (line->threads.count < THREADS_MAX)
        map_put(&line->threads, (uint32_t)thread, line);
}

void sharing_add(Sharing *sharing, StackTable *texts, const SampledTask *task,
                 const Sample *sample) {
    const AccessFacts *facts = &sample->access->facts;
    if (!sharing->recent)
        sharing->recent = alloc_array(1 << RECENT_BITS, sizeof(LineUse));
    /* The number of a line has at most 42 bits, and a PID 22. */
    const uint64_t key = (uint64_t)task->process.pid << 42 ^ facts->address / CACHE_LINE_BYTES;
    LineUse *last = &sharing->recent[key * 0x9E3779B97F4A7C15 >> (64 - RECENT_BITS)];
    const bool overlaps = last->key == key && last->thread != task->thread &&
                          last->cpu != facts->cpu &&
                          fabs(last->time - sample->time) < overlap_seconds;
    *last = (LineUse){key, sample->time, task->thread, facts->cpu};
    LineSum *line = map_get(&sharing->lines, key);
    if (!line && overlaps && sharing->lines.count == LINES_MAX)
        drop_chance_lines(sharing);
    if (!line && overlaps && sharing->lines.count < LINES_MAX) {
        line = alloc_array(1, sizeof *line);
        line->pid = task->process.pid;
        map_put(&sharing->lines, key, line);
    }
    if (!line)
        return;
    line->overlaps += overlaps;
    add_use(line, texts, task->thread, sample);
}

/* Sharing is true if most of the weight is on bytes that one thread writes and another uses. */
static SharedLine describe_line(const LineSum *line) {
    SharedLine shared = {.threads = line->threads.count, .pid = line->pid, .weight = line->weight};
    uint64_t on_same_bytes = 0;
    for (const LinePlace *place = line->places; place < line->places + CACHE_LINE_BYTES; place++) {
        on_same_bytes += place->bytes & line->written & line->contested ? place->weight : 0;
        const bool repeats =
            shared.field_count && shared.fields[shared.field_count - 1] == place->name;
        if (place->name && !repeats && shared.field_count < SHARED_FIELDS_MAX)
            shared.fields[shared.field_count++] = place->name;
    }
    shared.same_bytes = on_same_bytes > line->weight / 2;
    return shared;
}

static int heaviest_line_first(const void *a, const void *b) {
    const SharedLine *left = a;
    const SharedLine *right = b;
    return (left->weight < right->weight) - (left->weight > right->weight);
}

void sharing_build(const Sharing *sharing, uint64_t weight, Arena *arena, DataProfile *data) {
    SharedLine *lines = alloc_array(sharing->lines.count + 1, sizeof *lines);
    for (size_t i = 0; i < sharing->lines.capacity; i++) {
        const LineSum *line = sharing->lines.slots[i].value;
        if (line && line->overlaps >= OVERLAPS_MIN && line->written && line->threads.count > 1 &&
            line->weight >= weight / SHOWN_ONE_IN)
            lines[data->line_count++] = describe_line(line);
    }
    qsort(lines, data->line_count, sizeof *lines, heaviest_line_first);
    data->lines = arena_copy(arena, lines, (data->line_count + 1) * sizeof *lines);
    free(lines);
}

void sharing_free(Sharing *sharing) {
    for (size_t i = 0; i < sharing->lines.capacity; i++)
        free_line(sharing->lines.slots[i].value);
    map_free(&sharing->lines);
    free(sharing->recent);
}
