#include "table/profile/focus.h"

#include <math.h>
#include <stdlib.h>

/* The part of the builder's tree that the range's samples reach. */
typedef struct {
    StackTable tree;     /* Its locations are the builder's. */
    const Stack **nodes; /* By the builder's stack. */
} Subtree;

static const Stack *copy_node(Subtree *subtree, const Stack *node) {
    if (node && !subtree->nodes[node->index])
        subtree->nodes[node->index] =
            stack_table_push(&subtree->tree, copy_node(subtree, node->caller), node->location);
    return node ? subtree->nodes[node->index] : NULL;
}

/* The locations stay the same, and with them the functions' IDs. */
static Profile *build_range(const ProfileBuilder *builder, Period range) {
    const SampleTimes *times = &builder->times;
    const StackTable *table = &builder->table;
    Subtree subtree = {.nodes = alloc_array(table->stack_count + 1, sizeof(Stack *))};
    ProfileBuilder part = {.table = *table,
                           .weights = alloc_array(table->stack_count + 1, sizeof(Weight)),
                           .sums = alloc_array(table->location_count + 1, sizeof(LocationSum)),
                           .overflowed = builder->overflowed,
                           .state = builder->state,
                           .lost = builder->lost,
                           .idle_marker = builder->idle_marker,
                           .choice = builder->choice,
                           .warns_of_few = true};
    part.state.accesses = ACCESSES_OFF;
    for (size_t i = 0; i < table->location_count; i++)
        part.sums[i] = (LocationSum){.function = builder->sums[i].function,
                                     .alias = builder->sums[i].alias,
                                     .rank = builder->sums[i].rank};
    for (size_t i = 0; i < times->count; i++) {
        const TimedSample *sample = &times->items[i];
        if (sample->time > range.first && sample->time <= range.last)
            weight_add(&part.weights[copy_node(&subtree, sample->node)->index],
                       sample_times_weight(times, sample));
    }
    part.table.stacks = subtree.tree.stacks;
    part.table.stack_count = subtree.tree.stack_count;
    Profile *profile = profile_build(&part);
    free(part.weights);
    free(part.sums);
    free(subtree.nodes);
    stack_table_free(&subtree.tree);
    return profile;
}

/* The first sample is inside it too. */
static Period sampled_period(const SampleTimes *times) {
    static const double margin = 0.001;
    Period period = {INFINITY, -INFINITY};
    for (size_t i = 0; i < times->count; i++)
        period = (Period){fmin(period.first, times->items[i].time - margin),
                          fmax(period.last, times->items[i].time)};
    return times->count > 0 ? period : (Period){0, 0};
}

static void fill_timeline(const SampleTimes *times, ProfileFocus focus, ProfileTimeline *timeline) {
    const Period sampled = sampled_period(times);
    const Period window = period_length(focus.window) > 0 ? focus.window : sampled;
    timeline->focus = (ProfileFocus){window, focus.range, focus.threads};
    timeline->origin = sampled.first;
    for (size_t i = 0; i < times->count; i++) {
        const TimedSample *sample = &times->items[i];
        const double bin =
            ceil(PROFILE_BINS * (sample->time - window.first) / period_length(window));
        if (bin >= 1 && bin <= PROFILE_BINS)
            timeline->bins[(size_t)bin - 1] += (float)sample_times_weight(times, sample).events;
    }
}

Profile *profile_build_focus(const ProfileBuilder *builder, ProfileFocus focus) {
    ProfileBuilder chosen = *builder;
    chosen.choice = focus.threads;
    Profile *profile =
        period_length(focus.range) > 0 ? build_range(&chosen, focus.range) : profile_build(&chosen);
    fill_timeline(&builder->times, focus, &profile->timeline);
    return profile;
}
