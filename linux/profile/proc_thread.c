#include "profile/proc_thread.h"

#include <string.h>

static bool read_file(Procfs *procfs, pid_t pid, pid_t tid, const char *name) {
    return procfs && procfs_read_short(procfs, procfs_path(pid, tid, name).text, NULL) == 0;
}

bool proc_thread_stat(Procfs *procfs, pid_t pid, pid_t tid, ProcStat *stat) {
    return procfs && procfs_read_stat(procfs, pid, tid, stat) == 0;
}

ThreadTimes proc_thread_times(Procfs *procfs, pid_t pid, pid_t tid) {
    uint64_t numbers[2];
    const bool known = read_file(procfs, pid, tid, "schedstat") &&
                       parse_numbers(buffer_text(&procfs->text), numbers, 2);
    return known ? (ThreadTimes){numbers[0], numbers[1]} : (ThreadTimes){0};
}

bool proc_thread_wait(Procfs *procfs, pid_t pid, pid_t tid, StackTable *table, const char *calls[2],
                      uint64_t *arguments, size_t count) {
    SyscallName call = {0};
    if (read_file(procfs, pid, tid, "syscall"))
        parse_syscall(buffer_text(&procfs->text), &call);
    const bool has_arguments =
        *call.text && *call.text != '#' &&
        parse_syscall_arguments(buffer_text(&procfs->text), arguments, count);
    calls[0] = *call.text ? stack_table_text(table, call.text) : NULL;
    const char *wchan = read_file(procfs, pid, tid, "wchan") ? buffer_text(&procfs->text) : "";
    calls[1] = *wchan && strcmp(wchan, "0") != 0 ? stack_table_text(table, wchan) : NULL;
    return has_arguments;
}
