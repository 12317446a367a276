/* Which processes are watched, and reading what is needed of those. */
#pragma once

#include "proc/scanner_state.h"

/* Marks those of the processes from `first_new` on that -p names, or that descend from those or
 * from a command. */
void watching_choose(Scanner *scanner, size_t first_new);

/* Decides again whether the process is watched, and reads what is needed of it. */
void watching_select(Scanner *scanner, Entry *entry, Sources left_out);

/* Call it when the needs have changed. */
void watching_replan(Scanner *scanner);

/* Reads what has been deferred, until `deadline` passes. Returns whether more is left. */
bool watching_catch_up(Scanner *scanner, double deadline);

/* As a feed's fill(). Returns whether the task's record is one that no snapshot has yet. */
bool watching_fill(Scanner *scanner, const Task *task, Sources sources, Fill fill);
