/* What a profile is of, from what is selected, tagged and sorted by in the table. */
#pragma once

#include "ui/ui.h"

typedef struct {
    Selection selection; /* Without its PIDs, since those that have ended must be left out. */
    TaskKey *processes;  /* For one thread, its process. */
    size_t count, capacity;
    int32_t thread; /* Or 0. */
    bool machine;
    char name[160];
} ProfileTarget;

/* The process whose detail is open, else what is tagged, else the selected row. It fails with a
 * message on the screen. */
bool target_from_selection(Ui *ui, ProfileTarget *target);

extern const ProfileTarget target_machine;

/* The selection of the processes that are still there. The caller frees its PIDs. */
Selection target_selection(const ProfileTarget *target, const Snapshot *snapshot);
/* Whether it names processes, and all of them have gone. */
bool target_has_ended(const ProfileTarget *target, const Snapshot *snapshot);

/* The event of `column`, which may be NULL; else that of the sort column, the first of -e, or
 * cycles. */
Event target_event(Ui *ui, const Column *column);
