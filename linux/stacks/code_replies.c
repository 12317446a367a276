#include "stacks/code_replies.h"

#include <fnmatch.h>
#include <inttypes.h>
#include <stdio.h>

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

/* The array is reused, since only JIT code is named again, and that has one frame. */
static void set_frames(CodeAddress *address, const CodeFrame *frames, uint32_t count) {
    if (address->frames)
        address->frames[0] = frames[0];
    else
        address->frames = arena_copy(&address->object->names.arena, frames, count * sizeof *frames);
    address->frame_count = count;
    address->known = true;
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
        frames[0].location = code_add_location(object, location, offset);
    uint32_t count = 1;
    while (at < reply->length && count < INLINE_DEPTH_MAX) {
        location = (Location){.name = take_text(reply, &at), .inlined = true};
        location.source = take_text(reply, &at);
        if (*location.name)
            frames[count++].location = code_add_location(object, location, "");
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
    const Location *location =
        *name ? code_add_location(jit, (Location){.name = name, .source = ""}, "")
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
    object->references--;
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
        code_add_version(code, object);
    } else {
        object->checked_until = object->checking_until;
        object->written_at = reply->written_at;
    }
}
