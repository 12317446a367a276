#include "history/sample_decoder.h"

#include "history/sample_format.h"

#include <stdio.h>
#include <stdlib.h>

/* No sum of weights can overflow: this is over an hour in nanoseconds. */
static const uint64_t events_max = 1ULL << 42;

typedef struct {
    SampleDecoder *decoder;
    Unpacker *unpacker;
    double timestamp;
    double offset; /* Of the last sample from the timestamp, in milliseconds. */
    uint64_t events;
} FrameReading;

/* Reads a number below `count`. Check `failed` before using it. */
static size_t unpack_index(Unpacker *unpacker, size_t count) {
    const size_t index = unpack_count(unpacker, count);
    unpack_require(unpacker, index < count);
    return index;
}

static void read_location(FrameReading *frame) {
    SampleDecoder *decoder = frame->decoder;
    Unpacker *unpacker = frame->unpacker;
    Location location = {.name = unpack_text(unpacker)};
    location.object = unpack_text(unpacker);
    location.source = unpack_text(unpacker);
    location.start = unpack_number(unpacker);
    location.jit_id = unpack_number(unpacker);
    const uint64_t kind = unpack_number(unpacker);
    location.kind = kind < FUNCTION_KIND_COUNT ? (FunctionKind)kind : FUNCTION_USER;
    const uint64_t flags = unpack_number(unpacker);
    location.inlined = flags & LOCATION_INLINED;
    location.catch_all = flags & LOCATION_CATCH_ALL;
    decoder->locations = alloc_reserve(decoder->locations, &decoder->location_capacity,
                                       decoder->location_count + 1, sizeof(Location *));
    decoder->locations[decoder->location_count++] =
        stack_table_location(&decoder->set.table, &location);
}

static void read_stack(FrameReading *frame) {
    SampleDecoder *decoder = frame->decoder;
    const size_t distance = unpack_count(frame->unpacker, decoder->stack_count);
    const size_t location = unpack_index(frame->unpacker, decoder->location_count);
    if (frame->unpacker->failed)
        return;
    const Stack *caller = distance ? decoder->stacks[decoder->stack_count - distance] : NULL;
    decoder->stacks = alloc_reserve(decoder->stacks, &decoder->stack_capacity,
                                    decoder->stack_count + 1, sizeof(Stack *));
    decoder->stacks[decoder->stack_count++] =
        stack_table_push(&decoder->set.table, caller, decoder->locations[location]);
}

static void read_thread(FrameReading *frame) {
    SampleSet *set = &frame->decoder->set;
    Unpacker *unpacker = frame->unpacker;
    SampledTask task = {.process.pid = (int32_t)unpack_number(unpacker)};
    task.process.start_ticks = unpack_number(unpacker);
    task.thread = (int32_t)unpack_number(unpacker);
    snprintf(task.process_name, sizeof task.process_name, "%s", unpack_text(unpacker));
    snprintf(task.thread_name, sizeof task.thread_name, "%s", unpack_text(unpacker));
    RESERVE(set->tasks, set->task_capacity, set->task_count + 1);
    set->tasks[set->task_count++] = task;
}

static void read_sample(FrameReading *frame) {
    SampleDecoder *decoder = frame->decoder;
    SampleSet *set = &decoder->set;
    Unpacker *unpacker = frame->unpacker;
    const size_t thread = unpack_index(unpacker, set->task_count);
    const size_t stack = unpack_count(unpacker, decoder->stack_count);
    const uint64_t step = unpack_number(unpacker);
    const uint64_t distance = step / 2 + step % 2;
    const size_t samples = unpack_count(unpacker, UINT32_MAX);
    const uint64_t events = unpack_number(unpacker);
    unpack_require(unpacker, set->count < FRAME_SAMPLES_MAX);
    if (unpacker->failed)
        return;
    frame->offset += step % 2 ? -(double)distance : (double)distance;
    if (events > 0)
        frame->events = events <= events_max ? events - 1 : events_max;
    RESERVE(set->samples, set->capacity, set->count + 1);
    set->samples[set->count++] = (Sample){.time = frame->timestamp + frame->offset / 1000,
                                          .stack = stack ? decoder->stacks[stack - 1] : NULL,
                                          .weight = {.samples = samples, .events = frame->events},
                                          .task = (uint32_t)thread};
}

