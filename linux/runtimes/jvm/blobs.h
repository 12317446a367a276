/* Finds the blob around an address of the JVM's code cache. A blob is a compiled method, or code
 * that the JVM has generated for itself. */
#pragma once

#include "runtimes/jvm/layout.h"

enum { JVM_HEAPS_MAX = 8, JVM_BLOB_NAME_SIZE = 48 };

typedef enum {
    JVM_BLOB_COMPILED,   /* A Java method. */
    JVM_BLOB_WRAPPER,    /* It stands for a native method. */
    JVM_BLOB_DISPATCH,   /* It jumps on to a method, and leaves the stack as it is. */
    JVM_BLOB_ADAPTER,    /* It moves arguments between interpreted and compiled code. */
    JVM_BLOB_SAFEPOINT,  /* Compiled code enters it by a signal, not by a call. */
    JVM_BLOB_BOUNDARY,   /* It calls Java methods, and its own callers cannot be found. */
    JVM_BLOB_FOR_NATIVE, /* Only native code calls it, and it makes no frame. */
    JVM_BLOB_STUB,
} JvmBlobKind;

/* What tells a blob from a later one at the same address. */
typedef struct {
    uint64_t name, size, compilation;
} JvmBlobIdentity;

/* Places are addresses in the JVM, and sizes are in bytes. */
typedef struct {
    uint64_t start;
    JvmBlobIdentity identity;
    JvmBlobKind kind;
    char name[JVM_BLOB_NAME_SIZE];
    uint64_t code;
    uint64_t frame_size; /* With the return address. 0 if it has no frame, or none of fixed size. */

    /* The rest is only for methods. */
    uint64_t method;
    uint64_t prologue_end, body_end;
    uint64_t loop_entry; /* Where a running method enters from the interpreter. */
    /* When a frame is to be deoptimised, one of these replaces its return address, which is then
     * kept at `original_pc_offset` in the frame. */
    uint64_t deopt_handlers[2], original_pc_offset;
    uint64_t pcs, pcs_end; /* The described instructions, in order. */
    uint64_t scopes;       /* The methods that are inlined at each of them. */
    uint64_t metadata;     /* The addresses of those methods. */
} JvmBlob;

typedef struct {
    uint64_t start, end;
    uint64_t segment_map;
    unsigned segment_shift;
} JvmHeap;

typedef struct {
    JvmHeap items[JVM_HEAPS_MAX];
    size_t count;
} JvmHeaps;

void jvm_read_heaps(const JvmTarget *target, JvmHeaps *heaps);
/* NULL if the address is not in the code cache. */
const JvmHeap *jvm_find_heap(const JvmHeaps *heaps, uint64_t address);

/* The start of the blob that has the address; or 0. */
uint64_t jvm_find_blob(const JvmTarget *target, const JvmHeap *heap, uint64_t address);
/* False if no blob is in use there. */
bool jvm_read_blob(const JvmTarget *target, uint64_t start, JvmBlob *blob);
/* True if it has been freed. That is not so of a JVM that has ended. */
bool jvm_blob_is_gone(const JvmTarget *target, const JvmBlob *blob);

static inline bool jvm_blob_has(const JvmBlob *blob, uint64_t address) {
    return address >= blob->code && address - blob->start < blob->identity.size;
}

static inline bool jvm_blob_is_method(const JvmBlob *blob) {
    return blob->kind == JVM_BLOB_COMPILED || blob->kind == JVM_BLOB_WRAPPER;
}
