#include "process/blocked_calls.h"

#include "base/alloc.h"
#include "proc/parse/parse.h"
#include "process/socket_names.h"

#include <fcntl.h>
#include <stdlib.h>
#include <string.h>

/* The calls whose first argument is the one descriptor that they can wait on. */
static const char *const descriptor_calls[] = {
    "accept",   "accept4",  "connect",   "fallocate",  "fcntl",    "fcntl64",         "fdatasync",
    "flock",    "fsync",    "ftruncate", "getdents64", "ioctl",    "pread64",         "preadv",
    "preadv2",  "pwrite64", "pwritev",   "pwritev2",   "read",     "readv",           "recv",
    "recvfrom", "recvmmsg", "recvmsg",   "send",       "sendmmsg", "sync_file_range", "sendmsg",
    "sendto",   "syncfs",   "write",     "writev",
};

enum { HOLDERS_MAX = 4 };

typedef struct {
    Procfs *procfs;
    pid_t pid;
    SocketNames sockets;
    char *locks; /* The text of /proc/locks, once it is needed. */
    Buffer line;
} BlockedCallScan;

static bool takes_descriptor(const char *call) {
    for (size_t i = 0; i < LENGTH(descriptor_calls); i++)
        if (strcmp(descriptor_calls[i], call) == 0)
            return true;
    return false;
}

/* The kernel names the process that took the lock, which may have left it to its children. */
static void add_holder(BlockedCallScan *scan, pid_t holder, bool first) {
    ProcStat stat;
    buffer_add(&scan->line, first ? "locked by " : " or ");
    if (holder <= 0)
        buffer_add(&scan->line, "a holder that the kernel does not name");
    else if (procfs_read_stat(scan->procfs, holder, 0, &stat) == 0)
        buffer_format(&scan->line, "%d (%s)", holder, stat.comm);
    else
        buffer_format(&scan->line, "%d (ended or hidden)", holder);
}

/* In /proc/locks the waiters follow their lock's holder. They are listed by process, so if several
 * threads wait for parts of one file, any of the holders may be this thread's. `waiter` is -1 for
 * an open file description lock. `inode` is 0 before Linux 5.14, where it is unknown. */
static void add_holders(BlockedCallScan *scan, pid_t waiter, uint64_t inode) {
    if (!scan->locks)
        scan->locks = alloc_string(
            procfs_read(scan->procfs, "locks") == 0 ? buffer_text(&scan->procfs->text) : "");
    pid_t holders[HOLDERS_MAX];
    size_t count = 0;
    pid_t holder = 0;
    FileLock lock;
    for (const char *line = scan->locks; count < HOLDERS_MAX && strchr(line, '\n');
         line = strchr(line, '\n') + 1) {
        const bool parsed = parse_lock(line, &lock);
        if (!lock.waits)
            holder = parsed ? lock.pid : 0;
        if (!parsed || !lock.waits || lock.pid != waiter || (inode && lock.inode != inode))
            continue;
        size_t known = 0;
        while (known < count && holders[known] != holder)
            known++;
        if (known < count)
            continue;
        add_holder(scan, holder, count == 0);
        holders[count++] = holder;
    }
    buffer_add(&scan->line, count ? ": " : "");
}

static void add_lock(BlockedCallScan *scan, pid_t tid, const char *call, int descriptor,
                     int command) {
    const bool by_fcntl = strncmp(call, "fcntl", strlen("fcntl")) == 0;
    const bool of_open_file = by_fcntl && command == F_OFD_SETLKW;
    if (strcmp(call, "flock") != 0 && !of_open_file && !(by_fcntl && command == F_SETLKW))
        return;
    uint64_t inode = 0;
    const ProcPath fdinfo = procfs_descriptor_path(scan->pid, tid, "fdinfo", descriptor);
    if (procfs_read_short(scan->procfs, fdinfo.text, NULL) == 0)
        parse_field(scan->procfs->text.data, "ino", &inode);
    add_holders(scan, of_open_file ? -1 : scan->pid, inode);
}

static bool describe(BlockedCallScan *scan, pid_t tid) {
    Procfs *procfs = scan->procfs;
    SyscallName call;
    uint64_t arguments[2];
    if (procfs_read_short(procfs, procfs_path(scan->pid, tid, "syscall").text, NULL) != 0 ||
        !parse_syscall(procfs->text.data, &call) || !takes_descriptor(call.text) ||
        !parse_syscall_arguments(procfs->text.data, arguments, LENGTH(arguments)))
        return false;
    const int descriptor = (int)arguments[0];
    buffer_truncate(&scan->line, 0);
    buffer_format(&scan->line, "%d %s on fd %d: ", tid, call.text, descriptor);
    add_lock(scan, tid, call.text, descriptor, (int)arguments[1]);
    const ProcPath fd = procfs_descriptor_path(scan->pid, tid, "fd", descriptor);
    if (procfs_read_link(procfs, fd.text) != 0)
        return false;
    const size_t start = scan->line.length;
    buffer_add(&scan->line, procfs->text.data);
    const uint64_t inode = socket_inode(procfs->text.data);
    const char *socket = socket_name(&scan->sockets, procfs, scan->pid, tid, inode);
    if (socket) {
        buffer_truncate(&scan->line, start);
        buffer_add(&scan->line, socket);
        socket_add_unix_peer(&scan->sockets, inode, &scan->line);
    }
    return true;
}

int blocked_calls_list(Procfs *procfs, pid_t pid, pid_t live_thread, LineSink *sink,
                       void *context) {
    (void)live_thread;
    BlockedCallScan scan = {.procfs = procfs, .pid = pid};
    PidList threads = {0};
    const int result = procfs_list_threads(procfs, pid, &threads);
    for (size_t i = 0; i < threads.count; i++)
        if (describe(&scan, threads.items[i]) && !sink(context, scan.line.data))
            break;
    pid_list_free(&threads);
    socket_names_free(&scan.sockets);
    buffer_free(&scan.line);
    free(scan.locks);
    return result;
}
