#include "bpf/module.h"

#if HAVE_LIBBPF

#include "base/alloc.h"
#include "bpf/availability.h"
#include "bpf/libbpf_calls.h"

#include <errno.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

/* The sizes of a GROWING_MAP. */
enum { ENTRIES_MIN = 4096, ENTRIES_PER_CPU = 128, ENTRIES_MAX = 1 << 17, GROWTH = 4 };
enum { SIDES_MAX = 2, BATCH_MIN = 256 };

typedef struct {
    struct bpf_map *definition;
    uint32_t key_size, value_size; /* For a GROWING_MAP, those of its sides. */

    /* A GROWING_MAP is an array of hash maps, its sides. Other maps have no sides. */
    struct {
        int descriptor;
        uint32_t size; /* 0 until it is created. */
    } sides[SIDES_MAX];
    uint32_t side_count, wanted_size;

    void *memory; /* NULL unless it is mapped. */
    size_t memory_size;

    char *keys, *values; /* The last batch. */
    size_t batch_capacity;
} BpfMap;

struct BpfModule {
    const BpfModuleSpec *spec;
    Libbpf calls;
    struct bpf_object *object;
    size_t cpu_count;
    BpfMap *maps;
    int *links;
    size_t link_count;
};

bool bpf_module_check(Error *error) {
    if (!bpf_availability_check(error))
        return false;
    Libbpf calls = {0};
    const int map = libbpf_open(&calls) ? calls.bpf_map_create(BPF_MAP_TYPE_ARRAY, NULL,
                                                               sizeof(uint32_t), 1, 1, NULL)
                                        : -ELIBACC;
    libbpf_close(&calls);
    if (map < 0)
        bpf_availability_explain(-map, error);
    else
        close(map);
    return map >= 0;
}

int bpf_module_program(const BpfModule *module, const char *name) {
    return module->calls.bpf_program__fd(
        module->calls.bpf_object__find_program_by_name(module->object, name));
}

static int map_descriptor(const BpfModule *module, size_t index) {
    return module->calls.bpf_map__fd(module->maps[index].definition);
}

/* Puts a new hash map into one side of a GROWING_MAP. Once this returns no program uses the map
 * that was there, and the caller must close that. */
static int install_side(BpfModule *module, size_t index, uint32_t side) {
    BpfMap *map = &module->maps[index];
    const int descriptor =
        module->calls.bpf_map_create(BPF_MAP_TYPE_HASH, module->spec->maps[index].name,
                                     map->key_size, map->value_size, map->wanted_size, NULL);
    if (descriptor < 0)
        return descriptor;
    const int result = bpf_module_update(module, index, &side, &descriptor);
    if (result != 0) {
        close(descriptor);
        return result;
    }
    map->sides[side].descriptor = descriptor;
    map->sides[side].size = map->wanted_size;
    return 0;
}

/* Before the object is loaded, since libbpf then forgets the definition of an inner map. */
static int size_map(BpfModule *module, size_t index) {
    const Libbpf *calls = &module->calls;
    const BpfMapSpec *spec = &module->spec->maps[index];
    BpfMap *map = &module->maps[index];
    map->definition = calls->bpf_object__find_map_by_name(module->object, spec->name);
    if (!map->definition)
        return -ENOENT;
    const uint32_t cpus = (uint32_t)module->cpu_count;
    if (spec->entries_per_cpu > 0)
        calls->bpf_map__set_max_entries(map->definition, cpus * spec->entries_per_cpu);
    const struct bpf_map *inner = calls->bpf_map__inner_map(map->definition);
    map->key_size = calls->bpf_map__key_size(inner ? inner : map->definition);
    map->value_size = calls->bpf_map__value_size(inner ? inner : map->definition);
    map->side_count = inner ? calls->bpf_map__max_entries(map->definition) : 0;
    map->wanted_size = cpus * ENTRIES_PER_CPU > ENTRIES_MIN ? cpus * ENTRIES_PER_CPU : ENTRIES_MIN;
    return map->side_count <= SIDES_MAX ? 0 : -E2BIG;
}

