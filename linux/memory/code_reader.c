#include "memory/code_reader.h"

#include "base/alloc.h"
#include "symbols/target_files.h"

#include <fcntl.h>
#include <stdlib.h>
#include <unistd.h>

enum { PAGE_BYTES_MIN = 4096 };

void code_reader_open(CodeReader *reader, pid_t pid) {
    *reader = (CodeReader){.target = target_process_open(pid)};
    const ProcPath path = procfs_path(pid, reader->target.live_thread, "mem");
    /* The reader's directory is /proc/PID, so the path's first part is left out. */
    reader->memory =
        openat(reader->target.directory, strchr(path.text, '/') + 1, O_RDONLY | O_CLOEXEC);
    if (reader->memory < 0)
        target_process_read_maps(&reader->target, &reader->maps);
}

void code_reader_close(CodeReader *reader) {
    if (reader->memory >= 0)
        close(reader->memory);
    buffer_free(&reader->maps);
    target_process_close(&reader->target);
}

/* Reads from `start` to the end of the window around `address`, or as far as it can. */
static CodeWindow read_window(CodeReader *reader, int descriptor, uint64_t offset, uint64_t start,
                              uint64_t address) {
    const ssize_t length =
        pread(descriptor, reader->window, (size_t)(address - start) + CODE_AFTER, (off_t)offset);
    return (CodeWindow){{reader->window, length > 0 ? (size_t)length : 0}, start};
}

static CodeWindow read_mapped_file(CodeReader *reader, uint64_t start, uint64_t address) {
    Mapping mapping;
    for (const char *text = buffer_text(&reader->maps); mapping_next(&text, &mapping);) {
        if (address < mapping.start || address >= mapping.end || !mapping.identity.inode)
            continue;
        char *path = alloc_substring(mapping.path, mapping.path_length);
        const int file = target_open_mapped(&reader->target, path, mapping.identity);
        free(path);
        if (file < 0)
            break;
        start = start > mapping.start ? start : mapping.start;
        const CodeWindow code =
            read_window(reader, file, mapping.offset + start - mapping.start, start, address);
        close(file);
        return code;
    }
    return (CodeWindow){0};
}

CodeWindow code_reader_window(CodeReader *reader, uint64_t address) {
    const uint64_t start = address > CODE_BEFORE ? address - CODE_BEFORE : 0;
    if (reader->memory < 0)
        return read_mapped_file(reader, start, address);
    const CodeWindow code = read_window(reader, reader->memory, start, start, address);
    /* The page before may not be mapped. */
    const uint64_t page = address - address % PAGE_BYTES_MIN;
    return code.bytes.size || page <= start
               ? code
               : read_window(reader, reader->memory, page, page, address);
}
