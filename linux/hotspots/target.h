/* The process that is sampled: who owns it, and how it sees the file system. */
#pragma once

#include "procfs.h"

typedef struct {
    pid_t pid;
    pid_t inner_pid; /* In its own PID namespace. */
    pid_t live_thread;
    uid_t user;    /* Effective. */
    int directory; /* /proc/PID, which goes stale rather than follow a reused PID. */
    int root;      /* Its root directory when last seen, or -1. It outlasts the process. */
} Target;

enum { TARGET_DESCRIPTORS = 2 };

/* `pid` may be any of its threads. Returns 0 or a negative errno value; close it either way. */
int target_open(Target *target, Procfs *procfs, pid_t pid);
/* Follows a change of user or of root directory. */
void target_refresh(Target *target);
/* False from early in its exit, before the kernel takes its events away. */
bool target_has_program(const Target *target);
void target_close(Target *target);
