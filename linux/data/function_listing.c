#include "data/function_listing.h"

#include "base/alloc.h"
#include "base/file.h"
#include "base/text.h"
#include "model/sample_access.h"

#include <inttypes.h>
#include <stdlib.h>
#include <unistd.h>

enum {
    INSTRUCTIONS_MAX = 30000,
    SOURCE_BYTES_MAX = 16 << 20,
    LINE_BYTES_MAX = 240,
    TAB_WIDTH = 4,
    GAP_SHOWN_MAX = 8, /* Lines without code, between two that have some. */
};

typedef struct {
    const char *file;
    int line;
} UsedLine;

void function_listing_add_source(const SourceFrame *frame, Buffer *out) {
    if (!frame->file || frame->line <= 0)
        return;
    text_clean(out, text_base_name(frame->file));
    buffer_format(out, ":%d", frame->line);
}

static int compare_used(const void *a, const void *b) {
    const UsedLine *left = a;
    const UsedLine *right = b;
    const int order = strcmp(left->file, right->file);
    return order ? order : (left->line > right->line) - (left->line < right->line);
}

static void add_note(const char *file, const char *problem, Buffer *out) {
    buffer_format(out, "%c0\t\t", LISTING_NOTE);
    text_clean(out, file);
    buffer_format(out, " %s\n", problem);
}

static void add_source_line(UsedLine place, const char *text, Buffer *out) {
    buffer_format(out, "%c0\t", LISTING_SOURCE);
    function_listing_add_source(&(SourceFrame){.file = place.file, .line = place.line}, out);
    buffer_add(out, "\t");
    const size_t start = out->length;
    for (; *text && !strchr("\r\n", *text) && out->length - start < LINE_BYTES_MAX; text++)
        if (*text == '\t')
            buffer_repeat(out, ' ', TAB_WIDTH - (out->length - start) % TAB_WIDTH);
        else
            buffer_append(out, text, 1);
    buffer_add(out, "\n");
}

/* The program chose the path, so it is opened with the same care as a debug file. */
static void add_file(const Binary *binary, const TargetProcess *target, const char *directory,
                     const UsedLine *used, size_t count, Buffer *out) {
    char *path = *used->file == '/' ? alloc_string(used->file)
                                    : alloc_format("%s/%s", directory, used->file);
    const int descriptor = target_open_debug_file(target, path, binary->file.status.st_uid);
    Buffer contents = {0};
    struct stat status;
    if (descriptor < 0 || fstat(descriptor, &status) != 0 ||
        file_read_descriptor(descriptor, SOURCE_BYTES_MAX, &contents) != 0)
        add_note(path, "cannot be read.", out);
    else if (status.st_mtime > binary->file.status.st_mtime)
        add_note(path, "is newer than the program, so its lines may not match.", out);
    const char *text = buffer_text(&contents);
    for (int line = 1, next = 0; *text && (size_t)next < count; line++) {
        const bool in_small_gap =
            next > 0 && used[next].line - used[next - 1].line <= GAP_SHOWN_MAX;
        if (line == used[next].line || in_small_gap)
            add_source_line((UsedLine){used->file, line}, text, out);
        while ((size_t)next < count && used[next].line == line)
            next++;
        text = strchrnul(text, '\n');
        text += *text != '\0';
    }
    if (descriptor >= 0)
        close(descriptor);
    buffer_free(&contents);
    free(path);
}

void function_listing_write(Binary *binary, const TargetProcess *target,
                            InstructionDecoder *decoder, uint64_t start, Buffer *out) {
    const ElfImage *image = &binary->file.image;
    uint64_t first_address = 0;
    elf_image_address(image, start, &first_address);
    UsedLine *used = alloc_array(INSTRUCTIONS_MAX, sizeof *used);
    size_t used_count = 0;
    AddressInfo found;
    for (uint64_t offset = start, count = 0; count < INSTRUCTIONS_MAX; count++) {
        binary_find(binary, offset, false, &found);
        if (!found.in_function || found.start != start)
            break;
        const uint64_t address = first_address + offset - start;
        buffer_format(out, "%c%" PRIx64 "\t", LISTING_INSTRUCTION, address);
        function_listing_add_source(found.frames, out);
        buffer_add(out, "\t");
        const size_t length =
            decoder->format(decoder, bytes_from(image->file, offset), address, out);
        buffer_add(out, length ? "\n" : "(bad)\n");
        offset += length ? length : decoder->alignment;
        if (found.frames->file && found.frames->line > 0)
            used[used_count++] = (UsedLine){found.frames->file, found.frames->line};
    }
    qsort(used, used_count, sizeof *used, compare_used);
    for (size_t first = 0, end = 0; first < used_count; first = end) {
        while (end < used_count && strcmp(used[end].file, used[first].file) == 0)
            end++;
        add_file(binary, target,
                 binary->lines ? source_lines_directory(binary->lines, first_address) : "",
                 used + first, end - first, out);
    }
    free(used);
}
