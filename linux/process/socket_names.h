/* The sockets of a process's network namespace, by inode. */
#pragma once

#include "base/map.h"
#include "proc/procfs.h"

/* Zero-initialise it. The tables are read when the first name is asked for. */
typedef struct {
    Map names;
    bool read;
} SocketNames;

/* The inode in the target of a descriptor's link; 0 if that is not a socket. */
uint64_t socket_inode(const char *link);

/* The socket's protocol and addresses; NULL if no table lists it. `tid` is as for procfs_path(). */
const char *socket_name(SocketNames *sockets, Procfs *procfs, pid_t pid, pid_t tid, uint64_t inode);

/* The inode of a Unix socket's other end; 0 if there is none, or the kernel does not say. */
uint32_t socket_unix_peer(uint64_t inode);

/* Appends the other end of a connected Unix socket. The kernel tells that only of sockets in our
 * own network namespace. */
void socket_add_unix_peer(const SocketNames *sockets, uint64_t inode, Buffer *out);

void socket_names_free(SocketNames *sockets);
