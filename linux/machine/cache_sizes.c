#include "machine/cache_sizes.h"

#include "events/sysfs.h"

#include <stdlib.h>
#include <string.h>

#define CACHE_FILE "/sys/devices/system/cpu/cpu%d/cache/index%d/%s"

enum { CACHE_INDEXES = 8, KIB = 1024 };

/* The sizes on most Arm servers, whose firmware often reports none. */
static const CacheSizes default_caches = {64, 64 * KIB, 1024 * KIB};

/* Returns 0 unless the file holds a number from `least` to `most`. */
static size_t cache_number(const char *root, int cpu, int index, const char *file, size_t least,
                           size_t most) {
    Line line;
    sysfs_line(&line, root, CACHE_FILE, cpu, index, file);
    const size_t number = strtoul(line.text, NULL, 10);
    return number >= least && number <= most ? number : 0;
}

CacheSizes cache_sizes_read(const char *root, int cpu, bool *guessed) {
    CacheSizes found = {0};
    for (int i = 0; i < CACHE_INDEXES; i++) {
        Line type;
        sysfs_line(&type, root, CACHE_FILE, cpu, i, "type");
        const size_t level = cache_number(root, cpu, i, "level", 1, 2);
        if (level == 1 && strcmp(type.text, "Instruction") != 0) {
            found.l1 = cache_number(root, cpu, i, "size", 8, 1024) * KIB;
            found.line = cache_number(root, cpu, i, "coherency_line_size", 16, 256);
        } else if (level == 2 && strcmp(type.text, "Instruction") != 0) {
            found.l2 = cache_number(root, cpu, i, "size", 64, 65536) * KIB;
        }
    }
    if (guessed)
        *guessed = !found.l1 || !found.l2;
    return (CacheSizes){found.line ? found.line : default_caches.line,
                        found.l1 ? found.l1 : default_caches.l1,
                        found.l2 ? found.l2 : default_caches.l2};
}

void cache_sizes_by_level(uint64_t bytes[CACHE_LEVELS]) {
    memset(bytes, 0, CACHE_LEVELS * sizeof *bytes);
    for (int i = 0; i < CACHE_INDEXES; i++) {
        Line type;
        sysfs_line(&type, "", CACHE_FILE, 0, i, "type");
        const size_t level = cache_number("", 0, i, "level", 1, CACHE_LEVELS);
        if (level && strcmp(type.text, "Instruction") != 0)
            bytes[level - 1] = cache_number("", 0, i, "size", 8, 4 * KIB * KIB) * KIB;
    }
}
