#include "stacks/code.h"

#include "base/alloc.h"
#include "base/text.h"

#include <fnmatch.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static const struct {
    FunctionKind kind;
    const char *pattern;
    Role role;
} roles[] = {
    {FUNCTION_USER, "main", ROLE_ENTRY},
    {FUNCTION_USER, "start_thread", ROLE_ENTRY},
    {FUNCTION_USER, "_start", ROLE_OUTERMOST},
    {FUNCTION_USER, "_dl_start_user", ROLE_OUTERMOST},
    {FUNCTION_USER, "runtime.goexit", ROLE_OUTERMOST},
    {FUNCTION_USER, "runtime.goexit.abi0", ROLE_OUTERMOST},
    {FUNCTION_USER, "runtime.mstart", ROLE_OUTERMOST},
    {FUNCTION_USER, "runtime.mstart.abi0", ROLE_OUTERMOST},
    {FUNCTION_KERNEL, "schedule", ROLE_SCHEDULER},
    {FUNCTION_KERNEL, "__schedule", ROLE_SCHEDULER},
    {FUNCTION_KERNEL, "*perf_event_task_sched_out*", ROLE_SCHEDULER},
    {FUNCTION_KERNEL, "prepare_task_switch*", ROLE_SCHEDULER},
};

/* The file's name, without what the kernel appends to that of a deleted one. */
static char *name_with_suffix(const char *path, const char *suffix) {
    static const char deleted[] = " (deleted)";
    const char *name = text_base_name(path);
    const size_t length = strlen(name) - (text_ends_with(name, deleted) ? strlen(deleted) : 0);
    return alloc_format("%.*s%s", (int)length, name, suffix);
}

/* Takes over `name`. */
static Function *add_function(Code *code, const Object *object, char *name) {
    Function *function = alloc_array(1, sizeof *function);
    *function = (Function){
        .id = (uint32_t)code->function_count,
        .kind = object->kind == OBJECT_KERNEL ? FUNCTION_KERNEL
                : *object->path               ? FUNCTION_USER
                                              : FUNCTION_MARKER,
        .object = object,
    };
    function->name = name;
    for (size_t i = 0; name && object->kind != OBJECT_OPAQUE && i < LENGTH(roles); i++)
        if (roles[i].kind == function->kind && fnmatch(roles[i].pattern, name, 0) == 0)
            function->role = roles[i].role;
    code->functions = alloc_reserve(code->functions, &code->function_capacity,
                                    code->function_count + 1, sizeof(Function *));
    return code->functions[code->function_count++] = function;
}

static Object *add_object(Code *code, ObjectKind kind, const char *path) {
    Object *object = alloc_array(1, sizeof *object);
    *object = (Object){
        .kind = kind,
        .number = (uint32_t)(code->objects.count + code->jit_objects.count),
        .path = alloc_string(path),
        .runtime = kind == OBJECT_FILE ? runtime_of_file(path) : RUNTIME_NONE,
        .rest = {.object = object,
                 .state = SITE_KNOWN,
                 .rule = {.kind = RULE_TABLE, .cfa.base = BASE_UNKNOWN},
                 .frame_count = 1,
                 .frames = alloc_array(1, sizeof(CodeFrame))},
    };
    if (kind == OBJECT_JIT) {
        object->rest.frames[0] = code->jit->rest.frames[0];
    } else {
        Function *rest =
            add_function(code, object, name_with_suffix(path, kind == OBJECT_FILE ? "+?" : ""));
        rest->role = ROLE_CATCH_ALL;
        object->rest.frames[0].function = rest;
    }
    return object;
}

typedef struct {
    ObjectKind kind;
    const char *path;
    FileIdentity identity;
} ObjectName;

static bool is_object(const void *value, const void *wanted) {
    const Object *object = value;
    const ObjectName *name = wanted;
    return !object->successor && object->kind == name->kind &&
           file_identity_equal(object->identity, name->identity) &&
           strcmp(object->path, name->path) == 0;
}

