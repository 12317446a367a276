#include "process/descendants.h"

#include "base/alloc.h"
#include "base/file.h"
#include "proc/parse/parse.h"
#include "process/held_child.h"
#include "process/helper.h"

#include <fcntl.h>
#include <stdlib.h>
#include <sys/param.h>
#include <sys/wait.h>
#include <unistd.h>

enum {
    CHILDREN_TEXT_MAX = 1 << 20,
    RUNNING_DESCENDANTS_MAX = 100000, /* Ends the walk of a tree that keeps forking. */
};

/* Appends the children of one thread. Fails on a kernel that lacks the file. */
static bool add_children(const char *thread_directory, PidList *children) {
    char *path = alloc_format("/proc/%schildren", thread_directory);
    Buffer text = {0};
    const int result = file_read(AT_FDCWD, path, CHILDREN_TEXT_MAX, &text);
    uint64_t pid;
    for (const char *next = buffer_text(&text); parse_unsigned(&next, &pid);)
        pid_list_add(children, (pid_t)pid);
    buffer_free(&text);
    free(path);
    return result == 0;
}

void descendants_init(Descendants *descendants) {
    *descendants = (Descendants){0};
    add_children("thread-self/", &descendants->inherited);
}

void descendants_free(Descendants *descendants) {
    pid_list_free(&descendants->inherited);
}

static pid_t *find_inherited(const Descendants *descendants, pid_t pid) {
    for (size_t i = 0; i < descendants->inherited.count; i++)
        if (descendants->inherited.items[i] == pid)
            return &descendants->inherited.items[i];
    return NULL;
}

pid_t descendants_reap(Descendants *descendants, pid_t which, int *status, int options) {
    struct rusage usage;
    const pid_t child = wait4(which, status, options, &usage);
    pid_t *earlier = find_inherited(descendants, child);
    if (earlier)
        *earlier = descendants->inherited.items[--descendants->inherited.count];
    if (earlier || child <= 0 || helper_forget(child))
        return child;
    rusage_add(descendants->spent, &usage);
    descendants->peak_bytes = MAX(descendants->peak_bytes, (uint64_t)usage.ru_maxrss * 1024);
    return child;
}

bool descendants_list_orphans(const Descendants *descendants, PidList *orphans) {
    PidList children = {0};
    const bool listed = add_children("thread-self/", &children);
    for (size_t i = 0; i < children.count; i++)
        if (!find_inherited(descendants, children.items[i]) && !helper_is(children.items[i]))
            pid_list_add(orphans, children.items[i]);
    pid_list_free(&children);
    if (listed)
        return orphans->count > 0;
    return waitid(P_ALL, 0, &(siginfo_t){0}, WEXITED | WNOHANG | WNOWAIT) == 0;
}

/* Adds what the processes and their descendants have used so far. A parent is read before its
 * children, so a child that is reaped meanwhile is never counted twice. */
static void add_running_trees(Descendants *descendants, PidList *processes) {
    const double tick = 1 / (double)sysconf(_SC_CLK_TCK);
    Procfs procfs;
    PidList threads = {0};
    const bool readable = procfs_open(&procfs, NULL) == 0;
    for (size_t i = 0; readable && i < processes->count && i < RUNNING_DESCENDANTS_MAX; i++) {
        const pid_t pid = processes->items[i];
        ProcStat stat;
        if (procfs_read_stat(&procfs, pid, 0, &stat) != 0)
            continue;
        const uint64_t major = stat.major_faults + stat.child_major_faults;
        double *spent = descendants->spent;
        spent[ACTIVITY_CPU] += tick * (double)(stat.cpu_ticks + stat.child_cpu_ticks);
        spent[ACTIVITY_SYSTEM] += tick * (double)(stat.system_ticks + stat.child_system_ticks);
        spent[ACTIVITY_FAULTS] += (double)(stat.minor_faults + stat.child_minor_faults + major);
        spent[ACTIVITY_MAJOR_FAULTS] += (double)major;
        uint64_t peak_kib;
        if (procfs_read(&procfs, procfs_path(pid, 0, "status").text) == 0 &&
            parse_field(procfs.text.data, "VmHWM", &peak_kib))
            descendants->peak_bytes = MAX(descendants->peak_bytes, peak_kib * 1024);
        procfs_list_threads(&procfs, pid, &threads);
        for (size_t j = 0; j < threads.count; j++)
            add_children(procfs_path(pid, threads.items[j], "").text, processes);
    }
    pid_list_free(&threads);
    procfs_close(&procfs);
}

bool descendants_add_remaining(Descendants *descendants) {
    while (descendants_reap(descendants, -1, NULL, WNOHANG) > 0)
        continue;
    PidList orphans = {0};
    const bool still_running = descendants_list_orphans(descendants, &orphans);
    if (orphans.count > 0)
        add_running_trees(descendants, &orphans);
    pid_list_free(&orphans);
    return still_running;
}
