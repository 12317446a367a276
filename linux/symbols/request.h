/* What the sampler asks the symbolizer, and what it gets back. */
#pragma once

#include "data/query.h"
#include "symbols/notice.h"
#include "symbols/text_formats.h"
#include "symbols/unwind_rule.h"

enum {
    REPLY_TEXT_MAX = 1024, /* Bytes. A longer name is cut, and ends in "...". */
    INLINE_DEPTH_MAX = 32,
};

typedef enum {
    OBJECT_FILE,
    OBJECT_VDSO,
    OBJECT_JIT, /* One for each process. */
    OBJECT_KERNEL,
    OBJECT_OPAQUE, /* All its code has one name, so it is never requested. */
} ObjectKind;

/* How much of a file is read. Each failure of the symbolizer on it moves it down this list. */
typedef enum {
    DETAIL_FULL,
    DETAIL_NO_LINES,
    DETAIL_NO_DEMANGLING,
    DETAIL_NO_TABLES,
    DETAIL_NONE
} SymbolDetail;

/* A process between two execs. */
typedef struct {
    int32_t pid;
    uint32_t serial; /* From 1, and new for each process and each exec. */
} ProgramKey;

enum { ANCESTORS_MAX = 3 };

typedef struct {
    ProgramKey process; /* Its PID is 0 if there is none. */
    uint64_t forked_at; /* When its memory was copied, as a Mapping's time. */
} Ancestor;

/* The processes whose memory a process has inherited since its last exec, from its parent up. */
typedef struct {
    Ancestor items[ANCESTORS_MAX];
} Ancestry;

typedef enum {
    REQUEST_ADDRESS,
    REQUEST_MAPS,       /* The executable lines of /proc/PID/maps. */
    REQUEST_PERF_MAP,   /* Read it again if it has changed. */
    REQUEST_FILE,       /* Whether the file has been overwritten since it was first read. */
    REQUEST_FORGET,     /* Free what was read of the object. */
    REQUEST_MAPPING,    /* The process has mapped something, which may be data. */
    REQUEST_ACCESS,     /* The instruction and the data of one sample. */
    REQUEST_RUNTIME,    /* A RuntimeReader's description of a file, and the link-time address of
                           `offset`. */
    REQUEST_VARIABLE,   /* The name of the lock at the data address. */
    REQUEST_DESCRIPTOR, /* What the descriptor whose number is the data address is open on. */
} RequestType;

typedef struct {
    RequestType type;
    ProgramKey process;
    uint64_t offset; /* In a file or the vDSO; otherwise the address itself. */
    FileIdentity identity;
    uint32_t object; /* A number that stands for the kind, path and identity. */
    ObjectKind kind;
    SymbolDetail detail;
    bool for_stacks;   /* Give the inlined functions and the unwind rule too. */
    bool urgent;       /* Read the perf map even if that is slow. */
    bool low_memory;   /* Keep memory small, at the price of source lines and inlined functions. */
    Ancestry ancestry; /* For JIT code: the forks that were seen while sampling. */
    DataQuery data;
    const char *path;
} SymbolRequest;

typedef struct {
    uint64_t start; /* The function's offset, or the requested one if its bounds are unknown. */
    ProfileNotices notices;
    UnwindRule rule;
    bool outside_functions; /* Nothing in the file says that there is a function here. */
    bool ended;             /* The process has ended. */
    bool overwritten;
    uint64_t written_at;  /* When the file was last written, as a Mapping's time; 0 if unknown. */
    uint32_t map_version; /* It changes with the perf map. */
    AccessFacts access;   /* Its texts are those of a SampleAccess, each with a NUL. */
    /* For an address: a name and a FILE:LINE, each with a NUL and empty if unknown; then the same
     * for each function that is inlined there, from the outside in. Otherwise the maps. */
    const char *text;
    size_t length;
} SymbolReply;
