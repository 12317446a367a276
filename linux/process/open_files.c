#include "process/open_files.h"

#include "proc/parse/parse.h"
#include "process/socket_names.h"

#include <fcntl.h>
#include <inttypes.h>
#include <stdlib.h>

enum { DESCRIPTORS_MAX = 20000 };

/* Leaves `line` empty if the descriptor has been closed. */
static void describe(Procfs *procfs, pid_t pid, pid_t tid, int number, SocketNames *sockets,
                     Buffer *line) {
    buffer_truncate(line, 0);
    uint64_t offset = 0;
    const char *mode = "?";
    const ProcPath fdinfo = procfs_descriptor_path(pid, tid, "fdinfo", number);
    if (procfs_read_short(procfs, fdinfo.text, NULL) == 0) {
        static const char *const modes[] = {"r", "w", "rw", "-"};
        const char *flags = parse_find_field(procfs->text.data, "flags");
        mode = flags ? modes[strtoul(flags, NULL, 8) & O_ACCMODE] : mode;
        parse_field(procfs->text.data, "pos", &offset);
    }
    const ProcPath fd = procfs_descriptor_path(pid, tid, "fd", number);
    if (procfs_read_link(procfs, fd.text) != 0)
        return;
    buffer_format(line, "%6d %-4s %12" PRIu64 "  %s", number, mode, offset, procfs->text.data);
    const char *socket = socket_name(sockets, procfs, pid, tid, socket_inode(procfs->text.data));
    if (socket)
        buffer_format(line, "  %s", socket);
}

int open_files_list(Procfs *procfs, pid_t pid, pid_t tid, LineSink *sink, void *context) {
    PidList numbers = {0};
    SocketNames sockets = {0};
    Buffer line = {0};
    const int result = procfs_list(procfs, procfs_path(pid, tid, "fd").text, &numbers);
    for (size_t i = 0; i < numbers.count && i < DESCRIPTORS_MAX; i++) {
        describe(procfs, pid, tid, numbers.items[i], &sockets, &line);
        if (line.length > 0 && !sink(context, line.data))
            break;
    }
    if (numbers.count > DESCRIPTORS_MAX)
        sink(context, "   ...");
    buffer_free(&line);
    pid_list_free(&numbers);
    socket_names_free(&sockets);
    return result;
}
