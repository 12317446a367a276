/* Which memory access a timer sample was waiting for, and at what address.
 *
 * An out-of-order core takes an interrupt when its oldest instruction retires. So a sample lands
 * just after a load that stalled, and the sampled registers still hold its address. access_find()
 * studies the code once for each sampled address, without symbols. access_address() is then cheap
 * enough for every sample. Nothing here does any I/O. */
#pragma once

#include "memory/instruction.h"

/* How much code to give on each side of the sample. Less will do where a mapping ends. */
enum { CODE_BEFORE = 128, CODE_AFTER = 160, RECOVERY_STEPS_MAX = 5 };

typedef struct {
    Bytes bytes;
    uint64_t start; /* The address of the first byte. */
} CodeWindow;

typedef enum {
    ADDRESS_NONE, /* The sample does not follow a memory access. */
    /* The address itself or, in a loop that follows links, the next one. */
    ADDRESS_EXACT,
    /* A load overwrote its own address register with a pointer, which is given instead. Many
     * different pointers must have come from many places, but few pointers prove nothing. */
    ADDRESS_STAND_IN,
    ADDRESS_BOUNDED, /* The index is lost, but a mask limited it. */
    ADDRESS_REGION,  /* The index is lost. The address is the start of the array. */
    ADDRESS_THREAD_LOCAL,
    ADDRESS_LOST, /* Also if the code cannot be decoded. */
} AddressQuality;

/* An operation that is repeated to recover an overwritten register. */
typedef struct {
    Operation operation;
    RegisterSet recovered; /* The inputs that come from earlier steps, not from the sample. */
} RecoveryStep;

typedef struct {
    /* The instruction that the sample is charged to: the access if there is one, and otherwise the
     * last to run before the sample. It is the sample's own address where that is not known. */
    uint64_t instruction;
    AddressQuality quality;
    MemoryOperand memory;
    /* The bytes by which a loop moves the address each time round; 0 if it is not seen to. */
    int32_t stride;
    Expression index_limit; /* For ADDRESS_BOUNDED. */
    /* For ADDRESS_REGION, an access just after it that the CPU has under way at the same time. If
     * that one misses, the time is a wait for memory whatever this one does. Else a constant 0. */
    Expression companion;
    RegisterSet recovered; /* The registers of the address that come from `steps`. */
    uint8_t step_count;
    RecoveryStep steps[RECOVERY_STEPS_MAX];
} MemoryAccess;

typedef struct {
    AddressQuality quality; /* ADDRESS_LOST if no process could have used the address. */
    uint64_t address;
    uint64_t extent;      /* For ADDRESS_BOUNDED, the bytes from `address` that it lies within. */
    uint64_t destination; /* Where `rep movs` writes; else 0. */
    uint64_t companion;   /* Or 0. */
} AccessAddress;

MemoryAccess access_find(InstructionDecoder *decoder, CodeWindow code, uint64_t sampled_address);

/* `registers` are the sample's: a 64-bit word for each SampledRegister. */
AccessAddress access_address(const MemoryAccess *access, Bytes registers);
