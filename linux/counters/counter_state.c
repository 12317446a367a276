#include "counters/counter_state.h"

#include "proc/failure.h"

#include <errno.h>

static CounterTransition lower_bound(CounterState next) {
    return (CounterTransition){next, NOTE_PARTIAL, NOTE_PARTIAL};
}

/* The kernel keeps counting, so one failure loses nothing: the total is only late. */
static CounterTransition after_failure(CounterState state, const Observation *seen) {
    if (state == COUNTER_COUNTING && !seen->exiting && !seen->lost_at_exec && !seen->uncovered)
        return (CounterTransition){COUNTER_UNREAD, NOTE_PENDING, NOTE_PENDING};
    return (CounterTransition){COUNTER_BROKEN, NOTE_NOT_COUNTED, NOTE_PARTIAL};
}

/* CPU time from before the exec does not belong to the command. A setuid command loses the counter
 * at the same exec that enables it. */
static CounterTransition after_armed(const Observation *seen) {
    if (counter_fell_short(seen->enabled, seen->cpu_seconds))
        return lower_bound(COUNTER_STALLED);
    return (CounterTransition){seen->enabled > 0 ? COUNTER_COUNTING : COUNTER_ARMED, 0, 0};
}

static CounterTransition after_reading(CounterState state, const Observation *seen) {
    if (seen->lost_at_exec)
        return lower_bound(COUNTER_BROKEN);
    if (state == COUNTER_ARMED)
        return after_armed(seen);
    /* The task used CPU time that the counter did not see, as after an unnoticed setuid exec. Only
     * a zero shows that: the two times never match, since the counter's leaves out the cost of
     * switching. */
    if (seen->enabled == 0 && seen->cpu_seconds > 0 && !seen->exiting)
        return lower_bound(state == COUNTER_STALLED ? COUNTER_DETACHED : COUNTER_STALLED);
    if (state == COUNTER_LATE && !seen->just_wanted)
        return lower_bound(COUNTER_COUNTING);
    /* The total begins here. */
    if (state == COUNTER_LATE)
        return (CounterTransition){COUNTER_COUNTING, NOTE_PENDING, 0};
    const bool unproven = state == COUNTER_STALLED && seen->enabled == 0;
    return (CounterTransition){unproven ? COUNTER_STALLED : COUNTER_COUNTING, 0, 0};
}

CounterTransition counter_transition(CounterState state, const Observation *seen) {
    if (seen->outcome == READING_SKIPPED)
        return (CounterTransition){state == COUNTER_LATE ? COUNTER_COUNTING : state, 0, 0};
    if (seen->outcome == READING_FAILED)
        return after_failure(state, seen);
    /* Part of this reading is from before the totals were reset, and cannot be told from the rest.
     */
    if (state == COUNTER_UNREAD && seen->totals_restarted)
        return (CounterTransition){COUNTER_BROKEN, NOTE_NOT_COUNTED, NOTE_PARTIAL};
    CounterTransition transition = after_reading(state, seen);
    /* The reading is right for the total, but it covers two intervals. */
    if (state == COUNTER_UNREAD)
        transition.delta = NOTE_PENDING;
    if (seen->uncovered) {
        transition.delta = notes_merge(transition.delta, NOTE_PARTIAL);
        transition.total = NOTE_PARTIAL;
    }
    return transition;
}

Notes counter_refusal(int error) {
    /* Another process's error never proves that an event is unsupported. */
    return failure_note(error, error == -ESRCH ? NOTE_PENDING : NOTE_NOT_COUNTED);
}
