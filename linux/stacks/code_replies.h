/* Puts the symbolizer's replies into the CodeCache. */
#pragma once

#include "stacks/code_cache.h"

/* Ends a request about an object. Names for earlier samples of JIT code are added to `set`. */
void code_take_reply(CodeCache *code, const PendingRequest *request, const SymbolReply *reply,
                     SampleSet *set);
