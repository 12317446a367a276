#include "symbols/moved_text.h"

#include "base/alloc.h"
#include "symbols/elf/debug_file.h"

#include <inttypes.h>
#include <stdlib.h>
#include <unistd.h>

enum { COMPARED_MAX = 4096 };

/* A mapping of a file next to anonymous code, which tells where that file's code would be. */
typedef struct {
    Mapping mapping;
    bool opened;
    MappedFile file;
    bool placed;
    uint64_t bias; /* An address in memory, less the same at link time. */
} AdjacentFile;

static void add_line(const Mapping *mapping, Buffer *out) {
    buffer_format(
        out, "%" PRIx64 "-%" PRIx64 " r-xp %" PRIx64 " %" PRIx32 ":%" PRIx32 " %" PRIu64 " %.*s\n",
        mapping->start, mapping->end, mapping->offset, mapping->identity.major,
        mapping->identity.minor, mapping->identity.inode, (int)mapping->path_length, mapping->path);
}

/* Two segments can share a page of the file, and then a mapping of it may be either's. */
static bool find_bias(const ElfImage *image, const Mapping *mapping, uint64_t *bias) {
    const uint64_t page = (uint64_t)getpagesize();
    bool found = false;
    for (size_t i = 0; i < image->segment_count; i++) {
        const Elf64_Phdr segment = elf_image_segment_header(image, i);
        if (segment.p_type != PT_LOAD || mapping->is_data != !(segment.p_flags & PF_X) ||
            mapping->offset < segment.p_offset - segment.p_offset % page ||
            mapping->offset >= segment.p_offset + segment.p_filesz)
            continue;
        const uint64_t own = mapping->start - mapping->offset + segment.p_offset - segment.p_vaddr;
        if (found && own != *bias)
            return false;
        *bias = own;
        found = true;
    }
    return found;
}

static void open_adjacent(const TargetProcess *target, AdjacentFile *adjacent) {
    const Mapping *mapping = &adjacent->mapping;
    char *path = alloc_substring(mapping->path, mapping->path_length);
    adjacent->opened = true;
    adjacent->file = mapped_file_open(target_open_mapped(target, path, mapping->identity));
    adjacent->placed = find_bias(&adjacent->file.image, mapping, &adjacent->bias);
    free(path);
}

static void close_adjacent(AdjacentFile *adjacent) {
    if (adjacent->opened)
        mapped_file_close(&adjacent->file);
}

/* Without the right to read the process's memory, the place alone has to do. */
static bool is_other_code(const TargetProcess *target, const Mapping *piece, Bytes file) {
    char memory[COMPARED_MAX];
    const uint64_t length = piece->end - piece->start;
    const Bytes code =
        bytes_slice(file, piece->offset, length < COMPARED_MAX ? length : COMPARED_MAX);
    return !code.size || (target_process_read_memory(target, piece->start, memory, code.size) &&
                          memcmp(memory, code.data, code.size) != 0);
}

/* Adds the part of `code` that lies where the adjacent file has code, if there is one. */
static bool add_moved(const TargetProcess *target, const Mapping *code, AdjacentFile *adjacent,
                      Buffer *out) {
    if (!adjacent->opened && adjacent->mapping.identity.inode)
        open_adjacent(target, adjacent);
    const ElfImage *image = &adjacent->file.image;
    bool any = false;
    for (size_t i = 0; adjacent->placed && i < image->segment_count; i++) {
        const Elf64_Phdr segment = elf_image_segment_header(image, i);
        const uint64_t start = adjacent->bias + segment.p_vaddr;
        const uint64_t end = start + segment.p_filesz;
        Mapping piece = adjacent->mapping;
        piece.start = start > code->start ? start : code->start;
        piece.end = end < code->end ? end : code->end;
        piece.offset = segment.p_offset + piece.start - start;
        if (segment.p_type != PT_LOAD || !(segment.p_flags & PF_X) || piece.start >= piece.end ||
            is_other_code(target, &piece, image->file))
            continue;
        add_line(&piece, out);
        any = true;
    }
    return any;
}

/* Moves `*maps` past the next mapping that is not anonymous, and returns that. */
static AdjacentFile next_adjacent(const char **maps) {
    for (Mapping mapping; mapping_next_any(maps, &mapping);)
        if (!mapping_is_anonymous(&mapping))
            return (AdjacentFile){.mapping = mapping};
    return (AdjacentFile){0};
}

void moved_text_read_maps(const TargetProcess *target, Buffer *out) {
    Buffer maps = {0};
    target_process_read_all_maps(target, &maps);
    buffer_truncate(out, 0);
    const char *ahead = buffer_text(&maps);
    AdjacentFile before = {0};
    AdjacentFile after = next_adjacent(&ahead);
    Mapping mapping;
    for (const char *text = buffer_text(&maps); mapping_next_any(&text, &mapping);) {
        if (!mapping.is_data)
            add_line(&mapping, out);
        if (!mapping_is_anonymous(&mapping)) {
            close_adjacent(&before);
            before = after;
            after = next_adjacent(&ahead);
        } else if (!mapping.is_data && !add_moved(target, &mapping, &before, out)) {
            add_moved(target, &mapping, &after, out);
        }
    }
    close_adjacent(&before);
    close_adjacent(&after);
    buffer_free(&maps);
}
