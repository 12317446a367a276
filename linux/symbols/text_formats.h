/* The text files that describe code: /proc/PID/maps, /proc/kallsyms and /tmp/perf-PID.map. */
#pragma once

#include "symbols/symbols.h"

typedef struct {
    uint32_t major, minor;
    uint64_t inode;
} FileIdentity;

/* A mapping of a process. */
typedef struct {
    uint64_t start, end, offset;
    uint64_t time; /* When it was made, in nanoseconds on the steady clock; 0 if unknown. */
    FileIdentity identity;
    const char *path; /* Points into the parsed input, and need not end in a NUL. */
    size_t path_length;
    bool is_data; /* It is not executable. */
} Mapping;

/* Takes lines of a memory map off `text`, up to the next executable mapping. False if there is
 * none. */
bool mapping_next(const char **text, Mapping *mapping);
/* The same for mappings of data too. */
bool mapping_next_any(const char **text, Mapping *mapping);

/* Whether it is memory with no file behind it, under any name that the kernel gives such memory. */
bool mapping_is_anonymous(const Mapping *mapping);

/* kallsyms gives no sizes. This keeps a module's last function from claiming the gap after it. */
enum { KERNEL_FUNCTION_SIZE_MAX = 128 << 10 };

/* Adds the kernel's functions and sorts. A reader without the right to see addresses gets none. */
void kallsyms_parse(const char *text, Symbols *symbols);

/* Adds a JIT compiler's "START SIZE NAME" lines and sorts. It reuses addresses, so a later line
 * wins. */
void perf_map_parse(const char *text, Symbols *symbols);

static inline bool file_identity_equal(FileIdentity a, FileIdentity b) {
    return a.major == b.major && a.minor == b.minor && a.inode == b.inode;
}
