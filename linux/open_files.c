/* A process's open descriptors. Only links are read: nothing that they point to is touched. */
#include "monitor_state.h"

#include "base/alloc.h"

#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { DESCRIPTORS_MAX = 20000 };

static void describe(Procfs *procfs, pid_t pid, pid_t tid, int number, StringList *lines) {
    char name[32];
    uint64_t offset = 0;
    const char *mode = "?";
    snprintf(name, sizeof name, "fdinfo/%d", number);
    if (procfs_read_record(procfs, procfs_path(pid, tid, name).text, NULL) == 0) {
        static const char *const modes[] = {"r", "w", "rw", "-"};
        const char *flags = parse_find_field(procfs->text.data, "flags");
        mode = flags ? modes[strtoul(flags, NULL, 8) & O_ACCMODE] : mode;
        parse_field(procfs->text.data, "pos", &offset);
    }
    snprintf(name, sizeof name, "fd/%d", number);
    if (procfs_read_link(procfs, procfs_path(pid, tid, name).text) != 0)
        return;
    char *line =
        alloc_format("%6d %-4s %12" PRIu64 "  %s", number, mode, offset, procfs->text.data);
    string_list_add(lines, line);
    free(line);
}

bool monitor_open_files(Monitor *monitor, int32_t pid, StringList *lines, Error *error) {
    Procfs *procfs = &monitor->scanner.files.procfs;
    const Record *record = map_get(&monitor->scanner.by_pid, (uint64_t)pid);
    const pid_t tid = record ? record->live_thread : 0;
    PidList numbers = {0};
    const int result = procfs_list(procfs, procfs_path(pid, tid, "fd").text, &numbers);
    for (size_t i = 0; i < numbers.count && i < DESCRIPTORS_MAX; i++)
        describe(procfs, pid, tid, numbers.items[i], lines);
    if (numbers.count > DESCRIPTORS_MAX)
        string_list_add(lines, "   ...");
    pid_list_free(&numbers);
    return result == 0 || error_set(error, "%s", strerror(-result));
}
