#include "table/profile/diff.h"

#include "base/alloc.h"
#include "table/profile/builder.h"
#include "table/profile/weight.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

/* A weight for each span can be a fraction, and those of a layout are whole numbers. */
static const double layout_scale = 1000;

/* Once the table is full, a new stack is cut short. */
static const Stack *push_frame(ProfileDiff *diff, const Stack *caller, const char *name) {
    const Location named = {.name = name, .object = "", .source = ""};
    const size_t known = diff->table.stack_count;
    if (known >= PROFILE_NODES_MAX && caller) {
        const Location *location = stack_table_find_location(&diff->table, &named);
        const Stack *found = location ? stack_table_find(&diff->table, caller, location) : NULL;
        return found ? found : caller;
    }
    const Stack *stack =
        stack_table_push(&diff->table, caller, stack_table_location(&diff->table, &named));
    RESERVE(diff->weights, diff->capacity, diff->table.stack_count);
    if (stack->index == known)
        diff->weights[known] = (DiffWeights){0};
    return stack;
}

void profile_diff_add(ProfileDiff *diff, Side side, const Profile *profile, double span) {
    diff->spans[side] += span;
    diff->event = stack_table_text(&diff->table, profile->event);
    diff->unit = profile->unit;
    const Stack **stacks = alloc_array(profile->node_count, sizeof(Stack *));
    for (size_t i = 1; i < profile->node_count; i++) {
        const StackNode *node = &profile->nodes[i];
        if (node->depth == 1 && diff->merges_threads && !node->own)
            continue;
        stacks[i] = push_frame(diff, stacks[node->parent], node->name);
        diff->weights[stacks[i]->index].own[side] += (double)node->own;
    }
    free(stacks);
}

void profile_diff_clear(ProfileDiff *diff, Side side) {
    diff->spans[side] = 0;
    for (size_t i = 0; i < diff->table.stack_count; i++)
        diff->weights[i].own[side] = 0;
}

void profile_diff_free(ProfileDiff *diff) {
    stack_table_free(&diff->table);
    free(diff->weights);
}

static int last_name_first(const void *a, const void *b) {
    return strcmp((*(StackNode *const *)b)->name, (*(StackNode *const *)a)->name);
}

static void link_children(StackNode *nodes, size_t count) {
    StackNode **sorted = alloc_array(count, sizeof(StackNode *));
    for (size_t i = 1; i < count; i++)
        sorted[i - 1] = &nodes[i];
    qsort(sorted, count - 1, sizeof(StackNode *), last_name_first);
    for (size_t i = 0; i < count - 1; i++) {
        sorted[i]->next_sibling = nodes[sorted[i]->parent].first_child;
        nodes[sorted[i]->parent].first_child = (uint32_t)(sorted[i] - nodes);
    }
    free(sorted);
}

DiffTree profile_diff_tree(const ProfileDiff *diff) {
    const size_t count = diff->table.stack_count + 1;
    StackNode *nodes = alloc_array(count, sizeof *nodes);
    DiffWeights *weights = alloc_array(count, sizeof *weights);
    nodes[0].name = "all";
    for (size_t i = 1; i < count; i++) {
        const Stack *stack = diff->table.stacks[i - 1];
        for (Side side = 0; side < SIDE_COUNT; side++)
            if (diff->spans[side] > 0)
                weights[i].own[side] = weights[i].total[side] =
                    diff->weights[i - 1].own[side] / diff->spans[side];
        const uint32_t parent = stack->caller ? stack->caller->index + 1 : 0;
        const uint64_t own = (uint64_t)ceil(
            layout_scale * fmax(weights[i].own[SIDE_BASELINE], weights[i].own[SIDE_COMMAND]));
        nodes[i] = (StackNode){.name = stack->location->name,
                               .parent = parent,
                               .depth = nodes[parent].depth + 1,
                               .own = own,
                               .total = own};
    }
    for (size_t i = count - 1; i > 0; i--) {
        nodes[nodes[i].parent].total += nodes[i].total;
        for (Side side = 0; side < SIDE_COUNT; side++)
            weights[nodes[i].parent].total[side] += weights[i].total[side];
    }
    link_children(nodes, count);
    return (DiffTree){{.weight = nodes[0].total, .nodes = nodes, .node_count = count}, weights};
}

void diff_tree_free(DiffTree *tree) {
    free((StackNode *)tree->layout.nodes);
    free(tree->weights);
}

void diff_describe_change(const double weights[SIDE_COUNT], WeightUnit unit, Buffer *out) {
    const double before = weights[SIDE_BASELINE];
    const double after = weights[SIDE_COMMAND];
    buffer_format(out, "%s to %s", weight_text((uint64_t)round(before), unit).text,
                  weight_text((uint64_t)round(after), unit).text);
    if (before > 0 && after > 0)
        buffer_format(out, ", %+.1f%%", 100 * (after / before - 1));
    else if (before > 0 || after > 0)
        buffer_add(out, after > 0 ? ", new" : ", gone");
}
