#include "stacks/code_cache.h"

#include "base/text.h"
#include "runtimes/reader.h"

#include <stdlib.h>
#include <string.h>

enum { SWEEPS_KEPT = 3 };

static void request_about(CodeCache *code, RequestType type, ProgramKey process, CodeObject *object,
                          CodeAddress *address) {
    object->references++;
    request_queue_push(&code->wanted, (PendingRequest){type, process, object, .address = address});
}

const Location *code_add_location(CodeObject *object, Location location, const char *suffix) {
    static const char deleted[] = " (deleted)";
    char *name = NULL;
    if (!*location.name) {
        const char *file = text_base_name(object->path);
        const size_t length = strlen(file) - (text_ends_with(file, deleted) ? strlen(deleted) : 0);
        location.name = name = alloc_format("%.*s%s", (int)length, file, suffix);
    }
    location.object = object->path;
    location.kind = object->kind == OBJECT_KERNEL ? FUNCTION_KERNEL : FUNCTION_USER;
    const Location *own =
        stack_table_location(location.catch_all ? &object->table : &object->names, &location);
    free(name);
    return own;
}

static CodeObject *add_object(CodeCache *code, ObjectKind kind, const char *path) {
    if (code->object_count == CODE_OBJECTS_MAX) {
        code->notices |= NOTICE_TOO_MUCH;
        return NULL;
    }
    CodeObject *object = alloc_array(1, sizeof *object);
    *object = (CodeObject){
        .kind = kind,
        .number = code->last_number++,
        .runtime = kind == OBJECT_FILE ? runtime_of_file(path) : RUNTIME_NONE,
        .catch_all = {.object = object, .rule = {.kind = RULE_TABLE, .cfa.base = BASE_UNKNOWN}},
        .used_in = code->sweep,
    };
    object->path = stack_table_text(&object->table, path);
    const Location rest = {.name = "", .source = "", .catch_all = true};
    const CodeFrame frame = {.location =
                                 code_add_location(object, rest, kind == OBJECT_FILE ? "+?" : "")};
    object->catch_all.frames = arena_copy(&object->table.arena, &frame, sizeof frame);
    object->catch_all.frame_count = 1;
    object->catch_all.known = true;
    code->objects = alloc_reserve(code->objects, &code->object_capacity, code->object_count + 1,
                                  sizeof(CodeObject *));
    code->objects[code->object_count++] = object;
    return object;
}

static bool is_same_object(const void *value, const void *wanted) {
    const CodeObject *a = value;
    const CodeObject *b = wanted;
    return !a->successor && a->kind == b->kind && file_identity_equal(a->identity, b->identity) &&
           strcmp(a->path, b->path) == 0;
}

static uint64_t object_key(const CodeCache *code, const CodeObject *like) {
    return map_probe(&code->mapped_objects, map_hash_text(like->path) + like->identity.inode,
                     is_same_object, like);
}

static CodeObject *find_object(CodeCache *code, ObjectKind kind, const char *path,
                               FileIdentity identity) {
    const uint64_t key = object_key(code, &(CodeObject){kind, .path = path, .identity = identity});
    CodeObject *object = map_get(&code->mapped_objects, key);
    if (!object && (object = add_object(code, kind, path))) {
        object->identity = identity;
        map_put(&code->mapped_objects, key, object);
    }
    return object ? object : code->unknown;
}

void code_init(CodeCache *code) {
    *code = (CodeCache){0};
    code->unknown = add_object(code, OBJECT_OPAQUE, "[unknown]");
    code->kernel = add_object(code, OBJECT_KERNEL, "[kernel]");
    code->anonymous = add_object(code, OBJECT_OPAQUE, "[jit]");
    code->gap = add_object(code, OBJECT_OPAQUE, "[missing frames]");
    for (size_t i = 0; i < code->object_count; i++)
        code->objects[i]->references = 1;
}

