#include "process/helper.h"

#include <errno.h>
#include <signal.h>
#include <stdatomic.h>
#include <sys/wait.h>
#include <unistd.h>

enum { HELPERS_MAX = 8, RESERVED = -1 };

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
