#include "symbols/elf/debug_file.h"

#include "base/alloc.h"
#include "base/library.h"
#include "base/text.h"
#include "platform/privileges.h"
#include "symbols/elf/oversized_sections.h"

#include <limits.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

#if HAVE_LIBLZMA
#include <lzma.h>
#endif

enum { BUILD_ID_MAX = 64, EMBEDDED_MAX = 256 << 20 };

/* What a file must have to be the one that is looked for. */
typedef struct {
    Bytes id;
    uint32_t checksum; /* It counts only where there is no ID. */
} Fingerprint;

/* Takes over the mapping. */
static void adopt_memory(MappedFile *file, char *memory, size_t size) {
    if (elf_image_parse((Bytes){memory, size}, &file->image))
        file->memory = memory;
    else
        munmap(memory, size);
}

MappedFile mapped_file_open(int descriptor) {
    MappedFile file = {.descriptor = descriptor};
    const size_t size = fstat(descriptor, &file.status) == 0 ? (size_t)file.status.st_size : 0;
    char *memory = size ? mmap(NULL, size, PROT_READ, MAP_PRIVATE, descriptor, 0) : MAP_FAILED;
    if (memory != MAP_FAILED)
        adopt_memory(&file, memory, size);
    if (!file.memory)
        mapped_file_close(&file);
    file.oversized = oversized_sections_hide(file.descriptor, &file.image);
    return file;
}

void mapped_file_close(MappedFile *file) {
    if (file->descriptor >= 0)
        close(file->descriptor);
    if (file->memory)
        munmap(file->memory, file->image.file.size);
    *file = (MappedFile){.descriptor = -1};
}

static uint32_t crc32_of(Bytes bytes) {
    uint32_t table[256];
    for (uint32_t i = 0; i < LENGTH(table); i++) {
        table[i] = i;
        for (int bit = 0; bit < 8; bit++)
            table[i] = table[i] >> 1 ^ (table[i] & 1 ? 0xEDB88320 : 0);
    }
    uint32_t sum = UINT32_MAX;
    for (size_t i = 0; i < bytes.size; i++)
        sum = table[(sum ^ (uint8_t)bytes.data[i]) & 0xFF] ^ sum >> 8;
    return ~sum;
}

static bool matches(const MappedFile *file, Fingerprint wanted) {
    const ElfImage *image = &file->image;
    if (!wanted.id.size)
        return !range_is_sparse(file->descriptor, 0, image->file.size) &&
               crc32_of(image->file) == wanted.checksum;
    const Bytes id = elf_image_build_id(image);
    return id.size == wanted.id.size && memcmp(id.data, wanted.id.data, id.size) == 0;
}

static MappedFile open_first(const TargetProcess *target, StringList *paths, uid_t owner,
                             Fingerprint wanted) {
    MappedFile found = {.descriptor = -1};
    for (size_t i = 0; i < paths->count && !found.memory; i++) {
        found = mapped_file_open(target_open_debug_file(target, paths->items[i], owner));
        if (found.memory && !matches(&found, wanted))
            mapped_file_close(&found);
    }
    string_list_free(paths);
    return found;
}

static StringList paths_by_id(Bytes id) {
    StringList paths = {0};
    if (id.size < 2 || id.size > BUILD_ID_MAX)
        return paths;
    Buffer text = {0};
    buffer_add(&text, DEBUG_ROOT "/.build-id/");
    for (size_t i = 0; i < id.size; i++)
        buffer_format(&text, "%02x%s", (unsigned char)id.data[i], i ? "" : "/");
    buffer_add(&text, ".debug");
    string_list_add(&paths, text.data);
    buffer_free(&text);
    return paths;
}

static void add_path(StringList *paths, const char *directory, const char *name) {
    char *path = *name == '/' ? alloc_string(name) : alloc_format("%s/%s", directory, name);
    string_list_add(paths, path);
    free(path);
}

