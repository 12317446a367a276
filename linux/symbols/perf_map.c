#include "symbols/perf_map.h"

#include "base/clock.h"
#include "base/file.h"

#include <errno.h>
#include <unistd.h>

enum {
    PERF_MAP_MAX = 256 << 20,
    REST_PER_READ = 10, /* A growing map is re-read for at most a tenth of the time. */
};

static uint32_t version_of(const struct stat *status) {
    const uint64_t mixed = (status->st_ino * 1000003 + (uint64_t)status->st_size) * 1000003 +
                           (uint64_t)status->st_mtim.tv_sec * 1000000000 +
                           (uint64_t)status->st_mtim.tv_nsec;
    return (uint32_t)(mixed ^ mixed >> 32);
}

uint32_t perf_map_version(const PerfMap *map) {
    return version_of(&map->status);
}

void perf_map_refresh(PerfMap *map, const TargetProcess *target) {
    const double began = clock_steady();
    const int descriptor = target_open_perf_map(target);
    if (descriptor < 0) {
        /* A runtime may remove its map as it exits. What was read stays good. */
        if (!map->read)
            map->notices = descriptor == -ENOENT ? NOTICE_NO_PERF_MAP : NOTICE_PERF_MAP_REFUSED;
        return;
    }
    struct stat status;
    if (fstat(descriptor, &status) == 0 && version_of(&status) != perf_map_version(map)) {
        const int result = file_read_descriptor(descriptor, PERF_MAP_MAX, &map->text);
        map->symbols.count = 0;
        perf_map_parse(buffer_text(&map->text), &map->symbols);
        map->read = true;
        map->notices = result == -EFBIG || map->symbols.count == SYMBOLS_MAX ? NOTICE_PERF_MAP_CUT
                       : result != 0 ? NOTICE_PERF_MAP_REFUSED
                                     : 0;
        map->status = status;
        map->due = began + (clock_steady() - began) * REST_PER_READ;
    }
    close(descriptor);
}

void perf_map_free(PerfMap *map) {
    buffer_free(&map->text);
    symbols_free(&map->symbols);
}
