#include "table/profile/calls.h"

#include "base/alloc.h"
#include "base/map.h"

#include <stdlib.h>

typedef struct {
    CallEdge edge;
    uint32_t on_stack;
} OpenCall;

typedef struct {
    const Profile *profile;
    const HotFunction *only; /* Or NULL. */
    bool *wanted;            /* By node: there is a call to count at it or below it. */
    Map calls;
} CallWalk;

static bool is_counted(const CallWalk *walk, const StackNode *node) {
    const HotFunction *caller = walk->profile->nodes[node->parent].function;
    return caller && node->function &&
           (!walk->only || caller == walk->only || node->function == walk->only);
}

static OpenCall *find_call(CallWalk *walk, const HotFunction *caller, const HotFunction *callee) {
    const uint64_t key = (uint64_t)caller->id << 32 | callee->id;
    OpenCall *call = map_get(&walk->calls, key);
    if (!call) {
        call = alloc_array(1, sizeof *call);
        call->edge = (CallEdge){caller, callee, 0};
        map_put(&walk->calls, key, call);
    }
    return call;
}

static void count_below(CallWalk *walk, const StackNode *parent) {
    const StackNode *nodes = walk->profile->nodes;
    for (uint32_t i = parent->first_child; i; i = nodes[i].next_sibling) {
        if (!walk->wanted[i])
            continue;
        OpenCall *call = is_counted(walk, &nodes[i])
                             ? find_call(walk, parent->function, nodes[i].function)
                             : NULL;
        if (call && call->on_stack++ == 0)
            call->edge.weight += nodes[i].total;
        count_below(walk, &nodes[i]);
        if (call)
            call->on_stack--;
    }
}

static int compare_functions(const HotFunction *left, const HotFunction *right) {
    return (left > right) - (left < right);
}

static int heaviest_first(const void *a, const void *b) {
    const CallEdge *left = a;
    const CallEdge *right = b;
    if (left->weight != right->weight)
        return left->weight < right->weight ? 1 : -1;
    const int order = compare_functions(left->caller, right->caller);
    return order ? order : compare_functions(left->callee, right->callee);
}

static int by_callee(const void *a, const void *b) {
    const int order =
        compare_functions(((const CallEdge *)a)->callee, ((const CallEdge *)b)->callee);
    return order ? order : heaviest_first(a, b);
}

static CallEdges collect(const Profile *profile, const HotFunction *only,
                         int (*compare)(const void *, const void *)) {
    CallWalk walk = {profile, only, alloc_array(profile->node_count, sizeof(bool)), {0}};
    /* A linear pass first marks the branches that have a call to count, so the walk can skip most
     * of a large tree. */
    for (size_t i = profile->node_count; i-- > 1;) {
        const StackNode *node = &profile->nodes[i];
        if (walk.wanted[i] || is_counted(&walk, node))
            walk.wanted[i] = walk.wanted[node->parent] = true;
    }
    count_below(&walk, profile->nodes);
    CallEdges edges = {.items = alloc_array(walk.calls.count + 1, sizeof(CallEdge))};
    for (size_t i = 0; i < walk.calls.capacity; i++)
        if (walk.calls.slots[i].value)
            edges.items[edges.count++] = ((const OpenCall *)walk.calls.slots[i].value)->edge;
    qsort(edges.items, edges.count, sizeof(CallEdge), compare);
    map_free_values(&walk.calls);
    free(walk.wanted);
    return edges;
}

CallEdges calls_list(const Profile *profile) {
    return collect(profile, NULL, by_callee);
}

CallEdges calls_around(const Profile *profile, const HotFunction *function) {
    return collect(profile, function, heaviest_first);
}
