/* Adds samples up. build.c turns the sums into a Profile. */
#include "table/profile/builder.h"

#include "model/interpreter.h"
#include "model/wait_frame.h"

#include <stdlib.h>
#include <string.h>

/* Interns a location, with the function that it is in. */
static const Location *add_location(ProfileBuilder *builder, Location location) {
    StackTable *table = &builder->table;
    if (table->location_count >= PROFILE_LOCATIONS_MAX &&
        !stack_table_find_location(table, &location)) {
        builder->overflowed = true;
        location = location_marker("[unknown]");
    }
    const size_t count = table->location_count;
    const Location *own = stack_table_location(table, &location);
    if (own->index < count)
        return own;
    RESERVE(builder->sums, builder->sum_capacity, table->location_count);
    LocationSum sum = {.function = own,
                       .rank = builder->state.off_cpu ? frame_rank(own) : RANK_PROGRAM};
    if (*location.source) {
        location.source = "";
        sum.function = add_location(builder, location);
    } else if (location.jit_id) {
        map_put(&builder->jit_functions, location.jit_id, (Location *)own);
        location.jit_id = 0;
        sum.alias = add_location(builder, location);
    }
    builder->sums[own->index] = sum;
    return own;
}

/* Follows `frames` from the last. NULL if that needs a new node, and there are `limit` already. */
static const Stack *find_node(ProfileBuilder *builder, const Location *const *frames, size_t count,
                              size_t limit) {
    StackTable *table = &builder->table;
    const Stack *node = NULL;
    while (count-- > 0) {
        const Location *function = builder->sums[frames[count]->index].function;
        const size_t known = table->stack_count;
        if (known >= limit && !stack_table_find(table, node, function))
            return NULL;
        node = stack_table_push(table, node, function);
        RESERVE(builder->weights, builder->weight_capacity, table->stack_count);
        if (node->index == known)
            builder->weights[known] = (Weight){0};
    }
    return node;
}

/* The index of the frame whose own time a sample is. The last frame is the thread's name. */
static size_t charged_frame(const ProfileBuilder *builder, const Location *const *frames,
                            size_t count) {
    size_t best = 0;
    for (size_t i = 1; builder->state.off_cpu && i + 1 < count; i++)
        if (builder->sums[frames[i]->index].rank > builder->sums[frames[best]->index].rank)
            best = i;
    return best;
}

/* `frames` go from the innermost to the thread's name. */
static void add_stack(ProfileBuilder *builder, const Location *const *frames, size_t count,
                      Weight weight, double time) {
    const Stack *node = find_node(builder, frames, count, PROFILE_NODES_MAX);
    if (!node) {
        builder->overflowed = true;
        const Location *cut[] = {frames[0], add_location(builder, location_marker(MARKER_CUT)),
                                 frames[count - 1]};
        node = find_node(builder, cut, LENGTH(cut), 2 * PROFILE_NODES_MAX);
        count = node ? 1 : 0;
        node = node ? node : find_node(builder, cut + 1, LENGTH(cut) - 1, SIZE_MAX);
    }
    weight_add(&builder->weights[node->index], weight);
    if (builder->detail.times)
        sample_times_add(&builder->times, (TimedSample){time, weight, node});
    builder->stamp++;
    const size_t charged = charged_frame(builder, frames, count);
    for (size_t i = 0; i < count; i++) {
        LocationSum *line = &builder->sums[frames[i]->index];
        line->own += i == charged ? weight.events : 0;
        line->total += line->stamp == builder->stamp ? 0 : weight.events;
        line->waited += line->stamp == builder->stamp ? 0 : weight.waited;
        line->stamp = builder->stamp;
    }
}

/* The instruction belongs to `host`, even where that function is not shown. A Python function has
 * no instructions of its own. */
static void add_access(ProfileBuilder *builder, const SampleSet *set, const Sample *sample,
                       const Location *innermost, const Location *host) {
    data_sums_add(&builder->data, &builder->table, set, sample,
                  builder->sums[innermost->index].function->index);
    if (strcmp(host->object, OBJECT_PYTHON) != 0)
        instruction_sums_add(&builder->code, &builder->table, sample,
                             builder->sums[host->index].function);
}

/* Adds a sample to the waits, and marks it if it is idle. Returns whether it is a sleep. */
static bool add_wait(ProfileBuilder *builder, const SampleSet *set, const Sample *sample,
                     const Location **frames, size_t count) {
    const Location *wait = sample->stack->location;
    const Location *own[STACK_DEPTH_MAX];
    size_t own_count = 0;
    const FrameRank rank = builder->sums[frames[charged_frame(builder, frames, count)]->index].rank;
    for (size_t i = 0; i + 1 < count; i++)
        if (builder->sums[frames[i]->index].rank == rank)
            own[own_count++] = frames[i];
    /* With the kernel in scope, every sleep that began while sampling has a stack. So one without
     * has lasted since before the sampling began. */
    const Location **outermost = &frames[count - 2];
    const bool idle = strcmp((*outermost)->name, MARKER_ASLEEP) == 0 && wait_is_for_work(wait) &&
                      strcmp(set->state.scope, "user") != 0;
    wait_sums_add(
        &builder->waits, &builder->table, set->tasks[sample->task].process.pid, wait, own,
        own_count,
        (WaitSum){.thread = frames[count - 1], .idle = idle, .nanoseconds = sample->weight.events});
    if (idle && !builder->idle_marker) {
        Location marker = **outermost;
        marker.start = 1;
        builder->idle_marker = add_location(builder, marker);
        builder->sums[builder->idle_marker->index].alias = *outermost;
    }
    if (idle)
        *outermost = builder->idle_marker;
    return strcmp(wait->object, WAIT_KIND_RELEASE) != 0;
}

