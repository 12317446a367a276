#include "symbols/elf/oversized_sections.h"

#include "base/alloc.h"
#include "base/text.h"

#include <endian.h>
#include <errno.h>
#include <unistd.h>

enum { HARMLESS_SIZE = 8 << 20, EXTENTS_MAX = 65536, COMPRESSION_MAX = 100 };

bool range_is_sparse(int descriptor, uint64_t offset, uint64_t size) {
    if (size <= HARMLESS_SIZE)
        return false;
    const uint64_t end = offset + size;
    uint64_t filled = 0;
    for (size_t i = 0; i < EXTENTS_MAX && offset < end; i++) {
        const off_t data = lseek(descriptor, (off_t)offset, SEEK_DATA);
        if (data < 0 && errno != ENXIO)
            return false;
        if (data < 0 || (uint64_t)data >= end)
            break;
        offset = (uint64_t)lseek(descriptor, data, SEEK_HOLE);
        filled += (offset < end ? offset : end) - (uint64_t)data;
    }
    return filled < size / 2;
}

/* A program's own code and data are never read whole, and its arrays can well be zeros. */
static bool is_read_whole(Elf64_Shdr section, const char *name) {
    static const char *const prefixes[] = {".debug", ".zdebug", ".gnu_debug", ".gnu.debuglto"};
    for (size_t i = 0; i < LENGTH(prefixes); i++)
        if (text_starts_with(name, prefixes[i]))
            return true;
    return section.sh_type != SHT_PROGBITS;
}

/* 0 if it is not compressed. The older kind starts with "ZLIB" and a big-endian size. */
static uint64_t unpacked_size(const ElfImage *image, Elf64_Shdr section, const char *name) {
    Elf64_Chdr wide;
    Elf32_Chdr narrow;
    uint64_t older = 0;
    bytes_item(image->file, section.sh_offset, 0, &wide, sizeof wide);
    bytes_item(image->file, section.sh_offset, 0, &narrow, sizeof narrow);
    bytes_item(image->file, section.sh_offset + strlen("ZLIB"), 0, &older, sizeof older);
    if (section.sh_flags & SHF_COMPRESSED)
        return image->wide ? wide.ch_size : narrow.ch_size;
    return text_starts_with(name, ".zdebug") ? be64toh(older) : 0;
}

bool oversized_sections_hide(int descriptor, ElfImage *image) {
    bool any = false;
    for (size_t i = 0; i < image->section_count; i++) {
        const Elf64_Shdr section = elf_image_section_header(image, i);
        const char *name = elf_image_section_name(image, section);
        if (section.sh_type == SHT_NOBITS || section.sh_size > image->section_size_max ||
            !bytes_slice(image->file, section.sh_offset, section.sh_size).data ||
            !is_read_whole(section, name))
            continue;
        const uint64_t unpacked = unpacked_size(image, section, name);
        any |= unpacked > HARMLESS_SIZE && unpacked / COMPRESSION_MAX > section.sh_size;
        if (range_is_sparse(descriptor, section.sh_offset, section.sh_size)) {
            image->section_size_max = section.sh_size - 1;
            any = true;
        }
    }
    return any;
}
