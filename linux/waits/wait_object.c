#include "waits/wait_object.h"

#include "base/alloc.h"
#include "base/text.h"
#include "process/socket_names.h"
#include "waits/lock_owners.h"
#include "waits/lock_symbol.h"
#include "waits/sleeps.h"

#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

static const char arrow[] = " -> ";

/* A descriptor's link has the write permission if it was opened for writing. */
static bool is_open_for(const Procfs *procfs, ProcPath path, mode_t permission) {
    struct stat status;
    return fstatat(procfs->root, path.text, &status, AT_SYMLINK_NOFOLLOW) == 0 &&
           status.st_mode & permission;
}

/* The newest other process with a descriptor that links to `target`, since a parent often keeps a
 * copy of what it has given to a child. `permission` is S_IRUSR or S_IWUSR. */
static pid_t find_holder(Procfs *procfs, const char *target, mode_t permission, pid_t own) {
    PidList processes = {0};
    PidList descriptors = {0};
    pid_t found = 0;
    procfs_list(procfs, ".", &processes);
    for (size_t i = processes.count; !found && i-- > 0;) {
        const pid_t pid = processes.items[i];
        if (pid == own || procfs_list(procfs, procfs_path(pid, 0, "fd").text, &descriptors) != 0)
            continue;
        for (size_t j = 0; !found && j < descriptors.count; j++) {
            const ProcPath path = procfs_descriptor_path(pid, 0, "fd", descriptors.items[j]);
            if (procfs_read_link(procfs, path.text) == 0 &&
                strcmp(procfs->text.data, target) == 0 && is_open_for(procfs, path, permission))
                found = pid;
        }
    }
    pid_list_free(&processes);
    pid_list_free(&descriptors);
    return found;
}

/* `name` is as in "TCP 127.0.0.1:5 -> 127.0.0.1:80 (ESTABLISHED)". Returns the inode of the socket
 * that has the two addresses the other way round, or 0. */
static uint64_t describe_inet_socket(const SocketNames *sockets, const char *name,
                                     WaitObject *object) {
    const char *local = strchr(name, ' ') + 1;
    const char *remote = strstr(name, arrow);
    remote = remote ? remote + strlen(arrow) : local;
    const int remote_length = (int)strcspn(remote, " ");
    snprintf(object->name, sizeof object->name, "%.*s", remote_length, remote);
    char mirror[sizeof object->name];
    snprintf(mirror, sizeof mirror, "%.*s%.*s%s%.*s ", (int)(local - name), name, remote_length,
             remote, arrow, (int)strcspn(local, " "), local);
    for (size_t i = 0; i < sockets->names.capacity; i++) {
        const MapSlot *slot = &sockets->names.slots[i];
        if (slot->value && text_starts_with(slot->value, mirror))
            return slot->key;
    }
    return 0;
}

/* Only the server's end has the path. Returns the inode of the other end, or 0. */
static uint64_t describe_unix_socket(const SocketNames *sockets, uint64_t inode,
                                     WaitObject *object) {
    const uint64_t ends[] = {inode, socket_unix_peer(inode)};
    for (size_t i = 0; i < LENGTH(ends) && !*object->name; i++) {
        const char *name = ends[i] ? map_get(&sockets->names, ends[i]) : NULL;
        if (name)
            snprintf(object->name, sizeof object->name, "%s", strchr(name, ' ') + 1);
    }
    return ends[1];
}

static void describe_socket(Procfs *procfs, const SleepKey *sleep, uint64_t inode,
                            WaitObject *object) {
    SocketNames sockets = {0};
    const char *name = socket_name(&sockets, procfs, (pid_t)sleep->pid, (pid_t)sleep->tid, inode);
    uint64_t peer = 0;
    if (name)
        peer = text_starts_with(name, "unix ") ? describe_unix_socket(&sockets, inode, object)
                                               : describe_inet_socket(&sockets, name, object);
    socket_names_free(&sockets);
    char target[48];
    snprintf(target, sizeof target, "socket:[%" PRIu64 "]", peer);
    if (peer && !sleep->waker)
        object->peer = find_holder(procfs, target, S_IRUSR, (pid_t)sleep->pid);
}

