/* What the sampler asks the naming process, and what it gets back. */
#pragma once

#include "symbols/caveat.h"
#include "symbols/mapping.h"
#include "symbols/unwind_rule.h"

enum {
    ANSWER_TEXT_MAX = 1024, /* Bytes. A longer name is cut, and ends in "...". */
    INLINE_DEPTH_MAX = 32,
};

typedef enum {
    OBJECT_FILE,
    OBJECT_VDSO,
    OBJECT_JIT, /* One for each process. */
    OBJECT_KERNEL,
    OBJECT_OPAQUE, /* It has one row, and is never asked about. */
} ObjectKind;

/* Each failure of the naming process on an object moves that object down the list. */
typedef enum {
    EFFORT_FULL,
    EFFORT_NO_LINES,
    EFFORT_NO_DEMANGLING,
    EFFORT_NO_TABLES,
    EFFORT_NONE,
} Effort;

typedef struct {
    int32_t pid;
    uint32_t serial; /* New for each process, and at each exec. */
} SubjectKey;

typedef enum {
    TOPIC_ADDRESS,
    TOPIC_MAPS,
    TOPIC_PERF_MAP, /* Reads it again if it has changed. */
    TOPIC_FILE,     /* Whether the file has been overwritten since it was first read. */
} Topic;

typedef struct {
    Topic topic;
    SubjectKey process;
    uint64_t offset; /* In a file or the vDSO; otherwise the address itself. */
    FileIdentity identity;
    uint32_t object; /* A number that stands for the kind, path and identity. */
    ObjectKind kind;
    Effort effort;
    bool for_stacks; /* Give inlined functions and the rule too. */
    bool urgent;     /* Read the perf map even if that is slow. */
    const char *path;
} Question;

typedef struct {
    uint64_t start; /* The function's offset, or the one asked about if its bounds are unknown. */
    Caveats caveats;
    UnwindRule rule;
    bool unclaimed; /* Nothing in the file says that there is a function here. */
    bool ended;     /* The process has. */
    bool overwritten;
    uint64_t
        written_at; /* When the file was last written: nanoseconds on the steady clock, or 0. */
    uint32_t map_version; /* Changes with the perf map. */
    /* For an address: a name and a FILE:LINE, each with a NUL and empty if unknown; then the same
     * for each function that is inlined there, from the outside in. Otherwise the maps. */
    const char *text;
    size_t length;
} Answer;
