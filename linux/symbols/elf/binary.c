#include "symbols/elf/binary.h"

#include "base/alloc.h"
#include "base/clock.h"
#include "symbols/elf/plt.h"

#include <stdlib.h>
#include <sys/auxv.h>
#include <sys/mman.h>
#include <unistd.h>

static bool has_lines(const ElfImage *image) {
    return elf_image_section(image, ".debug_line").size ||
           elf_image_section(image, ".zdebug_line").size;
}

static bool is_native(const ElfImage *image) {
    return image->wide && image->machine == NATIVE_MACHINE;
}

static void open_table(Binary *binary, char *memory) {
    if (!is_native(&binary->file.image))
        return;
    binary->table = unwind_table_open(memory, binary->file.image.file.size);
    binary->notices |= binary->table ? 0 : NOTICE_NO_TABLES;
}

static void add_file(Binary *binary, const TargetProcess *target, const MappedFile *file,
                     BinaryParts parts) {
    function_index_add(&binary->functions, &file->image);
    if (file->oversized) {
        binary->notices |= NOTICE_OVERSIZED;
        return;
    }
    if (parts.lines && has_lines(&file->image)) {
        binary->lines = source_lines_open(target, file);
        binary->notices |= binary->lines ? 0 : NOTICE_NO_LIBDW;
    }
    /* Go's .debug_frame says nothing of the frame pointer, which unwinds its code better. */
    if (parts.lines && binary->table && !binary->go.function_count &&
        elf_image_section(&file->image, ".debug_frame").size)
        unwind_table_add_debug_frame(binary->table, file->descriptor);
}

static Binary *binary_new(void) {
    Binary *binary = alloc_array(1, sizeof *binary);
    binary->file.descriptor = binary->debug.descriptor = binary->embedded.descriptor = -1;
    return binary;
}

Binary *binary_load(const TargetProcess *target, const char *path, FileIdentity identity,
                    BinaryParts parts) {
    Binary *binary = binary_new();
    const int descriptor = target_open_mapped(target, path, identity);
    binary->missing = descriptor < 0;
    binary->file = mapped_file_open(descriptor);
    const MappedFile *file = &binary->file;
    if (!file->memory) {
        binary->notices = NOTICE_UNREADABLE;
        return binary;
    }
    binary->go = go_table_parse(&file->image);
    if (parts.tables)
        open_table(binary, file->memory);
    add_file(binary, target, file, parts);
    if (!has_lines(&file->image))
        binary->debug = debug_file_open(target, file, path);
    if (binary->debug.memory) {
        add_file(binary, target, &binary->debug, parts);
        close(binary->debug.descriptor);
        binary->debug.descriptor = -1;
    } else {
        binary->notices |= debug_file_open_embedded(&file->image, &binary->embedded);
        function_index_add(&binary->functions, &binary->embedded.image);
    }
    return binary;
}

void binary_free(Binary *binary) {
    if (!binary)
        return;
    source_lines_close(binary->lines);
    unwind_table_close(binary->table);
    function_index_drop(&binary->functions);
    symbols_free(&binary->jump_targets);
    mapped_file_close(&binary->file);
    mapped_file_close(&binary->debug);
    mapped_file_close(&binary->embedded);
    free(binary);
}

bool binary_is_idle(const Binary *binary) {
    static const double idle_seconds = 5;
    return clock_steady() - binary->last_used >= idle_seconds;
}

void binary_shrink(Binary *binary) {
    enum { SEARCHES_KEPT = 1024 };
    unwind_table_trim(binary->table, binary_is_idle(binary) ? 0 : SEARCHES_KEPT);
    const MappedFile *const files[] = {&binary->file, &binary->debug};
    for (size_t i = 0; i < LENGTH(files); i++)
        if (files[i]->memory)
            madvise(files[i]->memory, (size_t)files[i]->status.st_size, MADV_DONTNEED);
}

bool binary_is_overwritten(const Binary *binary) {
    const struct stat *then = &binary->file.status;
    struct stat now;
    return binary->file.memory && fstat(binary->file.descriptor, &now) == 0 &&
           (now.st_size != then->st_size || now.st_mtim.tv_sec != then->st_mtim.tv_sec ||
            now.st_mtim.tv_nsec != then->st_mtim.tv_nsec);
}

/* On x86 an entry of the vDSO can be one jump, to a function that has no symbol. */
static void name_jump_targets(Binary *binary) {
    enum { JUMP = 0xE9, JUMP_SIZE = 5, ENTRY_SIZE_MAX = 9 };
    const Bytes text = elf_image_section(&binary->file.image, ".text");
    const uint64_t base = elf_image_section_address(&binary->file.image, ".text");
    Symbols entries = {0};
    elf_image_symbols(&binary->file.image, &entries);
    for (size_t i = 0; binary->file.image.machine == EM_X86_64 && i < entries.count; i++) {
        Symbol symbol = entries.items[i];
        uint8_t operation = 0;
        int32_t distance = 0;
        bytes_item(text, symbol.end - base - JUMP_SIZE, 0, &operation, sizeof operation);
        bytes_item(text, symbol.end - base - sizeof distance, 0, &distance, sizeof distance);
        if (symbol.end - symbol.start > ENTRY_SIZE_MAX || operation != JUMP)
            continue;
        symbol.start = symbol.end += (uint64_t)distance;
        for (uint64_t start = 0;
             elf_image_function_start(&binary->file.image, symbol.end, &start) &&
             start == symbol.start;)
            symbol.end++;
        symbols_add(&binary->jump_targets, symbol);
    }
    symbols_free(&entries);
    symbols_sort(&binary->jump_targets);
}

