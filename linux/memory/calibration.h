/* Checks that timer samples on this CPU land just after a load that stalls, as the estimate of
 * memory waits assumes. It takes a few tens of milliseconds of the calling thread. */
#pragma once

#include "memory/instruction.h"
#include "platform/calibration.h"

/* Returns NOTE_APPROXIMATE if they do. Otherwise it returns why the estimate is missing, and puts
 * that in words. */
Notes calibration_run(InstructionDecoder *decoder, uint64_t cache_bytes, Error *reason);

/* Opens this machine's decoder and calibrates. If either fails, it returns NULL and says why in
 * `estimate`. */
InstructionDecoder *calibration_open_decoder(uint64_t cache_bytes, Event *estimate);