/* The descriptor may have been a guess, or reused since, so its type must fit the sleep. */
static void describe_descriptor(Procfs *procfs, const SleepKey *sleep, WaitObject *object) {
    const ReasonInfo *info = &reason_table[sleep->reason];
    const ProcPath path =
        procfs_descriptor_path((pid_t)sleep->pid, (pid_t)sleep->tid, "fd", (int)sleep->object);
    if (procfs_read_link(procfs, path.text) != 0)
        return;
    char *link = alloc_string(procfs->text.data);
    const bool is_file =
        info->kind == SLEEP_DISK || info->kind == SLEEP_OTHER || sleep->reason == REASON_FILE_LOCK;
    struct stat status;
    const bool is_pipe = info->kind == SLEEP_PIPE &&
                         fstatat(procfs->root, path.text, &status, 0) == 0 &&
                         S_ISFIFO(status.st_mode);
    if (*link == '/' && (is_file || is_pipe))
        snprintf(object->name, sizeof object->name, "%s", link);
    if (is_pipe && !sleep->waker)
        object->peer =
            find_holder(procfs, link, info->writes ? S_IRUSR : S_IWUSR, (pid_t)sleep->pid);
    if (info->kind == SLEEP_SOCKET && socket_inode(link))
        describe_socket(procfs, sleep, socket_inode(link), object);
    free(link);
}

static pid_t only_child(Procfs *procfs, const SleepKey *sleep) {
    const ProcPath path = procfs_path((pid_t)sleep->pid, (pid_t)sleep->tid, "children");
    uint64_t children[2] = {0};
    if (procfs_read(procfs, path.text) != 0)
        return 0;
    const char *text = buffer_text(&procfs->text);
    return !parse_numbers(text, children, 2) && parse_numbers(text, children, 1) ? (pid_t)*children
                                                                                 : 0;
}

void wait_object_add_descriptor(int32_t pid, int descriptor, Buffer *out) {
    Procfs procfs;
    if (procfs_open(&procfs, NULL) != 0)
        return;
    if (procfs_read_link(&procfs, procfs_descriptor_path(pid, 0, "fd", descriptor).text) == 0) {
        char *link = alloc_string(procfs.text.data);
        SocketNames sockets = {0};
        const char *name =
            socket_inode(link) ? socket_name(&sockets, &procfs, pid, 0, socket_inode(link)) : NULL;
        buffer_add(out, name ? name : link);
        socket_names_free(&sockets);
        free(link);
    }
    procfs_close(&procfs);
}

WaitObject wait_object_describe(const SleepKey *sleep) {
    WaitObject object = {0};
    Procfs procfs;
    if (procfs_open(&procfs, NULL) != 0)
        return object;
    Buffer text = {0};
    if (reason_is_mutex(sleep->reason) || sleep->reason == REASON_SEMAPHORE) {
        lock_symbol_add((pid_t)sleep->pid, sleep->object, &text);
        snprintf(object.name, sizeof object.name, "%s", buffer_text(&text));
    } else if (sleep->reason == REASON_CHILD) {
        object.peer = only_child(&procfs, sleep);
    } else if (sleep->object <= INT32_MAX) {
        describe_descriptor(&procfs, sleep, &object);
    }
    buffer_truncate(&text, 0);
    if (reason_is_mutex(sleep->reason))
        mutex_find_deadlock(&procfs, (pid_t)sleep->pid, &text);
    if (sleep->reason == REASON_FILE_LOCK)
        object.peer = file_lock_find_holder(&procfs, (pid_t)sleep->pid, &text);
    snprintf(object.deadlock, sizeof object.deadlock, "%s", buffer_text(&text));
    buffer_free(&text);
    procfs_close(&procfs);
    return object;
}
