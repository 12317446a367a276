/* Demangles Rust and C++ names with libiberty. Failing that, C++ names go to the C++ runtime, which
 * is loaded on first use. A hostile name can take exponential time, and then SIGPROF ends the
 * caller: only the symbolizer may use this. Zero-initialise a Demangler. */
#pragma once

#include "symbols/notice.h"

#include <stdbool.h>

typedef struct {
    bool tried;
    /* NOLINTNEXTLINE(bugprone-reserved-identifier): LIBRARY_BIND needs the symbol's own name. */
    char *(*__cxa_demangle)(const char *name, char *buffer, size_t *length, int *status);
} Demangler;

/* Rewrites `name` if it is mangled. Returns the notice for a library that this lacks. */
ProfileNotices demangler_apply(Demangler *demangler, Buffer *name);
