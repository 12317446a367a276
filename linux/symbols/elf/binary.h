/* All that one mapped file says about its code, with its separate debug file if it has one. It
 * lasts as long as the naming process. */
#pragma once

#include "symbols/caveat.h"
#include "symbols/elf/go_table.h"
#include "symbols/elf/source_lines.h"
#include "symbols/elf/unwind_table.h"
#include "symbols/subject_files.h"

#include <sys/stat.h>

typedef struct {
    int descriptor;     /* Of the file itself, if it is ELF; otherwise -1. */
    struct stat status; /* When it was read. */
    bool missing;       /* The file could not be opened. */
    ElfImage image;
    Symbols symbols;
    GoTable go;
    SourceLines *lines; /* Or NULL. */
    UnwindTable *table; /* Or NULL. */
    Caveats caveats;
} Binary;

/* The parts that take libdw. */
typedef struct {
    bool lines, tables;
} BinaryParts;

typedef struct {
    bool claimed;   /* Something in the file says that there is a function here. */
    bool stub;      /* The name is that of a PLT stub's target. */
    uint64_t start; /* The function's offset in the file, or else the one looked for. */
    UnwindRule rule;
    SourceFrame frames[INLINE_DEPTH_MAX]; /* The function, and then what is inlined in it. */
    size_t frame_count;
} CodeFinding;

/* Never NULL: a file that cannot be read has no symbols, and a caveat. */
Binary *binary_load(const Subject *subject, const char *path, FileIdentity identity,
                    BinaryParts parts);
/* The caller's own, which every process with the same word size has too. */
Binary *binary_load_vdso(BinaryParts parts);

/* Whether the file has been written to since it was read, which spoils what is known of it. */
bool binary_is_overwritten(const Binary *binary);

void binary_find(Binary *binary, uint64_t offset, bool inlined, CodeFinding *found);
