#include "events/probe.h"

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

static struct perf_event_attr dummy_attributes(Scope scope) {
    const Event dummy = {.codes = {{.type = PERF_TYPE_SOFTWARE, .config = PERF_COUNT_SW_DUMMY}},
                         .exclude_kernel = scope == SCOPE_USER};
    return perf_attributes(&dummy, 0);
}

int probe_permission(Probe *probe, Scope scope) {
    const struct perf_event_attr attributes = dummy_attributes(scope);
    return probe(&attributes);
}

bool probe_inherit_thread(Probe *probe) {
    struct perf_event_attr attributes = dummy_attributes(SCOPE_USER);
    attributes.inherit = 1;
    attributes.inherit_thread = 1;
    return probe(&attributes) == 0;
}
