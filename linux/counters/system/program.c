#include "counters/system/program.h"

#include "counters/system/obstacles.h"

#if HAVE_LIBBPF

#include "base/alloc.h"
#include "counters/system/libbpf.h"

#include <errno.h>
#include <malloc.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

static const _Alignas(8) unsigned char object_bytes[] = {
#include "charge.bpf.inc"
};

enum {
    ENTRIES_MIN = 4096,
    ENTRIES_PER_CPU = 128,
    ENTRIES_MAX = 1 << 17,
    GROWTH = 4,
    BATCH_MIN = 256,
};

static const struct {
    const char *name;
    uint32_t key_size, value_size, sides;
} books[BOOK_COUNT] = {
    [BOOK_CHARGES] = {"charges", sizeof(ChargeKey), sizeof(Charge), SIDES},
    [BOOK_RIVALS] = {"rivals", sizeof(RivalKey), sizeof(Turn), SIDES},
    [BOOK_NOTICES] = {"notices", sizeof(NoticeKey), sizeof(Notice), 1},
};

/* An exit is noted before the switch that ends the process is. */
static const char *const hooks[] = {"pmutop_exit", "pmutop_exec", "pmutop_switch"};

typedef struct {
    int maps[SIDES];
    uint32_t sizes[SIDES], wanted_size;
    char *keys, *values;
    size_t capacity;
} Shelf;

struct BpfProgram {
    Libbpf calls;
    struct bpf_object *object;
    int links[LENGTH(hooks)];
    int events, flush;
    CpuState *cpus;
    size_t cpu_count;
    Shelf shelves[BOOK_COUNT];
};

static struct bpf_map *map_named(const BpfProgram *program, const char *name) {
    return program->calls.bpf_object__find_map_by_name(program->object, name);
}

static int descriptor_of(const BpfProgram *program, const char *function) {
    return program->calls.bpf_program__fd(
        program->calls.bpf_object__find_program_by_name(program->object, function));
}

/* Once it returns, the kernel has left the map that was there. That one is the caller's. */
static int install(BpfProgram *program, Book book, uint32_t side) {
    const Libbpf *calls = &program->calls;
    Shelf *shelf = &program->shelves[book];
    const int map = calls->bpf_map_create(BPF_MAP_TYPE_HASH, books[book].name, books[book].key_size,
                                          books[book].value_size, shelf->wanted_size, NULL);
    if (map < 0)
        return map;
    const int result = calls->bpf_map_update_elem(
        calls->bpf_map__fd(map_named(program, books[book].name)), &side, &map, BPF_ANY);
    if (result != 0) {
        close(map);
        return result;
    }
    shelf->maps[side] = map;
    shelf->sizes[side] = shelf->wanted_size;
    return 0;
}

static int load(BpfProgram *program) {
    const Libbpf *calls = &program->calls;
    const int possible = calls->libbpf_num_possible_cpus();
    if (possible < 0)
        return possible;
    program->cpu_count = (size_t)possible;
    program->object = calls->bpf_object__open_mem(object_bytes, sizeof object_bytes, NULL);
    if (!program->object)
        return -errno;
    calls->bpf_map__set_max_entries(map_named(program, "cpus"), (uint32_t)possible);
    calls->bpf_map__set_max_entries(map_named(program, "events"), (uint32_t)possible * SLOTS);
    const int result = calls->bpf_object__load(program->object);
    if (result != 0)
        return result;
    program->events = calls->bpf_map__fd(map_named(program, "events"));
    program->flush = descriptor_of(program, "pmutop_flush");
    void *cpus = mmap(NULL, program->cpu_count * sizeof(CpuState), PROT_READ | PROT_WRITE,
                      MAP_SHARED, calls->bpf_map__fd(map_named(program, "cpus")), 0);
    if (cpus == MAP_FAILED)
        return -errno;
    program->cpus = cpus;
    return 0;
}

static int start(BpfProgram *program) {
    int result = load(program);
    const uint32_t by_cpus = (uint32_t)program->cpu_count * ENTRIES_PER_CPU;
    for (Book book = 0; book < BOOK_COUNT; book++) {
        program->shelves[book].wanted_size = by_cpus > ENTRIES_MIN ? by_cpus : ENTRIES_MIN;
        for (uint32_t side = 0; side < books[book].sides && result == 0; side++)
            result = install(program, book, side);
    }
    for (size_t i = 0; i < LENGTH(hooks) && result >= 0; i++)
        result = program->links[i] =
            program->calls.bpf_raw_tracepoint_open(NULL, descriptor_of(program, hooks[i]));
    return result < 0 ? result : 0;
}

