/* Which processes -p or a command selects. */
#pragma once

#include "proc/scanner_state.h"

/* Sets `chosen` on those of the processes from `first_new` on that -p names, or that descend from
 * those or from a command. */
void selection_choose(Scanner *scanner, size_t first_new);
