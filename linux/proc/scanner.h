/* The walk over /proc. The cost of a refresh follows the processes that ran: each is asked for its
 * CPU clock, and one whose clock stood still is left alone. It knows nothing of counters. */
#pragma once

#include "proc/scanner_state.h"

/* `scanner` starts zeroed, must not move, and is to be closed whether or not this succeeds. `root`
 * is NULL for the real /proc. It may keep `kept_limit` files open. Returns 0 or a negative errno.
 */
int scanner_open(Scanner *scanner, const char *root, Draft *draft, size_t kept_limit);
void scanner_close(Scanner *scanner);

/* As a feed's prepare(). */
bool scanner_prepare(Scanner *scanner, double deadline);

/* The first half of a refresh: reads the processes. With a `report`, only those that ran are read.
 * Returns the error of listing /proc, if that failed. */
int scanner_read(Scanner *scanner, SchedReport *report);
/* The second half: merges the report, which must have its exit records by now, and fills the
 * snapshot. */
void scanner_merge(Scanner *scanner);
