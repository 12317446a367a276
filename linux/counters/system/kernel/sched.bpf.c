/* The BPF program of system-wide counting. At each context switch it reads the CPU's counters, and
 * adds their gain to the thread that is leaving. It only observes. */
#include "counters/system/kernel/baseline.bpf.h"
#include "counters/system/kernel/exec_exit.bpf.h"
#include "counters/system/kernel/task_status.bpf.h"

enum { WAIT_MIN_NS = 10000 };

/* By CPU times SLOTS, plus the slot. */
struct {
    __uint(type, MAP_PERF_EVENTS);
    __uint(key_size, sizeof(uint32_t));
    __uint(value_size, sizeof(uint32_t));
} events SEC(".maps");

VERIFIED_ALONE int account_chunk(uint32_t chunk, uint32_t exit_stage);
VERIFIED_ALONE int add_wait(uint32_t place, uint64_t nanoseconds);
VERIFIED_ALONE int attribute_wait(void);

static __always_inline void add_reading(SlotReading *total, const SlotReading *gain) {
    total->count += gain->count;
    total->enabled += gain->enabled;
    total->running += gain->running;
}

/* The event of a CPU that has been offline can still be read, but its time stands still. */
static __always_inline bool read_gain(uint32_t index, SlotReading *last, SlotReading *gain) {
    SlotReading now;
    if (bpf_perf_event_read_value(&events, index, (void *)&now, sizeof now) != 0)
        now.enabled = SLOT_UNREAD;
    const bool follows = now.enabled != SLOT_UNREAD && now.enabled > last->enabled;
    *gain = (SlotReading){now.count - last->count, now.enabled - last->enabled,
                          now.running - last->running};
    *last = now;
    return follows;
}

static __always_inline void describe(ThreadSums *sums, const struct task_struct *task, uint32_t cpu,
                                     uint32_t exit_stage) {
    bpf_get_current_comm(sums->comm, sizeof sums->comm);
    sums->cpu = cpu & 0x3fff;
    sums->cpus[cpu / 64 % CPU_WORDS] |= (uint64_t)1 << cpu % 64;
    sums->exit_stage = exit_stage & 3;
    sums->migrations = task->se.nr_migrations;
    if (bpf_core_field_exists(task->sched_info.run_delay))
        sums->waited = task->sched_info.run_delay;
}

static __always_inline void add_stats(const CpuState *state, bool idle, CpuSums *total,
                                      ThreadSums *sums) {
    /* Counts that are mixed into the idle task's slice go to no thread, and so are lost. */
    const uint64_t gap = idle && state->gap != GAP_NONE ? GAP_LOST_SLICE : state->gap;
    if (gap > total->gap)
        total->gap = gap;
    if (sums && state->gap > sums->gap)
        sums->gap = (uint8_t)state->gap;
    for (uint32_t i = 0; i < STAT_COUNT && !idle; i++) {
        total->stats[i] += state->gains[i];
        if (sums)
            sums->stats[i] += state->gains[i];
    }
}

/* A thread runs on one CPU at a time, and only that CPU adds to its sums, so nothing needs to be
 * atomic. */
int account_chunk(uint32_t chunk, uint32_t exit_stage) {
    CpuState *state = this_cpu();
    if (!state || chunk >= CHUNKS)
        return 0;
    const struct task_struct *task = bpf_get_current_task_btf();
    const uint32_t cpu = bpf_get_smp_processor_id();
    const uint32_t side = state->side % SIDES;
    const ThreadKey key = {task->start_boottime, (uint32_t)task->pid, (uint16_t)state->core_type,
                           (uint16_t)chunk};
    const bool idle = key.tid == 0;
    ThreadSums *sums = idle ? NULL : find_or_add(map_of(&thread_sums, side), &key, &no_sums);
    CpuSums *total = &state->totals[side][sums ? PLACED_IN_MAP : PLACED_NOWHERE];
    total->overflows += !sums && !idle;
    if (sums && sums->pid == 0) {
        sums->pid = (uint32_t)task->tgid;
        sums->leader_address = (uint64_t)task->group_leader;
        sums->process_started = task->group_leader->start_boottime;
    }
    if (sums && chunk == 0)
        describe(sums, task, cpu, exit_stage);
    if (chunk == 0)
        add_stats(state, idle, total, sums);
    for (uint32_t i = 0; i < CHUNK_SLOTS; i++) {
        const uint32_t slot = (chunk * CHUNK_SLOTS + i) % SLOTS;
        if (!(state->slots_in_use >> slot & 1))
            continue;
        SlotReading gain;
        if (!read_gain(cpu * SLOTS + slot, &state->last[slot], &gain)) {
            total->missed |= (uint64_t)1 << slot;
            if (sums)
                sums->missed |= (uint8_t)(1 << i);
        } else if (!idle) {
            add_reading(&total->slots[slot], &gain);
            if (sums)
                add_reading(&sums->slots[i], &gain);
        }
    }
    return 0;
}

