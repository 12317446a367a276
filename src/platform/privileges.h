/* Keeps only the capabilities that this run needs, and never lends them to the user. */
#pragma once

#include "base/error.h"

typedef enum {
    USE_COUNTERS = 1 << 0,  /* Perf events will be opened. */
    USE_LIVE_PROC = 1 << 1, /* The real /proc is read, not --proc-root. */
    USE_CONTROL = 1 << 2,   /* The user may signal, renice and pin processes. */
    USE_SAMPLING = 1 << 3,  /* Hot spots may be sampled and named. */
    USE_WRITING = 1 << 4,   /* The settings file or --output may be written. */
    USE_BPF = 1 << 5,       /* A BPF program may be loaded. */
} Use;

/* Fails if the program was started setuid or setgid. Call it first. */
bool privileges_check(Error *error);

/* Drops, for good, every capability that `uses` (a set of Use) does not need. Capabilities belong
 * to a thread, so call it before starting one. */
void privileges_settle(unsigned uses);

/* Bracket all work on a path or library that the user named. Capabilities that came from the
 * program's file are off in between; the user's own stay. They do not nest. */
void privileges_suspend(void);
void privileges_resume(void);

/* In a child forked before privileges_settle(): leaves it exactly the user's own capabilities. */
void privileges_return_to_user(void);
