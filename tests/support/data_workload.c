/* Uses data in known ways, for the tests of the data view. It ends by itself.
 *
 * usage: data_workload tables|fields|heap|faults|neighbours|padded|atomic|readers [SECONDS] */
#include <pthread.h>
#include <sched.h>
#include <stdatomic.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#define SEPARATE __attribute__((noinline))

enum { MIB = 1 << 20, PAGE = 4096, LINE = 64, STEPS = 100000, LARGE = 16 * MIB, SMALL = 1024 };

uint32_t large_table[LARGE], small_table[SMALL];
_Alignas(PAGE) char big_array[48 * MIB];

volatile struct { uint64_t key, value; } nodes[LARGE / 4];

_Alignas(LINE) struct { atomic_ulong hits, misses; } stats;

struct {
    _Alignas(LINE) atomic_ulong hits;
    _Alignas(LINE) atomic_ulong misses;
} padded_stats;

_Alignas(LINE) atomic_ulong total;

static volatile uint64_t sink;

/* For a power of 2 this visits every index, in an order that no prefetcher follows. */
static uint32_t next_index(uint32_t index, uint32_t count) {
    return (index * 1664525 + 1013904223) % count;
}

static void link_entries(uint32_t *table, uint32_t count) {
    for (uint32_t i = 0; i < count; i++)
        table[i] = next_index(i, count);
}

SEPARATE uint32_t walk_large(uint32_t index);
uint32_t walk_large(uint32_t index) {
    for (int i = 0; i < STEPS; i++)
        index = large_table[index]; /* This load waits. */
    return index;
}

SEPARATE uint32_t walk_any(const uint32_t *table, uint32_t index);
uint32_t walk_any(const uint32_t *table, uint32_t index) {
    for (int i = 0; i < 10 * STEPS; i++)
        index = table[index];
    return index;
}

static void tables(void) {
    link_entries(large_table, LARGE);
    link_entries(small_table, SMALL);
    for (uint32_t index = 0;; sink = walk_any(small_table, index % SMALL))
        sink = index = walk_large(index);
}

static void heap(void) {
    uint32_t *table = malloc(sizeof large_table);
    if (!table)
        exit(1);
    link_entries(table, LARGE);
    for (uint32_t index = 0;;)
        sink = index = walk_any(table, index);
}

static void fields(void) {
    for (uint32_t index = 0; index < LARGE / 4; index++)
        nodes[index].key = index;
    for (uint32_t index = 0;; index = next_index(index, LARGE / 4))
        sink += nodes[index].value;
}

SEPARATE static void touch(volatile char *memory, size_t size) {
    for (size_t at = 0; at < size; at += PAGE)
        memory[at] = 1;
}

/* The two take turns in small steps, so that the sampling cannot keep step with either. */
static void faults(void) {
    enum { MAPPED = 16 * MIB };
    char *mapped = mmap(NULL, MAPPED, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    madvise(mapped, MAPPED, MADV_NOHUGEPAGE);
    madvise(big_array, sizeof big_array, MADV_NOHUGEPAGE);
    for (;;) {
        size_t in_array = 0;
        size_t in_mapping = 0;
        while (in_array < sizeof big_array || in_mapping < MAPPED) {
            const size_t left = sizeof big_array - in_array;
            if ((size_t)random() % (left + MAPPED - in_mapping) < left) {
                touch(big_array + in_array, PAGE);
                in_array += PAGE;
            } else {
                touch(mapped + in_mapping, PAGE);
                in_mapping += PAGE;
            }
        }
        madvise(mapped, MAPPED, MADV_DONTNEED);
        madvise(big_array, sizeof big_array, MADV_DONTNEED);
    }
}

static void *add_for_ever(void *counter) {
    for (;;)
        atomic_fetch_add((atomic_ulong *)counter, 1);
    return NULL;
}

static void *read_for_ever(void *counter) {
    for (;;)
        atomic_load((volatile atomic_ulong *)counter);
    return NULL;
}

/* Each thread gets a CPU of its own, so that the two can run at the same time. */
static void run_two(void *(*work)(void *), atomic_ulong *one, atomic_ulong *other) {
    cpu_set_t allowed;
    sched_getaffinity(0, sizeof allowed, &allowed);
    size_t started = 0;
    for (size_t cpu = 0; cpu < CPU_SETSIZE && started < 2; cpu++) {
        if (!CPU_ISSET(cpu, &allowed))
            continue;
        cpu_set_t own;
        CPU_ZERO(&own);
        CPU_SET(cpu, &own);
        sched_setaffinity(0, sizeof own, &own);
        pthread_t thread;
        pthread_create(&thread, NULL, work, started++ ? other : one);
    }
    pause();
}

static void neighbours(void) {
    run_two(add_for_ever, &stats.hits, &stats.misses);
}

static void padded(void) {
    run_two(add_for_ever, &padded_stats.hits, &padded_stats.misses);
}

static void atomic(void) {
    run_two(add_for_ever, &total, &total);
}

static void readers(void) {
    run_two(read_for_ever, &stats.hits, &stats.misses);
}

int main(int count, char **arguments) {
    static const struct {
        const char *name;
        void (*run)(void);
    } modes[] = {{"tables", tables}, {"fields", fields},         {"heap", heap},
                 {"faults", faults}, {"neighbours", neighbours}, {"padded", padded},
                 {"atomic", atomic}, {"readers", readers}};
    alarm(count > 2 ? (unsigned)strtoul(arguments[2], NULL, 10) : 120);
    for (size_t i = 0; count > 1 && i < sizeof modes / sizeof *modes; i++)
        if (strcmp(arguments[1], modes[i].name) == 0)
            modes[i].run();
    fputs("data_workload: unknown mode\n", stderr);
    return 2;
}
