#include "symbols/resolver.h"

#include "base/clock.h"
#include "base/file.h"
#include "base/text.h"
#include "symbols/elf/binary.h"
#include "symbols/kallsyms.h"
#include "symbols/perf_map.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <unistd.h>

enum {
    SYMBOL_FILE_MAX = 256 << 20,
    MANGLED_MAX = 16384,
    REST_PER_READ = 10, /* A growing perf map is re-read for at most a tenth of the time. */
};

/* Takes the place of the one that was asked about longest ago. */
static Acquaintance *meet(Resolver *resolver, SubjectKey process) {
    Acquaintance *found = resolver->acquaintances;
    for (size_t i = 1; i < ACQUAINTANCES_MAX && found->serial != process.serial; i++) {
        Acquaintance *each = &resolver->acquaintances[i];
        if (each->serial == process.serial || each->last_asked < found->last_asked)
            found = each;
    }
    if (found->serial != process.serial) {
        if (found->serial)
            subject_close(&found->subject);
        buffer_free(&found->perf_map.text);
        symbols_free(&found->perf_map.symbols);
        *found = (Acquaintance){.serial = process.serial, .subject = subject_open(process.pid)};
    }
    found->last_asked = ++resolver->questions;
    return found;
}

static void add_name(Resolver *resolver, const Question *question, Bytes name, const char *suffix,
                     Answer *answer) {
    Buffer *text = &resolver->name;
    buffer_truncate(text, 0);
    if (name.size)
        buffer_append(text, name.data,
                      strnlen(name.data, name.size < MANGLED_MAX ? name.size : MANGLED_MAX));
    /* A full symbol table gives a versioned function as NAME@@VERSION. */
    if (question->kind == OBJECT_FILE)
        buffer_truncate(text, strcspn(buffer_text(text), "@"));
    if (question->effort < EFFORT_NO_DEMANGLING)
        answer->caveats |= demangler_apply(&resolver->demangler, text);
    buffer_add(text, suffix);
    if (text->length > ANSWER_TEXT_MAX) {
        buffer_truncate(text, ANSWER_TEXT_MAX - strlen("..."));
        buffer_add(text, "...");
    }
    buffer_append(&resolver->text, buffer_text(text), text->length + 1);
}

static void add_source(Resolver *resolver, const SourceFrame *frame) {
    if (frame->file && frame->line > 0)
        buffer_format(&resolver->text, "%.*s:%d", ANSWER_TEXT_MAX, text_base_name(frame->file),
                      frame->line);
    buffer_append(&resolver->text, "", 1);
}

static void answer_from_table(Resolver *resolver, const Question *question, const SymbolFile *file,
                              Answer *answer) {
    const Symbol *symbol = symbols_find(&file->symbols, question->offset);
    answer->start = symbol ? symbol->start : answer->start;
    answer->caveats = file->caveats;
    add_name(resolver, question, symbol ? (Bytes){symbol->name, symbol->name_length} : (Bytes){0},
             "", answer);
    add_source(resolver, &(SourceFrame){0});
}

static bool can_open(const Subject *subject, const Question *question) {
    const int descriptor = subject_open_mapped(subject, question->path, question->identity);
    return descriptor >= 0 && close(descriptor) == 0;
}

/* A process in a container can end before its root is seen. Then one that it left there will do. */
static const Subject *find_witness(Resolver *resolver, const Question *question) {
    Subject *own = &meet(resolver, question->process)->subject;
    subject_refresh(own);
    if (own->live_thread || can_open(own, question))
        return own;
    for (size_t i = 0; i < ACQUAINTANCES_MAX; i++) {
        const Acquaintance *other = &resolver->acquaintances[i];
        if (other->serial && can_open(&other->subject, question))
            return &other->subject;
    }
    return own;
}

static Binary *find_binary(Resolver *resolver, const Question *question) {
    Binary *binary = map_get(&resolver->binaries, question->object);
    if (binary)
        return binary;
    const BinaryParts parts = {
        .lines = question->effort == EFFORT_FULL,
        .tables = question->for_stacks && question->effort < EFFORT_NO_TABLES,
    };
    binary = question->kind == OBJECT_VDSO ? binary_load_vdso(parts)
                                           : binary_load(find_witness(resolver, question),
                                                         question->path, question->identity, parts);
    map_put(&resolver->binaries, question->object, binary);
    return binary;
}

