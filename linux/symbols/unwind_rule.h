/* How to get from one instruction to its function's caller, and the registers that this takes. */
#pragma once

#include <elf.h>
#include <stdbool.h>
#include <stdint.h>

/* Registers go by their DWARF numbers. Besides the frame pointer, one more register is followed:
 * the one in which hand-written code tends to keep its frame. */
#if defined(__x86_64__)
enum { NATIVE_MACHINE = EM_X86_64, REGISTER_SPARE = 3, REGISTER_FP = 6, REGISTER_SP = 7 };
enum { REGISTER_RETURN = 16, REGISTER_PC = 16 };
#elif defined(__aarch64__)
enum { NATIVE_MACHINE = EM_AARCH64, REGISTER_SPARE = 19, REGISTER_FP = 29, REGISTER_SP = 31 };
enum { REGISTER_RETURN = 30, REGISTER_PC = 32 };
#else /* Only the kernel's walk along frame pointers is used. */
enum { NATIVE_MACHINE = EM_NONE, REGISTER_SPARE, REGISTER_FP, REGISTER_SP };
enum { REGISTER_RETURN = REGISTER_SP + 1, REGISTER_PC };
#endif

enum {
    REGISTER_COUNT = REGISTER_PC + 1,
    BASE_CFA = REGISTER_COUNT, /* The canonical frame address: the caller's stack pointer. */
    BASE_ZERO,
    BASE_UNKNOWN,
};

/* `base + offset`; or, with `load`, the word at that address plus `addend`. */
typedef struct {
    uint8_t base;
    bool load;
    int32_t offset, addend;
} RegisterLocation;

typedef enum {
    RULE_NONE,      /* No table covers the code. */
    RULE_TABLE,     /* The frame pointer says nothing of this frame. */
    RULE_LINKED,    /* The frame pointer points at the caller's, and the return address follows. */
    RULE_SIGNAL,    /* The caller was interrupted, so its address is not a return address. */
    RULE_OUTERMOST, /* There is no caller. */
    /* The function moves to another stack, and only the frame pointer leads back. */
    RULE_SWITCHES,
    RULE_SWITCHES_FRAMELESS, /* The frame pointer is its caller's, so that caller is passed over. */
} RuleKind;

typedef struct {
    RuleKind kind;
    RegisterLocation cfa, return_address, fp, spare;
} UnwindRule;
