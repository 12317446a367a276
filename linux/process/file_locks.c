#include "process/file_locks.h"

#include <stdio.h>
#include <string.h>

/* `info` is the descriptor's `fdinfo`, with lines such as "lock: 1: POSIX ADVISORY WRITE 7 8:1:9 0
 * EOF". */
static bool list_of_file(int number, const char *info, const char *file, LineSink *sink,
                         void *context) {
    bool wanted = true;
    Buffer line = {0};
    for (const char *lock = info; wanted && (lock = strstr(lock, "\nlock:")); lock++) {
        char kind[16], mode[16], start[24], end[24];
        if (sscanf(lock, " lock: %*s %15s %*s %15s %*s %*s %23s %23s", kind, mode, start, end) != 4)
            continue;
        buffer_truncate(&line, 0);
        buffer_format(&line, "%6d %-6s %-5s %12s %12s  %s", number, kind, mode, start, end, file);
        wanted = sink(context, line.data);
    }
    buffer_free(&line);
    return wanted;
}

int file_locks_list(Procfs *procfs, pid_t pid, pid_t tid, LineSink *sink, void *context) {
    PidList numbers = {0};
    Buffer info = {0};
    const int result = procfs_list(procfs, procfs_path(pid, tid, "fd").text, &numbers);
    for (size_t i = 0; i < numbers.count; i++) {
        const ProcPath fdinfo = procfs_descriptor_path(pid, tid, "fdinfo", numbers.items[i]);
        if (procfs_read(procfs, fdinfo.text) != 0 || !strstr(buffer_text(&procfs->text), "\nlock:"))
            continue;
        buffer_truncate(&info, 0);
        buffer_add(&info, procfs->text.data);
        const ProcPath fd = procfs_descriptor_path(pid, tid, "fd", numbers.items[i]);
        if (procfs_read_link(procfs, fd.text) == 0 &&
            !list_of_file(numbers.items[i], info.data, procfs->text.data, sink, context))
            break;
    }
    buffer_free(&info);
    pid_list_free(&numbers);
    return result;
}
