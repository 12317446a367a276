#include "counters/descriptor_budget.h"

enum {
    SLEEPER_DESCRIPTORS_MAX = 8192,
    /* How much busier a task must be to take descriptors from one that ran too. */
    BUSIER_FACTOR = 4,
};

static size_t sleeper_limit(size_t budget) {
    return budget / 2 < SLEEPER_DESCRIPTORS_MAX ? budget / 2 : SLEEPER_DESCRIPTORS_MAX;
}

BudgetDecision descriptor_budget_decide(const DescriptorRequest *request) {
    if (request->opening)
        return BUDGET_CONTINUE;
    if (request->priority == PRIORITY_ASLEEP &&
        request->used + request->all_cost > sleeper_limit(request->budget))
        return BUDGET_SKIP;
    if (request->used + request->next_cost <= request->budget)
        return BUDGET_BEGIN;
    return request->priority == PRIORITY_ACTIVE ? BUDGET_EVICT : BUDGET_SKIP;
}

bool descriptor_budget_may_evict(double requester_cpu, bool victim_ran, double victim) {
    return !victim_ran || victim * BUSIER_FACTOR < requester_cpu;
}
