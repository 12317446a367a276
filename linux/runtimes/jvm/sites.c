#include "runtimes/jvm/sites.h"

#include "base/alloc.h"

#include <stdio.h>
#include <stdlib.h>

enum {
    WORD = sizeof(uint64_t),
    INT = sizeof(int32_t),
    CALL_SIZE_MAX = 13,
    CACHE_BYTES_MAX = 8 << 20,
};

void jvm_sites_free(JvmSites *sites) {
    if (sites->decoder)
        sites->decoder->close(sites->decoder);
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

/* The scope of the loop that the instruction is in; or 0. */
static uint64_t find_loop_scope(JvmSites *sites, JvmKnownBlob *known, uint64_t address) {
    if (!sites->tried_decoder) {
        Error error;
        sites->decoder = instruction_decoder_open(INSTRUCTIONS_X86_64, &error);
        sites->tried_decoder = true;
    }
    if (sites->decoder && !known->has_loops_listed) {
        JvmScopeRange *loops =
            jvm_find_loop_scopes(sites->methods, sites->decoder, &known->blob, &known->loop_count);
        known->loops = loops ? keep(sites, loops, known->loop_count * sizeof *loops) : NULL;
        known->has_loops_listed = true;
        free(loops);
    }
    for (size_t i = 0; known->loops && i < known->loop_count; i++)
        if (address >= known->loops[i].start && address < known->loops[i].end)
            return known->loops[i].scope;
    return 0;
}

/* By default only calls and polls are described. The nearest of those may be in quite another
 * inlined method, so it says nothing about an instruction unless a loop joins the two. */
static uint64_t find_site_scope(JvmSites *sites, JvmSite *site, uint64_t address,
                                bool is_return_address) {
    const JvmTarget *target = sites->methods->target;
    const JvmBlob *blob = &site->known->blob;
    bool exact = false;
    if (blob->kind == JVM_BLOB_WRAPPER)
        return 0;
    if (is_return_address || target->layout.describes_all_code) {
        /* An instruction is described by the address of its end. */
        const uint64_t scope = jvm_find_scope(target, blob, address + !is_return_address, &exact);
        site->described = exact && is_return_address;
        if (exact || target->layout.describes_all_code)
            return scope;
    }
    return find_loop_scope(sites, site->known, address);
}

static uint32_t name_method(JvmSites *sites, JvmSite *site, uint64_t address,
                            bool is_return_address, JvmPlace places[JVM_INLINE_DEPTH_MAX]) {
    const JvmBlob *blob = &site->known->blob;
    JvmMethod *method = jvm_method(sites->methods, blob->method);
    if (!method)
        return 0;
    site->selector = method->selector;
    const uint64_t scope = find_site_scope(sites, site, address, is_return_address);
    const uint32_t count = jvm_read_scopes(sites->methods, blob, scope, places);
    if (count || site->described)
        return count;
    places[0] = jvm_method_place(sites->methods, method, JVM_NO_INDEX);
    return 1;
}

static CodeAddress *name_stub(RuntimeProcess *process, const JvmBlob *blob) {
    char name[sizeof blob->name + sizeof "[]"];
    snprintf(name, sizeof name, "[%s]", blob->name);
    return runtime_frame(process, &(Location){name, OBJECT_JAVA, .source = ""});
}

static JvmSite *read_site(JvmSites *sites, uint64_t address, bool is_return_address) {
    RuntimeProcess *process = sites->methods->target->process;
    JvmSite site = {.known = find_blob(sites, address), .place_count = 1};
    uint8_t code[CALL_SIZE_MAX + JVM_SITE_CODE_SIZE];
    if (!site.known || !runtime_read(process, address - CALL_SIZE_MAX, code, sizeof code))
        return NULL;
    memcpy(site.code, code + CALL_SIZE_MAX, sizeof site.code);
    if (is_return_address)
        take_call(&site, address, code);
    JvmPlace places[JVM_INLINE_DEPTH_MAX];
    if (jvm_blob_is_method(&site.known->blob))
        site.place_count = name_method(sites, &site, address, is_return_address, places);
    else
        places[0] = (JvmPlace){name_stub(process, &site.known->blob), JVM_ANY_SELECTOR};
    if (!site.place_count)
        return NULL;
    site.places = keep(sites, places, site.place_count * sizeof *places);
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
