/* Finds out what a sleep is about, from /proc and the process's files. That can take long or block,
 * and demangles names, so only a helper process may do it. */
#pragma once

#include "base/buffer.h"
#include "waits/sleep_maps.h"

typedef struct {
    char name[200]; /* A path, an address or a lock's symbol; or empty. */
    /* Who is in a cycle of lock waits that this sleep leads to; or empty. */
    char deadlock[120];
    int32_t peer; /* The process at the other end, or that holds the lock; or 0. */
} WaitObject;

/* Appends the path, or the addresses of a socket. It adds nothing if the descriptor is closed. */
void wait_object_add_descriptor(int32_t pid, int descriptor, Buffer *out);

/* It looks for the peer only if the sleep has no waker. */
WaitObject wait_object_describe(const SleepKey *sleep);
