#include "table/groups/audit.h"

#include "base/alloc.h"

#include <stdlib.h>
#include <string.h>

/* A group is marked if its members account for less than this share of its cgroup's CPU time. The
 * margin allows for the two figures being read moments apart. The check finds missed processes
 * whose parent is in another cgroup: a member that reaps a missed child marks its group anyway. */
static const double accounted_share = 0.95;

/* The CPU seconds of each cgroup's members, and of the members of the cgroups below it. */
typedef struct {
    TextIndex paths;
    double *seconds; /* By the path's number. */
} MemberTimes;

/* Adds the member's time to its cgroup and to every one above, as the kernel does. */
static void add_member(MemberTimes *times, const Task *member, Buffer *path) {
    buffer_truncate(path, 0);
    buffer_add(path, member->cgroup);
    for (;;) {
        const size_t number = text_index_find(&times->paths, path->data);
        if (number < times->paths.count)
            times->seconds[number] += task_activity(member, ACTIVITY_CPU)->delta;
        const char *slash = strrchr(path->data, '/');
        if (!slash || path->length == 1)
            return;
        buffer_truncate(path, slash == path->data ? 1 : (size_t)(slash - path->data));
    }
}

void audit_cgroups(GroupTotals *grouping, const Snapshot *snapshot) {
    MemberTimes times = {.seconds = alloc_array(snapshot->cgroup_count, sizeof(double))};
    for (size_t i = 0; i < snapshot->cgroup_count; i++)
        text_index_add(&times.paths, snapshot->cgroups[i].path);
    for (size_t i = 0; i < grouping->count; i++) {
        const TaskList *members = &grouping->groups[i]->members;
        for (size_t j = 0; j < members->count; j++)
            if (members->items[j]->ran && members->items[j]->cgroup)
                add_member(&times, members->items[j], &grouping->scratch);
    }
    /* Each of the two figures lags by up to a tick. */
    const double noise = 2 * snapshot->system.tick_seconds;
    for (size_t i = 0; i < snapshot->cgroup_count; i++) {
        const char *path = snapshot->cgroups[i].path;
        const double spent = snapshot->cgroups[i].seconds;
        const double accounted = times.seconds[text_index_find(&times.paths, path)];
        if (accounted >= accounted_share * spent || spent - accounted <= noise)
            continue;
        Group *group = group_totals_find(grouping, group_totals_cgroup_name(grouping, path));
        if (group)
            group->incomplete = group->ever_incomplete = true;
    }
    text_index_free(&times.paths);
    free(times.seconds);
}
