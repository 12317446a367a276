/* Finds the cgroups whose members do not account for all of their CPU time. */
#pragma once

#include "table/groups/group.h"

/* Marks those groups as partial. Call it after seeding or advancing a grouping by cgroup. */
void audit_cgroups(GroupTotals *grouping, const Snapshot *snapshot);
