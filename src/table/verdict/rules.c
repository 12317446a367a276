#include "table/verdict/rules.h"

#include "base/alloc.h"

/* A verdict stays until a figure has gone this far past its threshold. */
static const double hysteresis = 0.8;

const char *const bound_names[BOUND_COUNT] = {
    "idle",   "cpu-wait", "throttled", "lock", "blocked",  "disk",     "paging",   "faults",
    "kernel", "user",     "memory",    "core", "frontend", "branches", "retiring",
};

#define AT_LEAST(indicator, threshold)                                                             \
    { INDICATOR_##indicator, TEST_AT_LEAST, threshold }
#define BELOW(indicator, threshold)                                                                \
    { INDICATOR_##indicator, TEST_BELOW, threshold }
#define LONGEST(indicator, threshold)                                                              \
    { INDICATOR_##indicator, TEST_LONGEST, threshold }
#define LARGEST(indicator)                                                                         \
    { INDICATOR_##indicator, TEST_LARGEST, 0 }

/* clang-format off */
const Rule rule_table[] = {
    {BOUND_IDLE, {BELOW(ACTIVE, 10)}, false,
     "Mostly sleeps: active {}% of the time"},
    {BOUND_LOCK, {LONGEST(LOCK, 30)}, false,
     "Waits for locks {}% of @"},
    {BOUND_BLOCKED, {LONGEST(BEHIND, 40)}, false,
     "Waits for other processes {}% of @"},
    {BOUND_PAGING, {LONGEST(DISK, 30), AT_LEAST(MAJOR_FAULTS, 50)}, true,
     "Waits for pages from storage about {}% of @"},
    {BOUND_DISK, {LONGEST(DISK, 30)}, false,
     "Waits for disk {}% of @"},
    {BOUND_PAGING, {LONGEST(BLOCKED, 30), AT_LEAST(MAJOR_FAULTS, 50)}, true,
     "Waits for pages from storage about {}% of @"},
    {BOUND_DISK, {LONGEST(BLOCKED, 30)}, true,
     "Waits in state D, as for storage, about {}% of @"},
    {BOUND_THROTTLED, {AT_LEAST(WAIT, 30), AT_LEAST(THROTTLED, 50)}, false,
     "Held back by its cgroup's CPU quota: waits {}% of @"},
    /* More CPUs would do little for a process that loses only a little of the whole time. */
    {BOUND_CPU_WAIT, {AT_LEAST(WAIT, 30), AT_LEAST(WAIT_TIME, 8)}, false,
     "Waits for a CPU {}% of @"},
    {BOUND_FAULTS, {AT_LEAST(SYSTEM, 30), AT_LEAST(FAULTS, 100000)}, false,
     "Takes page faults: {}% of its CPU time is in the kernel"},
    {BOUND_KERNEL, {AT_LEAST(SYSTEM, 30)}, false,
     "Spends {}% of its CPU time in the kernel"},

    {BOUND_RETIRING, {LARGEST(RETIRING)}, false,
     "Keeps the pipeline busy: {}% of its slots do work"},
    {BOUND_BRANCHES, {LARGEST(BAD_SPECULATION)}, false,
     "Loses {}% of the pipeline's slots to wrong guesses"},
    /* Fetching the right code after a wrong guess counts against the frontend. */
    {BOUND_BRANCHES, {AT_LEAST(BAD_SPECULATION, 30), LARGEST(FRONTEND)}, false,
     "Loses {}% of the slots to wrong guesses, and {}% to fetching"},
    {BOUND_FRONTEND, {LARGEST(FRONTEND)}, false,
     "Stalls on fetching code in {}% of the pipeline's slots"},
    {BOUND_MEMORY, {LARGEST(BACKEND), AT_LEAST(MEMORY, 50)}, false,
     "Stalls in {}% of the slots, {}% of that on memory"},
    {BOUND_CORE, {LARGEST(BACKEND), BELOW(MEMORY, 50)}, false,
     "Stalls in {}% of the slots, mostly on execution units"},
    {BOUND_MEMORY, {LARGEST(BACKEND), AT_LEAST(CACHE_MISSES, 5)}, true,
     "Stalls in {}% of the slots, probably on memory: MPKI {}"},
    {BOUND_CORE, {LARGEST(BACKEND), BELOW(CACHE_MISSES, 5)}, true,
     "Stalls in {}% of the slots, probably on execution units"},

    {BOUND_MEMORY, {AT_LEAST(MEMORY_WAIT, 50)}, true,
     "Waits for memory in an estimated {}% of its user time"},

    {BOUND_RETIRING, {AT_LEAST(IPC, 2)}, true,
     "Probably keeps the pipeline busy: IPC {}"},
    {BOUND_MEMORY, {BELOW(IPC, 1), AT_LEAST(CACHE_MISSES, 5)}, true,
     "Probably stalls on memory: IPC {}, cache MPKI {}"},
    {BOUND_BRANCHES, {AT_LEAST(BRANCH_MISSES, 10)}, true,
     "Probably loses time to wrong guesses: branch MPKI {}"},
    {BOUND_FRONTEND, {AT_LEAST(FRONTEND_STALLS, 30)}, true,
     "Probably stalls on fetching code: {}% of cycles"},
    {BOUND_CORE, {BELOW(IPC, 1), BELOW(CACHE_MISSES, 5), BELOW(BRANCH_MISSES, 10),
                  BELOW(FRONTEND_STALLS, 30)}, true,
     "Probably stalls on execution units: IPC {} with few misses"},
    {BOUND_USER, {BELOW(SYSTEM, 30)}, false,
     "Runs its own code; the kernel has {}% of its CPU time"},
};
/* clang-format on */

const size_t rule_count = LENGTH(rule_table);

/* The share that gave the previous verdict counts for more. */
static double weighted_share(const Evidence *evidence, Indicator indicator, Bound previous) {
    const double share = evidence->indicators[indicator].number;
    for (const Rule *rule = rule_table; rule < rule_table + rule_count; rule++)
        if (rule->bound == previous && rule->conditions->indicator == indicator)
            return share / hysteresis;
    return share;
}

static bool is_largest(const Evidence *evidence, Indicator indicator, Indicator first,
                       Indicator last, Bound previous) {
    const double share = weighted_share(evidence, indicator, previous);
    for (Indicator other = first; other <= last; other++)
        if (!value_missing(evidence->indicators[other]) &&
            weighted_share(evidence, other, previous) > share)
            return false;
    return true;
}

static bool holds(const Rule *rule, const RuleCondition *condition, const Evidence *evidence,
                  Bound previous) {
    const Value value = evidence->indicators[condition->indicator];
    const double factor = rule->bound == previous ? hysteresis : 1;
    if (value_missing(value))
        return false;
    if (condition->test == TEST_LARGEST)
        return is_largest(evidence, condition->indicator, INDICATOR_RETIRING, INDICATOR_BACKEND,
                          previous);
    if (condition->test == TEST_LONGEST &&
        !is_largest(evidence, condition->indicator, INDICATOR_WAIT, INDICATOR_BLOCKED, previous))
        return false;
    return condition->test == TEST_BELOW ? value.number < condition->threshold / factor
                                         : value.number >= condition->threshold * factor;
}

/* Returns the verdict's notes: NOTE_PENDING if a figure is yet to come that could make the rule
 * hold, and NOTE_BLANK if it does not hold. */
static Notes apply(const Rule *rule, const Evidence *evidence, Bound previous) {
    Notes notes = rule->approximate ? NOTE_APPROXIMATE : 0;
    for (size_t i = 0; i < CONDITIONS_MAX && rule->conditions[i].test; i++) {
        const RuleCondition *condition = &rule->conditions[i];
        const Notes own = evidence->indicators[condition->indicator].notes;
        if (own != NOTE_PENDING && !holds(rule, condition, evidence, previous))
            return NOTE_BLANK;
        notes |= own & (NOTE_PENDING | NOTE_APPROXIMATE | NOTE_PARTIAL);
    }
    return notes_merge(notes, 0);
}

Verdict rules_judge(const Evidence *evidence, Bound previous) {
    const Value active = evidence->indicators[INDICATOR_ACTIVE];
    if (value_missing(active))
        return (Verdict){NULL, active.notes};
    for (const Rule *rule = rule_table; rule < rule_table + rule_count; rule++) {
        const Notes notes = apply(rule, evidence, previous);
        if (notes != NOTE_BLANK)
            return (Verdict){notes == NOTE_PENDING ? NULL : rule, notes_merge(notes, active.notes)};
    }
    return (Verdict){NULL, evidence->indicators[INDICATOR_SYSTEM].notes};
}

Verdict rules_judge_pipeline(Evidence evidence) {
    Value *indicators = evidence.indicators;
    if (value_missing(indicators[INDICATOR_RETIRING]) && value_missing(indicators[INDICATOR_IPC]))
        return (Verdict){NULL, NOTE_NOT_COUNTED};
    indicators[INDICATOR_ACTIVE] = (Value){100, 0};
    for (Indicator indicator = INDICATOR_WAIT; indicator <= INDICATOR_SYSTEM; indicator++)
        indicators[indicator] = (Value){0, 0};
    return rules_judge(&evidence, BOUND_UNKNOWN);
}
