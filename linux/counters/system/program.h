/* The BPF program in the kernel, and its maps. Nothing is pinned, so all of it goes with our
 * descriptors. */
#pragma once

#include "base/error.h"
#include "counters/system/charges.h"

#include <stddef.h>

typedef struct BpfProgram BpfProgram;

typedef enum { BOOK_CHARGES, BOOK_RIVALS, BOOK_NOTICES, BOOK_COUNT } Book;

/* What a map held. It lasts until that book is next taken. */
typedef struct {
    const void *keys, *values;
    size_t count;
} Page;

/* Loads and attaches it. The message gives the cause and the cure. */
BpfProgram *program_open(Error *error);
/* Tries only the library and the system call. */
bool program_probe(Error *error);
void program_close(BpfProgram *program);

/* The kernel's own memory, for every CPU that can ever be online. */
CpuState *program_cpus(BpfProgram *program, size_t *count);

/* A descriptor of -1 empties the slot. Returns 0 or a negative errno value. */
int program_set_event(BpfProgram *program, size_t cpu, size_t slot, int descriptor);

/* Charges the task that is on the CPU, and turns that to `side`. Returns a bit for each GainId
 * that the kernel lacks, or a negative errno value: -ENXIO if the CPU is offline. */
int program_flush(BpfProgram *program, size_t cpu, uint32_t side);

/* How often the kernel has skipped one of the programs, because a run of it on that CPU had been
 * preempted or interrupted. Linux 5.11 skips none. */
uint64_t program_skipped_runs(const BpfProgram *program);

/* Frees the room for pages, which ends those that have been taken. */
void program_free_pages(BpfProgram *program);

/* Empties one side of a book, and makes it larger if it, or the other side, was getting full. */
Page program_take(BpfProgram *program, Book book, uint32_t side);
