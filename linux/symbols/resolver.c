#include "symbols/resolver.h"

#include "base/alloc.h"
#include "base/clock.h"
#include "base/file.h"
#include "base/text.h"
#include "runtimes/reader.h"
#include "symbols/elf/binary.h"
#include "symbols/text_formats.h"
#include "waits/lock_symbol.h"
#include "waits/wait_object.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <unistd.h>

enum {
    SYMBOL_FILE_MAX = 256 << 20,
    MANGLED_MAX = 16384,
    REST_PER_READ = 10, /* A growing perf map is re-read for at most a tenth of the time. */
};

static void forget_process(KnownProcess *process) {
    if (process->serial)
        target_process_close(&process->target);
    buffer_free(&process->perf_map.text);
    symbols_free(&process->perf_map.symbols);
    *process = (KnownProcess){0};
}

/* A new one takes the place of the least recently used. */
static KnownProcess *find_process(Resolver *resolver, ProgramKey process) {
    KnownProcess *found = resolver->processes;
    for (size_t i = 1; i < KNOWN_PROCESSES_MAX && found->serial != process.serial; i++) {
        KnownProcess *each = &resolver->processes[i];
        if (each->serial == process.serial || each->last_used < found->last_used)
            found = each;
    }
    if (found->serial != process.serial) {
        forget_process(found);
        *found =
            (KnownProcess){.serial = process.serial, .target = target_process_open(process.pid)};
    }
    found->last_used = ++resolver->requests;
    return found;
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

static void reply_from_table(Resolver *resolver, const SymbolRequest *request,
                             const SymbolFile *file, SymbolReply *reply) {
    const Symbol *symbol = symbols_find(&file->symbols, request->offset);
    reply->start = symbol ? symbol->start : reply->start;
    reply->notices = file->notices;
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
    TargetProcess *own = &find_process(resolver, request->process)->target;
    target_process_refresh(own);
    if (own->live_thread || can_open(own, request))
        return own;
    for (size_t i = 0; i < KNOWN_PROCESSES_MAX; i++) {
        const KnownProcess *other = &resolver->processes[i];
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
        .lines = request->detail == DETAIL_FULL && !request->frugal,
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
    binary_find(binary, request->offset, request->for_stacks, &found);
    reply->notices = binary->notices;
    reply->start = found.start;
    reply->outside_functions = !found.in_function;
    reply->rule = found.rule;
    for (size_t i = 0; i < found.frame_count; i++) {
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
    const struct timespec written = binary->file.status.st_mtim;
    const double now = clock_steady();
    const double age = clock_calendar() - (double)written.tv_sec - (double)written.tv_nsec / 1e9;
    if (age >= 0 && age < now)
        reply->written_at = (uint64_t)((now - age) * 1e9);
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

static const SymbolFile *kernel_symbols(Resolver *resolver) {
    SymbolFile *file = &resolver->kallsyms;
    if (!file->read) {
        file->read = true;
        file_read(AT_FDCWD, "/proc/kallsyms", SYMBOL_FILE_MAX, &file->text);
        kallsyms_parse(buffer_text(&file->text), &file->symbols);
        file->notices = file->symbols.count ? 0 : NOTICE_NO_KALLSYMS;
    }
    return file;
}

static uint32_t version_of(const struct stat *status) {
    const uint64_t mixed = (status->st_ino * 1000003 + (uint64_t)status->st_size) * 1000003 +
                           (uint64_t)status->st_mtim.tv_sec * 1000000000 +
                           (uint64_t)status->st_mtim.tv_nsec;
    return (uint32_t)(mixed ^ mixed >> 32);
}

static void refresh_perf_map(KnownProcess *process) {
    SymbolFile *file = &process->perf_map;
    const double began = clock_steady();
    target_process_refresh(&process->target);
    const int descriptor = target_open_perf_map(&process->target);
    if (descriptor < 0) {
        /* A runtime may remove its map as it exits. What was read stays good. */
        if (!file->read)
            file->notices = descriptor == -ENOENT ? NOTICE_NO_PERF_MAP : NOTICE_PERF_MAP_REFUSED;
        return;
    }
    struct stat status;
    if (fstat(descriptor, &status) == 0 &&
        version_of(&status) != version_of(&process->perf_map_status)) {
        const int result = file_read_descriptor(descriptor, SYMBOL_FILE_MAX, &file->text);
        file->symbols.count = 0;
        perf_map_parse(buffer_text(&file->text), &file->symbols);
        file->read = true;
        file->notices = result == -EFBIG || file->symbols.count == SYMBOLS_MAX ? NOTICE_PERF_MAP_CUT
                        : result != 0 ? NOTICE_PERF_MAP_REFUSED
                                      : 0;
        process->perf_map_status = status;
        process->perf_map_due = began + (clock_steady() - began) * REST_PER_READ;
    }
    close(descriptor);
}

static void reply_from_perf_map(Resolver *resolver, const SymbolRequest *request,
                                SymbolReply *reply) {
    KnownProcess *process = find_process(resolver, request->process);
    const bool never_tried = !process->perf_map.read && !process->perf_map.notices;
    const bool due = request->urgent || clock_steady() >= process->perf_map_due;
    if (never_tried || (request->type == REQUEST_PERF_MAP && due))
        refresh_perf_map(process);
    reply_from_table(resolver, request, &process->perf_map, reply);
    reply->map_version = version_of(&process->perf_map_status);
    reply->ended = process->target.live_thread == 0;
}

static void forget(Resolver *resolver, const SymbolRequest *request) {
    binary_free(map_get(&resolver->binaries, request->object));
    map_remove(&resolver->binaries, request->object);
    for (size_t i = 0; i < KNOWN_PROCESSES_MAX; i++)
        if (resolver->processes[i].serial == request->process.serial)
            forget_process(&resolver->processes[i]);
    alloc_trim();
}

static DataFinder *data_finder(Resolver *resolver) {
    if (!resolver->finder)
        resolver->finder = data_finder_open(&resolver->demangler);
    return resolver->finder;
}

/* Gives back the files' pages, which the page cache still has, and what reading them has freed. */
static void shrink_if_due(Resolver *resolver) {
    static const double seconds_between = 1;
    if (clock_steady() < resolver->shrink_due)
        return;
    for (size_t i = 0; i < resolver->binaries.capacity; i++)
        if (resolver->binaries.slots[i].value)
            binary_drop_pages(resolver->binaries.slots[i].value);
    alloc_trim();
    resolver->shrink_due = clock_steady() + seconds_between;
}

SymbolReply resolver_reply(Resolver *resolver, const SymbolRequest *request) {
    SymbolReply reply = {.start = request->offset};
    buffer_truncate(&resolver->text, 0);
    if (request->type == REQUEST_MAPS)
        target_process_read_maps(&find_process(resolver, request->process)->target,
                                 &resolver->text);
    else if (request->type == REQUEST_MAPPING)
        data_finder_map(data_finder(resolver), request);
    else if (request->type == REQUEST_ACCESS)
        data_finder_reply(data_finder(resolver), &find_process(resolver, request->process)->target,
                          request, &reply, &resolver->text);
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
        reply_from_table(resolver, request, kernel_symbols(resolver), &reply);
    else if (request->kind == OBJECT_JIT)
        reply_from_perf_map(resolver, request, &reply);
    else
        reply_from_binary(resolver, request, &reply);
    if (request->frugal)
        shrink_if_due(resolver);
    reply.text = buffer_text(&resolver->text);
    reply.length = resolver->text.length;
    return reply;
}
