/* Runs at each sample, while the thread cannot move, and copies its Python frames to the next of
 * its CPU's slots. It only observes. */
#include "bpf/helpers.bpf.h"
#include "runtimes/python/walk.bpf.h"

/* On Arm a pthread_t is a little below the thread pointer. On x86 they are equal. */
enum { PTHREAD_SIZE_MAX = 4096, TAKE_SAMPLE = 1 };

#pragma clang attribute push(__attribute__((preserve_access_index)), apply_to = record)
struct thread_struct {
    unsigned long fsbase;
    struct {
        unsigned long tp_value;
    } uw;
};

struct task_struct___with_thread {
    struct thread_struct thread;
};
#pragma clang attribute pop

struct {
    __uint(type, MAP_HASH);
    __uint(max_entries, PYTHON_PROCESSES_MAX);
    __type(key, uint32_t);
    __type(value, PythonTarget);
} targets SEC(".maps");

struct {
    __uint(type, MAP_ARRAY);
    __uint(map_flags, MAP_CAN_BE_MAPPED);
    __type(key, uint32_t);
    __type(value, PythonStack);
} stacks SEC(".maps");

/* How many stacks each CPU has finished. */
struct {
    __uint(type, MAP_ARRAY);
    __uint(map_flags, MAP_CAN_BE_MAPPED);
    __type(key, uint32_t);
    __type(value, uint64_t);
} counts SEC(".maps");

static __always_inline uint64_t read_number(void *source, uint64_t address, uint32_t size) {
    (void)source;
    uint64_t number = 0;
    /* NOLINTNEXTLINE(performance-no-int-to-ptr): the address is the process's. */
    bpf_probe_read_user(&number, size, (const void *)address);
    return number;
}

static __always_inline uint64_t thread_pointer(void) {
    /* NOLINTNEXTLINE(performance-no-int-to-ptr): the helper returns a number. */
    const struct task_struct___with_thread *task = (const void *)bpf_get_current_task();
    if (bpf_core_field_exists(task->thread.fsbase))
        return BPF_CORE_READ(task, thread.fsbase);
    if (bpf_core_field_exists(task->thread.uw.tp_value))
        return BPF_CORE_READ(task, thread.uw.tp_value);
    return 0;
}

VERIFIED_ALONE uint64_t find_frame(uint32_t pid) {
    const PythonTarget *target = bpf_map_lookup_elem(&targets, &pid);
    const uint64_t pointer = thread_pointer();
    if (!target)
        return 0;
    return python_find_frame(read_number, NULL, target, pointer - PTHREAD_SIZE_MAX, pointer, false);
}

SEC("perf_event") int at_sample(void *context) {
    (void)context;
    const uint64_t ids = bpf_get_current_pid_tgid();
    const uint32_t pid = (uint32_t)(ids >> 32);
    const PythonTarget *target = bpf_map_lookup_elem(&targets, &pid);
    const uint32_t cpu = bpf_get_smp_processor_id();
    uint64_t *count = bpf_map_lookup_elem(&counts, &cpu);
    if (!target || !count)
        return TAKE_SAMPLE;
    const uint32_t slot = cpu * PYTHON_STACKS_PER_CPU + (uint32_t)(*count % PYTHON_STACKS_PER_CPU);
    PythonStack *stack = bpf_map_lookup_elem(&stacks, &slot);
    if (!stack)
        return TAKE_SAMPLE;
    stack->time = bpf_ktime_get_ns();
    stack->thread = (int32_t)ids;
    python_walk(read_number, NULL, target, find_frame(pid), stack);
    __sync_fetch_and_add(count, 1);
    return TAKE_SAMPLE;
}
