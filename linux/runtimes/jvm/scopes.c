#include "runtimes/jvm/scopes.h"

#include "base/alloc.h"
#include "runtimes/jvm/loops.h"
#include "runtimes/jvm/numbers.h"

#include <stdlib.h>

enum { WORD = sizeof(uint64_t), INT = sizeof(int32_t), PCS_SIZE_MAX = 1 << 18 };

uint64_t jvm_find_scope(const JvmTarget *target, const JvmBlob *blob, uint64_t address,
                        bool *exact) {
    const uint64_t size = target->layout.items[JVM_PC_SIZE];
    const uint64_t count = size ? (uint32_t)(blob->pcs_end - blob->pcs) / size : 0;
    const int64_t wanted = (int64_t)(address - blob->code);
    uint64_t low = 0;
    *exact = false;
    for (uint64_t high = count; low < high;) {
        const uint64_t middle = (low + high) / 2;
        const int32_t offset =
            (int32_t)jvm_member(target, blob->pcs + middle * size, JVM_PC_OFFSET, INT);
        if (offset < wanted) {
            low = middle + 1;
        } else {
            high = middle;
            *exact = offset == wanted;
        }
    }
    return low < count ? jvm_member(target, blob->pcs + low * size, JVM_PC_SCOPE, INT) : 0;
}

/* A scope starts with the offset of its caller's, the number of its method, and its bytecode index
 * plus 1. The last must be that of the blob's own method. */
uint32_t jvm_read_scopes(JvmMethods *methods, const JvmBlob *blob, uint64_t scope,
                         JvmPlace places[JVM_INLINE_DEPTH_MAX]) {
    enum { SCOPE_SIZE_MAX = 15 };
    const JvmTarget *target = methods->target;
    for (uint32_t count = 0; scope && count < JVM_INLINE_DEPTH_MAX;) {
        JvmStream stream = jvm_stream(target, blob->scopes + scope, SCOPE_SIZE_MAX);
        scope = jvm_stream_unsigned(&stream);
        const uint64_t number = jvm_stream_unsigned(&stream);
        const int32_t index = (int32_t)(jvm_stream_unsigned(&stream) - 1);
        const uint64_t address =
            jvm_read_number(target->process, blob->metadata + (number - 1) * WORD, WORD);
        JvmMethod *method = number && !stream.failed ? jvm_method(methods, address) : NULL;
        if (!method)
            return 0;
        places[count++] = jvm_method_place(methods, method, index);
        if (!scope)
            return address == blob->method ? count : 0;
    }
    return 0;
}

/* For free(); NULL if it is empty, too large or cannot be read. */
static char *read_range(const JvmTarget *target, uint64_t start, uint64_t end, size_t size_max) {
    char *bytes = end - start - 1 < size_max ? alloc_array(end - start, 1) : NULL;
    if (bytes && runtime_read(target->process, start, bytes, end - start))
        return bytes;
    free(bytes);
    return NULL;
}

/* Frames are interned, so their addresses stand for them. */
static uint64_t hash_scope(JvmMethods *methods, const JvmBlob *blob, uint64_t scope) {
    JvmPlace places[JVM_INLINE_DEPTH_MAX];
    const uint32_t count = jvm_read_scopes(methods, blob, scope, places);
    uint64_t hash = 0;
    for (uint32_t i = 0; i < count; i++)
        hash = (hash + (uintptr_t)places[i].frame) * 0x9E3779B97F4A7C15;
    return hash;
}

/* A described instruction is a poll, or else is taken to follow a call. False if the polls are too
 * many. */
static bool list_polls(JvmMethods *methods, const JvmBlob *blob, Bytes pcs, JvmListing *listing,
                       bool *after_call, uint32_t scopes[JVM_POLLS_MAX]) {
    const uint64_t *items = methods->target->layout.items;
    const uint64_t count = items[JVM_PC_SIZE] ? pcs.size / items[JVM_PC_SIZE] : 0;
    for (uint64_t i = 0; i < count; i++) {
        uint32_t offset = 0;
        uint32_t scope = 0;
        bytes_item(pcs, i * items[JVM_PC_SIZE] + items[JVM_PC_OFFSET], 0, &offset, sizeof offset);
        bytes_item(pcs, i * items[JVM_PC_SIZE] + items[JVM_PC_SCOPE], 0, &scope, sizeof scope);
        offset -= (uint32_t)(blob->prologue_end - blob->code);
        if (offset > listing->code.size)
            continue;
        after_call[offset] = true;
        if (!jvm_is_poll(bytes_from(listing->code, offset)))
            continue;
        if (listing->poll_count == JVM_POLLS_MAX)
            return false;
        scopes[listing->poll_count] = scope;
        listing->polls[listing->poll_count++] = (JvmPoll){offset, hash_scope(methods, blob, scope)};
    }
    return true;
}

/* The prologue is left out, since the JVM overwrites a part of it when it retires a method. */
JvmScopeRange *jvm_find_loop_scopes(JvmMethods *methods, InstructionDecoder *decoder,
                                    const JvmBlob *blob, size_t *count) {
    const uint64_t start = blob->prologue_end;
    char *code = read_range(methods->target, start, blob->body_end, JVM_LOOP_CODE_MAX);
    char *pcs = read_range(methods->target, blob->pcs, blob->pcs_end, PCS_SIZE_MAX);
    const size_t size = code ? blob->body_end - start : 0;
    bool *after_call = alloc_array(size + 1, sizeof *after_call);
    JvmListing listing = {{code, size}, .after_call = after_call};
    uint32_t scopes[JVM_POLLS_MAX] = {0};
    JvmLoopRange *loops = NULL;
    *count = 0;
    if (code && pcs &&
        list_polls(methods, blob, (Bytes){pcs, blob->pcs_end - blob->pcs}, &listing, after_call,
                   scopes) &&
        listing.poll_count)
        loops = jvm_find_loops(decoder, &listing, count);
    JvmScopeRange *ranges = loops ? alloc_array(*count, sizeof *ranges) : NULL;
    for (size_t i = 0; loops && i < *count; i++)
        ranges[i] =
            (JvmScopeRange){start + loops[i].start, start + loops[i].end, scopes[loops[i].poll]};
    free(loops);
    free(after_call);
    free(pcs);
    free(code);
    return ranges;
}
