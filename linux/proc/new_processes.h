/* Finds the processes that the scanner does not know yet: in BPF's report, by trying the PIDs that
 * the kernel has given out since the last refresh, or by listing /proc. */
#pragma once

#include "proc/scanner_state.h"

/* Appends them to the scanner's. Returns the error of listing /proc, if that failed. */
int new_processes_add(Scanner *scanner, Births births);