/* After the object is loaded: creates a map's sides, or maps it into memory. */
static int set_up_map(BpfModule *module, size_t index) {
    BpfMap *map = &module->maps[index];
    int result = 0;
    for (uint32_t side = 0; side < map->side_count && result == 0; side++)
        result = install_side(module, index, side);
    if (!(module->calls.bpf_map__map_flags(map->definition) & BPF_F_MMAPABLE))
        return result;
    map->memory_size =
        (size_t)module->calls.bpf_map__max_entries(map->definition) * map->value_size;
    void *memory = mmap(NULL, map->memory_size, PROT_READ | PROT_WRITE, MAP_SHARED,
                        map_descriptor(module, index), 0);
    if (memory == MAP_FAILED)
        return -errno;
    map->memory = memory;
    return 0;
}

static int attach(BpfModule *module, const char *name) {
    const int link = module->calls.bpf_raw_tracepoint_open(NULL, bpf_module_program(module, name));
    if (link < 0)
        return link;
    module->links[module->link_count++] = link;
    return 0;
}

static int load(BpfModule *module) {
    const BpfModuleSpec *spec = module->spec;
    const int cpus = module->calls.libbpf_num_possible_cpus();
    if (cpus < 0)
        return cpus;
    module->cpu_count = (size_t)cpus;
    module->object = module->calls.bpf_object__open_mem(spec->object, spec->object_size, NULL);
    int result = module->object ? 0 : -errno;
    for (size_t i = 0; i < spec->map_count && result == 0; i++)
        result = size_map(module, i);
    if (result == 0)
        result = module->calls.bpf_object__load(module->object);
    for (size_t i = 0; i < spec->map_count && result == 0; i++)
        result = set_up_map(module, i);
    for (size_t i = 0; i < spec->tracepoint_count && result == 0; i++)
        result = attach(module, spec->tracepoints[i]);
    return result;
}

BpfModule *bpf_module_open(const BpfModuleSpec *spec, Error *error) {
    if (!bpf_availability_check(error))
        return NULL;
    BpfModule *module = alloc_array(1, sizeof *module);
    module->spec = spec;
    module->maps = alloc_array(spec->map_count, sizeof *module->maps);
    module->links = alloc_array(spec->tracepoint_count, sizeof *module->links);
    const int result = libbpf_open(&module->calls) ? load(module) : -ELIBACC;
    /* Reading the kernel's BTF took megabytes. */
    alloc_trim();
    if (result == 0)
        return module;
    bpf_availability_explain(-result, error);
    bpf_module_close(module);
    return NULL;
}

void bpf_module_free_batches(BpfModule *module) {
    for (BpfMap *map = module->maps; map < module->maps + module->spec->map_count; map++) {
        free(map->keys);
        free(map->values);
        map->keys = map->values = NULL;
        map->batch_capacity = 0;
    }
}

void bpf_module_close(BpfModule *module) {
    for (size_t i = 0; i < module->link_count; i++)
        close(module->links[i]);
    for (BpfMap *map = module->maps; map < module->maps + module->spec->map_count; map++) {
        for (size_t side = 0; side < SIDES_MAX; side++)
            if (map->sides[side].size > 0)
                close(map->sides[side].descriptor);
        if (map->memory)
            munmap(map->memory, map->memory_size);
    }
    bpf_module_free_batches(module);
    if (module->object)
        module->calls.bpf_object__close(module->object);
    libbpf_close(&module->calls);
    free(module->maps);
    free(module->links);
    free(module);
}

size_t bpf_module_cpu_count(const BpfModule *module) {
    return module->cpu_count;
}

void *bpf_module_memory(const BpfModule *module, size_t map) {
    return module->maps[map].memory;
}

int bpf_module_update(BpfModule *module, size_t map, const void *key, const void *value) {
    const int descriptor = map_descriptor(module, map);
    return value ? module->calls.bpf_map_update_elem(descriptor, key, value, BPF_ANY)
                 : module->calls.bpf_map_delete_elem(descriptor, key);
}