/* It looks where gdb does. */
MappedFile debug_file_open(const TargetProcess *target, const MappedFile *program,
                           const char *path) {
    static const char *const around[][2] = {{"", ""}, {"", ".debug/"}, {DEBUG_ROOT, ""}};
    Fingerprint wanted = {.id = elf_image_build_id(&program->image)};
    StringList paths = paths_by_id(wanted.id);
    const Bytes link = elf_image_section(&program->image, ".gnu_debuglink");
    bytes_item(link, link.size - sizeof wanted.checksum, 0, &wanted.checksum,
               sizeof wanted.checksum);
    char *name =
        alloc_substring(link.size ? link.data : "", link.size < NAME_MAX ? link.size : NAME_MAX);
    for (size_t i = 0; *name && !strchr(name, '/') && i < LENGTH(around); i++) {
        char *other = alloc_format("%s%.*s%s%s", around[i][0], (int)(text_base_name(path) - path),
                                   path, around[i][1], name);
        if (strcmp(other, path) != 0)
            string_list_add(&paths, other);
        free(other);
    }
    free(name);
    return open_first(target, &paths, program->status.st_uid, wanted);
}

MappedFile debug_file_open_alternate(const TargetProcess *target, const MappedFile *debug) {
    const Bytes link = elf_image_section(&debug->image, ".gnu_debugaltlink");
    const char *path = bytes_string(link);
    const Fingerprint wanted = {.id = path ? bytes_from(link, strlen(path) + 1) : (Bytes){0}};
    StringList paths = paths_by_id(wanted.id);
    if (paths.count && path) {
        char *directory = target_directory_of(target, debug->descriptor);
        add_path(&paths, directory, path);
        free(directory);
    }
    return open_first(target, &paths, debug->status.st_uid, wanted);
}

StringList debug_file_split_paths(const char *name, const char *directory, const char *beside) {
    StringList paths = {0};
    if (*directory == '/' || *name == '/')
        add_path(&paths, directory, name);
    if (*name != '/')
        add_path(&paths, beside, name);
    if (strchr(name, '/'))
        add_path(&paths, beside, text_base_name(name));
    return paths;
}

#define LIBLZMA_FUNCTIONS(EACH) EACH(lzma_stream_buffer_decode)

ProfileNotices debug_file_open_embedded(const ElfImage *image, MappedFile *embedded) {
    const Bytes packed = elf_image_section(image, ".gnu_debugdata");
    *embedded = (MappedFile){.descriptor = -1};
    if (!packed.size)
        return 0;
#if HAVE_LIBLZMA
    struct {
        LIBLZMA_FUNCTIONS(LIBRARY_MEMBER)
    } functions, *calls = &functions;
    privileges_suspend();
    void *library = dlopen("liblzma.so.5", RTLD_NOW | RTLD_LOCAL);
    privileges_resume();
    if (!(library LIBLZMA_FUNCTIONS(LIBRARY_BIND)))
        return NOTICE_NO_LIBLZMA;
    /* Only the pages that are written take up memory. */
    char *plain = mmap(NULL, EMBEDDED_MAX, PROT_READ | PROT_WRITE,
                       MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    if (plain == MAP_FAILED)
        return NOTICE_SYMBOLIZER_FAILED;
    uint64_t memory_limit = EMBEDDED_MAX;
    size_t taken = 0;
    size_t size = 0;
    const bool unpacked = calls->lzma_stream_buffer_decode(
                              &memory_limit, 0, NULL, (const uint8_t *)packed.data, &taken,
                              packed.size, (uint8_t *)plain, &size, EMBEDDED_MAX) == LZMA_OK;
    if (unpacked && mremap(plain, EMBEDDED_MAX, size, 0) != MAP_FAILED)
        adopt_memory(embedded, plain, size);
    else
        munmap(plain, EMBEDDED_MAX);
    return 0;
#else
    return NOTICE_NO_LIBLZMA;
#endif
}
