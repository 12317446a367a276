/* Decodes one machine instruction into a form that is the same for x86-64 and arm64. Zydis decodes
 * the first and Capstone the second. Each library is loaded on first use. */
#pragma once

#include "base/buffer.h"
#include "base/error.h"
#include "symbols/elf/bytes.h"

/* A general register, by its place among those that a sample holds. x86-64 has ax, bx, cx, dx, si,
 * di, bp, sp, ip and r8 to r15. arm64 has x0 to x30, sp and pc. */
typedef uint8_t SampledRegister;
typedef uint64_t RegisterSet;

enum { SAMPLED_REGISTERS_MAX = 33, NO_REGISTER = 63 };

static inline RegisterSet register_bit(SampledRegister number) {
    return number == NO_REGISTER ? 0 : (RegisterSet)1 << number;
}

typedef enum { EXTEND_NONE, EXTEND_ZERO_32, EXTEND_SIGN_32 } IndexExtension;

/* base + (index << shift) + constant. It also stands for a lone register or constant. */
typedef struct {
    SampledRegister base, index;
    uint8_t shift;
    uint8_t extension; /* An IndexExtension. */
    uint64_t constant;
} Expression;

static inline Expression expression_constant(uint64_t constant) {
    return (Expression){.base = NO_REGISTER, .index = NO_REGISTER, .constant = constant};
}

typedef enum {
    OPERATION_OTHER,
    OPERATION_ADD, /* With no `left`, it is a copy. */
    OPERATION_SUBTRACT,
    OPERATION_MULTIPLY,
    OPERATION_AND,
    OPERATION_XOR,
    OPERATION_SHIFT_LEFT,
    OPERATION_SHIFT_RIGHT,
} OperationKind;

/* target = left KIND right. These are the operations that addresses are commonly made with. */
typedef struct {
    uint8_t kind; /* An OperationKind. */
    SampledRegister target, left;
    bool is_32_bit;
    Expression right;
} Operation;

typedef enum {
    OPERAND_NONE,
    OPERAND_PLAIN,
    OPERAND_THREAD_LOCAL, /* Relative to fs or gs, whose base no sample holds. */
    OPERAND_REPEATED,     /* Of `rep movs` and the like, which can be interrupted halfway. */
    OPERAND_SCATTERED,    /* Of a gather or scatter, whose indexes are in a vector register. */
} OperandKind;

/* The memory that an instruction names. The stack slot of a push, pop, call or return is not. */
typedef struct {
    OperandKind kind;
    /* In terms of the registers after any write-back. For `rep movs` it is the source. */
    Expression address;
    SampledRegister destination; /* Of `rep movs`; else NO_REGISTER. */
    uint16_t size;
    bool writes;
} MemoryOperand;

typedef enum {
    FLOW_NEXT,
    FLOW_BRANCH, /* Conditional. */
    FLOW_JUMP,   /* Also a return. */
    FLOW_CALL,
} InstructionFlow;

typedef struct {
    uint64_t address;
    uint8_t length;
    InstructionFlow flow;
    uint64_t target; /* Of a direct branch, jump or call; else 0. */
    bool compares;   /* It sets only the flags, so the CPU may fuse it with a branch after it. */
    MemoryOperand memory;
    RegisterSet written;
    SampledRegister loaded; /* It gets the operand's value, zero-extended; or NO_REGISTER. */
    Operation operation;
} Instruction;

typedef enum { INSTRUCTIONS_X86_64, INSTRUCTIONS_ARM64, INSTRUCTIONS_OTHER } InstructionSet;

#if defined(__x86_64__)
#define INSTRUCTIONS_NATIVE INSTRUCTIONS_X86_64
#define NATIVE_STACK_POINTER 7
#elif defined(__aarch64__)
#define INSTRUCTIONS_NATIVE INSTRUCTIONS_ARM64
#define NATIVE_STACK_POINTER 31
#else
#define INSTRUCTIONS_NATIVE INSTRUCTIONS_OTHER
#define NATIVE_STACK_POINTER NO_REGISTER
#endif

typedef struct InstructionDecoder InstructionDecoder;

/* One thread may use a decoder at a time. Each function takes the bytes that start at `address`,
 * which may be any bytes at all, and returns the instruction's length: 0 if they are not one. */
struct InstructionDecoder {
    uint8_t alignment; /* Of instructions, in bytes. */
    /* Quicker than decoding. */
    size_t (*measure)(InstructionDecoder *decoder, Bytes code);
    size_t (*decode)(InstructionDecoder *decoder, Bytes code, uint64_t address,
                     Instruction *instruction);
    /* Appends the text, in the syntax that objdump uses by default. */
    size_t (*format)(InstructionDecoder *decoder, Bytes code, uint64_t address, Buffer *text);
    void (*close)(InstructionDecoder *decoder);
};

/* NULL if the library is missing. The error then says what to install. */
InstructionDecoder *instruction_decoder_open(InstructionSet set, Error *error);

/* For the decoders: an instruction that does nothing. */
static inline Instruction instruction_blank(uint64_t address, size_t length) {
    return (Instruction){
        .address = address,
        .length = (uint8_t)length,
        .memory = {.address = expression_constant(0), .destination = NO_REGISTER},
        .loaded = NO_REGISTER,
        .operation = {.target = NO_REGISTER, .left = NO_REGISTER, .right = expression_constant(0)},
    };
}
