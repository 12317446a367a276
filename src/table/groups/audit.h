/* Finds the cgroups whose members do not account for all of their CPU time. */
#pragma once

#include "table/groups/group.h"

/* For a grouping by cgroup that has just been seeded or advanced. */
void audit_cgroups(GroupTotals *grouping, const Snapshot *snapshot);
