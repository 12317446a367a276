/* The debug information of a compiled method. Some of its instructions are described by a scope,
 * which names the method that is inlined there and leads to the scope of that method's caller. */
#pragma once

#include "memory/instruction.h"
#include "runtimes/jvm/blobs.h"
#include "runtimes/jvm/methods.h"

enum { JVM_INLINE_DEPTH_MAX = 64 };

/* Instructions that all run within one scope. */
typedef struct {
    uint64_t start, end; /* Addresses. */
    uint64_t scope;
} JvmScopeRange;

/* The scope of the first described address from `address` on; or 0. `exact` says whether that is
 * the address itself. */
uint64_t jvm_find_scope(const JvmTarget *target, const JvmBlob *blob, uint64_t address,
                        bool *exact);

/* Gives the places from the innermost, and returns their number: 0 if they cannot be read. */
uint32_t jvm_read_scopes(JvmMethods *methods, const JvmBlob *blob, uint64_t scope,
                         JvmPlace places[JVM_INLINE_DEPTH_MAX]);

/* The scopes of the method's loops, for free(). */
JvmScopeRange *jvm_find_loop_scopes(JvmMethods *methods, InstructionDecoder *decoder,
                                    const JvmBlob *blob, size_t *count);
