#include "stacks/open_set.h"

/* Samples and stacks. A set grows so large only if nobody takes it. */
enum { SET_SIZE_MAX = 2000000 };

void open_set_init(OpenSet *open) {
    *open = (OpenSet){sample_set_new(), .number = 1};
}

void open_set_free(OpenSet *open) {
    sample_set_release(open->set);
    map_free(&open->tasks);
}

SampleSet *open_set_take(OpenSet *open) {
    SampleSet *set = open->set;
    open->set = sample_set_new();
    open->number++;
    map_clear(&open->tasks);
    return set;
}

bool open_set_accepts(OpenSet *open, Weight weight) {
    SampleSet *set = open->set;
    const bool full = set->count + set->table.stack_count >= SET_SIZE_MAX;
    set->lost += full ? weight.samples : 0;
    return !full && (weight.samples || weight.events);
}

static uint32_t task_index(OpenSet *open, const SampledTask *task) {
    SampleSet *set = open->set;
    const uint32_t *known = map_get(&open->tasks, (uint32_t)task->thread);
    const SampledTask *last = known ? &set->tasks[*known] : NULL;
    if (last && task_key_equal(last->process, task->process) &&
        strcmp(last->thread_name, task->thread_name) == 0 &&
        strcmp(last->process_name, task->process_name) == 0)
        return *known;
    const uint32_t index = (uint32_t)set->task_count++;
    RESERVE(set->tasks, set->task_capacity, set->task_count);
    set->tasks[index] = *task;
    map_put(&open->tasks, (uint32_t)task->thread,
            arena_copy(&set->table.arena, &index, sizeof index));
    return index;
}

void open_set_add(OpenSet *open, const SampledTask *task, Sample sample, uint64_t time) {
    SampleSet *set = open->set;
    sample.time = (double)time / 1e9;
    sample.task = task_index(open, task);
    RESERVE(set->samples, set->capacity, set->count + 1);
    set->samples[set->count++] = sample;
}

const Stack *open_set_push(OpenSet *open, const Stack *caller, Location location) {
    StackTable *table = &open->set->table;
    return stack_table_push(table, caller, stack_table_location(table, &location));
}

const Stack *open_set_intern(OpenSet *open, const FrameList *frames, size_t first, bool cut) {
    StackTable *table = &open->set->table;
    /* Room is left for a marker and the thread's name. */
    size_t end = first;
    for (size_t depth = 2;
         end < frames->count && (depth += frames->items[end]->frame_count) <= STACK_DEPTH_MAX;)
        end++;
    const Stack *interned =
        cut || end < frames->count ? open_set_push(open, NULL, location_marker(MARKER_CUT)) : NULL;
    while (end-- > first) {
        frames->items[end]->object->shown = true;
        for (size_t i = 0; i < frames->items[end]->frame_count; i++) {
            CodeFrame *frame = &frames->items[end]->frames[i];
            if (frame->copied_for != open->number)
                frame->copy = stack_table_location(table, frame->location);
            frame->copied_for = open->number;
            interned = stack_table_push(table, interned, frame->copy);
        }
    }
    return interned;
}
