/* The scanner's steps under system-wide counting, in their order. The kernel's testimony says who
 * is worth reading, supplies what they did, and gives entries to those that /proc never showed. */
#pragma once

#include "proc/scanner_state.h"

/* Before the visits: marks the entries of those who ran. */
void sched_merge_mark_running(Scanner *scanner);

/* Before /proc is read for a process: says which of its activities the testimony will supply. */
void sched_merge_choose_activities(const Scanner *scanner, Entry *process, bool ends);

/* After /proc has been read: completes the entries, and adds those of the processes that are gone.
 */
void sched_merge_describe(Scanner *scanner);

/* Once their threads are known: gives the tasks their activities. */
void sched_merge_add_activities(Scanner *scanner);