static void answer_from_binary(Resolver *resolver, const Question *question, Answer *answer) {
    Binary *binary = find_binary(resolver, question);
    if (binary_is_overwritten(binary)) {
        answer->caveats = CAVEAT_OVERWRITTEN;
        return;
    }
    CodeFinding found;
    binary_find(binary, question->offset, question->for_stacks, &found);
    answer->caveats = binary->caveats;
    answer->start = found.start;
    answer->unclaimed = !found.claimed;
    answer->rule = found.rule;
    for (size_t i = 0; i < found.frame_count; i++) {
        add_name(resolver, question, found.frames[i].name, found.stub ? "@plt" : "", answer);
        add_source(resolver, &found.frames[i]);
    }
}

/* A file that could not be opened may have been deleted, and its inode given to a new one. A date
 * in the future says nothing of when a file was written. */
static void check_file(Resolver *resolver, const Question *question, Answer *answer) {
    const Binary *binary = find_binary(resolver, question);
    answer->overwritten = binary_is_overwritten(binary) ||
                          (binary->missing && can_open(find_witness(resolver, question), question));
    const struct timespec written = binary->status.st_mtim;
    const double now = clock_steady();
    const double age = clock_calendar() - (double)written.tv_sec - (double)written.tv_nsec / 1e9;
    if (age >= 0 && age < now)
        answer->written_at = (uint64_t)((now - age) * 1e9);
}

static const SymbolFile *kernel_symbols(Resolver *resolver) {
    SymbolFile *file = &resolver->kallsyms;
    if (!file->read) {
        file->read = true;
        file_read(AT_FDCWD, "/proc/kallsyms", SYMBOL_FILE_MAX, &file->text);
        kallsyms_parse(buffer_text(&file->text), &file->symbols);
        file->caveats = file->symbols.count ? 0 : CAVEAT_NO_KALLSYMS;
    }
    return file;
}

static uint32_t version_of(const struct stat *status) {
    const uint64_t mixed = (status->st_ino * 1000003 + (uint64_t)status->st_size) * 1000003 +
                           (uint64_t)status->st_mtim.tv_sec * 1000000000 +
                           (uint64_t)status->st_mtim.tv_nsec;
    return (uint32_t)(mixed ^ mixed >> 32);
}

static void refresh_perf_map(Acquaintance *process) {
    SymbolFile *file = &process->perf_map;
    const double began = clock_steady();
    subject_refresh(&process->subject);
    const int descriptor = subject_open_perf_map(&process->subject);
    if (descriptor < 0) {
        /* A runtime may remove its map as it exits. What was read stays good. */
        if (!file->read)
            file->caveats = descriptor == -ENOENT ? CAVEAT_NO_PERF_MAP : CAVEAT_PERF_MAP_REFUSED;
        return;
    }
    struct stat status;
    if (fstat(descriptor, &status) == 0 &&
        version_of(&status) != version_of(&process->perf_map_status)) {
        const int result = file_read_descriptor(descriptor, SYMBOL_FILE_MAX, &file->text);
        file->symbols.count = 0;
        perf_map_parse(buffer_text(&file->text), &file->symbols);
        file->read = true;
        file->caveats = result == -EFBIG || file->symbols.count == SYMBOLS_MAX ? CAVEAT_PERF_MAP_CUT
                        : result != 0 ? CAVEAT_PERF_MAP_REFUSED
                                      : 0;
        process->perf_map_status = status;
        process->perf_map_due = began + (clock_steady() - began) * REST_PER_READ;
    }
    close(descriptor);
}

static void answer_from_perf_map(Resolver *resolver, const Question *question, Answer *answer) {
    Acquaintance *process = meet(resolver, question->process);
    const bool never_tried = !process->perf_map.read && !process->perf_map.caveats;
    const bool due = question->urgent || clock_steady() >= process->perf_map_due;
    if (never_tried || (question->topic == TOPIC_PERF_MAP && due))
        refresh_perf_map(process);
    answer_from_table(resolver, question, &process->perf_map, answer);
    answer->map_version = version_of(&process->perf_map_status);
    answer->ended = process->subject.live_thread == 0;
}

Answer resolver_answer(Resolver *resolver, const Question *question) {
    Answer answer = {.start = question->offset};
    buffer_truncate(&resolver->text, 0);
    if (question->topic == TOPIC_MAPS)
        subject_read_maps(&meet(resolver, question->process)->subject, &resolver->text);
    else if (question->topic == TOPIC_FILE)
        check_file(resolver, question, &answer);
    else if (question->kind == OBJECT_KERNEL)
        answer_from_table(resolver, question, kernel_symbols(resolver), &answer);
    else if (question->kind == OBJECT_JIT)
        answer_from_perf_map(resolver, question, &answer);
    else
        answer_from_binary(resolver, question, &answer);
    answer.text = buffer_text(&resolver->text);
    answer.length = resolver->text.length;
    return answer;
}
