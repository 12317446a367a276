#include "process/strace.h"

#include "base/file.h"
#include "platform/privileges.h"
#include "process/helper.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <unistd.h>

enum { LINES_MAX = 100000 };

static _Noreturn void exec_strace(const char *pid, int output) {
    static const char missing[] = "strace cannot be run: install the package of that name.\n";
    sigset_t none;
    sigemptyset(&none);
    privileges_return_to_user();
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    signal(SIGPIPE, SIG_DFL);
    sigprocmask(SIG_SETMASK, &none, NULL);
    if (dup2(output, STDOUT_FILENO) >= 0 && dup2(output, STDERR_FILENO) >= 0)
        execlp("strace", "strace", "-f", "-tt", "-T", "-s", "256", "-p", pid, (char *)NULL);
    file_write_all(output, missing, strlen(missing));
    _exit(EXIT_FAILURE);
}

int strace_start(Strace *strace, pid_t pid) {
    /* Tracing pmutop itself would deadlock, once the pipe that it must empty is full. */
    if (pid == getpid())
        return -EDEADLK;
    char number[16];
    snprintf(number, sizeof number, "%d", pid);
    int ends[2];
    if (pipe2(ends, O_CLOEXEC) != 0)
        return -errno;
    *strace = (Strace){helper_fork(), ends[0]};
    if (strace->child == 0)
        exec_strace(number, ends[1]);
    const int result = strace->child > 0 ? 0 : -errno;
    close(ends[1]);
    if (result != 0)
        close(ends[0]);
    return result;
}

void strace_relay(int output, LineSink *sink, void *context) {
    FILE *stream = fdopen(output, "r");
    if (!stream) {
        close(output);
        return;
    }
    char *line = NULL;
    size_t capacity = 0;
    size_t count = 0;
    for (; count < LINES_MAX && getline(&line, &capacity, stream) > 0; count++) {
        line[strcspn(line, "\n")] = '\0';
        if (!sink(context, line))
            break;
    }
    if (count == LINES_MAX)
        sink(context, "... Tracing has stopped at 100,000 lines. F5 starts it again.");
    free(line);
    fclose(stream);
}
