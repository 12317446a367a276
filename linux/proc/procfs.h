/* Reading files and directories under /proc, or under a copy of it. Errors are negative errno
 * values. */
#pragma once

#include "base/buffer.h"
#include "proc/parse/parse.h"

#include <stdbool.h>
#include <stdint.h>
#include <sys/types.h>

/* The kernel gives the first namespace of each kind a fixed inode number. */
#define FIRST_PID_NAMESPACE 0xEFFFFFFCU
#define FIRST_USER_NAMESPACE 0xEFFFFFFDU
#define FIRST_TIME_NAMESPACE 0xEFFFFFFAU

typedef struct {
    int root;
    bool copy;    /* Not a proc file system, so any path may be a FIFO or a device. */
    bool foreign; /* Its PIDs are not the ones that system calls take. True of every copy. */
    Buffer text;  /* What was read last. */
} Procfs;

typedef struct {
    pid_t *items;
    size_t count, capacity;
} PidList;

typedef struct {
    char text[64];
} ProcPath;

/* `root` is NULL for the real /proc. */
int procfs_open(Procfs *procfs, const char *root);
void procfs_close(Procfs *procfs);

/* Whether `hidepid` applies to us, so that other users' processes are out of sight. */
bool procfs_hides_others(const Procfs *procfs);

/* Whether it lists the processes of our PID namespace, and that is not the first. */
bool procfs_is_contained(const Procfs *procfs);

/* "PID/NAME", or "PID/task/TID/NAME" if `tid` is not 0. */
ProcPath procfs_path(pid_t pid, pid_t tid, const char *name);
/* The same for a descriptor's entry in `directory`, which is "fd" or "fdinfo". */
ProcPath procfs_descriptor_path(pid_t pid, pid_t tid, const char *directory, int descriptor);

/* Reads a file into `procfs->text`. */
int procfs_read(Procfs *procfs, const char *path);

/* The same for a file that the kernel makes in one piece, which saves a system call. With `kept`
 * not NULL the descriptor is left open there (-1 at first), for the caller to close. */
int procfs_read_short(Procfs *procfs, const char *path, int *kept);

/* Reads and parses `stat`, of a thread if `tid` is not 0. -ESRCH if the text is not whole. */
int procfs_read_stat(Procfs *procfs, pid_t pid, pid_t tid, ProcStat *stat);

/* A process whose main thread has exited looks like a zombie with no memory and no files. Given its
 * `stat`, returns a live thread to read instead, and replaces `stat` by that thread's; or else 0.
 */
pid_t procfs_live_thread(Procfs *procfs, pid_t pid, ProcStat *stat);

/* Reads a symbolic link into `procfs->text`. */
int procfs_read_link(Procfs *procfs, const char *path);

/* The entries of a directory whose names are numbers, in rising order. */
int procfs_list(const Procfs *procfs, const char *path, PidList *numbers);

/* The IDs of a process's threads. -ESRCH if it is gone. */
int procfs_list_threads(const Procfs *procfs, pid_t pid, PidList *threads);

void pid_list_add(PidList *list, pid_t pid);
const pid_t *pid_list_find(const PidList *sorted, pid_t pid);
bool pid_list_has(const PidList *sorted, pid_t pid);
void pid_list_free(PidList *list);
