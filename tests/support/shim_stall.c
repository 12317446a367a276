/* With SHIM_STALL=PATH, whoever reads that file never comes back, as when a process's memory map
 * stays locked. The file SHIM_STALLED is created once a reader is caught. */
#include "shim.h"

#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static bool refers_to(int descriptor, const char *path) {
    char link[32];
    char target[PATH_MAX] = "";
    snprintf(link, sizeof link, "/proc/self/fd/%d", descriptor);
    return readlink(link, target, sizeof target - 1) > 0 && strcmp(target, path) == 0;
}

int close(int descriptor) {
    static _Thread_local __typeof__(&close) next;
    if (!next)
        next = NEXT(close);
    const char *path = getenv("SHIM_STALL");
    if (!path || !refers_to(descriptor, path))
        return next(descriptor);
    const char *mark = getenv("SHIM_STALLED");
    if (mark)
        next(creat(mark, 0644));
    for (;;)
        pause();
}
