/* One executable mapping of a process, and the lines of /proc/PID/maps that describe them. */
#pragma once

#include "symbols/fields.h"

typedef struct {
    uint32_t major, minor;
    uint64_t inode;
} FileIdentity;

typedef struct {
    uint64_t start, end, offset;
    uint64_t time; /* When it was made: nanoseconds on the steady clock, or 0 if unknown. */
    FileIdentity identity;
    const char *path; /* Points into the parsed input, and need not end in a NUL. */
    size_t path_length;
} Mapping;

/* False unless the line is of an executable mapping. */
bool mapping_parse(Fields line, Mapping *mapping);

/* Takes lines off the front of `text` up to the next executable mapping. False if there is none. */
bool mapping_next(const char **text, Mapping *mapping);

static inline bool file_identity_equal(FileIdentity a, FileIdentity b) {
    return a.major == b.major && a.minor == b.minor && a.inode == b.inode;
}
