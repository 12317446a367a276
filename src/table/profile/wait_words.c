#include "table/profile/wait_words.h"

#include "table/profile/weight.h"

#include <inttypes.h>

const HotWait *wait_worst_lock(const Profile *profile) {
    for (size_t i = 0; i < profile->waits.count; i++) {
        const HotWait *wait = &profile->waits.items[i];
        if (wait->is_lock && weight_percent(wait->sides[WAIT_WAITERS].weight, profile->weight) >= 1)
            return wait;
    }
    return NULL;
}

static bool is_same_function(const Location *a, const Location *b) {
    return a->name == b->name && a->object == b->object && a->start == b->start;
}

/* A function can release a lock in several stacks. Only the heaviest stacks are candidates. */
static const Location *main_releaser(const WaitStacks *releasers, uint64_t *most) {
    enum { CANDIDATES = 16 };
    const Location *found = NULL;
    for (size_t i = 0; i < releasers->count && i < CANDIDATES; i++) {
        const Location *function = releasers->items[i].stack->location;
        uint64_t weight = 0;
        for (size_t j = 0; j < releasers->count; j++)
            if (is_same_function(function, releasers->items[j].stack->location))
                weight += releasers->items[j].weight;
        if (weight > *most) {
            *most = weight;
            found = function;
        }
    }
    return found;
}

void wait_add_sentence(const Profile *profile, Buffer *out) {
    const HotWait *lock = wait_worst_lock(profile);
    if (!lock)
        return;
    buffer_format(out, "Threads waited %s for the lock ",
                  weight_text(lock->sides[WAIT_WAITERS].weight, profile->unit).text);
    wait_add_name(&profile->waits, lock, out);
    buffer_add(out, ".");
    uint64_t weight = 0;
    const Location *holder = main_releaser(&lock->sides[WAIT_RELEASERS], &weight);
    if (holder)
        buffer_format(out, " It was held in %s for %.0f%% of the waiting that a release ended.",
                      holder->name, weight_percent(weight, lock->sides[WAIT_RELEASERS].weight));
}

void wait_add_name(const WaitProfile *waits, const HotWait *wait, Buffer *out) {
    buffer_add(out, wait->name);
    if (waits->many_processes)
        buffer_format(out, " (PID %" PRId32 ")", wait->pid);
}

void wait_add_stack(const WaitStack *stack, Buffer *out) {
    const Location *innermost = stack->stack->location;
    buffer_add(out, innermost->name);
    if (*innermost->source)
        buffer_format(out, " (%s)", innermost->source);
    for (const Stack *frame = stack->stack->caller; frame; frame = frame->caller)
        buffer_format(out, " < %s", frame->location->name);
    buffer_format(out, " [%s]", stack->thread);
}
