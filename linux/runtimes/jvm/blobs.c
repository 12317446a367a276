#include "runtimes/jvm/blobs.h"

#include "base/alloc.h"
#include "base/text.h"

enum { WORD = sizeof(uint64_t), INT = sizeof(int32_t), FRAME_WORDS_MAX = 1 << 17 };

/* By the start of the blob's name. Any other blob is a stub. */
static const struct {
    const char *prefix;
    JvmBlobKind kind;
} kinds[] = {
    {"nmethod", JVM_BLOB_COMPILED},         {"native nmethod", JVM_BLOB_WRAPPER},
    {"vtable chunks", JVM_BLOB_DISPATCH},   {"InlineCacheBuffer", JVM_BLOB_DISPATCH},
    {"I2C/C2I adapters", JVM_BLOB_ADAPTER}, {"flush_icache_stub", JVM_BLOB_FOR_NATIVE},
    {"SafepointBlob", JVM_BLOB_SAFEPOINT},  {"StubRoutines (continuation", JVM_BLOB_BOUNDARY},
    {"upcall_stub", JVM_BLOB_BOUNDARY},     {"UpcallStub", JVM_BLOB_BOUNDARY},
};

/* A copy of the start of a block of the heap: its own header, and then that of its blob. */
typedef struct {
    const uint64_t *items;
    char bytes[384];
} JvmBlock;

void jvm_read_heaps(const JvmTarget *target, JvmHeaps *heaps) {
    const uint64_t *items = target->layout.items;
    const uint64_t array = jvm_pointer(target, 0, JVM_HEAPS);
    const uint64_t count = jvm_member(target, array, JVM_ARRAY_LENGTH, INT);
    const uint64_t data = jvm_pointer(target, array, JVM_ARRAY_DATA);
    for (heaps->count = 0; heaps->count < count && heaps->count < JVM_HEAPS_MAX; heaps->count++) {
        const uint64_t heap = jvm_read_number(target->process, data + heaps->count * WORD, WORD);
        heaps->items[heaps->count] = (JvmHeap){
            jvm_pointer(target, heap + items[JVM_HEAP_MEMORY], JVM_SPACE_START),
            jvm_pointer(target, heap + items[JVM_HEAP_MEMORY], JVM_SPACE_END),
            jvm_pointer(target, heap + items[JVM_HEAP_SEGMENT_MAP], JVM_SPACE_START),
            (unsigned)jvm_member(target, heap, JVM_HEAP_SEGMENT_SHIFT, INT) % 64,
        };
    }
}

const JvmHeap *jvm_find_heap(const JvmHeaps *heaps, uint64_t address) {
    for (size_t i = 0; i < heaps->count; i++)
        if (address >= heaps->items[i].start && address < heaps->items[i].end)
            return &heaps->items[i];
    return NULL;
}

/* The map has a byte for each segment, which says how far to go back towards the block's first. */
uint64_t jvm_find_blob(const JvmTarget *target, const JvmHeap *heap, uint64_t address) {
    enum { FREE = 0xFF, HOPS_MAX = 256 };
    uint64_t segment = (address - heap->start) >> heap->segment_shift;
    for (unsigned hops = 0; hops < HOPS_MAX; hops++) {
        uint8_t back = 0;
        if (!runtime_read(target->process, heap->segment_map + segment, &back, 1) || back == FREE ||
            back > segment)
            return 0;
        if (!back)
            return heap->start + (segment << heap->segment_shift) +
                   target->layout.items[JVM_BLOCK_HEADER_SIZE];
        segment -= back;
    }
    return 0;
}

/* A small blob can be the last thing that is mapped, and then only its own header is needed. */
static bool read_block(const JvmTarget *target, uint64_t blob, JvmBlock *block) {
    enum { SMALL_SIZE = 128 };
    *block = (JvmBlock){.items = target->layout.items};
    const uint64_t start = blob - block->items[JVM_BLOCK_HEADER_SIZE];
    return runtime_read(target->process, start, block->bytes, sizeof block->bytes) ||
           runtime_read(target->process, start, block->bytes, SMALL_SIZE);
}

