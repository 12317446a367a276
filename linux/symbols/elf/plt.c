#include "symbols/elf/plt.h"

#include "base/alloc.h"

#include <elf.h>

typedef struct {
    uint64_t start;
    uint64_t slot; /* Where it loads its target from; 0 if this is no stub. */
} PltStub;

static bool skip(Bytes code, uint64_t *at, const char *instruction) {
    const Bytes found = bytes_slice(code, *at, strlen(instruction));
    const bool same = found.data && memcmp(found.data, instruction, found.size) == 0;
    *at += same ? found.size : 0;
    return same;
}

/* A stub takes 8 or 16 bytes, and starts with [endbr64] [bnd] jmp *SLOT(%rip). */
static PltStub decode_x86(Bytes code, uint64_t base, uint64_t offset) {
    for (uint64_t size = 8; size <= 16; size *= 2) {
        const uint64_t start = offset - offset % size;
        uint64_t at = start;
        int32_t distance = 0;
        skip(code, &at, "\xF3\x0F\x1E\xFA");
        skip(code, &at, "\xF2");
        if (skip(code, &at, "\xFF\x25") && bytes_item(code, at, 0, &distance, sizeof distance))
            return (PltStub){base + start, base + at + sizeof distance + (uint64_t)distance};
    }
    return (PltStub){0};
}

/* A stub takes up to 24 bytes, and starts with [bti c] adrp x16, PAGE; ldr x17, [x16, OFFSET]. */
static PltStub decode_arm(Bytes code, uint64_t base, uint64_t offset) {
    static const uint32_t bti = 0xD503245F;
    uint32_t words[2];
    bytes_item(code, offset, 0, words, sizeof *words);
    offset += words[0] == bti ? sizeof *words : 0;
    for (uint64_t back = 0; back < 24; back += sizeof *words) {
        const uint64_t at = (offset & ~3ULL) - back;
        bytes_item(code, at, 0, words, sizeof words);
        if ((words[0] & 0x9F00001F) != 0x90000010 || (words[1] & 0xFFC003FF) != 0xF9400211)
            continue;
        const uint64_t field = (words[0] >> 5 & 0x7FFFF) << 2 | (words[0] >> 29 & 3);
        const uint64_t pages = (field ^ 1 << 20) - (1 << 20);
        return (PltStub){base + at, ((base + at) & ~0xFFFULL) + (pages << 12) +
                                        (uint64_t)(words[1] >> 10 & 0xFFF) * 8};
    }
    return (PltStub){0};
}

static PltStub find_stub(const ElfImage *image, uint64_t address) {
    static const char *const sections[] = {".plt", ".plt.sec", ".plt.got", ".iplt"};
    for (size_t i = 0; i < LENGTH(sections); i++) {
        const Bytes code = elf_image_section(image, sections[i]);
        const uint64_t base = elf_image_section_address(image, sections[i]);
        if (address - base < code.size)
            return image->machine == EM_X86_64 ? decode_x86(code, base, address - base)
                                               : decode_arm(code, base, address - base);
    }
    return (PltStub){0};
}

static Bytes target_of(const ElfImage *image, FunctionIndex *functions, Elf64_Rela relocation) {
    Elf64_Sym symbol;
    bytes_item(elf_image_section(image, ".dynsym"), 0, ELF64_R_SYM(relocation.r_info), &symbol,
               sizeof symbol);
    if (symbol.st_name)
        return bytes_from(elf_image_section(image, ".dynstr"), symbol.st_name);
    /* An indirect function of this file goes by the address of the code that chooses it. */
    Symbol chooser;
    return function_index_find(functions, (uint64_t)relocation.r_addend, &chooser)
               ? (Bytes){chooser.name, chooser.name_length}
               : (Bytes){0};
}

Bytes plt_find(const ElfImage *image, FunctionIndex *functions, uint64_t address, uint64_t *start) {
    static const char *const sections[] = {".rela.plt", ".rela.dyn"};
    if (!image->wide || (image->machine != EM_X86_64 && image->machine != EM_AARCH64))
        return (Bytes){0};
    const PltStub stub = find_stub(image, address);
    for (size_t i = 0; stub.slot && i < LENGTH(sections); i++) {
        const Bytes table = elf_image_section(image, sections[i]);
        Elf64_Rela relocation;
        for (size_t j = 0; bytes_item(table, 0, j, &relocation, sizeof relocation); j++) {
            if (relocation.r_offset != stub.slot)
                continue;
            *start = stub.start < address ? stub.start : address;
            return target_of(image, functions, relocation);
        }
    }
    return (Bytes){0};
}
