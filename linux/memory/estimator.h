/* Reads and decodes the code that timer samples land in, so that Stalls can judge those samples.
 * That is most of the estimate's cost, and a flat profile never runs out of new addresses, so it is
 * limited to a rate. An address that is passed over is tried again at its next sample. */
#pragma once

#include "memory/code_reader.h"
#include "memory/stalls.h"
#include "model/event.h"

typedef struct {
    InstructionDecoder *decoder; /* NULL unless the calibration has succeeded. */
    CodeReader reader;
    pid_t reader_pid; /* 0 while the reader is closed. */
    double decodings_left;
    size_t site_count; /* The sum over all Stalls, which the caller keeps up to date. */
} Estimator;

void estimator_init(Estimator *estimator);
void estimator_free(Estimator *estimator);

/* Sets `decoder`, or else says in `status` why there can be no estimate. */
void estimator_calibrate(Estimator *estimator, uint64_t cache_bytes, Event *status);

/* Allows the decodings of that many more seconds. */
void estimator_pass_time(Estimator *estimator, double seconds);

/* Whether the code at a sampled address is to be read now. `stalls` is of one of `process_count`
 * processes, which share the limits. */
bool estimator_wants_code(const Estimator *estimator, const Stalls *stalls, uint64_t address,
                          size_t process_count);
/* It can block on the process's memory, which stays open until estimator_close_reader(). */
MemoryAccess estimator_read_code(Estimator *estimator, pid_t pid, uint64_t address);
void estimator_close_reader(Estimator *estimator);