BpfProgram *program_open(Error *error) {
    BpfProgram *program = alloc_array(1, sizeof *program);
    for (size_t i = 0; i < LENGTH(hooks); i++)
        program->links[i] = -1;
    const bool linked = libbpf_open(&program->calls);
    const int result = linked ? start(program) : -ELIBACC;
    /* The kernel's BTF took megabytes to read. */
    malloc_trim(0);
    if (result == 0)
        return program;
    obstacle_explain(-result, error);
    program_close(program);
    return NULL;
}

bool program_probe(Error *error) {
    Libbpf calls = {0};
    const int map = libbpf_open(&calls) ? calls.bpf_map_create(BPF_MAP_TYPE_ARRAY, NULL,
                                                               sizeof(uint32_t), 1, 1, NULL)
                                        : -ELIBACC;
    libbpf_close(&calls);
    if (map < 0)
        obstacle_explain(-map, error);
    else
        close(map);
    return map >= 0;
}

void program_free_pages(BpfProgram *program) {
    for (Shelf *shelf = program->shelves; shelf < program->shelves + BOOK_COUNT; shelf++) {
        free(shelf->keys);
        free(shelf->values);
        shelf->keys = shelf->values = NULL;
        shelf->capacity = 0;
    }
}

void program_close(BpfProgram *program) {
    for (size_t i = 0; i < LENGTH(hooks); i++)
        if (program->links[i] >= 0)
            close(program->links[i]);
    for (Shelf *shelf = program->shelves; shelf < program->shelves + BOOK_COUNT; shelf++)
        for (size_t side = 0; side < SIDES; side++)
            if (shelf->sizes[side])
                close(shelf->maps[side]);
    program_free_pages(program);
    if (program->cpus)
        munmap(program->cpus, program->cpu_count * sizeof(CpuState));
    if (program->object)
        program->calls.bpf_object__close(program->object);
    libbpf_close(&program->calls);
    free(program);
}

CpuState *program_cpus(BpfProgram *program, size_t *count) {
    *count = program->cpu_count;
    return program->cpus;
}

int program_set_event(BpfProgram *program, size_t cpu, size_t slot, int descriptor) {
    const uint32_t key = (uint32_t)(cpu * SLOTS + slot);
    return descriptor < 0
               ? program->calls.bpf_map_delete_elem(program->events, &key)
               : program->calls.bpf_map_update_elem(program->events, &key, &descriptor, BPF_ANY);
}

int program_flush(BpfProgram *program, size_t cpu, uint32_t side) {
    const uint64_t argument = side;
    LIBBPF_OPTS(bpf_test_run_opts, run, .ctx_in = &argument, .ctx_size_in = sizeof argument,
                .flags = BPF_F_TEST_RUN_ON_CPU, .cpu = (uint32_t)cpu);
    const int result = program->calls.bpf_prog_test_run_opts(program->flush, &run);
    if (result == 0)
        return (int)run.retval;
    program->cpus[cpu].side = side;
    return result;
}

uint64_t program_skipped_runs(const BpfProgram *program) {
    uint64_t skipped = 0;
    for (size_t i = 0; i < LENGTH(hooks); i++) {
        struct bpf_prog_info info = {0};
        uint32_t size = sizeof info;
        program->calls.bpf_obj_get_info_by_fd(descriptor_of(program, hooks[i]), &info, &size);
        skipped += info.recursion_misses;
    }
    return skipped;
}

/* Adds the map's entries to the `count` that the shelf has, and returns how many that makes. */
static size_t drain(BpfProgram *program, Book book, int map, size_t count) {
    Shelf *shelf = &program->shelves[book];
    uint32_t place = 0;
    for (uint32_t *from = NULL;; from = &place) {
        if (shelf->capacity < count + BATCH_MIN) {
            shelf->capacity = 2 * (count + BATCH_MIN);
            shelf->keys = alloc_resize(shelf->keys, shelf->capacity, books[book].key_size);
            shelf->values = alloc_resize(shelf->values, shelf->capacity, books[book].value_size);
        }
        uint32_t taken = (uint32_t)(shelf->capacity - count);
        const int result = program->calls.bpf_map_lookup_and_delete_batch(
            map, from, &place, shelf->keys + count * books[book].key_size,
            shelf->values + count * books[book].value_size, &taken, NULL);
        count += result == 0 || result == -ENOENT ? taken : 0;
        if (result != 0)
            return count;
    }
}

Page program_take(BpfProgram *program, Book book, uint32_t side) {
    Shelf *shelf = &program->shelves[book];
    const int map = shelf->maps[side];
    size_t count = drain(program, book, map, 0);
    if (count > shelf->wanted_size / 2 && shelf->wanted_size < ENTRIES_MAX)
        shelf->wanted_size =
            shelf->wanted_size * GROWTH < ENTRIES_MAX ? shelf->wanted_size * GROWTH : ENTRIES_MAX;
    if (shelf->sizes[side] < shelf->wanted_size && install(program, book, side) == 0) {
        count = drain(program, book, map, count);
        close(map);
    }
    return (Page){shelf->keys, shelf->values, count};
}

#endif
