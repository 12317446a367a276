/* What a row is bound by, as one table of rules decides from a few figures. */
#pragma once

#include "model/value.h"

#include <stddef.h>

typedef enum {
    BOUND_IDLE,
    BOUND_CPU_WAIT,
    BOUND_THROTTLED,
    BOUND_LOCK,
    BOUND_BLOCKED,
    BOUND_DISK,
    BOUND_PAGING,
    BOUND_FAULTS,
    BOUND_KERNEL,
    BOUND_USER,
    BOUND_MEMORY,
    BOUND_CORE,
    BOUND_FRONTEND,
    BOUND_BRANCHES,
    BOUND_RETIRING,
    BOUND_COUNT,
    BOUND_UNKNOWN = BOUND_COUNT,
} Bound;

extern const char *const bound_names[BOUND_COUNT];

/* Shares are in percent. A thread is active while it has work: it runs, or waits for a CPU, a disk,
 * a lock or a process that is itself held up. */
typedef enum {
    INDICATOR_ACTIVE, /* 100 for each thread. */
    INDICATOR_WAIT,   /* These five of the active time. This one is for a CPU. */
    INDICATOR_LOCK,
    INDICATOR_BEHIND, /* Another process. */
    INDICATOR_DISK,
    INDICATOR_BLOCKED,   /* In state D. It stands in where the wait for a disk is not measured. */
    INDICATOR_WAIT_TIME, /* For a CPU, 100 for each thread. */
    INDICATOR_THROTTLED, /* Of that wait. */
    INDICATOR_MAJOR_FAULTS, /* For each second of waiting for a disk. */
    INDICATOR_SYSTEM,       /* Of the CPU time. */
    INDICATOR_FAULTS,       /* For each second in the kernel. */
    INDICATOR_RETIRING,     /* These four of the pipeline's slots. */
    INDICATOR_BAD_SPECULATION,
    INDICATOR_FRONTEND,
    INDICATOR_BACKEND,
    INDICATOR_MEMORY,       /* Of the backend's share. */
    INDICATOR_CACHE_MISSES, /* For each thousand instructions. */
    INDICATOR_MEMORY_WAIT,  /* Of the user time. It is estimated, where neither of those two is
                               known. */
    INDICATOR_IPC,          /* From here on, only where there is no top-down. */
    INDICATOR_BRANCH_MISSES,
    INDICATOR_FRONTEND_STALLS, /* Of the cycles. */
    INDICATOR_COUNT,
} Indicator;

typedef struct {
    Value indicators[INDICATOR_COUNT];
} Evidence;

typedef enum {
    TEST_NONE,
    TEST_AT_LEAST,
    TEST_BELOW,
    TEST_LARGEST, /* Of the four top-down shares. */
    TEST_LONGEST, /* At least the threshold, and the longest of the waits. */
} IndicatorTest;

typedef struct {
    Indicator indicator;
    IndicatorTest test;
    double threshold;
} RuleCondition;

enum { CONDITIONS_MAX = 4 };

typedef struct {
    Bound bound;
    RuleCondition conditions[CONDITIONS_MAX];
    bool approximate;
    /* With a {} for each condition's figure, in order, and an @ for the active time. */
    const char *sentence;
} Rule;

extern const Rule rule_table[];
extern const size_t rule_count;

typedef struct {
    const Rule *rule; /* NULL if there is no verdict. */
    Notes notes;
} Verdict;

/* The first rule that holds. Those for the `previous` verdict have looser thresholds. */
Verdict rules_judge(const Evidence *evidence, Bound previous);

/* What its counters alone say, as if it had done nothing but run its own code. */
Verdict rules_judge_pipeline(Evidence evidence);

static inline Bound verdict_bound(Verdict verdict) {
    return verdict.rule ? verdict.rule->bound : BOUND_UNKNOWN;
}
