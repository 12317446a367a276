/* How far a routine goes whose symbol has no size, as is common in assembly. */
#pragma once

#include "symbols/elf/elf_image.h"

/* Whether `address` is surely part of the routine at `start`. Both are link-time addresses. Without
 * an unwind table this takes the instruction decoder, and is false if that is missing. */
bool routine_covers(const ElfImage *image, uint64_t start, uint64_t address);
