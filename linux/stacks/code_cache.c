#include "stacks/code_cache.h"

#include "base/text.h"
#include "runtimes/reader.h"

#include <fnmatch.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { SWEEPS_KEPT = 3 };

static const struct {
    FunctionKind kind;
    const char *pattern;
    FunctionRole role;
} roles[] = {
    {FUNCTION_USER, "main", ROLE_ENTRY},
    {FUNCTION_USER, "start_thread", ROLE_ENTRY},
    {FUNCTION_USER, "_start", ROLE_OUTERMOST},
    {FUNCTION_USER, "_dl_start_user", ROLE_OUTERMOST},
    {FUNCTION_USER, "runtime.goexit", ROLE_OUTERMOST},
    {FUNCTION_USER, "runtime.goexit.abi0", ROLE_OUTERMOST},
    {FUNCTION_USER, "runtime.mstart", ROLE_OUTERMOST},
    {FUNCTION_USER, "runtime.mstart.abi0", ROLE_OUTERMOST},
    {FUNCTION_USER, "runtime.mcall", ROLE_OUTERMOST},
    {FUNCTION_KERNEL, "schedule", ROLE_SCHEDULER},
    {FUNCTION_KERNEL, "__schedule", ROLE_SCHEDULER},
    {FUNCTION_KERNEL, "*perf_event_task_sched_out*", ROLE_SCHEDULER},
    {FUNCTION_KERNEL, "prepare_task_switch*", ROLE_SCHEDULER},
};

void request_queue_push(RequestQueue *queue, PendingRequest request) {
    PendingRequest *copy = alloc_copy(&request, 1, sizeof request);
    if (queue->length++)
        queue->last->next = copy;
    else
        queue->first = copy;
    queue->last = copy;
}

PendingRequest request_queue_pop(RequestQueue *queue) {
    const PendingRequest request = *queue->first;
    free(queue->first);
    queue->first = request.next;
    queue->length--;
    return request;
}

static void request_about(CodeCache *code, RequestType type, ProgramKey process, CodeObject *object,
                          CodeAddress *address) {
    object->holders++;
    request_queue_push(&code->wanted, (PendingRequest){type, process, object, .address = address});
}

/* Interns a location in an object. With no name it is called after the file, with `suffix`. */
static const Location *add_location(CodeObject *object, Location location, const char *suffix) {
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

/* The array is reused, since only JIT code is named again, and that has one frame. */
static void set_frames(CodeAddress *address, const CodeFrame *frames, uint32_t count) {
    if (address->frames)
        address->frames[0] = frames[0];
    else
        address->frames = arena_copy(&address->object->names.arena, frames, count * sizeof *frames);
    address->frame_count = count;
    address->known = true;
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
                                 add_location(object, rest, kind == OBJECT_FILE ? "+?" : "")};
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
        code->objects[i]->holders = 1;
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

static const char *take_text(const SymbolReply *reply, size_t *at) {
    const char *text = *at < reply->length ? reply->text + *at : "";
    *at += strlen(text) + 1;
    return text;
}

static void name_address(CodeAddress *address, const SymbolReply *reply) {
    CodeObject *object = address->object;
    CodeFrame frames[INLINE_DEPTH_MAX] = {{object->catch_all.frames[0].location, NULL, 0}};
    char offset[32];
    snprintf(offset, sizeof offset, "+0x%" PRIx64, reply->start);
    size_t at = 0;
    Location location = {.name = take_text(reply, &at), .start = reply->start};
    location.source = take_text(reply, &at);
    if (*location.name || object->kind != OBJECT_KERNEL)
        frames[0].location = add_location(object, location, offset);
    uint32_t count = 1;
    while (at < reply->length && count < INLINE_DEPTH_MAX) {
        location = (Location){.name = take_text(reply, &at), .inlined = true};
        location.source = take_text(reply, &at);
        if (*location.name)
            frames[count++].location = add_location(object, location, "");
    }
    set_frames(address, frames, count);
    for (size_t i = 0; i < LENGTH(roles); i++)
        if (roles[i].kind == frames[0].location->kind &&
            fnmatch(roles[i].pattern, frames[0].location->name, 0) == 0)
            address->role = roles[i].role;
    address->outside_functions = reply->outside_functions && object->kind == OBJECT_FILE;
    object->notices |= reply->notices;
}

/* A perf map can appear later. Until then the address has an ID, by which the name that it gets
 * then reaches the samples that came before. */
static void name_jit_address(CodeCache *code, CodeAddress *address, const char *name,
                             SampleSet *set) {
    CodeObject *jit = address->object;
    const uint64_t id = address->frames ? address->frames[0].location->jit_id : 0;
    Location unnamed = *address->unnamed;
    unnamed.jit_id = id ? id : ++code->last_jit_id;
    const Location *location = *name ? add_location(jit, (Location){.name = name, .source = ""}, "")
                                     : stack_table_location(&jit->names, &unnamed);
    if (*name && id) {
        RESERVE(set->jit_names, set->jit_name_capacity, set->jit_name_count + 1);
        set->jit_names[set->jit_name_count++] =
            (JitName){id, stack_table_location(&set->table, location)};
    }
    set_frames(address, &(CodeFrame){.location = location}, 1);
    address->map_version = jit->map_version;
}

/* If the perf map has changed, each address that has no name is requested again. */
static void take_perf_map_state(CodeCache *code, CodeObject *jit, const SymbolReply *reply) {
    jit->ended = reply->ended;
    /* A map that was read and has been removed since needs no notice. */
    if (!jit->map_version || !(reply->notices & NOTICE_NO_PERF_MAP))
        jit->notices = reply->notices;
    if (!reply->map_version || jit->map_version == reply->map_version)
        return;
    jit->map_version = reply->map_version;
    for (size_t i = 0; i < jit->addresses.capacity; i++) {
        const CodeAddress *address = jit->addresses.slots[i].value;
        if (address && address->known && address->frames[0].location->jit_id)
            code_address(code, jit, address->offset, jit->process);
    }
}

void code_take_reply(CodeCache *code, const PendingRequest *request, const SymbolReply *reply,
                     SampleSet *set) {
    CodeObject *object = request->object;
    object->holders--;
    if (object->kind == OBJECT_JIT)
        take_perf_map_state(code, object, reply);
    if (request->type == REQUEST_PERF_MAP) {
        object->checking = false;
    } else if (request->type == REQUEST_RUNTIME) {
        object->description_state = DESCRIPTION_READ;
        object->description = (Bytes){
            arena_copy(&object->table.arena, reply->text, reply->length + 1), reply->length};
        object->link_shift = reply->start - request->address->offset;
    } else if (request->type == REQUEST_ADDRESS) {
        request->address->rule = reply->rule;
        if (object->kind == OBJECT_JIT)
            name_jit_address(code, request->address, reply->text, set);
        else
            name_address(request->address, reply);
    } else if (reply->overwritten) {
        object->successor = code->unknown; /* So that the search passes over the old version. */
        object->successor = find_object(code, OBJECT_FILE, object->path, object->identity);
        object->successor->last_mapped_at = object->last_mapped_at;
    } else {
        object->checked_until = object->checking_until;
        object->written_at = reply->written_at;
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
        if (code->objects[i]->holders)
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
        if (object->holders == (object == code->kernel) &&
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

/* There is one piece of advice for each runtime, about the process that was sampled in most places.
 */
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
