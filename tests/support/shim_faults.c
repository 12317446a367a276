/* The shim's log, and its choice of the calls that fail. */
#include "shim.h"

#include <errno.h>
#include <fcntl.h>
#include <stdarg.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { ERRNO_END = 134 };

static const char *const call_names[CALL_KINDS] = {"open:", "read:", "mmap:", "perf:"};

static int log_descriptor = -1;

/* Opened at the start, because the program may use up its descriptors. */
__attribute__((constructor)) static void open_log(void) {
    const char *path = getenv("SHIM_LOG");
    if (path && *path)
        log_descriptor = NEXT(open)(path, O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC, 0644);
}

void shim_log(const char *format, ...) {
    if (log_descriptor < 0)
        return;
    const int saved = errno;
    va_list list;
    va_start(list, format);
    vdprintf(log_descriptor, format, list);
    va_end(list);
    errno = saved;
}

int shim_errno(const char *name) {
    for (int number = 1; number < ERRNO_END; number++) {
        const char *known = strerrorname_np(number);
        if (known && strcmp(known, name) == 0)
            return number;
    }
    return 0;
}

void shim_reject(const char *setting) {
    fprintf(stderr, "shim: cannot use '%s'\n", setting);
    abort();
}

bool shim_fails(Call call) {
    static atomic_long calls;
    const char *setting = getenv("SHIM_FAIL");
    const size_t length = strlen(call_names[call]);
    if (!setting || strncmp(setting, call_names[call], length) != 0)
        return false;
    char *end;
    const long chosen = strtol(setting + length, &end, 10);
    const bool lasting = *end == '+';
    const char *name = strchr(end, ':');
    if (!name || !shim_errno(name + 1))
        shim_reject(setting);
    const long number = ++calls;
    if (number < chosen || (number > chosen && !lasting))
        return false;
    shim_log("fail %s%ld\n", call_names[call], number);
    errno = shim_errno(name + 1);
    return true;
}
