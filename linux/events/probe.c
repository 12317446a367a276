#include "events/probe.h"

#include <errno.h>
#include <sys/ioctl.h>
#include <unistd.h>

int probe_kernel(const struct perf_event_attr *attributes) {
    struct perf_event_attr idle = *attributes;
    idle.disabled = 1;
    const int descriptor = perf_open(&idle, 0, -1, -1);
    if (descriptor < 0)
        return -descriptor;
    close(descriptor);
    return 0;
}

/* Spins until the group has run, or has waited through several rotations of the PMU's events. */
static bool is_ever_scheduled(int leader) {
    enum { TIMEOUT_NS = 50000000, READS_MAX = 1000000 };
    struct {
        uint64_t count, enabled, running;
    } reading;
    ioctl(leader, PERF_EVENT_IOC_ENABLE, 0);
    for (size_t i = 0; i < READS_MAX; i++) {
        if (read(leader, &reading, sizeof reading) != (ssize_t)sizeof reading || reading.running)
            return true;
        if (reading.enabled > TIMEOUT_NS)
            break;
    }
    return false;
}

int probe_kernel_group(const struct perf_event_attr *members, size_t count, bool must_run) {
    int descriptors[GROUP_EVENTS_MAX];
    size_t opened = 0;
    int result = 0;
    while (opened < count && result >= 0) {
        struct perf_event_attr member = members[opened];
        member.disabled = opened == 0;
        member.read_format = PERF_FORMAT_TOTAL_TIME_ENABLED | PERF_FORMAT_TOTAL_TIME_RUNNING;
        result = perf_open(&member, 0, -1, opened ? descriptors[0] : -1);
        if (result >= 0)
            descriptors[opened++] = result;
    }
    bool fits = result != -EINVAL && result != -ENOSPC;
    if (must_run && opened == count && count > 1)
        fits = is_ever_scheduled(descriptors[0]);
    while (opened > 0)
        close(descriptors[--opened]);
    return fits ? 0 : ENOSPC;
}

/* Probes a software event that does not exist. The kernel checks flags and permission before it
 * looks the event up, so ENOENT means that they are accepted. A real event would be slower: the
 * first open on a machine waits about 10 ms for every CPU to turn on the scheduler's hooks. */
static int probe_checks(EventProbe *probe, Scope scope, bool inherit_thread) {
    const Event absent = {.codes = {{.type = PERF_TYPE_SOFTWARE, .config = UINT16_MAX}},
                          .exclude_kernel = scope == SCOPE_USER};
    struct perf_event_attr attributes = perf_attributes(&absent, 0);
    attributes.inherit = inherit_thread;
    attributes.inherit_thread = inherit_thread;
    const int failure = probe(&attributes);
    return failure == ENOENT ? 0 : failure;
}

int probe_permission(EventProbe *probe, Scope scope) {
    return probe_checks(probe, scope, false);
}

bool probe_inherit_thread(EventProbe *probe) {
    return probe_checks(probe, SCOPE_USER, true) == 0;
}
