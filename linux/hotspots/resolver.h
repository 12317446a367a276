/* Answers questions about addresses from the files that name them. It runs in the naming process,
 * whose end frees it. */
#pragma once

#include "base/map.h"
#include "hotspots/demangler.h"
#include "hotspots/question.h"
#include "hotspots/symbols.h"
#include "hotspots/target.h"

#include <sys/stat.h>

typedef struct {
    bool read;
    Buffer text;
    Symbols symbols;
    Caveats caveats;
} SymbolFile;

/* Set `target` and zero the rest. */
typedef struct {
    Target target;
    Map binaries; /* By object number. */
    SymbolFile kallsyms, perf_map;
    struct stat perf_map_status;
    uint32_t perf_map_round;
    double perf_map_due;
    Demangler demangler;
    Buffer name, source;
} Resolver;

/* The strings last until the next call. */
Answer resolver_answer(Resolver *resolver, const Question *question);
