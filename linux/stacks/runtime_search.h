/* Finds the runtime among a process's files, and opens the process with that runtime's reader. */
#pragma once

#include "runtimes/reader.h"
#include "stacks/memory_map.h"

/* Asks about the runtime's files before any sample asks for names, which can take long. Until a
 * process is open, its samples may lack the runtime's frames. */
void runtime_search_early(CodeCache *code, const InitialMap *initial);

/* Sets `jit->reading` if it can. Returns false if the symbolizer must be awaited. */
bool runtime_search(CodeCache *code, CodeObject *jit, MemoryMap *map);