typedef __typeof__(bpf_map_lookup_batch) BatchCall;

/* Appends a hash map's entries to the `count` that the batch holds, and returns the new count. */
static size_t fill_batch(BpfMap *map, BatchCall *call, int descriptor, size_t count) {
    uint32_t position = 0;
    for (uint32_t *from = NULL;; from = &position) {
        if (map->batch_capacity < count + BATCH_MIN) {
            map->batch_capacity = 2 * (count + BATCH_MIN);
            map->keys = alloc_resize(map->keys, map->batch_capacity, map->key_size);
            map->values = alloc_resize(map->values, map->batch_capacity, map->value_size);
        }
        uint32_t taken = (uint32_t)(map->batch_capacity - count);
        const int result = call(descriptor, from, &position, map->keys + count * map->key_size,
                                map->values + count * map->value_size, &taken, NULL);
        /* ENOENT comes with the last entries. */
        count += result == 0 || result == -ENOENT ? taken : 0;
        if (result != 0)
            return count;
    }
}

BpfBatch bpf_module_read(BpfModule *module, size_t map) {
    BpfMap *own = &module->maps[map];
    const size_t count =
        fill_batch(own, module->calls.bpf_map_lookup_batch, map_descriptor(module, map), 0);
    return (BpfBatch){own->keys, own->values, count};
}

BpfBatch bpf_module_drain(BpfModule *module, size_t map, uint32_t side) {
    BpfMap *own = &module->maps[map];
    BatchCall *const drain = module->calls.bpf_map_lookup_and_delete_batch;
    const int descriptor = own->sides[side].descriptor;
    size_t count = fill_batch(own, drain, descriptor, 0);
    if (count > own->wanted_size / 2 && own->wanted_size < ENTRIES_MAX)
        own->wanted_size =
            own->wanted_size * GROWTH < ENTRIES_MAX ? own->wanted_size * GROWTH : ENTRIES_MAX;
    if (own->sides[side].size < own->wanted_size && install_side(module, map, side) == 0) {
        count = fill_batch(own, drain, descriptor, count);
        close(descriptor);
    }
    return (BpfBatch){own->keys, own->values, count};
}

int bpf_module_run(BpfModule *module, const char *program, int cpu, const void *arguments,
                   size_t size) {
    LIBBPF_OPTS(bpf_test_run_opts, run, .ctx_in = arguments, .ctx_size_in = (uint32_t)size);
    if (cpu != BPF_ANY_CPU) {
        run.flags = BPF_F_TEST_RUN_ON_CPU;
        run.cpu = (uint32_t)cpu;
    }
    const int result =
        module->calls.bpf_prog_test_run_opts(bpf_module_program(module, program), &run);
    return result == 0 ? (int)run.retval : result;
}

int bpf_module_iterate(BpfModule *module, const char *program, Buffer *out) {
    enum { CHUNK = 32768 };
    buffer_truncate(out, 0);
    const int link =
        module->calls.bpf_link_create(bpf_module_program(module, program), 0, BPF_TRACE_ITER, NULL);
    if (link < 0)
        return link;
    const int iterator = module->calls.bpf_iter_create(link);
    close(link);
    if (iterator < 0)
        return iterator;
    ssize_t got;
    while ((got = read(iterator, buffer_room(out, CHUNK), CHUNK)) > 0)
        buffer_truncate(out, out->length + (size_t)got);
    const int result = got < 0 ? -errno : 0;
    close(iterator);
    return result;
}

uint64_t bpf_module_skipped_runs(const BpfModule *module) {
    uint64_t skipped = 0;
    for (size_t i = 0; i < module->spec->tracepoint_count; i++) {
        struct bpf_prog_info info = {0};
        uint32_t size = sizeof info;
        module->calls.bpf_obj_get_info_by_fd(
            bpf_module_program(module, module->spec->tracepoints[i]), &info, &size);
        skipped += info.recursion_misses;
    }
    return skipped;
}

#endif
