/* Adds up time off the CPU by the object that was waited for. */
#pragma once

#include "model/wait_profile.h"

typedef struct {
    int32_t pid;
    const char *kind, *name; /* The name is the latest. */
    uint64_t object;
    uint32_t id;
} WaitedObject;

/* One thread's stack on one side of an object. */
typedef struct {
    const WaitedObject *object;
    WaitSide side;
    const Stack *stack;
    const Location *thread;
    bool idle;
    uint64_t nanoseconds;
} WaitSum;

/* Zero-initialise it. */
typedef struct {
    Map objects, sums;
    StackTable stacks; /* Its locations are the builder's. */
    bool overflowed;
} WaitSums;

/* Whether a thread that has slept on this since before the sampling began counts as idle. */
bool wait_is_for_work(const Location *wait);

/* `wait` is as model/wait_frame.h describes, and `frames` go outward. The sum has its thread, its
 * weight and whether it is idle. Texts are copied to `table`. */
void wait_sums_add(WaitSums *sums, StackTable *table, int32_t pid, const Location *wait,
                   const Location *const *frames, size_t count, WaitSum sum);

/* The name under which a sum's thread is shown; NULL to leave the sum out. */
typedef const char *WaitFilter(const void *context, const WaitSum *sum);

/* Sets the profile's `items`, `count` and `many_processes`. */
void wait_sums_build(const WaitSums *sums, WaitFilter *filter, const void *context, Arena *arena,
                     WaitProfile *profile);
void wait_sums_free(WaitSums *sums);
