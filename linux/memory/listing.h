/* The instructions around a sampled address, found without symbols. */
#pragma once

#include "memory/instruction.h"

enum { LISTING_MAX = 96 };

typedef struct {
    Instruction items[LISTING_MAX]; /* In the order of their addresses, with no gaps. */
    size_t count;
    size_t sampled; /* At least 1, and less than `count`. */
} Listing;

/* `code` starts at the address `start`. False if the sampled instruction, or the one before it in
 * memory, cannot be told for sure. */
bool listing_decode(Listing *listing, InstructionDecoder *decoder, Bytes code, uint64_t start,
                    uint64_t sampled_address);
