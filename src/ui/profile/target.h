/* What a profile is of, from what is selected, tagged and sorted by in the table. */
#pragma once

#include "table/profile/sample_filter.h"
#include "ui/ui.h"

typedef struct {
    Selection selection; /* Without its PIDs, since those that have ended must be left out. */
    TaskKey *processes;  /* For one thread, its process. */
    size_t count, capacity;
    int32_t thread; /* Or 0. */
    bool machine;
    /* A group that takes in later members, and what its members have in common. */
    GroupBy group_by;
    StringList groups;
    char name[160];
} ProfileTarget;

/* The process whose detail is open, else what is tagged, else the selected row. It fails with a
 * message on the screen. */
bool target_from_selection(Ui *ui, ProfileTarget *target);

extern const ProfileTarget target_machine;

void target_free(ProfileTarget *target);

/* What chooses its samples in history, or among those of the whole machine. Free it as a copy. */
SampleQuery target_query(const ProfileTarget *target, const Plan *plan);
/* The selection of the processes that are still there. The caller frees its PIDs. */
Selection target_selection(const ProfileTarget *target, const Snapshot *snapshot);
/* Whether it names processes, and all of them have gone. */
bool target_has_ended(const ProfileTarget *target, const Snapshot *snapshot);

/* The event of `column`, which may be NULL; else that of the sort column, the first of -e, or
 * cycles. */
Event target_event(Ui *ui, const Column *column);
