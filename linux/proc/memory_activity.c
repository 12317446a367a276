#include "proc/memory_activity.h"

#include "base/alloc.h"

#include <string.h>

/* Truncating a mapped file, and paging one out with process_madvise(), move no counter. They show
 * only as a fall in the number of mapped pages, which also falls a little all the time. */
enum { UNMAPPED_PAGES_MIN = 256 };

/* Each stands for all the counters whose names start with it. */
static const char *const reclaim_counters[] = {"pgscan_", "pgsteal_", "thp_collapse_alloc ",
                                               "thp_underused_split_page"};
static const char *const swap_counters[] = {"pgscan_anon", "pswpout", "zswpout", "swpout_zero"};

static uint64_t sum_counters(const char *text, const char *const *prefixes, size_t count) {
    uint64_t sum = 0;
    for (size_t i = 0; i < count; i++) {
        for (const char *line = text; (line = strstr(line, prefixes[i])); line++) {
            const char *value = strchr(line, ' ');
            uint64_t number;
            sum += value && parse_unsigned(&value, &number) ? number : 0;
        }
    }
    return sum;
}

Sources memory_activity_poll(MemoryActivity *last, Procfs *procfs, const Memory *memory) {
    const MemoryActivity before = *last;
    /* A kernel without event counters has no `pgfault`. */
    last->valid = procfs_read(procfs, "vmstat") == 0 &&
                  parse_find_field(procfs->text.data, "pgfault") &&
                  parse_field(procfs->text.data, "nr_mapped", &last->mapped_pages);
    const char *text = buffer_text(&procfs->text);
    last->reclaimed = sum_counters(text, reclaim_counters, LENGTH(reclaim_counters));
    /* swapoff brings pages back, and shows in the size of the swap space. */
    last->swapped = sum_counters(text, swap_counters, LENGTH(swap_counters)) + memory->swap_total;
    if (!before.valid || !last->valid || last->swapped != before.swapped)
        return SOURCES_CHANGING_ON_RECLAIM | SOURCES_CHANGING_ON_SWAP;
    const bool unmapped = last->mapped_pages + UNMAPPED_PAGES_MIN <= before.mapped_pages;
    return unmapped || last->reclaimed != before.reclaimed ? SOURCES_CHANGING_ON_RECLAIM : 0;
}
