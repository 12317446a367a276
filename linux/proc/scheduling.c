#include "proc/scheduling.h"

#include <sched.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <unistd.h>

/* The first version of the kernel's struct sched_attr, which few C libraries declare. */
typedef struct {
    uint32_t size, policy;
    uint64_t flags;
    int32_t nice;
    uint32_t real_time_priority;
    uint64_t runtime, deadline, period;
} SchedAttributes;

/* How `stat` writes priorities. */
enum { PRIORITY_AT_NICE_0 = 20, PRIORITY_OF_DEADLINE = -101 };

bool scheduling_is_unchanged(const Task *task) {
    SchedAttributes now = {0};
    if (syscall(SYS_sched_getattr, task->key.pid, &now, sizeof now, 0) != 0)
        return false;
    if (now.real_time_priority == 0 && now.policy != SCHED_DEADLINE)
        return task->nice == now.nice && task->priority == PRIORITY_AT_NICE_0 + now.nice;
    /* Under these policies a task still has a nice value, but that call does not give it. */
    const int32_t priority =
        now.policy == SCHED_DEADLINE ? PRIORITY_OF_DEADLINE : -1 - (int32_t)now.real_time_priority;
    return task->priority == priority &&
           task->nice == getpriority(PRIO_PROCESS, (id_t)task->key.pid);
}
