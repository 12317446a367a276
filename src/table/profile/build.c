/* Turns a builder's sums into the functions and nodes of a Profile. */
#include "table/profile/builder.h"

#include "base/buffer.h"
#include "base/text.h"
#include "table/profile/thread_choice.h"
#include "table/profile/weight.h"

#include <assert.h>
#include <stdlib.h>
#include <string.h>

enum { LOW_COVERAGE_PERCENT = 90, OVERSHOOT_PERCENT = 110 };

typedef struct {
    Profile profile;
    Arena arena; /* The lines, the data and the notices. */
} OwnedProfile;

typedef struct {
    const ProfileBuilder *builder;
    StackTable tree; /* Stack i is node i + 1. Its locations are the builder's. */
    Weight *weights; /* By stack. */
    bool *shown;     /* By the builder's stack. NULL for all. */
    StackNode *nodes;
    HotFunction *rows;  /* By location. Those without a name are not in the tree. */
    uint32_t *on_stack; /* By location. */
} Build;

/* Time off the CPU is sampled in nanoseconds, and shown in microseconds. */
static uint64_t scaled(const Build *build, uint64_t events) {
    return build->builder->state.off_cpu ? (events + 500) / 1000 : events;
}

static const Location *location_of(const Build *build, uint32_t node) {
    assert(build->tree.stacks && node > 0);
    return build->tree.stacks[node - 1]->location;
}

/* Gives JIT code its latest names. Code without names shows as one frame, however many of its
 * functions call each other. */
static void make_tree(Build *build) {
    const ProfileBuilder *builder = build->builder;
    const Stack **merged = alloc_array(builder->table.stack_count + 1, sizeof(Stack *));
    for (size_t i = 0; i < builder->table.stack_count; i++) {
        if (build->shown && !build->shown[i])
            continue;
        const Stack *stack = builder->table.stacks[i];
        const Location *alias = builder->sums[stack->location->index].alias;
        const Location *function = alias ? alias : stack->location;
        const Stack *caller = stack->caller ? merged[stack->caller->index] : NULL;
        const bool repeats = caller && caller->location == function && function->catch_all;
        merged[i] = repeats ? caller : stack_table_push(&build->tree, caller, function);
        weight_add(&build->weights[merged[i]->index], builder->weights[i]);
    }
    free(merged);
}

static int last_name_first(const void *a, const void *b) {
    const Stack *left = *(const Stack *const *)a;
    const Stack *right = *(const Stack *const *)b;
    const int order = left->location->name == right->location->name
                          ? 0
                          : strcmp(right->location->name, left->location->name);
    return order ? order : (left->index < right->index) - (left->index > right->index);
}

static void make_nodes(Build *build) {
    const size_t count = build->tree.stack_count;
    StackNode *nodes = build->nodes = alloc_array(count + 1, sizeof *nodes);
    nodes[0].name = "all";
    for (size_t i = 0; i < count; i++) {
        const Stack *stack = build->tree.stacks[i];
        const uint32_t parent = stack->caller ? stack->caller->index + 1 : 0;
        const uint64_t own = scaled(build, build->weights[i].events);
        nodes[i + 1] = (StackNode){.name = stack->location->name,
                                   .thread = parent ? NULL : stack->location,
                                   .parent = parent,
                                   .depth = nodes[parent].depth + 1,
                                   .own = own,
                                   .total = own,
                                   .waited = build->weights[i].waited};
    }
    for (size_t i = count; i > 0; i--) {
        nodes[nodes[i].parent].total += nodes[i].total;
        nodes[nodes[i].parent].waited += nodes[i].waited;
    }
    const Stack **sorted = alloc_copy(build->tree.stacks, count, sizeof(Stack *));
    if (sorted)
        qsort(sorted, count, sizeof(Stack *), last_name_first);
    for (size_t i = 0; sorted && i < count; i++) {
        StackNode *node = &nodes[sorted[i]->index + 1];
        node->next_sibling = nodes[node->parent].first_child;
        nodes[node->parent].first_child = sorted[i]->index + 1;
    }
    free(sorted);
}

/* A recursive function's total counts each stack once. The root's children are not functions.
 * `charged` is the function that has the parent's own weight, or NULL. */