static Object *find_object(Code *code, ObjectKind kind, const char *path, FileIdentity identity) {
    const uint64_t key = map_probe(&code->objects, map_hash_text(path) + identity.inode, is_object,
                                   &(ObjectName){kind, path, identity});
    Object *object = map_get(&code->objects, key);
    if (object)
        return object;
    if (code->objects.count == CODE_OBJECTS_MAX) {
        code->caveats |= CAVEAT_TOO_MUCH;
        return code->unknown;
    }
    object = add_object(code, kind, path);
    object->identity = identity;
    map_put(&code->objects, key, object);
    return object;
}

void code_init(Code *code) {
    *code = (Code){0};
    code->unknown = find_object(code, OBJECT_OPAQUE, "[unknown]", (FileIdentity){0});
    code->kernel = find_object(code, OBJECT_KERNEL, "[kernel]", (FileIdentity){0});
    code->jit = find_object(code, OBJECT_OPAQUE, "[jit]", (FileIdentity){0});
    code->threads = find_object(code, OBJECT_OPAQUE, "[other threads]", (FileIdentity){0});
    code->labels = find_object(code, OBJECT_OPAQUE, "", (FileIdentity){0});
}

static void free_objects(Map *objects) {
    for (size_t i = 0; i < objects->capacity; i++) {
        Object *object = objects->slots[i].value;
        if (!object)
            continue;
        for (size_t j = 0; j < object->sites.capacity; j++)
            if (object->sites.slots[j].value)
                free(((Site *)object->sites.slots[j].value)->frames);
        map_free_values(&object->sites);
        map_free(&object->functions);
        free(object->rest.frames);
        free(object->path);
    }
    map_free_values(objects);
}

void code_free(Code *code) {
    free_objects(&code->objects);
    free_objects(&code->jit_objects);
    for (size_t i = 0; i < code->function_count; i++) {
        for (CodeLine *line = code->functions[i]->lines; line; line = line->next)
            free(line->source);
        free(code->functions[i]->name);
        free(code->functions[i]);
    }
    free(code->functions);
    map_free_values(&code->lines);
    errand_queue_free(&code->wanted);
}

/* Memory with no file behind it, under each name that the kernel gives such memory. */
static bool is_anonymous(const char *path) {
    static const char *const prefixes[] = {"//anon",    "[anon",          "[heap]", "[stack",
                                           "/dev/zero", "/anon_hugepage", "/SYSV",  "/memfd:"};
    for (size_t i = 0; i < LENGTH(prefixes); i++)
        if (text_starts_with(path, prefixes[i]))
            return true;
    return !*path;
}

Object *code_object(Code *code, const Mapping *mapping) {
    char *path = alloc_substring(mapping->path, mapping->path_length);
    /* A 32-bit program has another vDSO than ours. */
    const bool own_vdso = strcmp(path, "[vdso]") == 0 && mapping->start > UINT32_MAX;
    const ObjectKind kind = *path == '/' ? OBJECT_FILE : own_vdso ? OBJECT_VDSO : OBJECT_OPAQUE;
    Object *object =
        is_anonymous(path) ? code->jit : find_object(code, kind, path, mapping->identity);
    free(path);
    if (mapping->time > object->last_mapped_at)
        object->last_mapped_at = mapping->time;
    return object;
}

Object *code_jit_object(Code *code, SubjectKey process) {
    Object *object = map_get(&code->jit_objects, process.serial);
    if (!object && code->jit_objects.count == CODE_OBJECTS_MAX)
        return NULL;
    if (!object) {
        object = add_object(code, OBJECT_JIT, "[jit]");
        object->process = process;
        map_put(&code->jit_objects, process.serial, object);
    }
    return object;
}