/* Threads are shown as a pool once two names differ only in their numbers. */
static void join_pool(ProfileBuilder *builder, const Location *thread) {
    char name[COMM_MAX + 1];
    if (!thread_pool_name(thread->name, name, sizeof name))
        return;
    const Location *pool =
        add_location(builder, (Location){.name = name, .object = thread->object, .source = ""});
    const Location *first = map_get(&builder->pools, pool->index);
    if (!first)
        map_put(&builder->pools, pool->index, (Location *)thread);
    else if (first != thread)
        builder->sums[first->index].alias = builder->sums[thread->index].alias = pool;
}

static const Location *add_thread(ProfileBuilder *builder, const SampledTask *task) {
    Location location = {.name = *task->thread_name ? task->thread_name : "[unnamed]",
                         .object = "[thread]",
                         .source = ""};
    if (builder->detail.threads) {
        location.object = task->process_name;
        location.start = (uint64_t)(uint32_t)task->process.pid << 32 | (uint32_t)task->thread;
    }
    const Location *thread = add_location(builder, location);
    if (builder->state.off_cpu && !builder->detail.threads && task->thread != task->process.pid)
        join_pool(builder, thread);
    return thread;
}

static void take_state(ProfileBuilder *builder, const SampleSet *set) {
    SamplingState *state = &builder->state;
    *state = set->state;
    const char **const texts[] = {&state->failure, &state->target,   &state->event,
                                  &state->scope,   &state->fallback, &state->notices};
    for (size_t i = 0; i < LENGTH(texts); i++)
        *texts[i] = stack_table_text(&builder->table, *texts[i]);
    builder->lost += set->lost;
    builder->counted += set->counted;
    builder->sampled += set->sampled;
}

static bool has_wait(const Sample *sample) {
    return sample->stack && sample->stack->caller && location_is_wait(sample->stack->location);
}

/* `frames` are as for add_stack(), and may be changed. */
static void add_sample(ProfileBuilder *builder, const SampleSet *set, const Sample *sample,
                       const Location **frames, size_t count) {
    size_t inlined = 0;
    while (inlined + 1 < count && frames[inlined]->inlined)
        inlined++;
    const Location *host = frames[inlined];
    if (!builder->detail.interpreter)
        count = interpreter_hide(frames, count);
    if (has_wait(sample) && count > 1 && !add_wait(builder, set, sample, frames, count))
        return;
    add_stack(builder, frames, count, sample->weight, sample->time);
    if (sample->access)
        add_access(builder, set, sample, frames[0], host);
}

void profile_builder_add(ProfileBuilder *builder, const SampleSet *set, const bool *selected) {
    take_state(builder, set);
    /* The builder's own locations for those of the set, and for its threads' names. */
    const Location **locations =
        alloc_array(set->table.location_count + set->task_count + 1, sizeof(Location *));
    const Location **threads = locations + set->table.location_count;
    for (size_t i = 0; i < set->count; i++) {
        const Sample *sample = &set->samples[i];
        instruction_sums_keep_listing(&builder->code, &builder->table, sample);
        if (selected && !selected[sample->task])
            continue;
        const Location *frames[STACK_DEPTH_MAX];
        size_t count = 0;
        for (const Stack *frame = has_wait(sample) ? sample->stack->caller : sample->stack;
             frame && count < STACK_DEPTH_MAX - 1; frame = frame->caller) {
            const Location **own = &locations[frame->location->index];
            *own = *own ? *own : add_location(builder, *frame->location);
            frames[count++] = *own;
        }
        if (!threads[sample->task])
            threads[sample->task] = add_thread(builder, &set->tasks[sample->task]);
        frames[count++] = threads[sample->task];
        add_sample(builder, set, sample, frames, count);
    }
    free(locations);
    profile_builder_add_names(builder, set);
}

void profile_builder_add_names(ProfileBuilder *builder, const SampleSet *set) {
    for (size_t i = 0; i < set->jit_name_count; i++) {
        const Location *unnamed = map_get(&builder->jit_functions, set->jit_names[i].jit_id);
        const Location *named = unnamed ? add_location(builder, *set->jit_names[i].location) : NULL;
        if (named)
            builder->sums[unnamed->index].alias = named;
    }
}

void profile_builder_free(ProfileBuilder *builder) {
    stack_table_free(&builder->table);
    map_free(&builder->jit_functions);
    data_sums_free(&builder->data);
    instruction_sums_free(&builder->code);
    wait_sums_free(&builder->waits);
    map_free(&builder->pools);
    free(builder->times.items);
    free(builder->weights);
    free(builder->sums);
    *builder = (ProfileBuilder){0};
}
