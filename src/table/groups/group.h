/* Processes summed by name, user or cgroup. GroupTotals keeps each group's totals as members come
 * and go. */
#pragma once

#include "base/buffer.h"
#include "base/string_list.h"
#include "base/text_index.h"
#include "table/row.h"

typedef enum {
    GROUP_BY_NONE,
    GROUP_BY_COMM,
    GROUP_BY_USER,
    GROUP_BY_CGROUP,
    GROUP_BY_CPU, /* Its one member is the snapshot's processor. */
    GROUP_BY_COUNT
} GroupBy;

typedef struct {
    const char *name; /* For --group-by, and as a Prometheus label. */
    const char *column;
} GroupByInfo;

extern const GroupByInfo group_by_table[GROUP_BY_COUNT];

enum {
    GROUPS_EXPORTED_MAX = 500,
    GROUPS_EMPTY_MAX = 500, /* Kept for their totals alone. */
    GROUP_EXPIRY_SECONDS = 3600,
};

typedef enum {
    GROUP_OF_PROCESSES,
    GROUP_OF_CPU,
    GROUP_FOLD, /* Of brief processes. Its name is not for showing. */
} GroupKind;

struct Group {
    GroupKind kind;
    char *name;           /* Valid UTF-8, and unique in the grouping. */
    const Column *column; /* The one that shows the name. */
    uint64_t serial;
    uint64_t place;     /* Order of creation since the seeding. It breaks ties in sorting. */
    TaskList members;   /* With those that ended in the last interval. */
    Usage sum;          /* Only its totals mean anything. */
    double cpu_seconds; /* Its TIME. */
    uint64_t oom_kills; /* Of its members, since its totals began. */
    double last_seen;   /* When it last had a member. */
    bool opened;        /* By the user. */

    /* Some of the group's work was done by processes that no refresh saw: in the last interval, or
     * in any since the totals began. */
    bool incomplete, ever_incomplete;
};

/* The row that sums the group's members. */
static inline Row group_row(const Group *group) {
    return (Row){.group = group,
                 .members = group->members.items,
                 .member_count = (uint32_t)group->members.count};
}

/* What the screen calls it. */
const char *group_title(const Group *group);

typedef struct {
    const char *(*name)(void *context, const Task *task);
    void *context;
} GroupNamer;

typedef struct {
    GroupBy by;
    GroupNamer namer; /* If it is set, it takes the place of `by`, and the groups are folds. */
    size_t limit;     /* If not 0, groups past this many go to "(other)". */
    /* The user has restarted the totals. Until then, TIME includes all the members' past. */
    bool was_reset;
    Group **groups;
    size_t count, capacity;
    uint64_t serials, places;
    Map by_name;
    TextIndex cgroup_paths; /* With `cgroup_names`, a cache for group_totals_cgroup_name(). */
    StringList cgroup_names;
    Buffer scratch;
} GroupTotals;

/* Starts again, from the totals that `tasks` have now. */
void group_totals_seed(GroupTotals *grouping, const TaskList *tasks, const Snapshot *snapshot,
                       EventSet events);

/* Adds the last interval of `tasks`. Call it once after each refresh. */
void group_totals_advance(GroupTotals *grouping, const TaskList *tasks, const Snapshot *snapshot,
                          EventSet events);

/* Sets the members alone, for another snapshot of the same interval. */
void group_totals_set_members(GroupTotals *grouping, const TaskList *tasks,
                              const Snapshot *snapshot);

/* Adds to "(other)" what the totals of `whole` have beyond those of all the groups. */
void group_totals_add_rest(GroupTotals *grouping, const Usage *whole);

/* NULL if there is none. */
Group *group_totals_find(const GroupTotals *grouping, const char *name);

/* The name of the group for a cgroup's path. It lasts until the next call on the grouping. */
const char *group_totals_cgroup_name(GroupTotals *grouping, const char *path);

void group_totals_free(GroupTotals *grouping);
