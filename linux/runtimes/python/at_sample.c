#include "runtimes/python/at_sample.h"

#include "base/alloc.h"
#include "bpf/module.h"

#include <stdlib.h>

enum { TARGETS, STACKS, COUNTS };
enum { GAP_MAX = 200000 }; /* Nanoseconds between a sample's time and the program's. */

static const _Alignas(8) unsigned char object[] = {
#include "linux/runtimes/python/python.bpf.inc"
};

static const BpfMapSpec maps[] = {
    [TARGETS] = {.name = "targets"},
    [STACKS] = {.name = "stacks", .entries_per_cpu = PYTHON_STACKS_PER_CPU},
    [COUNTS] = {.name = "counts", .entries_per_cpu = 1},
};

static const BpfModuleSpec spec = {object, sizeof object, maps, .map_count = LENGTH(maps)};

struct PythonProgram {
    BpfModule *module;
    Map targets; /* By PID. After an exec, the old program is closed later than the new is opened.
                  */
    /* Newer kernels take a sample's time before they run the program, and older ones after. This
     * counts the clear cases of the first, less those of the second. */
    int64_t runs_later;
};

PythonProgram *python_program_open(void) {
    Error error = {0};
    const PythonProgram program = {.module = bpf_module_open(&spec, &error)};
    return program.module ? alloc_copy(&program, 1, sizeof program) : NULL;
}

void python_program_close(PythonProgram *program) {
    if (!program)
        return;
    bpf_module_close(program->module);
    map_free(&program->targets);
    free(program);
}

int python_program_descriptor(const PythonProgram *program) {
    return bpf_module_program(program->module, "at_sample");
}

bool python_program_add(PythonProgram *program, int32_t pid, const PythonTarget *target) {
    if (bpf_module_update(program->module, TARGETS, &pid, target) != 0)
        return false;
    map_put(&program->targets, (uint32_t)pid, (PythonTarget *)target);
    return true;
}

void python_program_remove(PythonProgram *program, int32_t pid, const PythonTarget *target) {
    if (map_get(&program->targets, (uint32_t)pid) != target)
        return;
    map_remove(&program->targets, (uint32_t)pid);
    bpf_module_update(program->module, TARGETS, &pid, NULL);
}

bool python_program_find(PythonProgram *program, const SampleMoment *moment, PythonStack *stack) {
    if (moment->cpu >= bpf_module_cpu_count(program->module))
        return false;
    const uint64_t *counts = bpf_module_memory(program->module, COUNTS);
    const PythonStack *slots = bpf_module_memory(program->module, STACKS);
    slots += (size_t)moment->cpu * PYTHON_STACKS_PER_CPU;
    const uint64_t count = __atomic_load_n(&counts[moment->cpu], __ATOMIC_ACQUIRE);

    /* The nearest stacks on both sides, numbered from 1. */
    uint64_t later = 0;
    uint64_t earlier = 0;
    for (uint64_t number = count; number && count - number < PYTHON_STACKS_PER_CPU - 1; number--) {
        const PythonStack *slot = &slots[(number - 1) % PYTHON_STACKS_PER_CPU];
        const bool same_thread = slot->thread == moment->thread;
        if (slot->time < moment->kernel_time) {
            earlier = same_thread && moment->kernel_time - slot->time < GAP_MAX ? number : 0;
            break;
        }
        later = same_thread && slot->time - moment->kernel_time < GAP_MAX ? number : 0;
    }
    program->runs_later += (later != 0) - (earlier != 0);
    const uint64_t number = program->runs_later >= 0 ? later : earlier;
    if (!number)
        return false;
    *stack = slots[(number - 1) % PYTHON_STACKS_PER_CPU];
    __atomic_thread_fence(__ATOMIC_ACQUIRE);
    const uint64_t written_since = __atomic_load_n(&counts[moment->cpu], __ATOMIC_ACQUIRE) - number;
    return written_since < PYTHON_STACKS_PER_CPU - 1;
}
