/* Succeeds if this user may open a perf event. Tests ask this, and never the program under test,
 * before they skip. */
#include <linux/perf_event.h>
#include <sys/syscall.h>
#include <unistd.h>

int main(void) {
    const struct perf_event_attr clock = {
        .size = sizeof clock,
        .type = PERF_TYPE_SOFTWARE,
        .config = PERF_COUNT_SW_TASK_CLOCK,
        .exclude_kernel = 1,
    };
    return syscall(SYS_perf_event_open, &clock, 0, -1, -1, 0) < 0;
}
