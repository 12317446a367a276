#include "symbols/elf/debug_file.h"

#include "base/alloc.h"
#include "base/string_list.h"
#include "base/text.h"
#include "platform/privileges.h"

#include <dlfcn.h>
#include <limits.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/stat.h>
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

MappedFile mapped_file_open(int descriptor) {
    MappedFile file = {.descriptor = descriptor};
    struct stat status;
    if (descriptor < 0 || fstat(descriptor, &status) != 0)
        return file;
    const size_t size = (size_t)status.st_size;
    char *memory = mmap(NULL, size, PROT_READ, MAP_PRIVATE, descriptor, 0);
    if (memory == MAP_FAILED)
        return file;
    file.owner = status.st_uid;
    if (elf_image_parse((Bytes){memory, size}, &file.image))
        file.memory = memory;
    else
        munmap(memory, size);
    return file;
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

static bool matches(const ElfImage *image, Fingerprint wanted) {
    if (!wanted.id.size)
        return crc32_of(image->file) == wanted.checksum;
    const Bytes id = elf_image_build_id(image);
    return id.size == wanted.id.size && memcmp(id.data, wanted.id.data, id.size) == 0;
}

static MappedFile open_first(const Subject *subject, StringList *paths, uid_t owner,
                             Fingerprint wanted) {
    MappedFile found = {.descriptor = -1};
    for (size_t i = 0; i < paths->count && found.descriptor < 0; i++) {
        const MappedFile file =
            mapped_file_open(subject_open_debug_file(subject, paths->items[i], owner));
        if (file.memory && matches(&file.image, wanted)) {
            found = file;
        } else if (file.descriptor >= 0) {
            close(file.descriptor);
            if (file.memory)
                munmap(file.memory, file.image.file.size);
        }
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

/* It looks where gdb does. */
MappedFile debug_file_open(const Subject *subject, const MappedFile *program, const char *path) {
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
    return open_first(subject, &paths, program->owner, wanted);
}

MappedFile debug_file_open_alternate(const Subject *subject, const MappedFile *debug) {
    const Bytes link = elf_image_section(&debug->image, ".gnu_debugaltlink");
    const char *path = bytes_string(link);
    const Fingerprint wanted = {.id = path ? bytes_from(link, strlen(path) + 1) : (Bytes){0}};
    StringList paths = paths_by_id(wanted.id);
    if (paths.count && path && *path == '/')
        string_list_add(&paths, path);
    return open_first(subject, &paths, debug->owner, wanted);
}

#if HAVE_LIBLZMA

/* Only the pages that are written take up memory. */
static Caveats add_compressed(Bytes packed, Symbols *symbols) {
    privileges_suspend();
    void *library = dlopen("liblzma.so.5", RTLD_NOW | RTLD_LOCAL);
    privileges_resume();
    __typeof__(lzma_stream_buffer_decode) *decode = NULL;
    if (!library || !(*(void **)&decode = dlsym(library, "lzma_stream_buffer_decode")))
        return CAVEAT_NO_LIBLZMA;
    uint8_t *plain = mmap(NULL, EMBEDDED_MAX, PROT_READ | PROT_WRITE,
                          MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    if (plain == MAP_FAILED)
        return CAVEAT_NAMER_FAILED;
    uint64_t memory_limit = EMBEDDED_MAX;
    size_t taken = 0;
    size_t size = 0;
    if (decode(&memory_limit, 0, NULL, (const uint8_t *)packed.data, &taken, packed.size, plain,
               &size, EMBEDDED_MAX) != LZMA_OK)
        size = 0;
    mremap(plain, EMBEDDED_MAX, size + 1, 0);
    ElfImage image;
    elf_image_parse((Bytes){(const char *)plain, size}, &image);
    elf_image_symbols(&image, symbols);
    return 0;
}

#else

static Caveats add_compressed(Bytes packed, Symbols *symbols) {
    (void)packed;
    (void)symbols;
    return CAVEAT_NO_LIBLZMA;
}

#endif

Caveats debug_file_add_embedded(const ElfImage *image, Symbols *symbols) {
    const Bytes packed = elf_image_section(image, ".gnu_debugdata");
    return packed.size ? add_compressed(packed, symbols) : 0;
}
