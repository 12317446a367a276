/* Where a HotSpot JVM keeps things. libjvm exports tables that describe its own structures, for
 * debuggers. What those tables leave out is in one row for each version. */
#pragma once

#include "runtimes/reader.h"

/* The exported variables that lead to the tables. */
typedef enum {
    JVM_FIELD_TABLE,
    JVM_FIELD_STRIDE,
    JVM_FIELD_TYPE_AT,
    JVM_FIELD_NAME_AT,
    JVM_FIELD_IS_STATIC_AT,
    JVM_FIELD_OFFSET_AT,
    JVM_FIELD_ADDRESS_AT,
    JVM_TYPE_TABLE,
    JVM_TYPE_STRIDE,
    JVM_TYPE_NAME_AT,
    JVM_TYPE_SIZE_AT,
    JVM_SYMBOL_COUNT,
} JvmSymbol;

/* What jvm_describe() finds in libjvm. */
typedef struct {
    uint64_t symbols[JVM_SYMBOL_COUNT]; /* Link-time addresses. */
    uint64_t machine;                   /* ELF's number for it; EM_NONE for a 32-bit JVM. */
} JvmFile;

/* Each is the offset of a member, the address of a static member, or the size of a type. */
typedef enum {
    JVM_MAJOR_VERSION,
    JVM_FLAGS,
    JVM_FLAG_COUNT,
    JVM_FLAG_SIZE,
    JVM_FLAG_NAME,
    JVM_FLAG_VALUE,
    JVM_CALL_STUB_RETURN,
    JVM_INTERPRETER,
    JVM_QUEUE_BUFFER,
    JVM_QUEUE_END,
    JVM_CODELET_SIZE,
    JVM_CODELET_NAME,
    JVM_HEAPS,
    JVM_ARRAY_LENGTH,
    JVM_ARRAY_DATA,
    JVM_HEAP_MEMORY,
    JVM_HEAP_SEGMENT_MAP,
    JVM_HEAP_SEGMENT_SHIFT,
    JVM_SPACE_START,
    JVM_SPACE_END,
    JVM_BLOCK_HEADER_SIZE,
    JVM_BLOCK_USED,
    JVM_BLOB_NAME,
    JVM_BLOB_SIZE,
    JVM_BLOB_CODE,
    JVM_BLOB_FRAME_COMPLETE,
    JVM_BLOB_FRAME_WORDS,
    JVM_BLOB_RELOCATION_SIZE,
    JVM_NMETHOD_METHOD,
    JVM_NMETHOD_ID,
    JVM_NMETHOD_OSR_ENTRY,
    JVM_NMETHOD_STUBS,
    JVM_NMETHOD_DEOPT_HANDLER,
    JVM_NMETHOD_DEOPT_HANDLE_HANDLER,
    JVM_NMETHOD_ORIGINAL_PC,
    JVM_NMETHOD_METADATA,
    JVM_NMETHOD_DEBUG_DATA,
    JVM_NMETHOD_PCS,
    JVM_NMETHOD_PCS_END,
    JVM_NMETHOD_SCOPES,
    JVM_PC_SIZE,
    JVM_PC_OFFSET,
    JVM_PC_SCOPE,
    JVM_METHOD_CONSTANT_PART,
    JVM_CONSTANT_PART_SIZE,
    JVM_CONSTANT_PART_WORDS,
    JVM_CONSTANT_PART_POOL,
    JVM_CONSTANT_PART_FLAGS,
    JVM_CONSTANT_PART_CODE_SIZE,
    JVM_CONSTANT_PART_NAME,
    JVM_CONSTANT_PART_SIGNATURE,
    JVM_POOL_SIZE,
    JVM_POOL_CLASS,
    JVM_POOL_SOURCE_FILE,
    JVM_POOL_CACHE,
    JVM_CACHE_CALL_ARRAY,
    JVM_CALLS_START,
    JVM_CALL_SIZE,
    JVM_CALL_POOL_INDEX,
    JVM_CLASS_NAME,
    JVM_TEXT_LENGTH,
    JVM_TEXT_BODY,
    JVM_ITEM_COUNT,
} JvmItem;

typedef struct {
    uint32_t major;
    /* What is added to each byte of a compressed number, so that none is zero. */
    uint32_t number_bias;
    /* A blob has offsets instead of pointers, and its debug data lies outside the code cache. */
    bool compact_blobs;
    /* The records of calls are in an array of their own, not at the end of the pool's cache. */
    bool separate_calls;
} JvmVersion;

typedef struct {
    JvmVersion version;
    uint64_t items[JVM_ITEM_COUNT];
    bool describes_all_code; /* The compilers record the inlined methods of every instruction. */
} JvmLayout;

typedef enum { JVM_LAYOUT_READ, JVM_LAYOUT_UNKNOWN_VERSION, JVM_LAYOUT_INCOMPLETE } JvmLayoutResult;

typedef enum { JVM_FLAG_UNKNOWN, JVM_FLAG_OFF, JVM_FLAG_ON } JvmFlag;

/* A JVM whose layout is known. */
typedef struct {
    RuntimeProcess *process;
    JvmLayout layout;
} JvmTarget;

/* A RuntimeReader's describe(). It appends a JvmFile. */
void jvm_describe(const ElfImage *image, Buffer *out);

/* The tables are filled in while libjvm is loaded, so call this once the JVM has generated code.
 * For an unknown version only `version.major` is set. */
JvmLayoutResult jvm_read_layout(const RuntimeProcess *process, const JvmFile *file, uint64_t bias,
                                JvmLayout *layout);

/* A boolean -XX flag, which can be read in any version of a 64-bit JVM. */
JvmFlag jvm_read_flag(const RuntimeProcess *process, const JvmFile *file, uint64_t bias,
                      const char *flag);

/* An unsigned number of up to 8 bytes; or 0 if it cannot be read. */
uint64_t jvm_read_number(const RuntimeProcess *process, uint64_t address, size_t size);
/* A C string, cut to fit; or an empty one if it cannot be read. */
void jvm_read_string(const RuntimeProcess *process, uint64_t address, char *out, size_t size);

/* The same number for a member of the structure at `base`. For a static member, `base` is 0. */
static inline uint64_t jvm_member(const JvmTarget *target, uint64_t base, JvmItem member,
                                  size_t size) {
    return jvm_read_number(target->process, base + target->layout.items[member], size);
}

static inline uint64_t jvm_pointer(const JvmTarget *target, uint64_t base, JvmItem member) {
    return jvm_member(target, base, member, sizeof(uint64_t));
}
