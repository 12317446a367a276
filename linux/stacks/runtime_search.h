/* Finds the runtime among a process's files, and opens the process with that runtime's reader. */
#pragma once

#include "runtimes/reader.h"
#include "stacks/memory_map.h"

/* Sets `jit->reading` if it can. Returns false if the symbolizer must be awaited. */
bool runtime_search(CodeCache *code, CodeObject *jit, MemoryMap *map);
