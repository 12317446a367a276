/* Names JIT code from the perf map of its process or, if it was compiled before a fork, from that
 * of an ancestor. */
#pragma once

#include "symbols/known_processes.h"

/* Takes REQUEST_ADDRESS or REQUEST_PERF_MAP, and sets what the reply says of the maps and the
 * process. NULL if the address has no name. The symbol lasts until the next request. */
const Symbol *jit_names_find(KnownProcesses *processes, const SymbolRequest *request,
                             SymbolReply *reply);
