/* Merges a SchedReport into the scanner's entries. The steps are listed in the order in which they
 * run. The report says which processes are worth reading, supplies what they did, and adds those
 * that /proc never showed. */
#pragma once

#include "proc/scanner_state.h"

/* Before any process is read: sets the RunHint of those that ran. */
void sched_merge_mark_running(Scanner *scanner);

/* Before one process is read: chooses which of its activities come from the report. */
void sched_merge_choose_activities(const Scanner *scanner, Entry *process, bool ends);

/* For a process with HINT_RAN: brings it up to date from its ProcessStatus. Returns false if that
 * is not possible, and /proc must be read. */
bool sched_merge_take_status(Scanner *scanner, Entry *entry);

/* After /proc has been read: completes the entries from the exit records, and adds entries for the
 * processes that are already gone. */
void sched_merge_describe(Scanner *scanner);

/* Once the processes' threads are known: gives the tasks their activities. */
void sched_merge_add_activities(Scanner *scanner);
