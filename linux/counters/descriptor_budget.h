/* Decides which tasks get file descriptors for counters. The busiest come first, and sleepers get
 * some while there are plenty. When they run out, the task that has slept longest loses its own. No
 * I/O. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

typedef enum {
    PRIORITY_ASLEEP,
    PRIORITY_NAMED,  /* Asleep, but the user asked for this very process. */
    PRIORITY_ACTIVE, /* It ran, is runnable, or is the focus. */
} CounterPriority;

/* Describes a task that lacks counters, and the state of the budget. */
typedef struct {
    CounterPriority priority;
    bool opening;               /* Its newest counter is half attached. */
    size_t next_cost, all_cost; /* Descriptors for its next group, and for all that it lacks. */
    size_t used, budget;
} DescriptorRequest;

typedef enum {
    BUDGET_SKIP,
    BUDGET_CONTINUE,
    BUDGET_BEGIN,
    /* Take descriptors from idler tasks. If they have too few, the task is refused. */
    BUDGET_EVICT,
} BudgetDecision;

BudgetDecision descriptor_budget_decide(const DescriptorRequest *request);

/* `requester_cpu` and `victim` are CPU seconds in the last interval. */
bool descriptor_budget_may_evict(double requester_cpu, bool victim_ran, double victim);
