#include "events/trial.h"

#include <errno.h>
#include <sys/mman.h>
#include <unistd.h>

/* Few pages, since each must be mapped and cleared for every trial. */
enum { LINE_BYTES = 64, LINES = 256, BYTES = LINES * LINE_BYTES, VISITS = 64, STRIDE = 167 };

#if defined(__x86_64__) || defined(__i386__)
#define EVICT "clflush (%0)"
#define FENCE "mfence; lfence"
#elif defined(__aarch64__)
#define EVICT "dc civac, %0"
#define FENCE "dsb sy; isb"
#else
#define EVICT ""
#define FENCE ""
#endif

/* Triangular numbers times an odd stride visit no line twice, and have no fixed step that a
 * prefetcher could learn. */
static size_t offset_of_visit(size_t visit) {
    return visit * (visit + 1) / 2 * STRIDE % LINES * LINE_BYTES;
}

static void evict(const volatile uint8_t *memory) {
    for (size_t i = 0; i < VISITS; i++)
        __asm__ volatile(EVICT : : "r"(memory + offset_of_visit(i)) : "memory");
    __asm__ volatile(FENCE : : : "memory");
}

/* The pages are new, so they miss the TLB. Evicted lines miss every cache and stall the back end.
 * The branch follows the top bit of a random sequence; its mispredictions stall the front end. */
static void run_test_loop(volatile uint8_t *memory) {
    /* An eviction walks the page table too, so these reads go first. */
    for (size_t i = 0; i < VISITS; i++)
        (void)memory[offset_of_visit(i)];
    evict(memory);
    for (size_t i = 0; i < VISITS; i++)
        (void)memory[offset_of_visit(i)];
    evict(memory);
    /* The sequence continues across trials, or the branch predictor would learn it. */
    static uint32_t noise;
    for (size_t i = 0; i < VISITS; i++) {
        noise = noise * 1664525U + 1013904223U;
        if (noise >> 31)
            memory[offset_of_visit(i)] = 1;
    }
    evict(memory);
}

static int count_loop(const struct perf_event_attr *attributes, volatile uint8_t *memory) {
    struct perf_event_attr timed = *attributes;
    timed.read_format = PERF_FORMAT_TOTAL_TIME_ENABLED | PERF_FORMAT_TOTAL_TIME_RUNNING;
    const int descriptor = perf_open(&timed, 0, -1, -1);
    if (descriptor < 0)
        return -descriptor;
    run_test_loop(memory);
    struct {
        uint64_t count, enabled, running;
    } reading;
    const bool whole = read(descriptor, &reading, sizeof reading) == (ssize_t)sizeof reading;
    close(descriptor);
    if (!whole)
        return EIO;
    if (reading.count > 0)
        return 0;
    return reading.running > 0 && reading.running == reading.enabled ? ENODATA : EBUSY;
}

int trial_run(const struct perf_event_attr *attributes) {
    if (!*EVICT)
        return ENOSYS;
    void *memory = mmap(NULL, BYTES, PROT_READ | PROT_WRITE,
                        MAP_PRIVATE | MAP_ANONYMOUS | MAP_POPULATE, -1, 0);
    if (memory == MAP_FAILED)
        return errno;
    const int result = count_loop(attributes, memory);
    munmap(memory, BYTES);
    return result;
}
