/* Tells from a sleep's system call what it waits for, and has the symbolizer name that. Samples do
 * not wait for the name: those that come after it carry it. */
#pragma once

#include "stacks/code_cache.h"
#include "stacks/stack_walk.h"
#include "waits/sleep_maps.h"

typedef struct {
    ProgramKey process; /* Its PID is 0 if the arguments are unknown. */
    uint64_t arguments[CALL_ARGUMENTS];
    bool releases; /* The call wakes a lock's waiter, and is no sleep. */
} SleepCall;

/* Zero-initialise it. */
typedef struct {
    Map names;   /* By process and object. */
    Map numbers; /* Of the system calls, by the hashes of their names. */
    double next_request;
} SleepObjects;

SleepCall sleep_call_read(ProgramKey process, const UserState *user);
/* By its arguments alone, so it may be wrong about a call other than futex(). */
bool sleep_call_awaits_lock(const SleepCall *call);

/* Returns the stack with a frame on top as model/wait_frame.h describes. `stack` is in `table`. */
const Stack *sleep_objects_push(SleepObjects *objects, CodeCache *code, StackTable *table,
                                const Stack *stack, const SleepCall *call, uint64_t nanoseconds);
void sleep_objects_free(SleepObjects *objects);
