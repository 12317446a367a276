#include "model/ending.h"

#include <signal.h>
#include <stdio.h>
#include <sys/wait.h>

#define NAMED(signal) [signal] = #signal

/* The signals that can end a process. */
static const char *const signal_names[] = {
    NAMED(SIGHUP),  NAMED(SIGINT),  NAMED(SIGQUIT),   NAMED(SIGILL),  NAMED(SIGTRAP),
    NAMED(SIGABRT), NAMED(SIGBUS),  NAMED(SIGFPE),    NAMED(SIGKILL), NAMED(SIGUSR1),
    NAMED(SIGSEGV), NAMED(SIGUSR2), NAMED(SIGPIPE),   NAMED(SIGALRM), NAMED(SIGTERM),
    NAMED(SIGXCPU), NAMED(SIGXFSZ), NAMED(SIGVTALRM), NAMED(SIGPROF), NAMED(SIGIO),
    NAMED(SIGPWR),  NAMED(SIGSYS),
};

EndingText ending_describe(int32_t status) {
    EndingText out;
    const size_t signal = (size_t)WTERMSIG(status);
    if (WIFEXITED(status))
        snprintf(out.text, sizeof out.text, "exit %d", WEXITSTATUS(status));
    else if (signal < LENGTH(signal_names) && signal_names[signal])
        snprintf(out.text, sizeof out.text, "%s", signal_names[signal]);
    else
        snprintf(out.text, sizeof out.text, "signal %zu", signal);
    return out;
}
