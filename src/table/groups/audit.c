#include "table/groups/audit.h"

#include "base/alloc.h"

#include <stdlib.h>
#include <string.h>

/* A member that reaps a child marks its group whatever the amount. This is for the processes that
 * have their parent elsewhere, and leaves room for the two accounts' being read moments apart. */
static const double accounted_share = 0.95;

typedef struct {
    const char *path;
    double accounted; /* The CPU seconds of its members, and of its descendants'. */
} Account;

static bool has_path(const void *account, const void *path) {
    return strcmp(((const Account *)account)->path, path) == 0;
}

static uint64_t slot_of(const Map *accounts, const char *path) {
    return map_probe(accounts, map_hash_text(path), has_path, path);
}

/* A cgroup's own account includes its descendants'. */
static void credit(const Map *accounts, const Task *member, Buffer *path) {
    buffer_truncate(path, 0);
    buffer_add(path, member->cgroup);
    for (;;) {
        Account *account = map_get(accounts, slot_of(accounts, path->data));
        if (account)
            account->accounted += member->usage.activities[ACTIVITY_CPU].delta;
        const char *slash = strrchr(path->data, '/');
        if (!slash || path->length == 1)
            return;
        buffer_truncate(path, slash == path->data ? 1 : (size_t)(slash - path->data));
    }
}

static void credit_members(const Map *accounts, GroupTotals *grouping) {
    for (size_t i = 0; i < grouping->count; i++) {
        const TaskList *members = &grouping->groups[i]->members;
        for (size_t j = 0; j < members->count; j++)
            if (members->items[j]->ran && members->items[j]->cgroup)
                credit(accounts, members->items[j], &grouping->scratch);
    }
}

void audit_cgroups(GroupTotals *grouping, const Snapshot *snapshot) {
    Account *accounts = alloc_array(snapshot->cgroup_count, sizeof *accounts);
    Map by_path = {0};
    for (size_t i = 0; i < snapshot->cgroup_count; i++) {
        accounts[i].path = snapshot->cgroups[i].path;
        map_put(&by_path, slot_of(&by_path, accounts[i].path), &accounts[i]);
    }
    credit_members(&by_path, grouping);
    /* Each account lags by up to a tick. */
    const double noise = 2 * snapshot->system.tick_seconds;
    for (size_t i = 0; i < snapshot->cgroup_count; i++) {
        const double spent = snapshot->cgroups[i].seconds;
        if (accounts[i].accounted >= accounted_share * spent ||
            spent - accounts[i].accounted <= noise)
            continue;
        Group *group =
            group_totals_find(grouping, group_totals_cgroup_name(grouping, accounts[i].path));
        if (group)
            group->is_short = group->ever_short = true;
    }
    map_free(&by_path);
    free(accounts);
}
