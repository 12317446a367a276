/* A build without libbpf opens no module, so only the first two of these are ever called. The rest
 * let probes link without conditions of their own. */
#include "bpf/availability.h"
#include "bpf/module.h"

#include <errno.h>

#if !HAVE_LIBBPF

bool bpf_module_check(Error *error) {
    return bpf_availability_check(error);
}

BpfModule *bpf_module_open(const BpfModuleSpec *spec, Error *error) {
    (void)spec;
    bpf_availability_check(error);
    return NULL;
}

void bpf_module_close(BpfModule *module) {
    (void)module;
}

size_t bpf_module_cpu_count(const BpfModule *module) {
    (void)module;
    return 0;
}

void *bpf_module_memory(const BpfModule *module, size_t map) {
    (void)module, (void)map;
    return NULL;
}

int bpf_module_update(BpfModule *module, size_t map, const void *key, const void *value) {
    (void)module, (void)map, (void)key, (void)value;
    return -ENOSYS;
}

BpfBatch bpf_module_read(BpfModule *module, size_t map) {
    (void)module, (void)map;
    return (BpfBatch){0};
}

BpfBatch bpf_module_drain(BpfModule *module, size_t map, uint32_t side) {
    (void)module, (void)map, (void)side;
    return (BpfBatch){0};
}

void bpf_module_free_batches(BpfModule *module) {
    (void)module;
}

int bpf_module_run(BpfModule *module, const char *program, int cpu, const void *arguments,
                   size_t size) {
    (void)module, (void)program, (void)cpu, (void)arguments, (void)size;
    return -ENOSYS;
}

int bpf_module_iterate(BpfModule *module, const char *program, Buffer *out) {
    (void)module, (void)program, (void)out;
    return -ENOSYS;
}

int bpf_module_program(const BpfModule *module, const char *name) {
    (void)module, (void)name;
    return -ENOSYS;
}

uint64_t bpf_module_skipped_runs(const BpfModule *module) {
    (void)module;
    return 0;
}

#endif