static void add_to_rows(Build *build, uint32_t parent, const Location *charged) {
    const LocationSum *sums = build->builder->sums;
    const StackNode *nodes = build->nodes;
    for (uint32_t i = nodes[parent].first_child; i; i = nodes[i].next_sibling) {
        const Location *function = location_of(build, i);
        HotFunction *row = &build->rows[function->index];
        row->name = parent ? function->name : row->name;
        const Location *owner =
            charged && sums[charged->index].rank > sums[function->index].rank ? charged : function;
        build->rows[owner->index].samples += build->weights[i - 1].samples;
        build->rows[owner->index].own += nodes[i].own;
        row->waited += build->weights[i - 1].waited;
        row->total_waited += build->on_stack[function->index] ? 0 : nodes[i].waited;
        row->total += build->on_stack[function->index]++ ? 0 : nodes[i].total;
        add_to_rows(build, i, parent ? owner : NULL);
        build->on_stack[function->index]--;
    }
}

static int compare_lines(const void *a, const void *b, void *sums) {
    const Location *left = *(const Location *const *)a;
    const Location *right = *(const Location *const *)b;
    const LocationSum *one = (const LocationSum *)sums + left->index;
    const LocationSum *other = (const LocationSum *)sums + right->index;
    if (one->function != other->function)
        return one->function->index < other->function->index ? -1 : 1;
    if (one->total != other->total)
        return one->total < other->total ? 1 : -1;
    return strcmp(left->source, right->source);
}

/* Gives each row its hottest lines, and the line with the most weight of its own. */
static void add_lines(const Build *build, Arena *arena) {
    const StackTable *table = &build->builder->table;
    const LocationSum *sums = build->builder->sums;
    const Location **sorted = alloc_array(table->location_count + 1, sizeof(Location *));
    size_t count = 0;
    for (size_t i = 0; i < table->location_count; i++)
        if (*table->locations[i]->source && scaled(build, sums[i].total))
            sorted[count++] = table->locations[i];
    qsort_r(sorted, count, sizeof(Location *), compare_lines, (void *)sums);
    for (size_t i = 0; i < count;) {
        const Location *function = sums[sorted[i]->index].function;
        HotFunction *row = &build->rows[function->index];
        HotLine lines[HOT_LINES_MAX];
        for (uint64_t most = 0; i < count && sums[sorted[i]->index].function == function; i++) {
            const LocationSum *sum = &sums[sorted[i]->index];
            if (row->line_count < HOT_LINES_MAX)
                lines[row->line_count++] = (HotLine){sorted[i]->source, scaled(build, sum->own),
                                                     scaled(build, sum->total), sum->waited};
            row->source = sum->own > most ? sorted[i]->source : row->source;
            most = sum->own > most ? sum->own : most;
        }
        row->lines = arena_copy(arena, lines, row->line_count * sizeof *lines);
    }
    free(sorted);
}

static int compare_rows(const void *a, const void *b) {
    const HotFunction *left = a;
    const HotFunction *right = b;
    if (left->own != right->own)
        return left->own < right->own ? 1 : -1;
    if (left->total != right->total)
        return left->total < right->total ? 1 : -1;
    return strcmp(left->name, right->name);
}

/* Packs and sorts the rows, and points the nodes and the data at them. */
static void finish_rows(Build *build, Profile *profile, Arena *arena) {
    const StackTable *table = &build->builder->table;
    for (uint32_t id = 0; id < table->location_count; id++) {
        HotFunction row = build->rows[id];
        if (!row.name)
            continue;
        row.id = id;
        row.object = table->locations[id]->object;
        row.source = row.source ? row.source : "";
        row.kind = table->locations[id]->kind;
        row.inlined = table->locations[id]->inlined;
        row.percent = weight_percent(row.own, profile->weight);
        row.total_percent = weight_percent(row.total, profile->weight);
        profile->samples += row.samples;
        profile->kind_weights[row.kind] += row.own;
        build->rows[profile->function_count++] = row;
    }
    qsort(build->rows, profile->function_count, sizeof *build->rows, compare_rows);
    HotFunction **by_id = alloc_array(table->location_count + 1, sizeof(HotFunction *));
    for (size_t i = 0; i < profile->function_count; i++)
        by_id[build->rows[i].id] = &build->rows[i];
    for (uint32_t i = 1; i < profile->node_count; i++)
        build->nodes[i].function =
            build->nodes[i].parent ? by_id[location_of(build, i)->index] : NULL;
    const ProfileBuilder *builder = build->builder;
    for (size_t id = 0; id < table->location_count; id++)
        if (builder->sums[id].alias)
            by_id[id] = by_id[builder->sums[id].alias->index];
    data_sums_build(&builder->data, &builder->state, by_id, arena, profile);
    instruction_sums_build(&builder->code, by_id, arena);
    free(by_id);
}

