/* A process that is sampled: who owns it, and how it sees the file system. */
#pragma once

#include "proc/procfs.h"

typedef struct {
    pid_t pid;
    pid_t inner_pid;   /* In its own PID namespace. */
    pid_t live_thread; /* 0 once it has ended. */
    uid_t user;        /* Effective. */
    int directory;     /* /proc/PID, which goes stale rather than follow a reused PID. */
    int root;          /* Its root directory when last seen, or -1. It outlasts the process. */
} TargetProcess;

/* One that has ended already is taken to have had the caller's user and root. */
TargetProcess target_process_open(pid_t pid);
/* Follows a change of user or of root directory. */
void target_process_refresh(TargetProcess *target);
/* Replaces `out` with the executable lines of its memory map. That can block. */
void target_process_read_maps(const TargetProcess *target, Buffer *out);
/* The same with every line. */
void target_process_read_all_maps(const TargetProcess *target, Buffer *out);
void target_process_close(TargetProcess *target);