Object *code_version(Code *code, Object *object, uint64_t mapped_at, SubjectKey process) {
    while (object->successor && mapped_at > object->checked_until)
        object = object->successor;
    if (object->kind != OBJECT_FILE || mapped_at <= object->checked_until)
        return object;
    if (object->checking_until <= object->checked_until) {
        object->checking_until = object->last_mapped_at;
        errand_queue_push(&code->wanted, (Errand){TOPIC_FILE, process, object, NULL, NULL});
    }
    return NULL;
}

void code_take_file_check(Code *code, Object *object, const Answer *answer) {
    if (!answer->overwritten) {
        object->checked_until = object->checking_until;
        object->written_at = answer->written_at;
        return;
    }
    object->successor = code->unknown; /* So that the search passes over it. */
    object->successor = find_object(code, OBJECT_FILE, object->path, object->identity);
    object->successor->last_mapped_at = object->last_mapped_at;
}

static void ask(Code *code, Site *site, SubjectKey process) {
    site->state = SITE_ASKED;
    errand_queue_push(&code->wanted, (Errand){TOPIC_ADDRESS, process, site->object, site, NULL});
}

Site *code_site(Code *code, Object *object, uint64_t offset, SubjectKey process) {
    Site *site = map_get(&object->sites, offset);
    if (site) {
        /* In JIT code an address can change hands. */
        if (site->state == SITE_KNOWN && site->map_version != object->map_version)
            ask(code, site, process);
        return site;
    }
    if (object->kind == OBJECT_OPAQUE)
        return &object->rest;
    if (code->site_count == CODE_SITES_MAX) {
        code->caveats |= CAVEAT_TOO_MUCH;
        return &object->rest;
    }
    code->site_count++;
    site = alloc_array(1, sizeof *site);
    *site = (Site){.object = object, .offset = offset, .unnamed = object->rest.frames[0].function};
    map_put(&object->sites, offset, site);
    ask(code, site, process);
    return site;
}

/* NULL past the limit. */
static Function *find_function(Code *code, Object *object, uint64_t key, const char *name) {
    Function *function = map_get(&object->functions, key);
    if (!function && code->function_count >= CODE_FUNCTIONS_MAX) {
        code->caveats |= CAVEAT_TOO_MUCH;
    } else if (!function) {
        char offset[32];
        snprintf(offset, sizeof offset, "+0x%" PRIx64, key);
        function = add_function(
            code, object, *name ? alloc_string(name) : name_with_suffix(object->path, offset));
        map_put(&object->functions, key, function);
    }
    return function;
}

static bool has_name(const void *function, const void *name) {
    return strcmp(((const Function *)function)->name, name) == 0;
}

static Function *find_named(Code *code, Object *object, const char *name) {
    return find_function(code, object,
                         map_probe(&object->functions, map_hash_text(name), has_name, name), name);
}

static bool has_source(const void *line, const void *source) {
    return strcmp(((const CodeLine *)line)->source, source) == 0;
}

static CodeFrame make_frame(Code *code, const Object *object, Function *function,
                            const char *source) {
    if (!function)
        return object->rest.frames[0];
    if (!*source)
        return (CodeFrame){function, NULL};
    const uint64_t key = map_probe(
        &code->lines, map_hash_text(source) + ((uint64_t)function->id << 32), has_source, source);
    CodeLine *line = map_get(&code->lines, key);
    if (!line) {
        line = alloc_array(1, sizeof *line);
        *line = (CodeLine){.source = alloc_string(source), .next = function->lines};
        map_put(&code->lines, key, function->lines = line);
    }
    return (CodeFrame){function, line};
}

static const char *take_text(const Answer *answer, size_t *at) {
    if (*at >= answer->length)
        return "";
    const char *text = answer->text + *at;
    *at += strlen(text) + 1;
    return text;
}