Binary *binary_load_vdso(BinaryParts parts) {
    Binary *binary = binary_new();
    const uintptr_t address = getauxval(AT_SYSINFO_EHDR);
    char *memory = NULL;
    memcpy(&memory, &address, sizeof memory);
    if (!memory || !elf_image_parse((Bytes){memory, (size_t)getpagesize()}, &binary->file.image))
        return binary;
    /* The section headers come last. */
    Elf64_Ehdr header;
    memcpy(&header, memory, sizeof header);
    if (binary->file.image.wide)
        elf_image_parse(
            (Bytes){memory, header.e_shoff + (size_t)header.e_shnum * header.e_shentsize},
            &binary->file.image);
    function_index_add(&binary->functions, &binary->file.image);
    name_jump_targets(binary);
    if (parts.tables)
        open_table(binary, memory);
    return binary;
}

/* The rule that holds at a function's first instruction. */
static UnwindRule frameless_rule(void) {
    const bool pushed = NATIVE_MACHINE == EM_X86_64;
    return (UnwindRule){
        .kind = RULE_TABLE,
        .cfa = {.base = REGISTER_SP, .offset = pushed ? sizeof(uint64_t) : 0},
        .return_address = {.base = pushed ? REGISTER_SP : REGISTER_RETURN, .load = pushed},
        .fp = {.base = REGISTER_FP},
        .spare = {.base = REGISTER_SPARE},
    };
}

/* A function that switches stacks without a frame leaves the frame pointer as its caller had it.
 * That is of use only if the caller's stack stays as it is, and not if it is moved or resumed. */
static UnwindRule go_rule(const GoFunction *function) {
    static const char *const returning[] = {"runtime.asmcgocall", "runtime.systemstack"};
    if (!function->switches_stacks)
        return function->frameless ? frameless_rule() : (UnwindRule){.kind = RULE_NONE};
    if (!function->frameless)
        return (UnwindRule){.kind = RULE_SWITCHES};
    const char *name = bytes_string(function->frames[0].name);
    for (size_t i = 0; name && i < LENGTH(returning); i++)
        if (strcmp(name, returning[i]) == 0)
            return (UnwindRule){.kind = RULE_SWITCHES_FRAMELESS};
    return (UnwindRule){.kind = RULE_TABLE, .cfa.base = BASE_UNKNOWN};
}

static bool find_symbol(Binary *binary, uint64_t address, Symbol *symbol) {
    if (function_index_find(&binary->functions, address, symbol))
        return true;
    const Symbol *target = symbols_find(&binary->jump_targets, address);
    if (target)
        *symbol = *target;
    return target != NULL;
}

void binary_find(Binary *binary, uint64_t offset, bool inlined, AddressInfo *found) {
    *found = (AddressInfo){.start = offset, .frame_count = 1};
    binary->last_used = clock_steady();
    uint64_t address = 0;
    if (!elf_image_address(&binary->file.image, offset, &address))
        return;
    if (binary->table)
        found->rule = unwind_table_find(binary->table, address);
    SourceFrame *frame = found->frames;
    uint64_t start = address;
    GoFunction go;
    const bool is_go = go_table_find(&binary->go, address, &go);
    if (is_go) {
        found->frame_count = inlined ? go.frame_count : 1;
        memcpy(frame, go.frames + go.frame_count - found->frame_count,
               found->frame_count * sizeof *frame);
        frame->name = go.frames[0].name;
        start = go.start;
    }
    Symbol symbol;
    /* A signal handler returns to the very start of its trampoline, which no call comes before. */
    if (find_symbol(binary, address, &symbol) ||
        (found->rule.kind == RULE_SIGNAL && find_symbol(binary, address + 1, &symbol))) {
        frame->name = (Bytes){symbol.name, symbol.name_length};
        start = symbol.start;
    } else if (!is_go) {
        frame->name = plt_find(&binary->file.image, &binary->functions, address, &start);
        found->stub = frame->name.size > 0;
    }
    found->in_function =
        frame->name.size || elf_image_function_start(&binary->file.image, address, &start);
    if (found->in_function)
        found->start -= address - start;
    if (binary->lines && !found->stub && !(is_go && binary->go.inline_trees.size))
        found->frame_count = source_lines_find(binary->lines, address, inlined, found->frames);
    if (found->rule.kind == RULE_NONE && (is_go || found->stub) && is_native(&binary->file.image))
        found->rule = is_go ? go_rule(&go) : frameless_rule();
}
