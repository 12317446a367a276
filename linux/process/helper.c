#include "process/helper.h"

#include "proc/procfs.h"

#include <errno.h>
#include <poll.h>
#include <signal.h>
#include <stdatomic.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

enum { HELPERS_MAX = 16, REAP_MS = 200, EXTRA_MEMORY_KIB = 2 << 20, RESERVED = -1 };

/* The PIDs of the helpers; 0 is a free slot. Any thread may fork one. */
static _Atomic pid_t helpers[HELPERS_MAX];

static _Atomic pid_t *find_slot(pid_t pid) {
    for (size_t i = 0; i < HELPERS_MAX; i++)
        if (helpers[i] == pid)
            return &helpers[i];
    return NULL;
}

pid_t helper_fork(void) {
    _Atomic pid_t *slot = find_slot(0);
    while (slot && !atomic_compare_exchange_strong(slot, &(pid_t){0}, RESERVED))
        slot = find_slot(0);
    if (!slot) {
        errno = EAGAIN;
        return -1;
    }
    const pid_t child = fork();
    *slot = child > 0 ? child : 0;
    return child;
}

bool helper_is(pid_t pid) {
    return pid > 0 && find_slot(pid);
}

bool helper_forget(pid_t pid) {
    _Atomic pid_t *slot = pid > 0 ? find_slot(pid) : NULL;
    if (slot)
        *slot = 0;
    return slot != NULL;
}

void helper_end(pid_t pid) {
    if (!helper_forget(pid))
        return;
    kill(pid, SIGKILL);
    while (waitpid(pid, NULL, 0) < 0 && errno == EINTR)
        continue;
}

/* The limit is on top of what was inherited, which under a sanitizer is terabytes. */
static void limit_memory(const char *status) {
    uint64_t used = 0;
    parse_field(status, "VmData", &used);
    const rlim_t bytes = (used + EXTRA_MEMORY_KIB) * 1024;
    setrlimit(RLIMIT_DATA, &(struct rlimit){bytes, bytes});
}

void helper_detach(const char *name, pid_t parent, int kept) {
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    prctl(PR_SET_NAME, name);
    setsid();
    for (int number = 1; number < NSIG; number++)
        sigaction(number, &(struct sigaction){.sa_handler = SIG_DFL}, NULL);
    sigset_t none;
    sigemptyset(&none);
    sigprocmask(SIG_SETMASK, &none, NULL);
    setrlimit(RLIMIT_CORE, &(struct rlimit){0, 0});
    Procfs procfs;
    PidList open = {0};
    if (getppid() != parent || procfs_open(&procfs, NULL) != 0 ||
        procfs_list(&procfs, "self/fd", &open) != 0 || procfs_read(&procfs, "self/status") != 0)
        _exit(1);
    limit_memory(buffer_text(&procfs.text));
    procfs_close(&procfs);
    for (size_t i = 0; i < open.count; i++)
        if (open.items[i] != kept)
            close(open.items[i]);
    pid_list_free(&open);
}

void helper_stop(pid_t pid) {
    for (int waited = 0; waited < REAP_MS && helper_is(pid); waited++) {
        kill(pid, SIGKILL);
        if (waitpid(pid, NULL, WNOHANG) != 0)
            helper_forget(pid);
        else
            poll(NULL, 0, 1);
    }
}
