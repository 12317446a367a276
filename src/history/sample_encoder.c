#include "history/sample_encoder.h"

#include "history/sample_format.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

typedef struct {
    SampledTask task;
    size_t number;
} KnownThread;

/* What the samples of one frame are written against. */
typedef struct {
    double now;
    Map listed; /* The PIDs whose samples are kept. */
    bool listed_only;
    int64_t last_age;
    uint64_t last_events;
    size_t count;
    uint64_t lost;
} FrameProgress;

static const Location *define_location(SampleEncoder *encoder, const Location *location) {
    Packer *packer = &encoder->packer;
    const size_t known = encoder->table.location_count;
    const Location *own = stack_table_location(&encoder->table, location);
    if (own->index < known)
        return own;
    pack_number(packer, SAMPLES_LOCATION);
    pack_text(packer, own->name);
    pack_text(packer, own->object);
    pack_text(packer, own->source);
    pack_number(packer, own->start);
    pack_number(packer, own->jit_id);
    pack_number(packer, own->kind);
    pack_number(packer, (own->inlined ? LOCATION_INLINED : 0U) |
                            (own->catch_all ? LOCATION_CATCH_ALL : 0U));
    return own;
}

/* Returns the stack's number from 1, or 0 for no stack. */
static uint64_t define_stack(SampleEncoder *encoder, const Stack *stack) {
    const Location *frames[STACK_DEPTH_MAX];
    size_t count = 0;
    for (; stack && count < STACK_DEPTH_MAX; stack = stack->caller)
        frames[count++] = stack->location;
    const Stack *own = NULL;
    while (count-- > 0) {
        const size_t known = encoder->table.stack_count;
        own = stack_table_push(&encoder->table, own, define_location(encoder, frames[count]));
        if (own->index < known)
            continue;
        pack_number(&encoder->packer, SAMPLES_STACK);
        pack_number(&encoder->packer, own->caller ? own->index - own->caller->index : 0);
        pack_number(&encoder->packer, own->location->index);
    }
    return own ? own->index + 1 : 0;
}

static bool is_same_thread(const void *known, const void *wanted) {
    const SampledTask *a = &((const KnownThread *)known)->task;
    const SampledTask *b = wanted;
    return task_key_equal(a->process, b->process) && a->thread == b->thread &&
           strcmp(a->process_name, b->process_name) == 0 &&
           strcmp(a->thread_name, b->thread_name) == 0;
}

static size_t define_thread(SampleEncoder *encoder, const SampledTask *task) {
    Packer *packer = &encoder->packer;
    const uint64_t hash = map_hash_text(task->thread_name) ^ (uint64_t)(uint32_t)task->thread << 16;
    const uint64_t slot = map_probe(&encoder->task_index, hash, is_same_thread, task);
    KnownThread *known = map_get(&encoder->task_index, slot);
    if (known)
        return known->number;
    known = alloc_copy(&(KnownThread){*task, encoder->task_count++}, 1, sizeof *known);
    map_put(&encoder->task_index, slot, known);
    pack_number(packer, SAMPLES_THREAD);
    pack_number(packer, (uint32_t)task->process.pid);
    pack_number(packer, task->process.start_ticks);
    pack_number(packer, (uint32_t)task->thread);
    pack_text(packer, task->process_name);
    pack_text(packer, task->thread_name);
    return encoder->task_count - 1;
}

static void pack_sample(SampleEncoder *encoder, const SampledTask *task, const Sample *sample,
                        FrameProgress *frame) {
    Packer *packer = &encoder->packer;
    const size_t thread = define_thread(encoder, task);
    const uint64_t stack = define_stack(encoder, sample->stack);
    const int64_t age = llround(1000 * (frame->now - sample->time));
    const int64_t step = frame->last_age - age;
    const uint64_t events = sample->weight.events;
    pack_number(packer, SAMPLES_SAMPLE);
    pack_number(packer, thread);
    pack_number(packer, stack);
    pack_number(packer, step < 0 ? 2 * (uint64_t)-step - 1 : 2 * (uint64_t)step);
    pack_number(packer, sample->weight.samples);
    pack_number(packer, events == frame->last_events ? 0 : events + 1);
    frame->last_age = age;
    frame->last_events = events;
    frame->count++;
}

