#include "symbols/elf/binary.h"

#include "base/alloc.h"
#include "symbols/elf/debug_file.h"
#include "symbols/elf/plt.h"

#include <sys/auxv.h>
#include <unistd.h>

static bool has_lines(const ElfImage *image) {
    return elf_image_section(image, ".debug_line").size ||
           elf_image_section(image, ".zdebug_line").size;
}

static bool is_native(const ElfImage *image) {
    return image->wide && image->machine == NATIVE_MACHINE;
}

static void open_table(Binary *binary, char *memory) {
    if (!is_native(&binary->image))
        return;
    binary->table = unwind_table_open(memory, binary->image.file.size);
    binary->caveats |= binary->table ? 0 : CAVEAT_NO_TABLES;
}

static void add_file(Binary *binary, const Subject *subject, const MappedFile *file,
                     BinaryParts parts) {
    elf_image_symbols(&file->image, &binary->symbols);
    if (parts.lines && has_lines(&file->image)) {
        const MappedFile alternate = debug_file_open_alternate(subject, file);
        binary->lines = source_lines_open(file->descriptor, alternate.descriptor);
        binary->caveats |= binary->lines ? 0 : CAVEAT_NO_LIBDW;
        if (alternate.descriptor >= 0)
            close(alternate.descriptor);
    }
    /* Go's says nothing of the frame pointer, which serves better. */
    if (parts.lines && binary->table && !binary->go.function_count &&
        elf_image_section(&file->image, ".debug_frame").size)
        unwind_table_add_debug_frame(binary->table, file->descriptor);
}

Binary *binary_load(const Subject *subject, const char *path, FileIdentity identity,
                    BinaryParts parts) {
    Binary *binary = alloc_array(1, sizeof *binary);
    const MappedFile file = mapped_file_open(subject_open_mapped(subject, path, identity));
    binary->descriptor = file.memory ? file.descriptor : -1;
    if (!file.memory) {
        binary->caveats = CAVEAT_UNREADABLE;
        binary->missing = file.descriptor < 0;
        if (file.descriptor >= 0)
            close(file.descriptor);
        return binary;
    }
    fstat(file.descriptor, &binary->status);
    binary->image = file.image;
    binary->go = go_table_parse(&file.image);
    if (parts.tables)
        open_table(binary, file.memory);
    add_file(binary, subject, &file, parts);
    const MappedFile debug = has_lines(&file.image) ? (MappedFile){.descriptor = -1}
                                                    : debug_file_open(subject, &file, path);
    if (debug.descriptor >= 0) {
        add_file(binary, subject, &debug, parts);
        close(debug.descriptor);
    } else {
        binary->caveats |= debug_file_add_embedded(&file.image, &binary->symbols);
    }
    symbols_sort(&binary->symbols);
    return binary;
}

bool binary_is_overwritten(const Binary *binary) {
    struct stat now;
    return binary->descriptor >= 0 && fstat(binary->descriptor, &now) == 0 &&
           (now.st_size != binary->status.st_size ||
            now.st_mtim.tv_sec != binary->status.st_mtim.tv_sec ||
            now.st_mtim.tv_nsec != binary->status.st_mtim.tv_nsec);
}

/* On x86 an entry of the vDSO can be one jump, to a function that has no symbol. */
static void name_jump_targets(Binary *binary) {
    enum { JUMP = 0xE9, JUMP_SIZE = 5, ENTRY_SIZE_MAX = 9 };
    const Bytes text = elf_image_section(&binary->image, ".text");
    const uint64_t base = elf_image_section_address(&binary->image, ".text");
    for (size_t i = binary->symbols.count; binary->image.machine == EM_X86_64 && i-- > 0;) {
        Symbol symbol = binary->symbols.items[i];
        uint8_t operation = 0;
        int32_t distance = 0;
        bytes_item(text, symbol.end - base - JUMP_SIZE, 0, &operation, sizeof operation);
        bytes_item(text, symbol.end - base - sizeof distance, 0, &distance, sizeof distance);
        if (symbol.end - symbol.start > ENTRY_SIZE_MAX || operation != JUMP)
            continue;
        symbol.start = symbol.end += (uint64_t)distance;
        for (uint64_t start = 0;
             elf_image_function_start(&binary->image, symbol.end, &start) && start == symbol.start;)
            symbol.end++;
        symbols_add(&binary->symbols, symbol);
    }
}

Binary *binary_load_vdso(BinaryParts parts) {
    Binary *binary = alloc_array(1, sizeof *binary);
    binary->descriptor = -1;
    const uintptr_t address = getauxval(AT_SYSINFO_EHDR);
    char *memory = NULL;
    memcpy(&memory, &address, sizeof memory);
    if (!memory || !elf_image_parse((Bytes){memory, (size_t)getpagesize()}, &binary->image))
        return binary;
    /* The section headers come last. */
    Elf64_Ehdr header;
    memcpy(&header, memory, sizeof header);
    if (binary->image.wide)
        elf_image_parse(
            (Bytes){memory, header.e_shoff + (size_t)header.e_shnum * header.e_shentsize},
            &binary->image);
    elf_image_symbols(&binary->image, &binary->symbols);
    name_jump_targets(binary);
    symbols_sort(&binary->symbols);
    if (parts.tables)
        open_table(binary, memory);
    return binary;
}

/* As at a function's first instruction. */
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

void binary_find(Binary *binary, uint64_t offset, bool inlined, CodeFinding *found) {
    *found = (CodeFinding){.start = offset, .frame_count = 1};
    uint64_t address = 0;
    if (!elf_image_address(&binary->image, offset, &address))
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
        frame->name = plt_find(&binary->image, &binary->symbols, address, &start);
        found->stub = frame->name.size > 0;
    }
    found->claimed = frame->name.size || elf_image_function_start(&binary->image, address, &start);
    if (found->claimed)
        found->start -= address - start;
    if (binary->lines && !found->stub)
        found->frame_count = source_lines_find(binary->lines, address, inlined, found->frames);
    if (found->rule.kind == RULE_NONE && (go.frameless || found->stub) && is_native(&binary->image))
        found->rule = frameless_rule();
}
