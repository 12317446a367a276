#include "memory/estimator.h"

#include "memory/calibration.h"

#include <math.h>

enum {
    SITES_MAX = 2048, /* Of all processes together. */
    FEW_ADDRESSES = 8,
    STRAY_SAMPLES = 2, /* In one interval. */
};

static const double decodings_per_second = 50, decodings_saved_max = 500;

void estimator_init(Estimator *estimator) {
    *estimator = (Estimator){.decodings_left = decodings_saved_max};
}

void estimator_free(Estimator *estimator) {
    estimator_close_reader(estimator);
    if (estimator->decoder)
        estimator->decoder->close(estimator->decoder);
}

void estimator_calibrate(Estimator *estimator, uint64_t cache_bytes, Event *status) {
    estimator->decoder = calibration_open_decoder(cache_bytes, status);
}

void estimator_pass_time(Estimator *estimator, double seconds) {
    estimator->decodings_left =
        fmin(decodings_saved_max, estimator->decodings_left + seconds * decodings_per_second);
}

/* A new process must get its code read even while others have used up the rate or the table. */
static bool has_room(const Estimator *estimator, const Stalls *stalls, size_t process_count) {
    const double least = stalls->sites.count < FEW_ADDRESSES ? 1 : decodings_saved_max / 5;
    return estimator->decodings_left >= least &&
           (estimator->site_count < SITES_MAX || stalls->site_count < SITES_MAX / process_count);
}

bool estimator_wants_code(const Estimator *estimator, const Stalls *stalls, uint64_t address,
                          size_t process_count) {
    /* A process with hardly any samples gets no estimate, so its code is not worth reading. */
    const bool is_busy = stalls->sites.count > 0 || stalls->taken >= STRAY_SAMPLES;
    return is_busy && stalls_lacks_code(stalls, address) &&
           has_room(estimator, stalls, process_count);
}

MemoryAccess estimator_read_code(Estimator *estimator, pid_t pid, uint64_t address) {
    if (estimator->reader_pid != pid) {
        estimator_close_reader(estimator);
        code_reader_open(&estimator->reader, pid);
        estimator->reader_pid = pid;
    }
    estimator->decodings_left--;
    const CodeWindow code = code_reader_window(&estimator->reader, address);
    return access_find(estimator->decoder, code, address);
}

void estimator_close_reader(Estimator *estimator) {
    if (estimator->reader_pid)
        code_reader_close(&estimator->reader);
    estimator->reader_pid = 0;
}