static void free_object(CodeObject *object) {
    runtime_process_free(object->reading);
    map_free(&object->addresses);
    stack_table_free(&object->names);
    stack_table_free(&object->table);
    free(object);
}

void code_free(CodeCache *code) {
    for (size_t i = 0; i < code->object_count; i++)
        free_object(code->objects[i]);
    for (Runtime runtime = RUNTIME_NONE; runtime < RUNTIME_COUNT; runtime++)
        if (code->runtimes[runtime].shared)
            runtime_reader(runtime)->end(&code->runtimes[runtime]);
    free(code->objects);
    map_free(&code->mapped_objects);
    map_free(&code->jit_objects);
}

CodeObject *code_object(CodeCache *code, const Mapping *mapping) {
    char *path = alloc_substring(mapping->path, mapping->path_length);
    /* A 32-bit program has another vDSO than ours. */
    const bool own_vdso = strcmp(path, "[vdso]") == 0 && mapping->start > UINT32_MAX;
    const ObjectKind kind = *path == '/' ? OBJECT_FILE : own_vdso ? OBJECT_VDSO : OBJECT_OPAQUE;
    CodeObject *object = mapping_is_anonymous(mapping)
                             ? code->anonymous
                             : find_object(code, kind, path, mapping->identity);
    free(path);
    code_mark(code, object);
    if (mapping->time > object->last_mapped_at)
        object->last_mapped_at = mapping->time;
    return object;
}

CodeObject *code_version(CodeCache *code, CodeObject *object, uint64_t mapped_at,
                         ProgramKey process) {
    while (object->successor && mapped_at > object->checked_until)
        object = object->successor;
    if (object->kind != OBJECT_FILE || mapped_at <= object->checked_until)
        return object;
    if (object->checking_until <= object->checked_until) {
        object->checking_until = object->last_mapped_at;
        request_about(code, REQUEST_FILE, process, object, NULL);
    }
    return NULL;
}

void code_add_version(CodeCache *code, CodeObject *file) {
    file->successor = code->unknown; /* So that the search passes over the old version. */
    file->successor = find_object(code, OBJECT_FILE, file->path, file->identity);
    file->successor->last_mapped_at = file->last_mapped_at;
}

CodeObject *code_jit_object(CodeCache *code, ProgramKey process) {
    CodeObject *object = map_get(&code->jit_objects, process.serial);
    if (!object && (object = add_object(code, OBJECT_JIT, "[jit]"))) {
        object->process = process;
        object->shown = true;
        map_put(&code->jit_objects, process.serial, object);
    }
    return object;
}

CodeAddress *code_address(CodeCache *code, CodeObject *object, uint64_t offset,
                          ProgramKey process) {
    CodeAddress *address = map_get(&object->addresses, offset);
    /* In JIT code, another function can take an address over. */
    if (address && (!address->known || address->map_version == object->map_version))
        return address;
    if (object->kind == OBJECT_OPAQUE)
        return &object->catch_all;
    if (address ? object->names.location_count >= CODE_ADDRESSES_MAX
                : code->address_count == CODE_ADDRESSES_MAX) {
        code->notices |= NOTICE_TOO_MUCH;
        return &object->catch_all;
    }
    if (!address) {
        code->address_count++;
        address = arena_copy(&object->names.arena, &(CodeAddress){object, .offset = offset},
                             sizeof *address);
        map_put(&object->addresses, offset, address);
    }
    address->known = false;
    request_about(code, REQUEST_ADDRESS, process, object, address);
    return address;
}

bool code_describe(CodeCache *code, CodeObject *file, uint64_t offset, ProgramKey process) {
    if (file->description_state == DESCRIPTION_UNASKED) {
        const CodeAddress place = {file, .offset = offset};
        file->description_state = DESCRIPTION_ASKED;
        request_about(code, REQUEST_RUNTIME, process, file,
                      arena_copy(&file->table.arena, &place, sizeof place));
    }
    return file->description_state == DESCRIPTION_READ;
}

