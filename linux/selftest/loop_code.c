#include "selftest/loop_code.h"

#include <sys/mman.h>
#include <time.h>

/* Random numbers are the upper bits of `state = state * multiplier + 1`. A place is those bits
 * times the number of places, over 2^32. The sequence never repeats, so nothing can learn it. */

#if HAS_ASSEMBLY && defined(__x86_64__)
#define END_ROUND "sub $1, %[rounds]\n jnz 1b\n"
#define ADD_PAIR "add %[state], %[spare]\n add %[spare], %[state]\n"
#define ADVANCE "imul %[multiplier], %[state]\n add $1, %[state]\n"
#define SKIP_IF_NEGATIVE "test %[state], %[state]\n js 2f\n"
#define FILLER "add %[state], %[spare]\n"
#define CHOOSE                                                                                     \
    "mov %[state], %[spare]\n shr $32, %[spare]\n imul %[places], %[spare]\n"                      \
    "shr $32, %[spare]\n imul %[stride], %[spare]\n"
#define MULTIPLY "imul %[multiplier], %[state]\n"
#define JUMP "jmp 2f\n"
#define NOP_PAIR "nop\n mov %[state], %[spare]\n"
#define READ "add (%[memory], %[spare]), %[state]\n"
#define WRITE "mov %[state], (%[memory], %[spare])\n"
#define FLUSH_AND_READ                                                                             \
    "clflush (%[memory])\n mfence\n lfence\n mov (%[memory]), %[spare]\n lfence\n"
#elif HAS_ASSEMBLY
#define END_ROUND "subs %[rounds], %[rounds], #1\n b.ne 1b\n"
#define ADD_PAIR "add %[spare], %[spare], %[state]\n add %[state], %[state], %[spare]\n"
#define ADVANCE "mul %[state], %[state], %[multiplier]\n add %[state], %[state], #1\n"
#define SKIP_IF_NEGATIVE "cmp %[state], #0\n b.mi 2f\n"
#define FILLER "add %[spare], %[spare], %[state]\n"
#define CHOOSE                                                                                     \
    "lsr %[spare], %[state], #32\n mul %[spare], %[spare], %[places]\n"                            \
    "lsr %[spare], %[spare], #32\n mul %[spare], %[spare], %[stride]\n"
#define MULTIPLY "mul %[state], %[state], %[multiplier]\n"
#define JUMP "b 2f\n"
#define NOP_PAIR "nop\n mov %[spare], %[state]\n"
#define READ "ldr %[spare], [%[memory], %[spare]]\n add %[state], %[state], %[spare]\n"
#define WRITE "str %[state], [%[memory], %[spare]]\n nop\n"
#define FLUSH_AND_READ "dc civac, %[memory]\n dsb sy\n isb\n ldr %[spare], [%[memory]]\n dsb sy\n"
#endif

#if HAS_ASSEMBLY
#define REPEAT(code) ".rept %c[repeats]\n" code ".endr\n"
#define DEFINE_LOOP(name, repeat_count, round)                                                     \
    void name(const LoopMemory *area, uint64_t rounds) {                                           \
        uint64_t state = rounds;                                                                   \
        uint64_t spare = 1;                                                                        \
        __asm__ volatile(                                                                          \
            ".p2align 6\n1:\n" round END_ROUND                                                     \
            : [state] "+&r"(state), [spare] "+&r"(spare), [rounds] "+&r"(rounds)                   \
            : [memory] "r"(area->memory), [places] "r"(area->places), [stride] "r"(area->stride),  \
              [multiplier] "r"(6364136223846793005U), [repeats] "i"(repeat_count)                  \
            : "cc", "memory");                                                                     \
    }

/* Each addition depends on the one before. Some cores add a constant with no latency. */
DEFINE_LOOP(run_adds, ADDS_CHAIN / 2, REPEAT(ADD_PAIR))
/* A branch that is taken at random. It skips several instructions, since some cores turn a shorter
 * one into conditional execution. */
DEFINE_LOOP(run_coin, COIN_SKIPPED, ADVANCE SKIP_IF_NEGATIVE REPEAT(FILLER) "2:\n")
/* Each address waits for the last read, so no two misses merge. */
DEFINE_LOOP(run_reads, WALK_STEPS, REPEAT(ADVANCE CHOOSE READ))
DEFINE_LOOP(run_writes, WALK_STEPS, REPEAT(ADVANCE CHOOSE WRITE))
/* The line's neighbours stay cached, so a prefetcher has nothing to add. */
DEFINE_LOOP(run_flushes, 1, FLUSH_AND_READ)
DEFINE_LOOP(run_multiplies, MULTIPLIES_CHAIN, REPEAT(MULTIPLY))
DEFINE_LOOP(run_jumps, JUMPS, REPEAT(JUMP ".p2align 6\n2:\n"))
/* No-ops, which fill the pipeline's slots and wait for nothing. */
DEFINE_LOOP(run_nops, NOP_PAIRS, REPEAT(NOP_PAIR))
#endif

/* A single page cannot be a huge one, nor be mapped together with a neighbour. */
void run_faults(const LoopMemory *area, uint64_t rounds) {
    for (; rounds > 0; rounds--) {
        madvise(area->memory, area->stride, MADV_DONTNEED);
        *(volatile uint8_t *)area->memory = 1;
    }
}

static uint64_t thread_nanoseconds(void) {
    struct timespec now;
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
    return (uint64_t)now.tv_sec * 1000000000U + (uint64_t)now.tv_nsec;
}

void run_spin(const LoopMemory *area, uint64_t rounds) {
    (void)area;
    const uint64_t end = thread_nanoseconds() + rounds * SPIN_NANOSECONDS;
    while (thread_nanoseconds() < end)
        continue;
}