static uint64_t number_at(const JvmBlock *block, uint64_t offset, size_t size) {
    uint64_t number = 0;
    bytes_item((Bytes){block->bytes, sizeof block->bytes}, offset, 0, &number, size);
    return number;
}

static uint64_t member(const JvmBlock *block, JvmItem item, size_t size) {
    return number_at(block, block->items[JVM_BLOCK_HEADER_SIZE] + block->items[item], size);
}

static bool is_used(const JvmBlock *block) {
    return number_at(block, block->items[JVM_BLOCK_USED], 1);
}

static JvmBlobIdentity identify(const JvmBlock *block, const JvmBlob *blob) {
    return (JvmBlobIdentity){member(block, JVM_BLOB_NAME, WORD), member(block, JVM_BLOB_SIZE, INT),
                             jvm_blob_is_method(blob) ? member(block, JVM_NMETHOD_ID, INT) : 0};
}

/* For a member that is a pointer, except in a compact blob, where it is an offset from `base`. */
static uint64_t place(const JvmBlock *block, JvmItem item, bool compact, uint64_t base) {
    return compact ? base + member(block, item, INT) : member(block, item, WORD);
}

static void take_method(const JvmBlock *block, bool compact, JvmBlob *blob) {
    const uint64_t data = compact ? member(block, JVM_NMETHOD_DEBUG_DATA, WORD) : blob->start;
    /* This is -1 if the code never builds a frame. */
    const int16_t prologue_size = (int16_t)member(block, JVM_BLOB_FRAME_COMPLETE, sizeof(int16_t));
    blob->method = member(block, JVM_NMETHOD_METHOD, WORD);
    blob->prologue_end = blob->code + (prologue_size > 0 ? (uint64_t)prologue_size : 0);
    if (blob->kind == JVM_BLOB_WRAPPER)
        return;
    blob->body_end = blob->start + member(block, JVM_NMETHOD_STUBS, INT);
    blob->loop_entry = member(block, JVM_NMETHOD_OSR_ENTRY, WORD);
    blob->deopt_handlers[0] = place(block, JVM_NMETHOD_DEOPT_HANDLER, compact, blob->start);
    blob->deopt_handlers[1] = place(block, JVM_NMETHOD_DEOPT_HANDLE_HANDLER, compact, blob->start);
    blob->original_pc_offset = member(block, JVM_NMETHOD_ORIGINAL_PC, INT);
    blob->pcs = data + member(block, JVM_NMETHOD_PCS, INT);
    blob->pcs_end = data + member(block, JVM_NMETHOD_PCS_END, INT);
    blob->scopes = place(block, JVM_NMETHOD_SCOPES, compact, data);
    blob->metadata = compact ? member(block, JVM_NMETHOD_METADATA, WORD) +
                                   member(block, JVM_BLOB_RELOCATION_SIZE, INT)
                             : blob->start + member(block, JVM_NMETHOD_METADATA, INT);
}

bool jvm_read_blob(const JvmTarget *target, uint64_t start, JvmBlob *blob) {
    const bool compact = target->layout.version.compact_blobs;
    JvmBlock block;
    if (!read_block(target, start, &block) || !is_used(&block))
        return false;
    *blob = (JvmBlob){start, .kind = JVM_BLOB_STUB};
    jvm_read_string(target->process, member(&block, JVM_BLOB_NAME, WORD), blob->name,
                    sizeof blob->name);
    for (size_t i = 0; i < LENGTH(kinds); i++)
        if (text_starts_with(blob->name, kinds[i].prefix))
            blob->kind = kinds[i].kind;
    const uint64_t words = member(&block, JVM_BLOB_FRAME_WORDS, INT);
    blob->identity = identify(&block, blob);
    blob->code = place(&block, JVM_BLOB_CODE, compact, start);
    blob->frame_size = words < FRAME_WORDS_MAX ? words * WORD : 0;
    if (jvm_blob_is_method(blob))
        take_method(&block, compact, blob);
    return *blob->name;
}

bool jvm_blob_is_gone(const JvmTarget *target, const JvmBlob *blob) {
    JvmBlock block;
    if (!read_block(target, blob->start, &block))
        return false;
    const JvmBlobIdentity identity = identify(&block, blob);
    return !is_used(&block) || memcmp(&identity, &blob->identity, sizeof identity) != 0;
}
