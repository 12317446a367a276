/* Sends an unwinder's requests to the symbolizer. If that crashes or stalls, a new one goes on with
 * less detail for the file that it failed on. Zero-initialise a SymbolClient. */
#pragma once

#include "stacks/symbolizer.h"
#include "stacks/unwinder.h"

#include <poll.h>

typedef struct {
    Symbolizer symbolizer;
    RequestQueue sent;
    Buffer outgoing, incoming;
    size_t used_bytes; /* Of `incoming`. */
    bool urgent;       /* Perf maps are read however slow that is. */
    bool low_memory;   /* As in a SymbolRequest. */
    bool gone;         /* The symbolizer has ended. */
    unsigned failures;
    double last_heard;
} SymbolClient;

/* What to wait for before the next exchange. */
struct pollfd symbol_client_awaited(const SymbolClient *client);

/* An exchange is in two steps, and neither waits. Empty the rings in between: an exec or mmap from
 * before a memory map was read must be known first. */
void symbol_client_receive(SymbolClient *client);
void symbol_client_advance(SymbolClient *client, Unwinder *unwinder);

/* Stops the symbolizer for good, and ends every request without it. */
void symbol_client_end(SymbolClient *client, Unwinder *unwinder);