static void read_jit_name(FrameReading *frame) {
    SampleSet *set = &frame->decoder->set;
    const uint64_t id = unpack_number(frame->unpacker);
    const size_t location = unpack_index(frame->unpacker, frame->decoder->location_count);
    unpack_require(frame->unpacker, set->jit_name_count < FRAME_SAMPLES_MAX);
    if (frame->unpacker->failed)
        return;
    RESERVE(set->jit_names, set->jit_name_capacity, set->jit_name_count + 1);
    set->jit_names[set->jit_name_count++] = (JitName){id, frame->decoder->locations[location]};
}

static const char *unpack_optional_text(Unpacker *unpacker) {
    const char *text = unpack_text(unpacker);
    return *text ? text : NULL;
}

static void read_state(FrameReading *frame) {
    Unpacker *unpacker = frame->unpacker;
    SamplingState *state = &frame->decoder->set.state;
    state->attached = true;
    state->target = unpack_text(unpacker);
    state->event = unpack_text(unpacker);
    state->scope = unpack_text(unpacker);
    state->fallback = unpack_optional_text(unpacker);
    state->notices = unpack_optional_text(unpacker);
    state->precise = (uint8_t)unpack_count(unpacker, UINT8_MAX);
    const uint64_t call_graph = unpack_number(unpacker);
    state->call_graph = call_graph <= CALL_GRAPH_DWARF ? (CallGraph)call_graph : CALL_GRAPH_AUTO;
    state->unit = (WeightUnit)unpack_count(unpacker, WEIGHT_MICROSECONDS);
    const uint64_t flags = unpack_number(unpacker);
    state->off_cpu = flags & STATE_OFF_CPU;
    state->misses_short_threads = flags & STATE_MISSES_SHORT_THREADS;
    frame->decoder->set.lost = unpack_count(unpacker, UINT32_MAX);
}

static void (*const readers[SAMPLES_ITEM_COUNT])(FrameReading *frame) = {
    [SAMPLES_LOCATION] = read_location, [SAMPLES_STACK] = read_stack,
    [SAMPLES_THREAD] = read_thread,     [SAMPLES_SAMPLE] = read_sample,
    [SAMPLES_JIT_NAME] = read_jit_name, [SAMPLES_STATE] = read_state,
};

SamplesFound sample_decoder_decode(SampleDecoder *decoder, const Buffer *bytes, bool whole,
                                   double timestamp) {
    SampleSet *set = &decoder->set;
    Unpacker *unpacker = &decoder->unpacker;
    if (whole) {
        stack_table_free(&set->table);
        decoder->location_count = decoder->stack_count = set->task_count = 0;
        decoder->broken = false;
    }
    set->count = set->jit_name_count = 0;
    set->state = (SamplingState){0};
    unpack_begin(unpacker, bytes, whole);
    if (bytes->length == 0 || bytes->data[0] == SAMPLES_END)
        return FRAME_HAS_NO_SAMPLES;
    unpacker->failed = decoder->broken;
    FrameReading frame = {.decoder = decoder, .unpacker = unpacker, .timestamp = timestamp};
    for (size_t item; (item = unpack_count(unpacker, SAMPLES_ITEM_COUNT - 1)) != SAMPLES_END;) {
        readers[item](&frame);
        if (decoder->location_count + decoder->stack_count + set->task_count >
            STRETCH_DEFINITIONS_MAX)
            unpacker->failed = true;
    }
    decoder->broken = unpacker->failed || !set->state.event;
    return decoder->broken ? FRAME_SAMPLES_DAMAGED : FRAME_HAS_SAMPLES;
}

void sample_decoder_free(SampleDecoder *decoder) {
    stack_table_free(&decoder->set.table);
    free(decoder->set.samples);
    free(decoder->set.tasks);
    free(decoder->set.jit_names);
    unpacker_free(&decoder->unpacker);
    free(decoder->locations);
    free(decoder->stacks);
}
