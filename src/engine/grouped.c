#include "engine/grouped.h"

#include "table/groups/audit.h"

#include <stdlib.h>
#include <string.h>

static void select_members(GroupedSnapshot *grouped, const Snapshot *snapshot) {
    snapshot_assign(&grouped->snapshot, snapshot);
    grouped->members.count = 0;
    if (grouped->ledger.by != GROUP_BY_NONE)
        table_select_members(&grouped->basis, grouped->ledger.by, snapshot, &grouped->members);
}

static void audit(GroupedSnapshot *grouped) {
    if (grouped->ledger.by == GROUP_BY_CGROUP)
        audit_cgroups(&grouped->ledger, grouped->snapshot);
}

void grouped_start(GroupedSnapshot *grouped, const Snapshot *snapshot, const Plan *plan,
                   EventSet events) {
    grouped->ledger.by = plan->group_by;
    grouped->ledger.limit = plan->group_limit;
    grouped->ledger.was_reset = plan->was_reset;
    free((char *)grouped->basis.filter);
    grouped->basis = plan->query;
    grouped->basis.filter = alloc_string(plan->query.filter);
    select_members(grouped, snapshot);
    ledger_seed(&grouped->ledger, &grouped->members, snapshot, events);
    audit(grouped);
}

void grouped_advance(GroupedSnapshot *grouped, const Snapshot *snapshot, EventSet events) {
    select_members(grouped, snapshot);
    ledger_advance(&grouped->ledger, &grouped->members, snapshot, events);
    audit(grouped);
}

void grouped_revise(GroupedSnapshot *grouped, const Snapshot *snapshot) {
    select_members(grouped, snapshot);
    ledger_set_members(&grouped->ledger, &grouped->members, snapshot);
}

void grouped_follow_plan(GroupedSnapshot *grouped, const Plan *plan, EventSet events) {
    const Query *basis = &grouped->basis;
    const Query *query = &plan->query;
    if (grouped->ledger.by != plan->group_by || !basis->filter ||
        strcmp(basis->filter, query->filter) != 0 ||
        !selection_equal(&basis->selection, &query->selection) ||
        basis->kernel_threads != query->kernel_threads ||
        basis->hides_containers != query->hides_containers)
        grouped_start(grouped, grouped->snapshot, plan, events);
}

void grouped_free(GroupedSnapshot *grouped) {
    snapshot_release(grouped->snapshot);
    ledger_free(&grouped->ledger);
    free((char *)grouped->basis.filter);
    task_list_free(&grouped->members);
    *grouped = (GroupedSnapshot){0};
}
