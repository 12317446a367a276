#include "symbols/resolver.h"

#include "base/alloc.h"
#include "base/clock.h"
#include "base/text.h"
#include "runtimes/reader.h"
#include "symbols/elf/binary.h"
#include "symbols/jit_names.h"
#include "symbols/moved_text.h"
#include "waits/lock_symbol.h"
#include "waits/wait_object.h"

#include <string.h>
#include <unistd.h>

enum { MANGLED_MAX = 32768, LOW_MEMORY_INDEX_BYTES = 2 << 20 };

static TargetProcess *find_target(Resolver *resolver, const SymbolRequest *request) {
    return &known_processes_find(&resolver->processes, request->process)->target;
}

static void add_name(Resolver *resolver, const SymbolRequest *request, Bytes name,
                     const char *suffix, SymbolReply *reply) {
    Buffer *text = &resolver->name;
    buffer_truncate(text, 0);
    if (name.size)
        buffer_append(text, name.data,
                      strnlen(name.data, name.size < MANGLED_MAX ? name.size : MANGLED_MAX));
    /* A full symbol table gives a versioned function as NAME@@VERSION. */
    if (request->kind == OBJECT_FILE)
        buffer_truncate(text, strcspn(buffer_text(text), "@"));
    if (request->detail < DETAIL_NO_DEMANGLING)
        reply->notices |= demangler_apply(&resolver->demangler, text);
    buffer_add(text, suffix);
    if (text->length > REPLY_TEXT_MAX) {
        buffer_truncate(text, REPLY_TEXT_MAX - strlen("..."));
        buffer_add(text, "...");
    }
    buffer_append(&resolver->text, buffer_text(text), text->length + 1);
}

static void add_source(Resolver *resolver, const SourceFrame *frame) {
    if (frame->file && frame->line > 0)
        buffer_format(&resolver->text, "%.*s:%d", REPLY_TEXT_MAX, text_base_name(frame->file),
                      frame->line);
    buffer_append(&resolver->text, "", 1);
}

static void reply_with_symbol(Resolver *resolver, const SymbolRequest *request,
                              const Symbol *symbol, SymbolReply *reply) {
    reply->start = symbol ? symbol->start : reply->start;
    add_name(resolver, request, symbol ? (Bytes){symbol->name, symbol->name_length} : (Bytes){0},
             "", reply);
    add_source(resolver, &(SourceFrame){0});
}

static bool can_open(const TargetProcess *target, const SymbolRequest *request) {
    const int descriptor = target_open_mapped(target, request->path, request->identity);
    return descriptor >= 0 && close(descriptor) == 0;
}

/* A process in a container can end before its root is seen. Then another of that container will do.
 */
static const TargetProcess *find_file_owner(Resolver *resolver, const SymbolRequest *request) {
    TargetProcess *own = find_target(resolver, request);
    target_process_refresh(own);
    if (own->live_thread || can_open(own, request))
        return own;
    for (size_t i = 0; i < KNOWN_PROCESSES_MAX; i++) {
        const KnownProcess *other = &resolver->processes.items[i];
        if (other->serial && can_open(&other->target, request))
            return &other->target;
    }
    return own;
}

static Binary *find_binary(Resolver *resolver, const SymbolRequest *request) {
    Binary *binary = map_get(&resolver->binaries, request->object);
    if (binary)
        return binary;
    const BinaryParts parts = {
        .lines = request->detail == DETAIL_FULL && !request->low_memory,
        .tables = request->for_stacks && request->detail < DETAIL_NO_TABLES,
    };
    binary = request->kind == OBJECT_VDSO ? binary_load_vdso(parts)
                                          : binary_load(find_file_owner(resolver, request),
                                                        request->path, request->identity, parts);
    map_put(&resolver->binaries, request->object, binary);
    resolver->shrink_due = 0;
    return binary;
}

static void reply_from_binary(Resolver *resolver, const SymbolRequest *request,
                              SymbolReply *reply) {
    Binary *binary = find_binary(resolver, request);
    if (binary_is_overwritten(binary)) {
        reply->notices = NOTICE_OVERWRITTEN;
        return;
    }
    AddressInfo found;
    /* Even where inlined code counts for its host, the host's line is that of the call. */
    binary_find(binary, request->offset, true, &found);
    reply->notices = binary->notices;
    reply->start = found.start;
    reply->outside_functions = !found.in_function;
    reply->rule = found.rule;
    for (size_t i = 0; i < (request->for_stacks ? found.frame_count : 1); i++) {
        add_name(resolver, request, found.frames[i].name, found.stub ? "@plt" : "", reply);
        add_source(resolver, &found.frames[i]);
    }
}

/* A file that could not be opened may have been deleted, and its inode given to a new one. A date
 * in the future says nothing of when a file was written. */
