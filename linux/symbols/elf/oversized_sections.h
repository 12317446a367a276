/* Finds sections that take little room on the disk and would take gigabytes to read: those that are
 * mostly holes, and those that unpack to far more than any real data does. */
#pragma once

#include "symbols/elf/elf_image.h"

/* Whether that part of a file is large, and more than half of it is holes. */
bool range_is_sparse(int descriptor, uint64_t offset, uint64_t size);

/* Whether any table or debug section of the open file is oversized. It sets the image's limit so
 * that those with holes seem empty. libdw must not be given such a file. */
bool oversized_sections_hide(int descriptor, ElfImage *image);
