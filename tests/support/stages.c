/* usage: stages PARSE RENDER [LOOK_UP]
 * Does that many thousand turns of a loop in parse(), then in render(), and then of one that
 * reads 64 MiB at random. */
#include <stdint.h>
#include <stdlib.h>

enum { THOUSANDS_MAX = 10000000, TABLE_WORDS = 8 << 20, PAGE_WORDS = 512 };

/* Each has its own constant, so that the compiler cannot merge them. */
#define STAGE(name, constant)                                                                      \
    void name(long thousands);                                                                     \
    __attribute__((noinline)) void name(long thousands) {                                          \
        uint64_t value = 1;                                                                        \
        for (int64_t i = 0; i < (int64_t)thousands * 1000; i++) {                                  \
            value = value * value + (constant);                                                    \
            __asm__ volatile("" : "+r"(value));                                                    \
        }                                                                                          \
    }

STAGE(parse, 3)
STAGE(render, 5)

static void look_up(long thousands) {
    static volatile uint64_t table[TABLE_WORDS];
    for (size_t i = 0; thousands && i < TABLE_WORDS; i += PAGE_WORDS)
        table[i] = 0;
    uint64_t state = 1;
    for (int64_t i = 0; i < (int64_t)thousands * 1000; i++) {
        volatile uint64_t *word = &table[(state >> 33) % TABLE_WORDS];
        __asm__ volatile("" : "+r"(word));
        state = state * 6364136223846793005U + 1 + *word;
        /* The address stays in a register, where a sample can see it. */
        __asm__ volatile("" : "+r"(word), "+r"(state));
    }
}

int main(int argc, char **argv) {
    void (*const stages[])(long) = {parse, render, look_up};
    for (int i = 1; i < argc; i++) {
        const long thousands = strtol(argv[i], NULL, 10);
        if (i > 3 || thousands < 0 || thousands > THOUSANDS_MAX)
            return 2;
        stages[i - 1](thousands);
    }
    return 0;
}
