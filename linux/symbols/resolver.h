/* Replies to requests from the files that name code. It runs in the symbolizer process, and is
 * freed when that ends. Zero-initialise a Resolver. */
#pragma once

#include "base/map.h"
#include "data/finder.h"
#include "symbols/demangler.h"
#include "symbols/kernel_symbols.h"
#include "symbols/known_processes.h"

typedef struct {
    KnownProcesses processes;
    Map binaries; /* By object number. */
    KernelSymbols kernel;
    Demangler demangler;
    DataFinder *finder; /* NULL until it is needed. */
    Buffer name, text;
    double shrink_due; /* On the steady clock. */
} Resolver;

/* The text lasts until the next call. */
SymbolReply resolver_reply(Resolver *resolver, const SymbolRequest *request);
