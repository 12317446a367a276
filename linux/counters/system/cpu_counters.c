#include "counters/system/cpu_counters.h"

#include "base/alloc.h"
#include "counters/counter_state.h"
#include "events/perf_open.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <unistd.h>

void cpu_counters_init(CpuCounters *counters, BpfModule *program, CounterPool *pool,
                       const Cores *cores) {
    *counters = (CpuCounters){.program = program, .pool = pool};
    counters->cpus = bpf_module_memory(program, SCHED_MAP_CPUS);
    counters->cpu_count = bpf_module_cpu_count(program);
    counters->descriptors = alloc_array(counters->cpu_count, sizeof *counters->descriptors);
    memset(counters->descriptors, -1, counters->cpu_count * sizeof *counters->descriptors);
    for (uint32_t type = 0; type < cores->count; type++) {
        const char *list = cores->items[type].cpus.text;
        for (unsigned long first, last; sysfs_next_range(&list, &first, &last);)
            for (size_t cpu = first; cpu <= last && cpu < counters->cpu_count; cpu++)
                counters->cpus[cpu].core_type = type;
    }
}

static uint64_t slots_of(const CpuCounters *counters, EventSet events) {
    uint64_t slots = 0;
    for (; events; events &= events - 1)
        slots |= (uint64_t)1 << counters->slot_of[events_first(events)];
    return slots;
}

static void close_group(CpuCounters *counters, size_t cpu, EventSet group) {
    for (; group; group &= group - 1) {
        const size_t slot = counters->slot_of[events_first(group)];
        int *descriptor = &counters->descriptors[cpu][slot];
        if (*descriptor < 0)
            continue;
        sched_program_set_event(counters->program, cpu, slot, -1);
        close(*descriptor);
        *descriptor = -1;
        counters->pool->used--;
    }
}

/* Which of the event's codes this CPU uses. An event that does not belong to the cores has only
 * one. */
static size_t code_for(const Event *event, const CpuState *cpu) {
    return event->runs_on == 1 ? 0 : cpu->core_type;
}

static int open_member(CpuCounters *counters, size_t cpu, size_t number, int *leader) {
    CounterPool *pool = counters->pool;
    const Event *event = &pool->events->items[number];
    const size_t slot = counters->slot_of[number];
    struct perf_event_attr attributes =
        perf_attributes(event, code_for(event, &counters->cpus[cpu]));
    /* The group is enabled only once all its events are open. */
    attributes.disabled = *leader < 0;
    const int descriptor =
        pool->used < pool->budget ? perf_open(&attributes, -1, (int)cpu, *leader) : -EMFILE;
    if (descriptor < 0)
        return descriptor;
    pool->used++;
    counters->descriptors[cpu][slot] = descriptor;
    *leader = *leader < 0 ? descriptor : *leader;
    return sched_program_set_event(counters->program, cpu, slot, descriptor);
}

/* The slots count as in use even if opening fails, so that the BPF program marks what they miss. */
static void open_group(CpuCounters *counters, size_t cpu, EventSet group) {
    CpuState *state = &counters->cpus[cpu];
    EventSet members = 0;
    int leader = -1;
    int result = 0;
    for (EventSet rest = group; rest; rest &= rest - 1) {
        const size_t number = events_first(rest);
        const Event *event = &counters->pool->events->items[number];
        if (!(event->counted_on >> code_for(event, state) & 1))
            continue;
        members |= event_bit(number);
        state->last[counters->slot_of[number]].enabled = SLOT_UNREAD;
        result = result ? result : open_member(counters, cpu, number, &leader);
    }
    if (result == 0 && leader >= 0 && ioctl(leader, PERF_EVENT_IOC_ENABLE, 0) != 0)
        result = -errno;
    if (result != 0)
        close_group(counters, cpu, group);
    for (EventSet rest = members; result != 0 && result != -ENODEV && rest; rest &= rest - 1)
        counters->refusals[events_first(rest)] = counter_refusal(result);
    state->slots_in_use |= slots_of(counters, members);
}

/* Whole groups, as many as there are slots for. */
static EventSet within_slots(EventSet events) {
    EventSet fitting = 0;
    size_t used = 0;
    for (EventSet rest = events; rest; rest &= ~events_first_group(rest)) {
        for (EventSet group = events_first_group(rest); group; group &= group - 1)
            used++;
        fitting |= used <= SLOTS ? events_first_group(rest) : 0;
    }
    return fitting;
}

void cpu_counters_set(CpuCounters *counters, EventSet wanted) {
    const EventSet events = within_slots(wanted);
    counters->wanted = wanted;
    const EventSet unwanted = counters->open & ~events;
    const EventSet lacking = events & ~counters->open;
    for (size_t cpu = 0; unwanted && cpu < counters->cpu_count; cpu++) {
        counters->cpus[cpu].slots_in_use &= ~slots_of(counters, unwanted);
        close_group(counters, cpu, unwanted);
    }
    counters->open &= events;
    for (EventSet rest = lacking; rest; rest &= rest - 1) {
        const size_t number = events_first(rest);
        counters->slot_of[number] = (uint8_t)__builtin_ctzll(~slots_of(counters, counters->open));
        counters->refusals[number] = 0;
        counters->open |= event_bit(number);
    }
    for (EventSet rest = lacking; rest; rest &= ~events_first_group(rest))
        for (size_t cpu = 0; cpu < counters->cpu_count; cpu++)
            open_group(counters, cpu, events_first_group(rest));
}

bool cpu_counters_reopen(CpuCounters *counters, size_t cpu, uint64_t slots, EventSet events) {
    bool any = false;
    for (EventSet rest = events; rest; rest &= ~events_first_group(rest)) {
        const EventSet group = events_first_group(rest);
        if (!(slots_of(counters, group) & slots))
            continue;
        close_group(counters, cpu, group);
        open_group(counters, cpu, group);
        any = true;
    }
    return any;
}

void cpu_counters_free(CpuCounters *counters) {
    cpu_counters_set(counters, 0);
    free(counters->descriptors);
}
