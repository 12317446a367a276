/* memory_workload PATTERN BYTES SECONDS: accesses that much memory in one way. It prints "ready"
 * once the data is set up, and after SECONDS the nanoseconds of user time that a step took. */
#include <err.h>
#include <pthread.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <time.h>

enum { STEPS = 1 << 16, LINE_WORDS = 8, MATRIX_WORDS = 520 };

static uint64_t *words;
static size_t word_count; /* A power of 2. */
static uint64_t state = 1;
static size_t position;
static volatile uint64_t sink;

static uint64_t next_random(uint64_t *seed) {
    *seed = *seed * 6364136223846793005U + 1442695040888963407U;
    return *seed >> 33;
}

/* One cycle through all cache lines, in random order. */
static void link_lines(void) {
    const size_t lines = word_count / LINE_WORDS;
    for (size_t i = 0; i < lines; i++)
        words[i * LINE_WORDS] = (uintptr_t)&words[i * LINE_WORDS];
    for (size_t i = lines - 1; i > 0; i--) {
        uint64_t *other = &words[next_random(&state) % i * LINE_WORDS];
        const uint64_t link = words[i * LINE_WORDS];
        words[i * LINE_WORDS] = *other;
        *other = link;
    }
    sink = (uintptr_t)words;
}

static void count_up(void) {
    for (size_t i = 0; i < word_count; i++)
        words[i] = i;
}

static void chase(void) {
    void *const *link = (void *const *)(uintptr_t)sink; /* NOLINT(performance-no-int-to-ptr) */
    for (size_t i = 0; i < STEPS; i++)
        link = *link;
    sink = (uintptr_t)link;
}

/* The same loop as code that was made at run time, which no file holds. */
static void chase_in_jit_code(void) {
#if defined(__x86_64__)
    static const unsigned char code[] = {0x48, 0x89, 0xf8, 0x48, 0x8b, 0x00,
                                         0xff, 0xce, 0x75, 0xf9, 0xc3};
#else
    static const uint32_t code[] = {0xf9400000, 0x71000421, 0x54ffffc1, 0xd65f03c0};
#endif
    static uint64_t (*function)(uint64_t, unsigned);
    if (!function) {
        char *page = mmap(NULL, 4096, PROT_READ | PROT_WRITE | PROT_EXEC,
                          MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
        if (page == MAP_FAILED)
            err(1, "mmap");
        memcpy(page, code, sizeof code);
        __builtin___clear_cache(page, page + sizeof code);
        memcpy(&function, &page, sizeof function);
    }
    sink = function(sink, STEPS);
}

static void read_at_random(void) {
    uint64_t sum = 0;
    uint64_t seed = state;
    for (size_t i = 0; i < STEPS; i++)
        sum += words[next_random(&seed) & (word_count - 1)];
    state = seed;
    sink = sum;
}

static void write_at_random(void) {
    uint64_t seed = state;
    for (size_t i = 0; i < STEPS; i++)
        words[next_random(&seed) & (word_count - 1)] += i;
    state = seed;
}

static void sum_in_order(void) {
    enum { RUN = 2048 };
    uint64_t sum = 0;
    for (size_t i = 0; i < STEPS / RUN; i++, position = (position + RUN) & (word_count - 1))
        for (const volatile uint64_t *word = words + position; word < words + position + RUN;
             word++)
            sum += *word;
    sink = sum;
}

/* Its one load is hot, but the prefetcher has plenty of time. */
static void hash_bytes(void) {
    enum { RUN = 16384 };
    uint64_t hash = 0;
    for (size_t i = 0; i < STEPS / RUN; i++, position = (position + RUN / 8) & (word_count - 1)) {
        const unsigned char *bytes = (const unsigned char *)(words + position);
        for (size_t j = 0; j < RUN; j++)
            hash = hash * 2 + bytes[j];
    }
    sink = hash;
}

static int compare_words(const void *a, const void *b) {
    return (*(const uint64_t *)a > *(const uint64_t *)b) -
           (*(const uint64_t *)a < *(const uint64_t *)b);
}

/* A step is one comparison, so that the depth of the search does not count. */
static void search(void) {
    for (size_t i = 0; i < STEPS / (size_t)__builtin_ctzl(word_count); i++) {
        const uint64_t key = next_random(&state) & (word_count - 1);
        sink = (uintptr_t)bsearch(&key, words, word_count, sizeof key, compare_words);
    }
}

static void sum_by_columns(void) {
    const size_t rows = word_count / MATRIX_WORDS;
    uint64_t sum = 0;
    for (size_t i = 0, at = position; i < STEPS; i++, position = at) {
        sum += words[at];
        at += MATRIX_WORDS;
        if (at >= rows * MATRIX_WORDS)
            at = (at + LINE_WORDS) % MATRIX_WORDS;
    }
    sink = sum;
}

/* The load overwrites its index with a number that says nothing of where it was. */
static void read_untraceably(void) {
    uint64_t seed = state;
    for (size_t i = 0; i < STEPS; i++) {
        volatile uint64_t hidden = next_random(&seed) & (word_count - 1);
        uint64_t index = hidden;
#if defined(__x86_64__)
        __asm__ volatile("movzbl (%1,%0,8), %k0" : "+r"(index) : "r"(words));
#elif defined(__aarch64__)
        __asm__ volatile("ldr %0, [%1, %0, lsl #3]" : "+r"(index) : "r"(words));
#endif
        seed += index;
    }
    state = seed;
}

static const struct {
    const char *name;
    void (*prepare)(void), (*run)(void);
} patterns[] = {
    {"chase", link_lines, chase},
    {"jit-chase", link_lines, chase_in_jit_code},
    {"reads", count_up, read_at_random},
    {"writes", count_up, write_at_random},
    {"sum", count_up, sum_in_order},
    {"hash", count_up, hash_bytes},
    {"search", count_up, search},
    {"columns", count_up, sum_by_columns},
    {"untraceable", count_up, read_untraceably},
};

static double user_seconds(void) {
    struct rusage usage;
    getrusage(RUSAGE_SELF, &usage);
    return (double)usage.ru_utime.tv_sec + (double)usage.ru_utime.tv_usec / 1e6;
}

static double steady_seconds(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec + (double)now.tv_nsec / 1e9;
}

static void (*run)(void);
static double duration;

/* The work is in a second thread, as it is in most servers. */
static void *work(void *unused) {
    const double start = user_seconds();
    const double end = steady_seconds() + duration;
    size_t rounds = 0;
    for (; steady_seconds() < end; rounds++)
        run();
    printf("%.4f\n", (user_seconds() - start) * 1e9 / (double)rounds / STEPS);
    return unused;
}

int main(int count, char **arguments) {
    size_t row = 0;
    while (count == 4 && row < sizeof patterns / sizeof *patterns &&
           strcmp(patterns[row].name, arguments[1]) != 0)
        row++;
    word_count = count == 4 ? strtoul(arguments[2], NULL, 10) / sizeof *words : 0;
    if (row == sizeof patterns / sizeof *patterns || word_count < 2048 ||
        word_count & (word_count - 1))
        errx(2, "usage: memory_workload PATTERN BYTES SECONDS, with a power of 2 from 16384");
    words = aligned_alloc(4096, word_count * sizeof *words);
    if (!words)
        err(1, "cannot allocate");
    patterns[row].prepare();
    run = patterns[row].run;
    duration = strtod(arguments[3], NULL);
    pthread_t thread;
    if (pthread_create(&thread, NULL, work, NULL) != 0)
        errx(1, "cannot start a thread");
    puts("ready");
    fflush(stdout);
    return pthread_join(thread, NULL);
}