RuntimeProcess *code_runtime_process(const CodeCache *code, ProgramKey process) {
    const CodeObject *jit = map_get(&code->jit_objects, process.serial);
    return jit && jit->reading && jit->reading->state ? jit->reading : NULL;
}

void code_check_perf_maps(CodeCache *code, bool all) {
    for (size_t i = 0; i < code->jit_objects.capacity; i++) {
        CodeObject *jit = code->jit_objects.slots[i].value;
        if (!jit || jit->checking || !(jit->sampled || (all && !jit->ended)))
            continue;
        jit->sampled = jit->searched = false;
        jit->checking = true;
        request_about(code, REQUEST_PERF_MAP, jit->process, jit, NULL);
    }
}

void code_mark(const CodeCache *code, CodeObject *object) {
    for (; object; object = object->successor)
        object->used_in = code->sweep;
}

static ProfileNotices notices_of(const CodeObject *object) {
    const ProfileNotices unnamed =
        object->notices & NOTICE_NO_PERF_MAP ? object->unnamed_notices : 0;
    return object->shown ? (object->notices & ~(ProfileNotices)NOTICE_NO_PERF_MAP) | unnamed : 0;
}

void code_sweep(CodeCache *code) {
    for (size_t i = 0; i < code->object_count; i++)
        if (code->objects[i]->references)
            code_mark(code, code->objects[i]);
    map_clear(&code->mapped_objects);
    size_t kept = 0;
    for (size_t i = 0; i < code->object_count; i++) {
        CodeObject *object = code->objects[i];
        if (code->sweep - object->used_in < SWEEPS_KEPT) {
            code->objects[kept++] = object;
            if (object->kind != OBJECT_JIT && !object->successor)
                map_put(&code->mapped_objects, object_key(code, object), object);
            continue;
        }
        map_remove(&code->jit_objects, object->process.serial);
        request_queue_push(&code->wanted, (PendingRequest){REQUEST_FORGET, object->process,
                                                           .forgotten = object->number});
        code->notices |= notices_of(object);
        code->address_count -= object->addresses.count;
        free_object(object);
    }
    code->object_count = kept;
    code->sweep++;
}

/* The cache itself holds the kernel. NULL if no object that is free to be emptied has addresses. */
static CodeObject *fullest_object(const CodeCache *code) {
    CodeObject *fullest = NULL;
    for (size_t i = 0; i < code->object_count; i++) {
        CodeObject *object = code->objects[i];
        if (object->references == (object == code->kernel) &&
            object->addresses.count > (fullest ? fullest->addresses.count : 0))
            fullest = object;
    }
    return fullest;
}

void code_trim(CodeCache *code, size_t limit) {
    /* Emptying a small object while a large one is held would gain little. */
    for (CodeObject *object; code->address_count > limit && (object = fullest_object(code)) &&
                             object->addresses.count * code->object_count >= code->address_count;) {
        code->address_count -= object->addresses.count;
        map_free(&object->addresses);
        stack_table_free(&object->names);
    }
}

/* Each runtime gets one piece of advice, about its process with the most sampled addresses. */
ProfileNotices code_notices(const CodeCache *code, Buffer *advice) {
    ProfileNotices notices = code->notices;
    const CodeObject *lacking[RUNTIME_COUNT] = {0};
    for (size_t i = 0; i < code->object_count; i++) {
        const CodeObject *object = code->objects[i];
        const CodeObject *other = lacking[object->runtime];
        notices |= notices_of(object);
        if (object->notices & NOTICE_NO_PERF_MAP && !code_runtime_process(code, object->process) &&
            (!other || other->addresses.count < object->addresses.count))
            lacking[object->runtime] = object;
    }
    for (Runtime runtime = RUNTIME_NONE + 1; runtime < RUNTIME_COUNT; runtime++) {
        runtime_describe_status(runtime, &code->runtimes[runtime], advice);
        if (lacking[runtime])
            runtime_advise(runtime, lacking[runtime]->process.pid, advice);
    }
    return notices;
}
