#include "process/descriptors.h"

#include "model/count.h"
#include "proc/procfs.h"

#include <fcntl.h>
#include <sys/param.h>
#include <sys/resource.h>
#include <unistd.h>

enum {
    LIMIT_MAX = 65536, /* An event pins about 1.8 KB of kernel memory. */
    TABLE_PREPARED = 16384,
    RESERVE = 16, /* For short reads, the terminal, signals, output and libraries. */
    KEPT_MAX = 1024,
    KEPT_DIVISOR = 16,
};

static size_t count_open(void) {
    Procfs procfs;
    PidList open = {0};
    if (procfs_open(&procfs, NULL) == 0)
        procfs_list(&procfs, "self/fd", &open);
    const size_t count = open.count;
    pid_list_free(&open);
    procfs_close(&procfs);
    return count;
}

DescriptorShares descriptors_share_out(void) {
    struct rlimit limit = {0};
    getrlimit(RLIMIT_NOFILE, &limit);
    const struct rlimit raised = {MIN(limit.rlim_max, LIMIT_MAX), limit.rlim_max};
    if (setrlimit(RLIMIT_NOFILE, &raised) == 0)
        limit = raised;
    /* Grow the descriptor table now. Once there is a second thread, each doubling waits for an RCU
     * grace period. */
    const int highest =
        fcntl(STDERR_FILENO, F_DUPFD_CLOEXEC, (int)MIN(limit.rlim_cur, TABLE_PREPARED) - 1);
    if (highest >= 0)
        close(highest);
    const size_t spare = (size_t)count_gain(count_open() + RESERVE, limit.rlim_cur);
    const size_t kept = MIN(spare / KEPT_DIVISOR, KEPT_MAX);
    return (DescriptorShares){spare - kept, kept};
}
