/* Finds code that a program has copied from its file to anonymous memory at the same address, as
 * some do to get huge pages. */
#pragma once

#include "symbols/target_process.h"

/* Replaces `out` with the executable lines of the process's memory map. The line of moved code is
 * followed by one that covers it, as if its file were still mapped there. That can block. */
void moved_text_read_maps(const TargetProcess *target, Buffer *out);
