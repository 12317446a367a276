/* The symbolizer's side of finding data: it turns a sample's registers into an instruction, an
 * address, a name and a wait for memory. It is freed when the symbolizer ends. */
#pragma once

#include "symbols/demangler.h"
#include "symbols/request.h"
#include "symbols/target_process.h"

typedef struct DataFinder DataFinder;

DataFinder *data_finder_open(Demangler *demangler);

/* For REQUEST_MAPPING. */
void data_finder_map(DataFinder *finder, const SymbolRequest *request);
/* For REQUEST_ACCESS. The reply's text is appended to `text`. */
void data_finder_reply(DataFinder *finder, const TargetProcess *target,
                       const SymbolRequest *request, SymbolReply *reply, Buffer *text);
