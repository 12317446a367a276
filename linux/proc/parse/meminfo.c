#include "proc/parse/parse.h"

#include <sys/param.h>

/* Returns 0 if the key is missing. */
static uint64_t bytes_of(const char *text, const char *key) {
    uint64_t kibibytes = 0;
    parse_field(text, key, &kibibytes);
    return kibibytes < UINT64_MAX >> 14 ? kibibytes << 10 : 0;
}

bool parse_meminfo(const char *text, Memory *memory) {
    const uint64_t total = bytes_of(text, "MemTotal");
    if (total == 0)
        return false;
    const uint64_t buffers = bytes_of(text, "Buffers");
    const uint64_t cache = count_gain(bytes_of(text, "Shmem"), bytes_of(text, "Cached")) +
                           bytes_of(text, "SReclaimable");
    /* A container may be shown the host's MemAvailable beside its own total, or none at all. */
    uint64_t available = bytes_of(text, "MemAvailable");
    if (!parse_find_field(text, "MemAvailable") || available > total)
        available = bytes_of(text, "MemFree") + buffers + cache;
    *memory = (Memory){.total = total,
                       .used = count_gain(available, total),
                       .swap_total = bytes_of(text, "SwapTotal")};
    memory->buffers = MIN(buffers, total - memory->used);
    memory->cache = MIN(cache, total - memory->used - memory->buffers);
    memory->swap_used = count_gain(bytes_of(text, "SwapFree"), memory->swap_total);
    return true;
}
