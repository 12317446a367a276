/* time_monitor GAP WARM_UP REFRESHES KEYS COMMAND...
 *
 * Runs a process monitor in a 200x50 terminal and prints "NAME VALUE" lines on what it costs. It
 * lets WARM_UP refreshes pass, takes the mean CPU time of the next REFRESHES, and then presses each
 * character of KEYS. Refreshes are counted as they are drawn, since a slow monitor falls behind its
 * delay; what it draws within GAP seconds of one is not another. With no
 * REFRESHES it need not refresh at all, if there are at most five KEYS. */
#include <dirent.h>
#include <err.h>
#include <fcntl.h>
#include <glob.h>
#include <linux/bpf.h>
#include <poll.h>
#include <regex.h>
#include <signal.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

enum { PATIENCE_MS = 30000, QUIET_MS = 100, KEY_PATIENCE_MS = 500, KEYS_PER_REFRESH = 5 };

typedef struct {
    pid_t pid;
    int terminal;
    clockid_t cpu_clock;
    double gap_ms;
    double refreshed_at;
    char output[1 << 18]; /* The first that it wrote. */
    size_t length;
} Monitor;

static double milliseconds(clockid_t clock) {
    struct timespec now;
    if (clock_gettime(clock, &now) != 0)
        err(1, "clock_gettime");
    return (double)now.tv_sec * 1e3 + (double)now.tv_nsec / 1e6;
}

static void start(Monitor *monitor, char **command) {
    monitor->terminal = posix_openpt(O_RDWR | O_NOCTTY | O_CLOEXEC);
    if (monitor->terminal < 0 || unlockpt(monitor->terminal) != 0 ||
        ioctl(monitor->terminal, TIOCSWINSZ, &(struct winsize){.ws_row = 50, .ws_col = 200}) != 0)
        err(1, "cannot make a terminal");
    /* Opened here, so that reading cannot find the terminal closed before the child has it. */
    const int side = open(ptsname(monitor->terminal), O_RDWR | O_NOCTTY | O_CLOEXEC);
    monitor->pid = side < 0 ? -1 : fork();
    if (monitor->pid == 0) {
        prctl(PR_SET_PDEATHSIG, SIGKILL);
        setsid();
        ioctl(side, TIOCSCTTY, 0);
        for (int stream = STDIN_FILENO; stream <= STDERR_FILENO; stream++)
            dup2(side, stream);
        execvp(command[0], command);
        err(127, "%s", command[0]);
    }
    if (monitor->pid < 0 || clock_getcpuclockid(monitor->pid, &monitor->cpu_clock) != 0)
        err(1, "cannot start %s", command[0]);
    close(side);
}

static bool take_output(Monitor *monitor, int timeout_ms) {
    if (poll(&(struct pollfd){.fd = monitor->terminal, .events = POLLIN}, 1, timeout_ms) <= 0)
        return false;
    char bytes[1 << 14];
    const ssize_t got = read(monitor->terminal, bytes, sizeof bytes);
    if (got <= 0)
        errx(1, "the monitor ended early: %.300s", monitor->output);
    for (ssize_t i = 0; i < got && monitor->length + 1 < sizeof monitor->output; i++)
        if (bytes[i] != '\0')
            monitor->output[monitor->length++] = bytes[i];
    return true;
}

static void finish_frame(Monitor *monitor) {
    const double deadline = milliseconds(CLOCK_MONOTONIC) + PATIENCE_MS;
    while (take_output(monitor, QUIET_MS))
        if (milliseconds(CLOCK_MONOTONIC) > deadline)
            errx(1, "the monitor never stops drawing");
}

/* The first frame is the first with the column titles and a process under them. */
static void wait_for_first_frame(Monitor *monitor) {
    regex_t frame;
    regcomp(&frame, "P(ID|id).*(root|crowd)", REG_EXTENDED | REG_NOSUB);
    const double deadline = milliseconds(CLOCK_MONOTONIC) + PATIENCE_MS;
    while (regexec(&frame, monitor->output, 0, NULL, 0) != 0)
        if (!take_output(monitor, PATIENCE_MS) || milliseconds(CLOCK_MONOTONIC) > deadline)
            errx(1, "the monitor showed no process");
    monitor->refreshed_at = milliseconds(CLOCK_MONOTONIC);
    regfree(&frame);
}

static void wait_for_refresh(Monitor *monitor) {
    do {
        if (!take_output(monitor, PATIENCE_MS))
            errx(1, "the monitor stopped refreshing");
    } while (milliseconds(CLOCK_MONOTONIC) < monitor->refreshed_at + monitor->gap_ms);
    monitor->refreshed_at = milliseconds(CLOCK_MONOTONIC);
    finish_frame(monitor);
}

/* The sum of one field over the monitor's descriptors of BPF maps and programs. */
static double sum_bpf_field(pid_t pid, const char *field) {
    char text[512];
    snprintf(text, sizeof text, "/proc/%d/fdinfo", pid);
    DIR *directory = opendir(text);
    if (!directory)
        err(1, "%s", text);
    double sum = 0;
    for (const struct dirent *entry = readdir(directory); entry; entry = readdir(directory)) {
        snprintf(text, sizeof text, "/proc/%d/fdinfo/%s", pid, entry->d_name);
        FILE *info = fopen(text, "re");
        while (info && fgets(text, sizeof text, info))
            if (strncmp(text, field, strlen(field)) == 0)
                sum += strtod(text + strlen(field), NULL);
        if (info)
            fclose(info);
    }
    closedir(directory);
    return sum;
}

