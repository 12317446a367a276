/* A sample's stack while it is being walked and named. It is private to the unwinder's files. */
#pragma once

#include "data/lookup.h"
#include "stacks/unwinder.h"

typedef enum { STACK_WALKING, STACK_NAMING, STACK_DONE } StackState;

struct PendingStack {
    size_t references;
    StackState state;
    SampleOwner owner; /* It holds the memory map until it is done. */
    uint64_t data_address;
    DataLookup *lookup; /* Or NULL. */
    Weight owed;        /* What was charged before it was done, last at `owed_at`. */
    uint64_t owed_at;
    uint64_t taken_at; /* Nanoseconds on the steady clock. */
    StackWalk walk;
    FrameList frames;
    void *captured; /* By the reader of its runtime; or NULL. */
    bool cut;
    size_t after_gap; /* The index of the frame after the last mark of missing frames; or 0. */
    Buffer copy;      /* What the walk reads, once the sample has had to wait. */
    PendingStack *next;
};
