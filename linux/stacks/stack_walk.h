/* Walks up one sampled stack, a frame at a time. It reads only what the kernel copied, so it can
 * stop at any frame to wait for that frame's rule. */
#pragma once

#include "symbols/elf/bytes.h"
#include "symbols/unwind_rule.h"

/* The kernel's numbers for the registers that the rules can speak of. */
#if defined(__x86_64__)
#define UNWIND_REGISTER_MASK 0xFF01FFULL
#elif defined(__aarch64__)
#define UNWIND_REGISTER_MASK 0x1FFFFFFFFULL
#else
#define UNWIND_REGISTER_MASK 0ULL
#endif

/* The user-mode side of a sample. Any part can be empty. */
typedef struct {
    Bytes registers; /* Those of UNWIND_REGISTER_MASK. */
    Bytes stack;     /* From the stack pointer up. */
    Bytes chain;     /* The program counter, and what the kernel found along the frame pointers. */
} UserState;

typedef struct {
    uint64_t values[REGISTER_COUNT];
    uint64_t known; /* A bit for each. */
} Registers;

typedef struct {
    Bytes stack, chain;
    uint64_t first_sp, first_fp;
    Registers registers;
    uint64_t pc;
    bool is_return_address; /* `pc` is a return address, and so is just past its call. */
    size_t chain_at;        /* The next entry; 0 until the walk has left the copy of the stack. */
    bool was_interrupted;   /* The last step was out of a signal handler. */
    bool skipped_frames;    /* A step has passed over one or more callers. */
} StackWalk;

/* False if the sample has no user-mode side. */
bool walk_start(StackWalk *walk, const UserState *state);

/* An address within the instruction that the current frame is at. */
uint64_t walk_address(const StackWalk *walk);

/* Arm's vDSO has no table, and its functions mostly make no frame. If the walk is in one of those,
 * at `start` to `end`, this moves to the caller in the link register. */
bool walk_leave_vdso(StackWalk *walk, uint64_t start, uint64_t end);

/* Moves to the caller. False if that cannot be found for sure. */
bool walk_step(StackWalk *walk, const UnwindRule *rule, bool use_frame_pointers);
