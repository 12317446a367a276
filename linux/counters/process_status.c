#include "counters/process_status.h"

#include "proc/cpu_clock.h"

#include <sys/stat.h>

double process_status_cpu_seconds(pid_t pid, double otherwise) {
    uint64_t nanoseconds;
    return cpu_clock_read(pid, &nanoseconds) ? (double)nanoseconds / 1e9 : otherwise;
}

static struct stat owner_of(const Procfs *procfs, pid_t pid, const char *name) {
    struct stat status = {0};
    fstatat(procfs->root, procfs_path(pid, 0, name).text, &status, 0);
    return status;
}

Credentials process_status_credentials(const Procfs *procfs, pid_t pid) {
    /* The directory belongs to the effective user. The files do too, unless a setuid exec gave them
     * to root. */
    const struct stat directory = owner_of(procfs, pid, "");
    const uid_t files = owner_of(procfs, pid, "stat").st_uid;
    return (Credentials){(directory.st_uid * 65599 + directory.st_gid) * 65599 + files, files == 0};
}
