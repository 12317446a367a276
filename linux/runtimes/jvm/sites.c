#include "runtimes/jvm/sites.h"

#include "base/alloc.h"
#include "runtimes/jvm/numbers.h"

#include <stdio.h>

enum {
    WORD = sizeof(uint64_t),
    INT = sizeof(int32_t),
    CALL_SIZE_MAX = 13,
    CACHE_BYTES_MAX = 8 << 20,
};

void jvm_sites_free(JvmSites *sites) {
    arena_free(&sites->arena);
    map_free(&sites->blobs);
    for (size_t i = 0; i < LENGTH(sites->sites); i++)
        map_free(&sites->sites[i]);
    *sites = (JvmSites){sites->methods, .heaps = sites->heaps};
}

void jvm_sites_begin(JvmSites *sites, double sampled_at, double now) {
    if (sites->bytes > CACHE_BYTES_MAX)
        jvm_sites_free(sites);
    sites->sampled_at = sampled_at;
    sites->now = now;
}

static void *keep(JvmSites *sites, const void *item, size_t size) {
    sites->bytes += size;
    return arena_copy(&sites->arena, item, size);
}

static bool is_current(const JvmSites *sites, JvmKnownBlob *known) {
    if (!known->gone && known->checked_at < sites->sampled_at) {
        known->gone = jvm_blob_is_gone(sites->methods->target, &known->blob);
        known->checked_at = sites->now;
    }
    return !known->gone;
}

static JvmKnownBlob *find_blob(JvmSites *sites, uint64_t address) {
    const JvmTarget *target = sites->methods->target;
    const JvmHeap *heap = jvm_find_heap(&sites->heaps, address);
    const uint64_t start = heap ? jvm_find_blob(target, heap, address) : 0;
    JvmKnownBlob *known = map_get(&sites->blobs, start);
    if (!known || !is_current(sites, known)) {
        JvmKnownBlob fresh = {.checked_at = sites->now};
        if (!start || !jvm_read_blob(target, start, &fresh.blob))
            return NULL;
        known = keep(sites, &fresh, sizeof fresh);
        map_put(&sites->blobs, start, known);
    }
    return jvm_blob_has(&known->blob, address) ? known : NULL;
}

/* HotSpot's code calls by a displacement, or through a register that it has often just loaded. */
static void take_call(JvmSite *site, uint64_t address, const uint8_t before[CALL_SIZE_MAX]) {
    enum { CALL_NEAR = 0xE8, CALL_INDIRECT = 0xFF, BY_REGISTER = 0xD0, REGISTER_BITS = 7 };
    static const char load_r10[] = "\x49\xBA";
    static const char call_r10[] = "\x41\xFF\xD2";
    const uint8_t *end = before + CALL_SIZE_MAX;
    int32_t displacement = 0;
    memcpy(&displacement, end - INT, INT);
    if (memcmp(before, load_r10, 2) == 0 && memcmp(end - 3, call_r10, 3) == 0)
        memcpy(&site->call_target, before + 2, WORD);
    else if (end[-1 - INT] == CALL_NEAR)
        site->call_target = address + (uint64_t)displacement;
    site->follows_call = site->call_target ||
                         (end[-2] == CALL_INDIRECT && (end[-1] & ~REGISTER_BITS) == BY_REGISTER);
}

/* The offset of the innermost scope of the first described instruction from `address` on; or 0.
 * `exact` says whether that instruction is at the address itself. */
static uint64_t find_scope(const JvmTarget *target, const JvmBlob *blob, uint64_t address,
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
 * plus 1. Returns how many frames there are; or 0 unless they end in the blob's own method. */
static uint32_t read_scopes(JvmMethods *methods, const JvmBlob *blob, uint64_t scope,
                            CodeAddress *frames[JVM_INLINE_DEPTH_MAX]) {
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
        frames[count++] = jvm_method_frame(methods, method, index);
        if (!scope)
            return address == blob->method ? count : 0;
    }
    return 0;
}

/* By default only calls and safepoints are described. The nearest of those may be in quite another
 * inlined method, so any other instruction is given to the compiled method itself. */
static uint32_t name_method(JvmMethods *methods, JvmSite *site, uint64_t address,
                            bool is_return_address, CodeAddress *frames[JVM_INLINE_DEPTH_MAX]) {
    const JvmBlob *blob = &site->known->blob;
    const bool all_described = methods->target->layout.describes_all_code;
    if (is_return_address || all_described) {
        bool exact = false;
        /* An instruction is described by the address of its end. */
        const uint64_t scope =
            find_scope(methods->target, blob, address + !is_return_address, &exact);
        site->described = exact && is_return_address;
        const uint32_t count =
            exact || all_described ? read_scopes(methods, blob, scope, frames) : 0;
        if (count || site->described)
            return count;
    }
    JvmMethod *method = jvm_method(methods, blob->method);
    if (!method)
        return 0;
    frames[0] = jvm_method_frame(methods, method, JVM_NO_INDEX);
    return 1;
}

static CodeAddress *name_stub(RuntimeProcess *process, const JvmBlob *blob) {
    char name[sizeof blob->name + sizeof "[]"];
    snprintf(name, sizeof name, "[%s]", blob->name);
    return runtime_frame(process, &(Location){name, OBJECT_JAVA, .source = ""});
}

static JvmSite *read_site(JvmSites *sites, uint64_t address, bool is_return_address) {
    RuntimeProcess *process = sites->methods->target->process;
    JvmSite site = {.known = find_blob(sites, address), .frame_count = 1};
    uint8_t code[CALL_SIZE_MAX + JVM_SITE_CODE_SIZE];
    if (!site.known || !runtime_read(process, address - CALL_SIZE_MAX, code, sizeof code))
        return NULL;
    memcpy(site.code, code + CALL_SIZE_MAX, sizeof site.code);
    if (is_return_address)
        take_call(&site, address, code);
    CodeAddress *frames[JVM_INLINE_DEPTH_MAX];
    if (jvm_blob_is_method(&site.known->blob))
        site.frame_count = name_method(sites->methods, &site, address, is_return_address, frames);
    else
        frames[0] = name_stub(process, &site.known->blob);
    if (!site.frame_count)
        return NULL;
    site.frames = keep(sites, frames, site.frame_count * sizeof(CodeAddress *));
    return keep(sites, &site, sizeof site);
}

const JvmSite *jvm_site(JvmSites *sites, uint64_t address, bool is_return_address) {
    Map *by_address = &sites->sites[is_return_address];
    JvmSite *site = map_get(by_address, address);
    if (site && is_current(sites, site->known))
        return site;
    site = read_site(sites, address, is_return_address);
    if (site)
        map_put(by_address, address, site);
    return site;
}
