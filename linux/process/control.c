#include "platform/control.h"

#include "proc/parse/parse.h"
#include "proc/procfs.h"

#include <errno.h>
#include <sched.h>
#include <signal.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <unistd.h>

enum { IOPRIO_OF_TASK = 1 };

/* Returns 0, or -1 with errno set. */
typedef long Operation(pid_t tid, void *argument);

static bool report(int result, Error *error) {
    return result == 0 ||
           error_set(error, "%s",
                     result == -ESRCH || result == -ENOENT ? "it has ended" : strerror(-result));
}

static int check_identity(Procfs *procfs, const Target *target) {
    ProcStat stat;
    const pid_t tid = target->one_thread ? target->key.pid : 0;
    const int result =
        procfs->foreign ? -EXDEV : procfs_read_stat(procfs, target->process, tid, &stat);
    if (result != 0)
        return result;
    return stat.start_ticks == target->key.start_ticks ? 0 : -ESRCH;
}

static bool apply(const Target *target, bool all_threads, Operation *operation, void *argument,
                  Error *error) {
    Procfs procfs;
    PidList threads = {0};
    int result = procfs_open(&procfs, NULL);
    if (result == 0)
        result = check_identity(&procfs, target);
    if (result == 0 && all_threads && !target->one_thread)
        result = procfs_list_threads(&procfs, target->process, &threads);
    else
        pid_list_add(&threads, target->key.pid);
    for (size_t i = 0; result == 0 && i < threads.count; i++)
        if (operation(threads.items[i], argument) < 0 && (errno != ESRCH || threads.count == 1))
            result = -errno;
    pid_list_free(&threads);
    procfs_close(&procfs);
    return report(result, error);
}

typedef struct {
    int pidfd, number;
    pid_t process;
} SignalTarget;

static long deliver(pid_t tid, void *argument) {
    (void)tid;
    const SignalTarget *delivery = argument;
    if (delivery->pidfd < 0)
        return kill(delivery->process, delivery->number);
    return syscall(SYS_pidfd_send_signal, delivery->pidfd, delivery->number, NULL, 0);
}

static bool send_signal(const Target *target, Control *control, Error *error) {
    /* The pidfd is opened before the start time is checked, so it cannot belong to a later process
     * with that PID. */
    SignalTarget delivery = {(int)syscall(SYS_pidfd_open, target->process, 0), control->number,
                             target->process};
    /* Before Linux 5.3, and under some filters, there is only kill(). */
    if (delivery.pidfd < 0 && errno != ENOSYS && errno != EPERM)
        return report(-errno, error);
    const bool sent = apply(target, false, deliver, &delivery, error);
    if (delivery.pidfd >= 0)
        close(delivery.pidfd);
    return sent;
}

typedef struct {
    int step;
    bool moved;
} Renice;

static long renice(pid_t tid, void *argument) {
    Renice *change = argument;
    errno = 0;
    const int nice = getpriority(PRIO_PROCESS, (id_t)tid) + change->step;
    change->moved = change->moved || (nice >= PRIO_MIN && nice < PRIO_MAX);
    return errno ? -1 : setpriority(PRIO_PROCESS, (id_t)tid, nice);
}

static bool step_nice(const Target *target, Control *control, Error *error) {
    Renice change = {control->number, false};
    return apply(target, true, renice, &change, error) &&
           (change.moved || error_set(error, "its nice value is at the limit"));
}

static long get_affinity(pid_t tid, void *control) {
    return sched_getaffinity(tid, sizeof(CpuSet), (void *)&((Control *)control)->cpus);
}

static long set_affinity(pid_t tid, void *control) {
    return sched_setaffinity(tid, sizeof(CpuSet), (void *)&((Control *)control)->cpus);
}

static long get_io_priority(pid_t tid, void *control) {
    const long result = syscall(SYS_ioprio_get, IOPRIO_OF_TASK, tid);
    ((Control *)control)->number = (int)result;
    return result;
}

static long set_io_priority(pid_t tid, void *control) {
    return syscall(SYS_ioprio_set, IOPRIO_OF_TASK, tid, ((Control *)control)->number);
}

static long get_policy(pid_t tid, void *argument) {
    Control *control = argument;
    struct sched_param parameters = {0};
    const int policy = sched_getscheduler(tid);
    if (policy < 0 || sched_getparam(tid, &parameters) != 0)
        return -1;
    control->number = policy & ~SCHED_RESET_ON_FORK;
    control->priority = parameters.sched_priority;
    return 0;
}

static long set_policy(pid_t tid, void *argument) {
    const Control *control = argument;
    const int before = sched_getscheduler(tid);
    if (before < 0)
        return -1;
    return sched_setscheduler(tid, control->number | (before & SCHED_RESET_ON_FORK),
                              &(struct sched_param){.sched_priority = control->priority});
}

/* Each is either an action on the target as a whole, or a setting of each thread. */
static const struct {
    bool (*act)(const Target *target, Control *control, Error *error);
    Operation *get, *set;
} controls[CONTROL_KIND_COUNT] = {
    [CONTROL_SIGNAL] = {.act = send_signal},
    [CONTROL_NICE] = {.act = step_nice},
    [CONTROL_AFFINITY] = {.get = get_affinity, .set = set_affinity},
    [CONTROL_IO_PRIORITY] = {.get = get_io_priority, .set = set_io_priority},
    [CONTROL_POLICY] = {.get = get_policy, .set = set_policy},
};

bool control_set(const Target *target, const Control *control, Error *error) {
    Control copy = *control;
    if (controls[copy.kind].act)
        return controls[copy.kind].act(target, &copy, error);
    return apply(target, true, controls[copy.kind].set, &copy, error);
}

bool control_get(const Target *target, Control *control, Error *error) {
    return apply(target, false, controls[control->kind].get, control, error);
}
