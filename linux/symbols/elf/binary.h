/* All that one mapped file says about its code, with its separate debug file if it has one. */
#pragma once

#include "symbols/elf/debug_file.h"
#include "symbols/elf/function_index.h"
#include "symbols/elf/go_table.h"
#include "symbols/elf/source_lines.h"
#include "symbols/elf/unwind_table.h"

typedef struct {
    MappedFile file, debug, embedded; /* Each may be empty. Only `file` keeps its descriptor. */
    bool missing;                     /* The file could not be opened. */
    FunctionIndex functions;
    Symbols jump_targets; /* Functions of the vDSO that have no symbol of their own. */
    GoTable go;
    SourceLines *lines; /* Or NULL. */
    UnwindTable *table; /* Or NULL. */
    ProfileNotices notices;
    double last_used; /* When an address was last looked for, on the steady clock. */
} Binary;

/* The parts that take libdw. */
typedef struct {
    bool lines, tables;
} BinaryParts;

typedef struct {
    bool in_function; /* Something in the file says that there is a function here. */
    bool stub;        /* The name is that of a PLT stub's target. */
    uint64_t start;   /* The function's offset in the file, or else the one looked for. */
    UnwindRule rule;
    SourceFrame frames[INLINE_DEPTH_MAX]; /* The function, and then what is inlined in it. */
    size_t frame_count;
} AddressInfo;

/* Never NULL: a file that cannot be read has no symbols, and a notice. */
Binary *binary_load(const TargetProcess *target, const char *path, FileIdentity identity,
                    BinaryParts parts);
/* The caller's own, which every process with the same word size has too. */
Binary *binary_load_vdso(BinaryParts parts);

/* It accepts NULL. */
void binary_free(Binary *binary);

/* Whether no address has been looked for in it for some seconds. */
bool binary_is_idle(const Binary *binary);
/* Takes its files out of resident memory, and trims its unwind table. They are read again as they
 * are needed. */
void binary_shrink(Binary *binary);

/* Whether the file has been written to since it was read, which spoils what is known of it. */
bool binary_is_overwritten(const Binary *binary);

void binary_find(Binary *binary, uint64_t offset, bool inlined, AddressInfo *found);
