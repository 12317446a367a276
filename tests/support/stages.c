/* usage: stages PARSE RENDER
 * Does that many thousand turns of a loop in parse(), and then in render(). */
#include <stdint.h>
#include <stdlib.h>

enum { THOUSANDS_MAX = 10000000 };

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

int main(int argc, char **argv) {
    const long parsing = argc == 3 ? strtol(argv[1], NULL, 10) : -1;
    const long rendering = argc == 3 ? strtol(argv[2], NULL, 10) : -1;
    if (parsing < 0 || rendering < 0 || parsing > THOUSANDS_MAX || rendering > THOUSANDS_MAX)
        return 2;
    parse(parsing);
    render(rendering);
    return 0;
}
