/* Source lines and inlined functions, from a file's DWARF. */
#pragma once

#include "symbols/elf/debug_file.h"
#include "symbols/request.h"

typedef struct SourceLines SourceLines;

typedef struct {
    Bytes name;
    const char *file; /* NULL if unknown. */
    int line;
} SourceFrame;

/* Reads the file, and later those that it refers to: dwz's, and the .dwo files of split units. NULL
 * if libdw is not available. The file and the process may be closed afterwards. */
SourceLines *source_lines_open(const TargetProcess *target, const MappedFile *file);
/* It accepts NULL. */
void source_lines_close(SourceLines *lines);

/* Sets the line of the first frame for a link-time address and, with `inlined`, adds a frame for
 * each function that is inlined there. Returns the number of frames. */
size_t source_lines_find(SourceLines *lines, uint64_t address, bool inlined,
                         SourceFrame frames[INLINE_DEPTH_MAX]);

/* The directory in which the code at a link-time address was compiled; empty if unknown. */
const char *source_lines_directory(SourceLines *lines, uint64_t address);

/* NULL if the DWARF could not be read. */
struct Dwarf *source_lines_dwarf(const SourceLines *lines);
