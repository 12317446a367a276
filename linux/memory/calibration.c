#include "memory/calibration.h"

#include "machine/cache_sizes.h"
#include "memory/code_reader.h"
#include "memory/timer_rings.h"
#include "model/reach.h"
#include "platform/privileges.h"
#include "proc/failure.h"

#include <errno.h>
#include <stdio.h>
#include <sys/mman.h>
#include <time.h>
#include <unistd.h>

enum {
    CHAIN_BYTES_MAX = 16 << 20,
    LINKS_BETWEEN_READS = 10000,
    SAMPLES_WANTED = 80,
    SAMPLES_MIN = 20,
    PERCENT_NEEDED = 70,
};

/* Seconds of CPU time. */
static const double period = 0.00025, time_limit = 0.25;

typedef struct {
    InstructionDecoder *decoder;
    CodeReader reader;
    char *chain;
    size_t chain_bytes;
    unsigned samples, after_load;
} Calibration;

/* Links all lines in one cycle, in an order that no prefetcher follows. `lines` is a power of 2,
 * for which this generator visits every number. */
static void link_lines(char *chain, size_t lines) {
    for (size_t i = 0; i < lines; i++) {
        const char *next = chain + (i * 1664525 + 1013904223) % lines * CACHE_LINE_BYTES;
        memcpy(chain + i * CACHE_LINE_BYTES, &next, sizeof next);
    }
}

/* Most of the loop's instructions are no-ops, so samples that land anywhere rarely follow the load.
 */
__attribute__((noinline, no_sanitize("address", "undefined"))) static void *chase(void *link) {
    for (unsigned i = 0; i < LINKS_BETWEEN_READS; i++) {
#if defined(__x86_64__)
        __asm__ volatile("nop; nop; mov (%0), %0; nop; nop; nop; nop" : "+r"(link) : : "memory");
#elif defined(__aarch64__)
        __asm__ volatile("nop\n nop\n ldr %0, [%0]\n nop\n nop\n nop\n nop"
                         : "+r"(link)
                         :
                         : "memory");
#endif
    }
    return link;
}

static void check_sample(void *context, const RingRecord *record, size_t ring) {
    (void)ring;
    enum { CHASE_BYTES_MAX = 256 };
    Calibration *calibration = context;
    const RawSample *sample = &record->sample.raw;
    /* The others were taken while this function ran. */
    if (record->kind != RECORD_SAMPLE || sample->address - (uintptr_t)chase >= CHASE_BYTES_MAX)
        return;
    const MemoryAccess access =
        access_find(calibration->decoder, code_reader_window(&calibration->reader, sample->address),
                    sample->address);
    const uint64_t address = access_address(&access, sample->user.registers).address;
    calibration->samples++;
    calibration->after_load += address - (uintptr_t)calibration->chain < calibration->chain_bytes;
}

static double thread_seconds(void) {
    struct timespec time;
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &time);
    return (double)time.tv_sec + (double)time.tv_nsec / 1e9;
}

/* Returns 0 or a negative errno value. */
static int sample_chase(Calibration *calibration) {
    link_lines(calibration->chain, calibration->chain_bytes / CACHE_LINE_BYTES);
    TimerRings rings = {0};
    const int result = timer_rings_add_thread(&rings, 0, period);
    const double deadline = thread_seconds() + time_limit;
    void *link = calibration->chain;
    code_reader_open(&calibration->reader, getpid());
    while (result == 0 && calibration->samples < SAMPLES_WANTED && thread_seconds() < deadline) {
        link = chase(link);
        timer_rings_drain(&rings, check_sample, calibration);
    }
    code_reader_close(&calibration->reader);
    timer_rings_close(&rings);
    return result;
}

Notes calibration_run(InstructionDecoder *decoder, uint64_t cache_bytes, Error *reason) {
    Calibration calibration = {.decoder = decoder, .chain_bytes = 1 << 20};
    while (calibration.chain_bytes < 4 * cache_bytes && calibration.chain_bytes < CHAIN_BYTES_MAX)
        calibration.chain_bytes *= 2;
    calibration.chain = mmap(NULL, calibration.chain_bytes, PROT_READ | PROT_WRITE,
                             MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    int result = -ENOMEM;
    if (calibration.chain != MAP_FAILED) {
        result = sample_chase(&calibration);
        munmap(calibration.chain, calibration.chain_bytes);
    }
    if (result != 0) {
        error_set(reason, "cannot take timer samples: %s", strerror(-result));
        return failure_note(result, NOTE_UNSUPPORTED);
    }
    const unsigned percent =
        calibration.samples ? 100 * calibration.after_load / calibration.samples : 0;
    if (calibration.samples < SAMPLES_MIN)
        error_set(reason, "the calibration got only %u timer samples", calibration.samples);
    else if (percent < PERCENT_NEEDED)
        error_set(reason,
                  "on this CPU, timer samples do not land after a stalled load: "
                  "%u%% did in the calibration",
                  percent);
    else
        return NOTE_APPROXIMATE;
    return NOTE_UNSUPPORTED;
}

InstructionDecoder *calibration_open_decoder(uint64_t cache_bytes, Event *estimate) {
    Error reason;
    privileges_suspend();
    InstructionDecoder *decoder = instruction_decoder_open(INSTRUCTIONS_NATIVE, &reason);
    privileges_resume();
    const Notes notes = decoder ? calibration_run(decoder, cache_bytes, &reason) : NOTE_UNSUPPORTED;
    if (!(notes & NOTES_MISSING))
        return decoder;
    estimate->notes = notes;
    snprintf(estimate->meaning, sizeof estimate->meaning, "%.*s", (int)sizeof estimate->meaning - 1,
             reason.message);
    if (decoder)
        decoder->close(decoder);
    return NULL;
}

void calibration_check(Event *estimate) {
    InstructionDecoder *decoder =
        estimate->notes & NOTES_MISSING
            ? NULL
            : calibration_open_decoder(cache_sizes_read("", 0, NULL).l2, estimate);
    if (decoder)
        decoder->close(decoder);
}
