/* The stubs through which x86-64 and 64-bit Arm code calls into other files. No symbol covers them.
 */
#pragma once

#include "symbols/elf/function_index.h"

/* The function that the stub around a link-time address leads to, and the stub's start. Empty if
 * there is none. `functions` are the image's own. */
Bytes plt_find(const ElfImage *image, FunctionIndex *functions, uint64_t address, uint64_t *start);
