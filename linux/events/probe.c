#include "events/probe.h"

#include <errno.h>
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

/* The kernel checks flags and permission before it looks the event up, so ENOENT for a software
 * event that does not exist means yes. An open that succeeds can take 10 ms: the first one on a
 * machine waits for every CPU to turn the scheduler's hooks on. */
static int probe_checks(Probe *probe, Scope scope, bool inherit_thread) {
    const Event absent = {.codes = {{.type = PERF_TYPE_SOFTWARE, .config = UINT16_MAX}},
                          .exclude_kernel = scope == SCOPE_USER};
    struct perf_event_attr attributes = perf_attributes(&absent, 0);
    attributes.inherit = inherit_thread;
    attributes.inherit_thread = inherit_thread;
    const int failure = probe(&attributes);
    return failure == ENOENT ? 0 : failure;
}

int probe_permission(Probe *probe, Scope scope) {
    return probe_checks(probe, scope, false);
}

bool probe_inherit_thread(Probe *probe) {
    return probe_checks(probe, SCOPE_USER, true) == 0;
}
