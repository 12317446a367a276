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
    /* These are 0 if it had ended before it was opened. */
    double started;       /* On the steady clock. */
    pid_t forked_by;      /* Its parent, unless it has executed a program since the fork. */
    uint64_t stack_start; /* A fork keeps it, and an exec chooses it anew. */
} TargetProcess;

/* One that has ended already is taken to have had the caller's user and root. */
TargetProcess target_process_open(pid_t pid);
/* Follows a change of user or of root directory. */
void target_process_refresh(TargetProcess *target);
/* Replaces `out` with the executable lines of its memory map. That can block. */
void target_process_read_maps(const TargetProcess *target, Buffer *out);
/* The same with every line. */
void target_process_read_all_maps(const TargetProcess *target, Buffer *out);
/* False unless all of it could be read, which takes the right to trace the process. */
bool target_process_read_memory(const TargetProcess *target, uint64_t address, void *out,
                                size_t size);
void target_process_close(TargetProcess *target);
