/* Puts what the slow reader has read into the tasks' records. */
#pragma once

#include "proc/scanner_state.h"

/* Sends off the requests so far. The descriptor is readable when answers wait. */
int slow_results_descriptor(Scanner *scanner);

/* Until none is outstanding, or none has come for `timeout` seconds. Returns whether any is news.
 */
bool slow_results_collect(Scanner *scanner, double timeout);
