/* Finds the loops of a compiled method that belong to a known place in the source.
 *
 * The JVM says which inlined method is running only at calls, and at the polls for a safepoint that
 * it puts where a loop jumps back. The innermost loop around a poll is therefore the source's loop
 * at that place, and all its instructions run in that method or in one that is inlined there. */
#pragma once

#include "memory/instruction.h"

enum { JVM_POLLS_MAX = 32, JVM_LOOP_CODE_MAX = 1 << 16 };

typedef struct {
    uint32_t offset;
    uint64_t place; /* Equal for polls that were compiled from the same place in the source. */
} JvmPoll;

typedef struct {
    Bytes code; /* From the start of an instruction. */
    /* A flag for each offset in the code, and for its end: a call of a method returns there. */
    const bool *after_call;
    JvmPoll polls[JVM_POLLS_MAX];
    size_t poll_count;
} JvmListing;

typedef struct {
    uint32_t start, end; /* Offsets. */
    uint32_t poll;       /* Its index. */
} JvmLoopRange;

/* Whether the code starts with an instruction of the form that polls have. */
bool jvm_is_poll(Bytes code);

/* Returns the ranges in order, for free(). Code whose loop is in doubt is in none. */
JvmLoopRange *jvm_find_loops(InstructionDecoder *decoder, const JvmListing *listing, size_t *count);
