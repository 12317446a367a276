/* Decides which files are read for which process, and when. A value that may have changed and is
 * not read again is marked as unconfirmed in the task's record. */
#pragma once

#include "proc/scanner_state.h"

/* During a refresh: decides whether the process is watched, and reads what is needed of it. */
void fill_process(Scanner *scanner, Entry *entry);

/* Call it when the needs have changed. */
void fill_replan(Scanner *scanner);

/* Reads what has been deferred, until `deadline` passes. Returns whether more is left. */
bool fill_catch_up(Scanner *scanner, double deadline);

/* As a feed's fill(). Returns whether the task's record is one that no snapshot has yet. */
bool fill_task(Scanner *scanner, const Task *task, Sources sources, Fill fill);
