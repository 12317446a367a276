/* Which processes of a list a Selection stands for. */
#pragma once

#include "base/map.h"
#include "model/needs.h"

/* It names no process and no user. */
static inline bool selection_is_all(const Selection *selection) {
    return !selection->pid_count && !selection->command && !selection->by_user;
}

/* Whether what a selected process starts is selected too. */
static inline bool selection_follows_forks(const Selection *selection) {
    return !selection->pid_count || selection->descendants;
}

/* Adds to `found`, by PID, the processes that the selection names and, if it follows forks, what
 * descends from those. Those already in `found` count as named. It does not look at the user. */
void selection_find_named(const Selection *selection, const TaskList *processes, Map *found);

/* The same for one interval of a series, as a list that the caller frees. `followed` starts empty,
 * and remembers the processes found, so a descendant stays one when its parent has ended. */
TaskList selection_follow(const Selection *selection, const TaskList *processes, Map *followed);

typedef struct {
    char text[sizeof "18446744073709551615 processes and their descendants"];
} SelectionText;

/* As in a profile's title. Recordings hold this text. */
SelectionText selection_text(const Selection *selection);
