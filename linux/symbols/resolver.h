/* Replies to requests from the files that name code. It runs in the symbolizer process, and is
 * freed when that ends. Zero-initialise a Resolver. */
#pragma once

#include "base/map.h"
#include "data/finder.h"
#include "symbols/demangler.h"
#include "symbols/request.h"
#include "symbols/symbols.h"
#include "symbols/target_process.h"

#include <sys/stat.h>

enum { KNOWN_PROCESSES_MAX = 128 };

typedef struct {
    bool read;
    Buffer text;
    Symbols symbols;
    ProfileNotices notices;
} SymbolFile;

/* A process that was in a recent request. */
typedef struct {
    uint32_t serial; /* 0 in a free slot. */
    uint64_t last_used;
    TargetProcess target;
    SymbolFile perf_map;
    struct stat perf_map_status;
    double perf_map_due;
} KnownProcess;

typedef struct {
    KnownProcess processes[KNOWN_PROCESSES_MAX];
    uint64_t requests;
    Map binaries; /* By object number. */
    SymbolFile kallsyms;
    Demangler demangler;
    DataFinder *finder; /* NULL until it is needed. */
    Buffer name, text;
    double shrink_due; /* On the steady clock. */
} Resolver;

/* The text lasts until the next call. */
SymbolReply resolver_reply(Resolver *resolver, const SymbolRequest *request);
