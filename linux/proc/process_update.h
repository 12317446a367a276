/* Brings one known process up to date in a refresh: from BPF's report, or from its CPU clock and,
 * if that has moved, from `stat`. */
#pragma once

#include "proc/scanner_state.h"

/* `now` is on the steady clock. A process that is gone moves to the scanner's `departed`. */
void process_update(Scanner *scanner, Entry *entry, double now);

/* Takes a reading of `stat`, and of the CPU clock from just before it. */
void process_take_stat(Scanner *scanner, Entry *entry, const ProcStat *stat, uint64_t clock);

/* Whether all of a process's threads are read in a refresh, and not only those that ran. */
bool process_threads_are_due(const Scanner *scanner, const Entry *entry, uint64_t refresh);

/* Whether an error from reading `stat` means that the process has ended, or is hidden. */
bool process_is_gone(int error);