static void pack_set(SampleEncoder *encoder, const SampleSet *set, FrameProgress *frame) {
    frame->lost += set->lost;
    for (const Sample *sample = set->samples; sample < set->samples + set->count; sample++) {
        const SampledTask *task = &set->tasks[sample->task];
        if (frame->listed_only && !map_get(&frame->listed, (uint32_t)task->process.pid))
            continue;
        if (frame->count < FRAME_SAMPLES_MAX)
            pack_sample(encoder, task, sample, frame);
        else
            frame->lost += sample->weight.samples;
    }
    /* A JIT name does not say whose it is, so it could be that of a process that is left out. */
    for (size_t i = 0; i < set->jit_name_count && !frame->listed_only; i++) {
        const Location *location = define_location(encoder, set->jit_names[i].location);
        pack_number(&encoder->packer, SAMPLES_JIT_NAME);
        pack_number(&encoder->packer, set->jit_names[i].jit_id);
        pack_number(&encoder->packer, location->index);
    }
}

static void pack_state(Packer *packer, const SamplingState *state, uint64_t lost) {
    const char *const texts[] = {state->target, state->event, state->scope, state->fallback,
                                 state->failure ? state->failure : state->notices};
    pack_number(packer, SAMPLES_STATE);
    for (size_t i = 0; i < LENGTH(texts); i++)
        pack_text(packer, texts[i] ? texts[i] : "");
    pack_number(packer, state->precise);
    pack_number(packer, state->call_graph);
    pack_number(packer, state->unit);
    pack_number(packer, (state->off_cpu ? STATE_OFF_CPU : 0U) |
                            (state->misses_short_threads ? STATE_MISSES_SHORT_THREADS : 0U));
    pack_number(packer, lost);
}

static void forget_definitions(SampleEncoder *encoder) {
    stack_table_free(&encoder->table);
    map_free_values(&encoder->task_index);
    encoder->task_count = 0;
}

void sample_encoder_add(SampleEncoder *encoder, const Snapshot *snapshot, uint32_t run, bool whole,
                        Buffer *frame) {
    const bool listed_only = snapshot->selective;
    const SampleSets *sets = &snapshot->samples;
    if (whole)
        forget_definitions(encoder);
    pack_begin(&encoder->packer, whole);
    if (run == 0)
        return;
    for (size_t i = 0; i < sets->count; i++) {
        if (sets->items[i]->state.run != run)
            continue;
        const SampleSet *earlier = encoder->latest;
        encoder->latest = sample_set_hold(sets->items[i]);
        if (earlier)
            sample_set_release(earlier);
    }
    if (!encoder->latest || encoder->latest->state.run != run)
        return;
    FrameProgress progress = {.now = snapshot->now, .listed_only = listed_only};
    for (size_t i = 0; listed_only && i < snapshot->processes.count; i++)
        map_put(&progress.listed, (uint32_t)snapshot->processes.items[i]->key.pid, encoder);
    for (size_t i = 0; i < sets->count; i++)
        if (sets->items[i]->state.run == run)
            pack_set(encoder, sets->items[i], &progress);
    map_free(&progress.listed);
    pack_state(&encoder->packer, &encoder->latest->state, progress.lost);
    pack_number(&encoder->packer, SAMPLES_END);
    buffer_append(frame, encoder->packer.bytes.data, encoder->packer.bytes.length);
}

void sample_encoder_free(SampleEncoder *encoder) {
    forget_definitions(encoder);
    packer_free(&encoder->packer);
    if (encoder->latest)
        sample_set_release(encoder->latest);
}
