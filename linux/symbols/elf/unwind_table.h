/* A file's call frame information, which libdw reads, reduced to a rule for each address. */
#pragma once

#include "symbols/unwind_rule.h"

#include <stddef.h>

typedef struct UnwindTable UnwindTable;

/* From the .eh_frame of a whole file in memory. NULL if libdw is not available. */
UnwindTable *unwind_table_open(char *file, size_t size);
/* Adds a file's .debug_frame, for the code that .eh_frame leaves out. */
void unwind_table_add_debug_frame(UnwindTable *table, int descriptor);
/* libdw keeps every entry that it has read. This frees them if there have been more searches than
 * `searches_kept` since the last time. It accepts NULL. */
void unwind_table_trim(UnwindTable *table, size_t searches_kept);
/* It accepts NULL. */
void unwind_table_close(UnwindTable *table);

UnwindRule unwind_table_find(UnwindTable *table, uint64_t address);
