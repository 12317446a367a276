#include "table/profile/wait_sums.h"

#include "base/alloc.h"
#include "model/wait_frame.h"

#include <stdlib.h>
#include <string.h>

enum { SUMS_MAX = 50000, STACKS_MAX = 250000 };

typedef struct {
    WaitSum sum;
    const char *thread;
} ShownWaitSum;

bool wait_is_for_work(const Location *wait) {
    static const char *const kinds[] = {WAIT_KIND_WORK, WAIT_KIND_POLL, WAIT_KIND_ACCEPT,
                                        WAIT_KIND_CHILD, WAIT_KIND_SIGNAL};
    for (size_t i = 0; i < LENGTH(kinds); i++)
        if (strcmp(wait->object, kinds[i]) == 0)
            return true;
    return false;
}

static uint64_t mix(uint64_t a, uint64_t b, uint64_t c) {
    static const uint64_t odd = 0x9E3779B97F4A7C15;
    return ((a * odd + b) * odd + c) * odd;
}

static bool is_same_object(const void *value, const void *wanted) {
    const WaitedObject *a = value;
    const WaitedObject *b = wanted;
    return a->pid == b->pid && a->kind == b->kind && a->object == b->object;
}

static bool is_same_sum(const void *value, const void *wanted) {
    const WaitSum *a = value;
    const WaitSum *b = wanted;
    return a->object == b->object && a->side == b->side && a->stack == b->stack &&
           a->thread == b->thread && a->idle == b->idle;
}

/* NULL if it would be new, and there is no room. */
static void *find_or_add(WaitSums *sums, Map *map, uint64_t hash, MapMatch *matches,
                         const void *wanted, size_t size) {
    const uint64_t key = map_probe(map, hash, matches, wanted);
    void *found = map_get(map, key);
    if (!found && map->count < SUMS_MAX)
        map_put(map, key, found = arena_copy(&sums->stacks.arena, wanted, size));
    sums->overflowed |= !found;
    return found;
}

void wait_sums_add(WaitSums *sums, StackTable *table, int32_t pid, const Location *wait,
                   const Location *const *frames, size_t count, WaitSum sum) {
    const bool releases = strcmp(wait->object, WAIT_KIND_RELEASE) == 0;
    const WaitedObject wanted = {pid,
                                 stack_table_text(table, releases ? WAIT_KIND_LOCK : wait->object),
                                 .object = wait->start, .id = (uint32_t)sums->objects.count + 1};
    WaitedObject *object =
        find_or_add(sums, &sums->objects, mix((uint32_t)pid, (uintptr_t)wanted.kind, wait->start),
                    is_same_object, &wanted, sizeof wanted);
    if (!object)
        return;
    object->name = stack_table_text(table, wait->name);
    const uint64_t nanoseconds = sum.nanoseconds;
    sum.nanoseconds = 0;
    sum.object = object;
    sum.side = releases ? WAIT_RELEASERS : WAIT_WAITERS;
    while (count-- > 0) {
        if (sums->stacks.stack_count >= STACKS_MAX &&
            !stack_table_find(&sums->stacks, sum.stack, frames[count])) {
            sums->overflowed = true;
            return;
        }
        sum.stack = stack_table_push(&sums->stacks, sum.stack, frames[count]);
    }
    WaitSum *known =
        find_or_add(sums, &sums->sums, mix(object->id, sum.stack->index, sum.thread->index),
                    is_same_sum, &sum, sizeof sum);
    if (known)
        known->nanoseconds += nanoseconds;
}

static int compare(uint64_t a, uint64_t b) {
    return (a > b) - (a < b);
}

static int compare_sums(const void *a, const void *b) {
    const WaitSum *left = &((const ShownWaitSum *)a)->sum;
    const WaitSum *right = &((const ShownWaitSum *)b)->sum;
    if (left->object != right->object)
        return compare(left->object->id, right->object->id);
    if (left->side != right->side)
        return compare(left->side, right->side);
    return left->stack != right->stack ? compare(left->stack->index, right->stack->index)
                                       : compare(right->nanoseconds, left->nanoseconds);
}

static int compare_stacks(const void *a, const void *b) {
    const WaitStack *left = a;
    const WaitStack *right = b;
    return left->weight != right->weight ? compare(right->weight, left->weight)
                                         : compare(left->stack->index, right->stack->index);
}

static int compare_waits(const void *a, const void *b) {
    const HotWait *left = a;
    const HotWait *right = b;
    const int order = compare(right->sides[WAIT_WAITERS].weight, left->sides[WAIT_WAITERS].weight);
    return order ? order : compare(left->id, right->id);
}

/* Takes the sums of one side of an object off the list at `*next`. `room` holds enough stacks. */
static WaitStacks take_side(const ShownWaitSum **next, const WaitedObject *object, WaitSide side,
                            WaitStack *room, Arena *arena) {
    WaitStacks stacks = {0};
    for (; (*next)->sum.object == object && (*next)->sum.side == side; ++*next) {
        const WaitSum *sum = &(*next)->sum;
        if (!stacks.count || room[stacks.count - 1].stack != sum->stack)
            room[stacks.count++] = (WaitStack){sum->stack, (*next)->thread, 0};
        const uint64_t microseconds = (sum->nanoseconds + 500) / 1000;
        room[stacks.count - 1].weight += microseconds;
        stacks.weight += microseconds;
    }
    qsort(room, stacks.count, sizeof *room, compare_stacks);
    stacks.items = stacks.count ? arena_copy(arena, room, stacks.count * sizeof *room) : NULL;
    return stacks;
}

void wait_sums_build(const WaitSums *sums, WaitFilter *filter, const void *context, Arena *arena,
                     WaitProfile *profile) {
    ShownWaitSum *shown = alloc_array(sums->sums.count + 1, sizeof *shown);
    size_t count = 0;
    for (size_t i = 0; i < sums->sums.capacity; i++) {
        const WaitSum *sum = sums->sums.slots[i].value;
        const char *thread = sum ? filter(context, sum) : NULL;
        if (thread)
            shown[count++] = (ShownWaitSum){*sum, thread};
    }
    qsort(shown, count, sizeof *shown, compare_sums);
    HotWait *waits = alloc_array(count + 1, sizeof *waits);
    WaitStack *room = alloc_array(count + 1, sizeof *room);
    for (const ShownWaitSum *next = shown; next < shown + count;) {
        const WaitedObject *object = next->sum.object;
        HotWait wait = {object->id, object->pid, object->kind, object->name,
                        .is_lock = strcmp(object->kind, WAIT_KIND_LOCK) == 0};
        for (WaitSide side = WAIT_WAITERS; side < WAIT_SIDE_COUNT; side++)
            wait.sides[side] = take_side(&next, object, side, room, arena);
        if (!wait.sides[WAIT_WAITERS].weight)
            continue;
        waits[profile->count++] = wait;
        profile->many_processes |= wait.pid != waits[0].pid;
    }
    qsort(waits, profile->count, sizeof *waits, compare_waits);
    profile->items = arena_copy(arena, waits, (profile->count + 1) * sizeof *waits);
    free(room);
    free(waits);
    free(shown);
}

void wait_sums_free(WaitSums *sums) {
    map_free(&sums->objects);
    map_free(&sums->sums);
    stack_table_free(&sums->stacks);
}
