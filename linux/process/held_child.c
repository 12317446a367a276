#include "process/held_child.h"

#include "base/alloc.h"
#include "base/clock.h"
#include "base/file.h"
#include "proc/parse/parse.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <unistd.h>

enum { BLOCK_BYTES = 512, SCHEDSTAT_TEXT_MAX = 128 };

/* execvp() gives EACCES even for a missing program, if a directory in PATH is unreadable. */
static bool is_missing_from_path(const char *name) {
    const char *next = getenv("PATH");
    if (!next || strchr(name, '/'))
        return false;
    bool found = false;
    do {
        const int length = (int)strcspn(next, ":");
        char *path = alloc_format("%.*s%s%s", length, next, length ? "/" : "", name);
        found = access(path, F_OK) == 0;
        free(path);
        next += length;
    } while (!found && *next++);
    return !found;
}

void rusage_add(double amounts[ACTIVITY_COUNT], const struct rusage *usage) {
    amounts[ACTIVITY_CPU] += (double)(usage->ru_utime.tv_sec + usage->ru_stime.tv_sec) +
                             (double)(usage->ru_utime.tv_usec + usage->ru_stime.tv_usec) / 1e6;
    amounts[ACTIVITY_SYSTEM] +=
        (double)usage->ru_stime.tv_sec + (double)usage->ru_stime.tv_usec / 1e6;
    amounts[ACTIVITY_FAULTS] += (double)(usage->ru_minflt + usage->ru_majflt);
    amounts[ACTIVITY_MAJOR_FAULTS] += (double)usage->ru_majflt;
    amounts[ACTIVITY_SWITCHES] += (double)(usage->ru_nvcsw + usage->ru_nivcsw);
    amounts[ACTIVITY_READ] += (double)usage->ru_inblock * BLOCK_BYTES;
    amounts[ACTIVITY_WRITE] += (double)usage->ru_oublock * BLOCK_BYTES;
}

bool scheduler_times_read(const char *path, SchedulerTimes *times) {
    Buffer text = {0};
    enum { RUN, WAIT, SLICES, FIELDS };
    uint64_t fields[FIELDS] = {0};
    const bool parsed = file_read(AT_FDCWD, path, SCHEDSTAT_TEXT_MAX, &text) == 0 &&
                        parse_numbers(buffer_text(&text), fields, FIELDS);
    buffer_free(&text);
    *times = (SchedulerTimes){(double)fields[RUN] / 1e9, (double)fields[WAIT] / 1e9};
    return parsed && fields[SLICES] > 0;
}

/* The clock is read last, so that the command's time includes as little of ours as it can. */
static void send_start(int channel) {
    ExecStart start = {0};
    SchedulerTimes times;
    if (scheduler_times_read("/proc/self/schedstat", &times))
        start.used[ACTIVITY_WAIT] = times.wait;
    struct rusage usage = {0};
    getrusage(RUSAGE_SELF, &usage);
    rusage_add(start.used, &usage);
    start.time = clock_steady();
    send(channel, &start, sizeof start, MSG_NOSIGNAL);
}

static bool redirect(int output) {
    const int nothing = open("/dev/null", O_RDONLY | O_CLOEXEC);
    return dup2(nothing, STDIN_FILENO) >= 0 && dup2(output, STDOUT_FILENO) >= 0 &&
           dup2(output, STDERR_FILENO) >= 0;
}

_Noreturn void held_child_run(char *const *arguments, int channel, int output) {
    char go;
    if (read(channel, &go, 1) != 1)
        _exit(EXIT_NOT_EXECUTABLE);
    int error = output < 0 || redirect(output) ? 0 : errno;
    send_start(channel);
    if (!error) {
        execvp(arguments[0], arguments);
        error = errno;
    }
    if (error == EACCES && is_missing_from_path(arguments[0]))
        error = ENOENT;
    send(channel, &error, sizeof error, MSG_NOSIGNAL);
    _exit(error == ENOENT ? EXIT_NOT_FOUND : EXIT_NOT_EXECUTABLE);
}
