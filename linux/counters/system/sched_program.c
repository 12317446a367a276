#include "counters/system/sched_program.h"

#include "base/alloc.h"

static const _Alignas(8) unsigned char object[] = {
#include "linux/counters/system/kernel/sched.bpf.inc"
};

static const BpfMapSpec maps[] = {
    [SCHED_MAP_CPUS] = {.name = "cpus", .entries_per_cpu = 1},
    [SCHED_MAP_PERF_EVENTS] = {.name = "events", .entries_per_cpu = SLOTS},
    [SCHED_MAP_THREAD_SUMS] = {.name = "thread_sums"},
    [SCHED_MAP_WAITS] = {.name = "waits"},
    [SCHED_MAP_PROCESS_EVENTS] = {.name = "process_events"},
    [SCHED_MAP_STATUSES] = {.name = "statuses"},
};

/* The switch comes last, so that no process is seen to end without an exit event. */
static const char *const tracepoints[] = {"pmutop_exit", "pmutop_exec", "pmutop_switch"};

BpfModule *sched_program_open(Error *error) {
    static const BpfModuleSpec spec = {object,       sizeof object, maps,
                                       LENGTH(maps), tracepoints,   LENGTH(tracepoints)};
    return bpf_module_open(&spec, error);
}

int sched_program_set_event(BpfModule *program, size_t cpu, size_t slot, int descriptor) {
    const uint32_t key = (uint32_t)(cpu * SLOTS + slot);
    return bpf_module_update(program, SCHED_MAP_PERF_EVENTS, &key,
                             descriptor < 0 ? NULL : &descriptor);
}

static int request(BpfModule *program, int cpu, SchedRequest what) {
    return bpf_module_run(program, "pmutop_request", cpu, &what, sizeof what);
}

int sched_program_flush(BpfModule *program, size_t cpu, uint32_t side) {
    const int result = request(program, (int)cpu, (SchedRequest){REQUEST_FLUSH, side});
    /* An offline CPU must come back on the right side. */
    if (result < 0) {
        CpuState *cpus = bpf_module_memory(program, SCHED_MAP_CPUS);
        cpus[cpu].side = side;
    }
    return result;
}

void sched_program_read_statuses(BpfModule *program, uint32_t count) {
    request(program, BPF_ANY_CPU, (SchedRequest){REQUEST_STATUSES, count});
}
