#include "machine/memory_pools.h"

#include "machine/sys_files.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

#define HUGE_PAGES "kernel/mm/hugepages"

int memory_pools_read_huge_pages(Procfs *procfs, Value figures[FIGURE_COUNT]) {
    static const char prefix[] = "hugepages-";
    StringList sizes = {0};
    int result = sys_list(procfs, HUGE_PAGES, prefix, &sizes);
    figures[FIGURE_HUGE_USED] = figures[FIGURE_HUGE_TOTAL] = (Value){0};
    for (size_t i = 0; result == 0 && i < sizes.count; i++) {
        const double bytes = 1024 * (double)strtoull(sizes.items[i] + strlen(prefix), NULL, 10);
        uint64_t pages = 0, unused = 0;
        result = sys_number(procfs, &pages, HUGE_PAGES "/%s/nr_hugepages", sizes.items[i]);
        if (result == 0)
            result = sys_number(procfs, &unused, HUGE_PAGES "/%s/free_hugepages", sizes.items[i]);
        figures[FIGURE_HUGE_USED].number += bytes * (double)count_gain(unused, pages);
        figures[FIGURE_HUGE_TOTAL].number += bytes * (double)pages;
    }
    string_list_free(&sizes);
    return result;
}

static int add_zram(Procfs *procfs, const char *name, Value figures[FIGURE_COUNT]) {
    enum { STORED, COMPRESSED, USED, FIELDS };
    uint64_t size = 0, fields[FIELDS];
    int result = sys_number(procfs, &size, "block/%s/disksize", name);
    if (result == 0)
        result = sys_read(procfs, "block/%s/mm_stat", name);
    if (result != 0)
        return result;
    if (!parse_numbers(buffer_text(&procfs->text), fields, FIELDS))
        return -ENODATA;
    figures[FIGURE_ZRAM_STORED].number += (double)fields[STORED];
    figures[FIGURE_ZRAM_USED].number += (double)fields[USED];
    figures[FIGURE_ZRAM_TOTAL].number += (double)size;
    return 0;
}

int memory_pools_read_zram(Procfs *procfs, Value figures[FIGURE_COUNT]) {
    StringList disks = {0};
    int result = sys_list(procfs, "block", "zram", &disks);
    if (result == 0 && disks.count == 0)
        result = -ENODEV;
    figures[FIGURE_ZRAM_STORED] = figures[FIGURE_ZRAM_USED] = figures[FIGURE_ZRAM_TOTAL] =
        (Value){0};
    for (size_t i = 0; result == 0 && i < disks.count; i++)
        result = add_zram(procfs, disks.items[i], figures);
    string_list_free(&disks);
    return result;
}
