/* A thread's statistics at the start of its time slice, also where the kernel did not report that
 * switch. */
#pragma once

#include "counters/system/kernel/maps.bpf.h"

enum { SAVED_THREADS = 1024 };

/* A thread's statistics at the end of its last slice, for a slice whose start goes unreported. */
typedef struct {
    uint64_t stats[STAT_COUNT];
    /* Shows which thread they belong to, and that no two CPUs wrote them at once. */
    uint64_t checksum;
} SavedStats;

/* By thread ID. Threads whose IDs collide overwrite each other. */
struct {
    __uint(type, MAP_ARRAY);
    __uint(max_entries, SAVED_THREADS);
    __uint(key_size, sizeof(uint32_t));
    __uint(value_size, sizeof(SavedStats));
} saved_stats SEC(".maps");

VERIFIED_ALONE int recover_baseline(uint32_t leaves);

static __always_inline void read_stats(const struct task_struct *task, uint64_t *stats) {
    const bool has_io = bpf_core_field_exists(task->ioac.read_bytes);
    stats[STAT_RUN_TIME] = task->se.sum_exec_runtime;
    stats[STAT_USER_TIME] = task->utime;
    stats[STAT_SYSTEM_TIME] = task->stime;
    stats[STAT_MINOR_FAULTS] = task->min_flt;
    stats[STAT_MAJOR_FAULTS] = task->maj_flt;
    stats[STAT_SWITCHES] = task->nvcsw + task->nivcsw;
    stats[STAT_READ_BYTES] = has_io ? task->ioac.read_bytes : 0;
    stats[STAT_WRITE_BYTES] = has_io ? task->ioac.write_bytes : 0;
    stats[STAT_WAIT_TIME] =
        bpf_core_field_exists(task->sched_info.run_delay) ? task->sched_info.run_delay : 0;
}

static __always_inline void set_baseline(CpuState *state, const struct task_struct *task) {
    CurrentThread *current = &state->current;
    current->address = (uint64_t)task;
    current->started = task->start_boottime;
    current->process_started = task->group_leader->start_boottime;
    current->tid = (uint32_t)task->pid;
    current->pid = (uint32_t)task->tgid;
    for (uint32_t i = 0; i < KERNEL_COMM_SIZE / sizeof(uint64_t); i++)
        ((uint64_t *)current->comm)[i] = ((const uint64_t *)task->comm)[i];
    read_stats(task, state->baseline);
}

static __always_inline SavedStats *saved_stats_of(const struct task_struct *task) {
    const uint32_t place = (uint32_t)task->pid % SAVED_THREADS;
    return task->pid ? bpf_map_lookup_elem(&saved_stats, &place) : NULL;
}

static __always_inline uint64_t checksum_of(const struct task_struct *task, const uint64_t *stats) {
    uint64_t checksum = task->start_boottime ^ (uint64_t)task->pid << 32;
    for (uint32_t i = 0; i < STAT_COUNT; i++)
        checksum += stats[i];
    return checksum;
}

static __always_inline void save_stats(const struct task_struct *task, const uint64_t *stats) {
    SavedStats *saved = saved_stats_of(task);
    if (!saved)
        return;
    __builtin_memcpy(saved->stats, stats, sizeof saved->stats);
    saved->checksum = checksum_of(task, stats);
}

static __always_inline void note_lost_slice(const CpuState *state) {
    const CurrentThread *current = &state->current;
    const ThreadKey key = {current->started, current->tid, (uint16_t)state->core_type, 0};
    ThreadSums *sums =
        key.tid ? find_or_add(map_of(&thread_sums, state->side % SIDES), &key, &no_sums) : NULL;
    if (!sums)
        return;
    sums->gap = GAP_LOST_SLICE;
    /* The thread may be running on another CPU by now, whose description is newer. */
    if (sums->pid != 0)
        return;
    sums->pid = current->pid;
    sums->process_started = current->process_started;
    sums->cpu = bpf_get_smp_processor_id() & 0x3fff;
    __builtin_memcpy(sums->comm, current->comm, sizeof sums->comm);
}

/* For a current task that is not the one last seen to get this CPU. Its statistics stood still
 * while it was off the CPU, so its baseline is what was last saved, or zero in its first slice. Its
 * count of switches shows whether that holds. Returns a SwitchGap. */
int recover_baseline(uint32_t leaves) {
    CpuState *state = this_cpu();
    if (!state)
        return GAP_MISSING_STATS;
    const struct task_struct *task = bpf_get_current_task_btf();
    note_lost_slice(state);
    set_baseline(state, task);
    const SavedStats *kept = saved_stats_of(task);
    if (!kept)
        return GAP_MIXED_COUNTS;
    SavedStats saved = *kept;
    if (saved.checksum != checksum_of(task, saved.stats))
        __builtin_memset(&saved, 0, sizeof saved);
    if (saved.stats[STAT_SWITCHES] + leaves != state->baseline[STAT_SWITCHES])
        return GAP_MISSING_STATS;
    __builtin_memcpy(state->baseline, saved.stats, sizeof state->baseline);
    return GAP_MIXED_COUNTS;
}