static bool has_go_runtime(const StackTable *table) {
    for (size_t i = 0; i < table->location_count; i++)
        if (text_starts_with(table->locations[i]->name, "runtime.futex") ||
            text_starts_with(table->locations[i]->name, "runtime.usleep") ||
            text_starts_with(table->locations[i]->name, "runtime.netpoll"))
            return true;
    return false;
}

static void add_notices(const ProfileBuilder *builder, OwnedProfile *owned) {
    const double coverage = weight_coverage_percent(&owned->profile);
    Buffer text = {0};
    if (builder->warns_of_few && owned->profile.samples < PROFILE_TOO_FEW_SAMPLES)
        buffer_add(&text,
                   " There are too few samples to trust the shares. A longer time has more.");
    if (builder->state.misses_short_threads && coverage < LOW_COVERAGE_PERCENT)
        buffer_format(&text,
                      " The samples cover only %.0f%% of the work. To see very short threads, "
                      "pmutop needs the right to sample the whole machine (see pmutop --doctor).",
                      coverage);
    if (builder->state.unit == WEIGHT_EVENTS && builder->counted > 0 &&
        100 * builder->sampled > OVERSHOOT_PERCENT * builder->counted)
        buffer_format(&text,
                      " The samples stand for %.0f events, but %.0f were counted: the kernel "
                      "overestimates the first samples of a burst.",
                      builder->sampled, builder->counted);
    if (builder->state.off_cpu && has_go_runtime(&builder->table))
        buffer_add(&text,
                   " This shows a Go program's threads, not its goroutines. A goroutine that waits "
                   "for a channel, a mutex or the network leaves its thread, and is not seen.");
    if (builder->waits.overflowed)
        buffer_add(&text,
                   " There are too many different waits, so the list of them lacks new ones.");
    if (builder->state.notices)
        buffer_format(&text, " %s", builder->state.notices);
    if (builder->overflowed)
        buffer_add(&text, " There are too many different stacks, so new ones are cut short.");
    if (text.length)
        owned->profile.notices = arena_copy(&owned->arena, text.data + 1, text.length);
    buffer_free(&text);
}

Profile *profile_build(const ProfileBuilder *builder) {
    const SamplingState *state = &builder->state;
    Build build = {
        .builder = builder,
        .weights = alloc_array(builder->table.stack_count + 1, sizeof(Weight)),
        .rows = alloc_array(builder->table.location_count + 1, sizeof(HotFunction)),
        .on_stack = alloc_array(builder->table.location_count + 1, sizeof(uint32_t)),
    };
    OwnedProfile *owned = alloc_array(1, sizeof *owned);
    WaitProfile waits = {0};
    if (state->off_cpu)
        build.shown = thread_choice_apply(builder, &owned->arena, &waits);
    make_tree(&build);
    make_nodes(&build);
    add_to_rows(&build, 0, NULL);
    owned->profile = (Profile){
        .pid = state->pid,
        .target = state->target,
        .event = state->event,
        .scope = state->scope,
        .fallback = state->fallback,
        .precise = state->precise,
        .call_graph = state->call_graph,
        .off_cpu = state->off_cpu,
        .unit = state->off_cpu ? WEIGHT_MICROSECONDS : state->unit,
        .lost = builder->lost,
        .counted = builder->counted,
        .sampled = builder->sampled,
        .weight = build.nodes[0].total,
        .functions = build.rows,
        .nodes = build.nodes,
        .waits = waits,
        .node_count = build.tree.stack_count + 1,
    };
    /* Lines are added up only for all threads. */
    if (!waits.chosen_thread)
        add_lines(&build, &owned->arena);
    finish_rows(&build, &owned->profile, &owned->arena);
    add_notices(builder, owned);
    free(build.shown);
    free(build.on_stack);
    free(build.weights);
    stack_table_free(&build.tree);
    return &owned->profile;
}

void profile_free(Profile *profile) {
    if (!profile)
        return;
    free((HotFunction *)profile->functions);
    free((StackNode *)profile->nodes);
    arena_free(&((OwnedProfile *)profile)->arena);
    free(profile);
}
