#include "symbols/elf/binary.h"

#include "base/alloc.h"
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
    elf_image_symbols(&file->image, &binary->symbols);
    if (parts.lines && has_lines(&file->image)) {
        MappedFile alternate = debug_file_open_alternate(target, file);
        binary->lines = source_lines_open(file->descriptor, alternate.descriptor);
        binary->notices |= binary->lines ? 0 : NOTICE_NO_LIBDW;
        mapped_file_close(&alternate);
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
        elf_image_symbols(&binary->embedded.image, &binary->symbols);
    }
    symbols_sort(&binary->symbols);
    return binary;
}

void binary_free(Binary *binary) {
    if (!binary)
        return;
    source_lines_close(binary->lines);
    unwind_table_close(binary->table);
    symbols_free(&binary->symbols);
    mapped_file_close(&binary->file);
    mapped_file_close(&binary->debug);
    mapped_file_close(&binary->embedded);
    free(binary);
}

void binary_drop_pages(const Binary *binary) {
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
    for (size_t i = binary->symbols.count; binary->file.image.machine == EM_X86_64 && i-- > 0;) {
        Symbol symbol = binary->symbols.items[i];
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
        symbols_add(&binary->symbols, symbol);
    }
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
    elf_image_symbols(&binary->file.image, &binary->symbols);
    name_jump_targets(binary);
    symbols_sort(&binary->symbols);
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

void binary_find(Binary *binary, uint64_t offset, bool inlined, AddressInfo *found) {
    *found = (AddressInfo){.start = offset, .frame_count = 1};
    uint64_t address = 0;
    if (!elf_image_address(&binary->file.image, offset, &address))
        return;
    if (binary->table)
        found->rule = unwind_table_find(binary->table, address);
    SourceFrame *frame = found->frames;
    uint64_t start = address;
    GoFunction go = {0};
    const bool is_go = go_table_find(&binary->go, address, &go);
    const Symbol *symbol = symbols_find(&binary->symbols, address);
    /* A signal handler returns to the very start of its trampoline, which no call comes before. */
    if (!symbol && found->rule.kind == RULE_SIGNAL)
        symbol = symbols_find(&binary->symbols, address + 1);
    if (symbol) {
        *frame = (SourceFrame){{symbol->name, symbol->name_length}, go.file, go.line};
        start = symbol->start;
    } else if (is_go) {
        *frame = (SourceFrame){go.name, go.file, go.line};
        start = go.start;
    } else {
        frame->name = plt_find(&binary->file.image, &binary->symbols, address, &start);
        found->stub = frame->name.size > 0;
    }
    found->in_function =
        frame->name.size || elf_image_function_start(&binary->file.image, address, &start);
    if (found->in_function)
        found->start -= address - start;
    if (binary->lines && !found->stub)
        found->frame_count = source_lines_find(binary->lines, address, inlined, found->frames);
    if (found->rule.kind == RULE_NONE && (go.frameless || found->stub) &&
        is_native(&binary->file.image))
        found->rule = frameless_rule();
}