static size_t name_code(Code *code, Object *object, const Answer *answer, CodeFrame *frames) {
    size_t at = 0;
    const char *name = take_text(answer, &at);
    const bool nameless = !*name && object->kind == OBJECT_KERNEL;
    Function *function = nameless ? NULL : find_function(code, object, answer->start, name);
    frames[0] = make_frame(code, object, function, take_text(answer, &at));
    size_t count = 1;
    while (at < answer->length && count < INLINE_DEPTH_MAX) {
        name = take_text(answer, &at);
        const char *source = take_text(answer, &at);
        function = *name ? find_named(code, object, name) : NULL;
        if (function) {
            function->inlined = true;
            function->role = ROLE_INNER;
            frames[count++] = make_frame(code, object, function, source);
        }
    }
    return count;
}

/* A perf map can appear later, and then it names the samples that came before it too. */
static CodeFrame name_jit_code(Code *code, Site *site, const char *name) {
    const Function *named = *name ? find_named(code, code->jit, name) : NULL;
    if (!named && !site->stand_in && code->function_count < CODE_FUNCTIONS_MAX)
        site->stand_in = add_function(code, code->jit, NULL);
    if (site->stand_in)
        site->stand_in->alias = named ? named : site->unnamed;
    if (named)
        site->stand_in = NULL;
    return (CodeFrame){named ? named : site->stand_in ? site->stand_in : site->unnamed, NULL};
}

void code_take_answer(Code *code, Site *site, const Answer *answer) {
    Object *object = site->object;
    CodeFrame frames[INLINE_DEPTH_MAX];
    size_t count = 1;
    if (object->kind == OBJECT_JIT) {
        code_take_perf_map(code, object, answer);
        frames[0] = name_jit_code(code, site, answer->text);
    } else {
        object->caveats |= answer->caveats;
        count = name_code(code, object, answer, frames);
    }
    site->frames = alloc_resize(site->frames, count, sizeof *frames);
    memcpy(site->frames, frames, count * sizeof *frames);
    site->frame_count = (uint32_t)count;
    site->state = SITE_KNOWN;
    site->unclaimed = answer->unclaimed && object->kind == OBJECT_FILE;
    site->map_version = object->map_version;
    site->rule = answer->rule;
}

void code_watch_perf_maps(Code *code, bool all) {
    for (size_t i = 0; i < code->jit_objects.capacity; i++) {
        Object *jit = code->jit_objects.slots[i].value;
        if (!jit || jit->watched || !(jit->sampled || (all && !jit->ended)))
            continue;
        jit->sampled = false;
        jit->watched = true;
        errand_queue_push(&code->wanted, (Errand){TOPIC_PERF_MAP, jit->process, jit, NULL, NULL});
    }
}

void code_take_perf_map(Code *code, Object *jit, const Answer *answer) {
    jit->ended = answer->ended;
    /* A map that was read and has been removed since is not worth a word. */
    if (!jit->map_version || !(answer->caveats & CAVEAT_NO_PERF_MAP))
        jit->caveats = answer->caveats;
    if (!answer->map_version || jit->map_version == answer->map_version)
        return;
    jit->map_version = answer->map_version;
    for (size_t i = 0; i < jit->sites.capacity; i++) {
        Site *site = jit->sites.slots[i].value;
        if (site && site->stand_in && site->state == SITE_KNOWN)
            ask(code, site, jit->process);
    }
}

const Function *code_thread_name(Code *code, const char *name) {
    Function *function = find_named(code, code->threads, *name ? name : "[unnamed]");
    return function ? function : code->threads->rest.frames[0].function;
}

static const Function *find_by_name(Code *code, Object *object, const char *name) {
    const Function *function = find_named(code, object, name);
    return function ? function : code->unknown->rest.frames[0].function;
}

const Function *code_marker(Code *code, const char *name) {
    return find_by_name(code, code->labels, name);
}

const Function *code_kernel_name(Code *code, const char *name) {
    return find_by_name(code, code->kernel, name);
}