int add_wait(uint32_t place, uint64_t nanoseconds) {
    CpuState *state = this_cpu();
    if (!state)
        return 0;
    const struct task_struct *task = bpf_get_current_task_btf();
    TimeSlice initial = state->slices[place % SLICES_KEPT];
    initial.nanoseconds = 0;
    const WaitKey key = {(uint32_t)task->tgid, (uint32_t)task->pid, initial.pid};
    TimeSlice *total = find_or_add(map_of(&waits, state->side), &key, &initial);
    if (total)
        total->nanoseconds += nanoseconds;
    else
        state->lost_waits++;
    return 0;
}

/* Shares the current thread's wait among the slices before its own. The kernel accounts for a wait
 * when it ends, so the gain was spent just before this slice. The oldest slice that is kept stands
 * for all earlier ones, and so does a gap. */
int attribute_wait(void) {
    CpuState *state = this_cpu();
    if (!state)
        return 0;
    if (state->gap != GAP_NONE)
        state->slices[++state->slice % SLICES_KEPT] =
            (TimeSlice){.nanoseconds = UINT64_MAX, .pid = PID_UNKNOWN};
    uint64_t left = state->gains[STAT_WAIT_TIME];
    for (uint32_t age = 0; age < SLICES_KEPT && left >= WAIT_MIN_NS; age++) {
        const uint32_t place = (state->slice - age) % SLICES_KEPT;
        const uint64_t length = state->slices[place].nanoseconds;
        const uint64_t share = length < left && age + 1 < SLICES_KEPT ? length : left;
        if (state->slices[place].pid == 0)
            break;
        add_wait(place, share);
        left -= share;
    }
    TimeSlice *slice = &state->slices[++state->slice % SLICES_KEPT];
    slice->nanoseconds = state->gains[STAT_RUN_TIME];
    slice->pid = (uint32_t)bpf_get_current_task_btf()->tgid;
    bpf_get_current_comm(slice->comm, sizeof slice->comm);
    return 0;
}

static __always_inline void account_current(CpuState *state, bool leaves) {
    const struct task_struct *task = bpf_get_current_task_btf();
    ExitStage exit_stage = THREAD_ALIVE;
    if (task->exit_state)
        exit_stage = task->signal->live.counter == 0 ? THREAD_LAST_DEAD : THREAD_DEAD;
    state->gap =
        state->current.address == (uint64_t)task ? GAP_NONE : (SwitchGap)recover_baseline(leaves);
    read_stats(task, state->gains);
    for (uint32_t i = 0; i < STAT_COUNT; i++) {
        const uint64_t now = state->gains[i];
        state->gains[i] = now - state->baseline[i];
        state->baseline[i] = now;
    }
    save_stats(task, state->baseline);
    /* The thread has left the CPU and come back, and neither switch was reported. */
    if (state->gap == GAP_NONE && state->gains[STAT_SWITCHES] != leaves)
        state->gap = GAP_MIXED_COUNTS;
    state->gains[STAT_SWITCHES] = leaves;
    for (uint32_t chunk = 0; chunk < CHUNKS; chunk++)
        if (chunk == 0 || (uint8_t)(state->slots_in_use >> chunk * CHUNK_SLOTS))
            account_chunk(chunk, exit_stage);
    if (state->tracks_waits)
        attribute_wait();
}

typedef struct {
    uint64_t preempted;
    const struct task_struct *previous, *next;
} SwitchArguments;

SEC("tp_btf/sched_switch")
int pmutop_switch(const SwitchArguments *arguments) {
    CpuState *state = this_cpu();
    if (!state)
        return 0;
    account_current(state, true);
    set_baseline(state, arguments->next);
    return 0;
}

static __always_inline int flush(uint32_t side) {
    CpuState *state = this_cpu();
    if (!state)
        return 0;
    account_current(state, false);
    state->side = side;
    if (!state->has_per_cpu_offset)
        find_per_cpu_offset(state);
    const struct task_struct *task = NULL;
    const bool has_io = bpf_core_field_exists(task->ioac.read_bytes);
    const bool has_waits = bpf_core_field_exists(task->sched_info.run_delay);
    return (has_io ? 0 : 1 << STAT_READ_BYTES | 1 << STAT_WRITE_BYTES) |
           (has_waits ? 0 : 1 << STAT_WAIT_TIME);
}

/* User space runs this at each refresh. sched_program.h describes the requests. */
SEC("raw_tp")
int pmutop_request(const SchedRequest *request) {
    const uint32_t argument = (uint32_t)request->argument;
    if (request->kind == REQUEST_FLUSH)
        return flush(argument);
    for (uint32_t i = 0; i < STATUS_BATCH && i < argument; i++)
        read_status(i);
    return 0;
}