static void check_file(Resolver *resolver, const SymbolRequest *request, SymbolReply *reply) {
    const Binary *binary = find_binary(resolver, request);
    reply->overwritten = binary_is_overwritten(binary) ||
                         (binary->missing && can_open(find_file_owner(resolver, request), request));
    const double written = target_time_written(&binary->file.status);
    if (written > 0 && written <= clock_steady())
        reply->written_at = (uint64_t)(written * 1e9);
}

/* A mapping starts at a page, which may be before its segment. */
static void describe_runtime(Resolver *resolver, const SymbolRequest *request, SymbolReply *reply) {
    const Binary *binary = find_binary(resolver, request);
    const RuntimeReader *reader = runtime_reader(runtime_of_file(request->path));
    const uint64_t page = (uint64_t)sysconf(_SC_PAGESIZE);
    if (!reader || binary_is_overwritten(binary) ||
        !elf_image_address(&binary->file.image, request->offset + page, &reply->start))
        return;
    reply->start -= page;
    reader->describe(&binary->file.image, &resolver->text);
}

static void reply_from_kernel(Resolver *resolver, const SymbolRequest *request,
                              SymbolReply *reply) {
    Symbol symbol;
    const bool found = kernel_symbols_find(&resolver->kernel, request->offset, &symbol);
    reply->notices = resolver->kernel.count ? 0 : NOTICE_NO_KALLSYMS;
    reply_with_symbol(resolver, request, found ? &symbol : NULL, reply);
}

static void forget(Resolver *resolver, const SymbolRequest *request) {
    binary_free(map_get(&resolver->binaries, request->object));
    map_remove(&resolver->binaries, request->object);
    known_processes_forget(&resolver->processes, request->process);
    alloc_trim();
}

static DataFinder *data_finder(Resolver *resolver) {
    if (!resolver->finder)
        resolver->finder = data_finder_open(&resolver->demangler);
    return resolver->finder;
}

/* Drops the least recently used indexes of functions until the rest fit. One that is in use stays,
 * since it would be sorted again at once. */
static void drop_indexes(Resolver *resolver) {
    for (;;) {
        size_t bytes = 0;
        Binary *oldest = NULL;
        for (size_t i = 0; i < resolver->binaries.capacity; i++) {
            Binary *binary = resolver->binaries.slots[i].value;
            const size_t own = binary ? function_index_bytes(&binary->functions) : 0;
            bytes += own;
            if (own && (!oldest || binary->last_used < oldest->last_used))
                oldest = binary;
        }
        if (!oldest || bytes <= LOW_MEMORY_INDEX_BYTES || !binary_is_idle(oldest))
            return;
        function_index_drop(&oldest->functions);
    }
}

/* Gives back the files' pages, which the page cache still has, and what reading them has freed. */
static void shrink_if_due(Resolver *resolver) {
    static const double seconds_between = 1;
    if (clock_steady() < resolver->shrink_due)
        return;
    for (size_t i = 0; i < resolver->binaries.capacity; i++)
        if (resolver->binaries.slots[i].value)
            binary_shrink(resolver->binaries.slots[i].value);
    drop_indexes(resolver);
    alloc_trim();
    resolver->shrink_due = clock_steady() + seconds_between;
}

SymbolReply resolver_reply(Resolver *resolver, const SymbolRequest *request) {
    SymbolReply reply = {.start = request->offset};
    buffer_truncate(&resolver->text, 0);
    if (request->type == REQUEST_MAPS)
        moved_text_read_maps(find_target(resolver, request), &resolver->text);
    else if (request->type == REQUEST_MAPPING)
        data_finder_map(data_finder(resolver), request);
    else if (request->type == REQUEST_ACCESS)
        data_finder_reply(data_finder(resolver), find_target(resolver, request), request, &reply,
                          &resolver->text);
    else if (request->type == REQUEST_VARIABLE)
        lock_symbol_add(request->process.pid, request->data.data_address, &resolver->text);
    else if (request->type == REQUEST_DESCRIPTOR)
        wait_object_add_descriptor(request->process.pid, (int)request->data.data_address,
                                   &resolver->text);
    else if (request->type == REQUEST_FORGET)
        forget(resolver, request);
    else if (request->type == REQUEST_FILE)
        check_file(resolver, request, &reply);
    else if (request->type == REQUEST_RUNTIME)
        describe_runtime(resolver, request, &reply);
    else if (request->kind == OBJECT_KERNEL)
        reply_from_kernel(resolver, request, &reply);
    else if (request->kind == OBJECT_JIT)
        reply_with_symbol(resolver, request, jit_names_find(&resolver->processes, request, &reply),
                          &reply);
    else
        reply_from_binary(resolver, request, &reply);
    if (request->low_memory)
        shrink_if_due(resolver);
    reply.text = buffer_text(&resolver->text);
    reply.length = resolver->text.length;
    return reply;
}