/* The kernel times every BPF program for as long as this descriptor is open. */
static int time_bpf_programs(void) {
    union bpf_attr request;
    memset(&request, 0, sizeof request);
    return (int)syscall(SYS_bpf, BPF_ENABLE_STATS, &request, sizeof request);
}

static void print_refresh_cost(Monitor *monitor, long refreshes) {
    const bool has_bpf = sum_bpf_field(monitor->pid, "memlock:") > 0;
    const int timing = has_bpf ? time_bpf_programs() : -1;
    const double bpf_ns = timing >= 0 ? sum_bpf_field(monitor->pid, "run_time_ns:") : 0;
    const double cpu = milliseconds(monitor->cpu_clock);
    const double since = monitor->refreshed_at;
    for (long i = 0; i < refreshes; i++)
        wait_for_refresh(monitor);
    printf("refresh_ms %.3f\n", (milliseconds(monitor->cpu_clock) - cpu) / (double)refreshes);
    printf("period_s %.3f\n", (monitor->refreshed_at - since) / 1e3 / (double)refreshes);
    if (has_bpf)
        printf("bpf_kib %.0f\n", sum_bpf_field(monitor->pid, "memlock:") / 1024);
    if (timing < 0)
        return;
    printf("bpf_ms %.3f\n",
           (sum_bpf_field(monitor->pid, "run_time_ns:") - bpf_ns) / 1e6 / (double)refreshes);
    close(timing);
}

static FILE *open_or_fail(const char *path) {
    FILE *file = fopen(path, "re");
    if (!file)
        err(1, "%s", path);
    return file;
}

/* Of the process and of the children of its threads. */
static double resident_mib(pid_t pid) {
    char text[512];
    snprintf(text, sizeof text, "/proc/%d/status", pid);
    FILE *status = open_or_fail(text);
    double mib = 0;
    while (fgets(text, sizeof text, status))
        if (strncmp(text, "VmRSS:", strlen("VmRSS:")) == 0)
            mib = strtod(text + strlen("VmRSS:"), NULL) / 1024;
    fclose(status);
    glob_t lists;
    snprintf(text, sizeof text, "/proc/%d/task/*/children", pid);
    if (glob(text, 0, NULL, &lists) != 0)
        return mib;
    for (size_t i = 0; i < lists.gl_pathc; i++) {
        FILE *children = open_or_fail(lists.gl_pathv[i]);
        while (fscanf(children, "%20s", text) == 1)
            mib += resident_mib((pid_t)strtol(text, NULL, 10));
        fclose(children);
    }
    globfree(&lists);
    return mib;
}

static void print_descriptors(pid_t pid) {
    char path[64];
    snprintf(path, sizeof path, "/proc/%d/fd", pid);
    DIR *directory = opendir(path);
    if (!directory)
        err(1, "%s", path);
    int all = 0, perf = 0, proc = 0;
    for (const struct dirent *entry = readdir(directory); entry; entry = readdir(directory)) {
        char target[64] = "";
        all += readlinkat(dirfd(directory), entry->d_name, target, sizeof target - 1) > 0;
        perf += strstr(target, "[perf_event]") != NULL;
        proc += strncmp(target, "/proc/", strlen("/proc/")) == 0;
    }
    closedir(directory);
    printf("descriptors %d\nperf_descriptors %d\nproc_descriptors %d\n", all, perf, proc);
}

/* Keys are pressed just after a refresh, so that the next one is not charged to them. */
static void print_slowest_key(Monitor *monitor, const char *keys) {
    double slowest = 0, slowest_answer = 0;
    for (size_t i = 0; keys[i]; i++) {
        if (i > 0 && i % KEYS_PER_REFRESH == 0)
            wait_for_refresh(monitor);
        const double before = milliseconds(monitor->cpu_clock);
        if (write(monitor->terminal, &keys[i], 1) != 1 || !take_output(monitor, KEY_PATIENCE_MS))
            errx(1, "the key '%c' drew nothing", keys[i]);
        const double answer = milliseconds(monitor->cpu_clock) - before;
        slowest_answer = answer > slowest_answer ? answer : slowest_answer;
        finish_frame(monitor);
        const double cost = milliseconds(monitor->cpu_clock) - before;
        printf("key_%c_ms %.3f\n", keys[i], cost);
        slowest = cost > slowest ? cost : slowest;
    }
    printf("key_ms %.3f\nanswer_ms %.3f\n", slowest, slowest_answer);
}

int main(int count, char **arguments) {
    const long refreshes = count > 5 ? strtol(arguments[3], NULL, 10) : 0;
    if (count <= 5 || refreshes < 0)
        errx(2, "usage: time_monitor GAP WARM_UP REFRESHES KEYS COMMAND...");
    Monitor monitor = {.gap_ms = strtod(arguments[1], NULL) * 1e3};
    const double started_at = milliseconds(CLOCK_MONOTONIC);
    start(&monitor, arguments + 5);
    wait_for_first_frame(&monitor);
    printf("first_frame_ms %.3f\n", monitor.refreshed_at - started_at);
    finish_frame(&monitor);
    for (long i = strtol(arguments[2], NULL, 10); i > 0; i--)
        wait_for_refresh(&monitor);
    if (refreshes > 0)
        print_refresh_cost(&monitor, refreshes);
    printf("resident_mib %.3f\n", resident_mib(monitor.pid));
    print_descriptors(monitor.pid);
    if (*arguments[4])
        print_slowest_key(&monitor, arguments[4]);
    kill(monitor.pid, SIGKILL);
    waitpid(monitor.pid, NULL, 0);
    return 0;
}
