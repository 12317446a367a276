/* Loads an embedded BPF object file, attaches its programs, and gives access to its maps. libbpf
 * is loaded on first use. Nothing is pinned, so closing the module or ending the process removes
 * all of it from the kernel. Functions that return an int give a negative errno value on failure.
 */
#pragma once

#include "base/buffer.h"
#include "base/error.h"

#include <stddef.h>
#include <stdint.h>

typedef struct BpfModule BpfModule;

typedef struct {
    const char *name;
    /* If not 0, the map gets this many entries for each CPU that can ever be online. */
    uint32_t entries_per_cpu;
} BpfMapSpec;

/* The functions below name a map by its index in `maps`. */
typedef struct {
    const unsigned char *object; /* The bytes of NAME.bpf.inc, aligned to 8. */
    size_t object_size;
    const BpfMapSpec *maps;
    size_t map_count;
    const char *const *tracepoints; /* The `tp_btf` programs, in the order of attaching. */
    size_t tracepoint_count;
} BpfModuleSpec;

/* The entries of a map, as two arrays. They are valid until that map is next read or drained. */
typedef struct {
    const void *keys, *values;
    size_t count;
} BpfBatch;

enum { BPF_ANY_CPU = -1 };

/* Whether a module is likely to load, without loading one. An error gives the cause and cure. */
bool bpf_module_check(Error *error);

/* `spec` must outlive the module. An error gives the cause and the cure. */
BpfModule *bpf_module_open(const BpfModuleSpec *spec, Error *error);
void bpf_module_close(BpfModule *module);

/* The number of CPUs that can ever be online. */
size_t bpf_module_cpu_count(const BpfModule *module);

/* The values of an array that is declared with MAP_CAN_BE_MAPPED. The kernel sees every write. */
void *bpf_module_memory(const BpfModule *module, size_t map);

/* Sets one entry, or deletes it if `value` is NULL. */
int bpf_module_update(BpfModule *module, size_t map, const void *key, const void *value);

/* Copies a hash map, and leaves it as it is. This suits totals that programs keep adding to. */
BpfBatch bpf_module_read(BpfModule *module, size_t map);

/* Empties one side of a GROWING_MAP, and enlarges it if any side was half full. An addition to a
 * value that races with this is lost, so programs must be adding to the other side by now. */
BpfBatch bpf_module_drain(BpfModule *module, size_t map, uint32_t side);

/* Frees the memory of all batches. */
void bpf_module_free_batches(BpfModule *module);

/* A program's descriptor, for attaching it to a perf event. The module still owns it. */
int bpf_module_program(const BpfModule *module, const char *name);

/* Runs a `raw_tp` program once, on that CPU or BPF_ANY_CPU. Returns the program's result, or
 * -ENXIO if the CPU is offline. `arguments` is its context: at most twelve 64-bit words. */
int bpf_module_run(BpfModule *module, const char *program, int cpu, const void *arguments,
                   size_t size);

/* Runs an `iter` program on every object of its kind, and replaces `out` with what it writes. */
int bpf_module_iterate(BpfModule *module, const char *program, Buffer *out);

/* How often the kernel has skipped an attached program, because a run of it on the same CPU had
 * been preempted or interrupted. An interval in which this rises is incomplete. */
uint64_t bpf_module_skipped_runs(const BpfModule *module);
