#include "engine/grouped.h"

#include "table/groups/audit.h"

#include <stdlib.h>
#include <string.h>

static void select_members(GroupedSnapshot *grouped, const Snapshot *snapshot) {
    snapshot_assign(&grouped->snapshot, snapshot);
    grouped->members.count = 0;
    if (grouped->grouping.by != GROUP_BY_NONE)
        table_select_members(&grouped->basis, grouped->grouping.by, snapshot, &grouped->members);
}

static void audit(GroupedSnapshot *grouped) {
    if (grouped->grouping.by == GROUP_BY_CGROUP)
        audit_cgroups(&grouped->grouping, grouped->snapshot);
}

void grouped_start(GroupedSnapshot *grouped, const Snapshot *snapshot, const Plan *plan,
                   EventSet events) {
    grouped->grouping.by = plan->group_by;
    grouped->grouping.limit = plan->group_limit;
    grouped->grouping.was_reset = plan->was_reset;
    free((char *)grouped->basis.filter);
    grouped->basis = plan->query;
    grouped->basis.filter = alloc_string(plan->query.filter);
    select_members(grouped, snapshot);
    group_totals_seed(&grouped->grouping, &grouped->members, snapshot, events);
    audit(grouped);
}

void grouped_advance(GroupedSnapshot *grouped, const Snapshot *snapshot, EventSet events) {
    select_members(grouped, snapshot);
    group_totals_advance(&grouped->grouping, &grouped->members, snapshot, events);
    audit(grouped);
}

void grouped_revise(GroupedSnapshot *grouped, const Snapshot *snapshot) {
    select_members(grouped, snapshot);
    group_totals_set_members(&grouped->grouping, &grouped->members, snapshot);
}

void grouped_follow_plan(GroupedSnapshot *grouped, const Plan *plan, EventSet events) {
    const Query *basis = &grouped->basis;
    const Query *query = &plan->query;
    if (grouped->grouping.by != plan->group_by || !basis->filter ||
        strcmp(basis->filter, query->filter) != 0 ||
        !selection_equal(&basis->selection, &query->selection) ||
        basis->kernel_threads != query->kernel_threads ||
        basis->hides_containers != query->hides_containers)
        grouped_start(grouped, grouped->snapshot, plan, events);
}

void grouped_free(GroupedSnapshot *grouped) {
    snapshot_release(grouped->snapshot);
    group_totals_free(&grouped->grouping);
    free((char *)grouped->basis.filter);
    task_list_free(&grouped->members);
    *grouped = (GroupedSnapshot){0};
}
