#include "machine/machine_scan.h"

#include "base/alloc.h"
#include "base/clock.h"
#include "machine/memory_pools.h"
#include "machine/parsers.h"
#include "machine/power.h"
#include "proc/failure.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* Asking a battery can take the firmware many milliseconds. */
static const double battery_seconds = 5;

static bool parse_cpu_stalls(const char *text, Value *figures) {
    return parse_stalls(text, "some", &figures[FIGURE_STALL_CPU]);
}

static bool parse_io_stalls(const char *text, Value *figures) {
    return parse_stalls(text, "some", &figures[FIGURE_STALL_IO]) &&
           parse_stalls(text, "full", &figures[FIGURE_STALL_IO_FULL]);
}

static bool parse_memory_stalls(const char *text, Value *figures) {
    return parse_stalls(text, "some", &figures[FIGURE_STALL_MEMORY]) &&
           parse_stalls(text, "full", &figures[FIGURE_STALL_MEMORY_FULL]);
}

static bool parse_irq_stalls(const char *text, Value *figures) {
    return parse_stalls(text, "full", &figures[FIGURE_STALL_IRQ]);
}

/* The facets that are one file of /proc. A file that is kept open must be one that the kernel
 * writes in one piece. */
static const struct {
    Facet facet;
    const char *path;
    bool (*parse)(const char *text, Value *figures);
    bool kept_open;
} facet_files[] = {
    {FACET_ZSWAP, "meminfo", parse_zswap, false},
    {FACET_ARC, "spl/kstat/zfs/arcstats", parse_arcstats, false},
    {FACET_FILES, "sys/fs/file-nr", parse_file_nr, false},
    {FACET_STALL_CPU, "pressure/cpu", parse_cpu_stalls, true},
    {FACET_STALL_IO, "pressure/io", parse_io_stalls, true},
    {FACET_STALL_MEMORY, "pressure/memory", parse_memory_stalls, true},
    {FACET_STALL_IRQ, "pressure/irq", parse_irq_stalls, true},
};

static int read_facet_file(MachineScan *scan, Procfs *procfs, Facet facet, Value *figures) {
    for (size_t i = 0; i < LENGTH(facet_files); i++) {
        if (facet_files[i].facet != facet)
            continue;
        const int result = facet_files[i].kept_open ? procfs_read_short(procfs, facet_files[i].path,
                                                                        &scan->descriptors[i])
                                                    : procfs_read(procfs, facet_files[i].path);
        if (result != 0)
            return result;
        return facet_files[i].parse(buffer_text(&procfs->text), figures) ? 0 : -ENODATA;
    }
    return -ENOSYS;
}

static void read_name(Procfs *procfs, const char *path, char name[MACHINE_NAME_MAX]) {
    const char *text = procfs_read_short(procfs, path, NULL) == 0 ? buffer_text(&procfs->text) : "";
    snprintf(name, MACHINE_NAME_MAX, "%.*s", (int)strcspn(text, "\n"), text);
}

static int read_facet(MachineScan *scan, Procfs *procfs, Facet facet, System *system) {
    MachineFigures *machine = &system->machine;
    Value *figures = machine->figures;
    switch (facet) {
    case FACET_DISK:
        return traffic_read_disks(&scan->disks, procfs, figures);
    case FACET_NETWORK:
        return traffic_read_network(&scan->network, procfs, figures);
    case FACET_HUGE_PAGES:
        return memory_pools_read_huge_pages(procfs, figures);
    case FACET_ZRAM:
        return memory_pools_read_zram(procfs, figures);
    case FACET_BATTERY:
        scan->battery_due = clock_steady() + battery_seconds;
        return power_read_batteries(procfs, figures);
    case FACET_FREQUENCY:
        machine->frequency_count = system->cpus.count;
        RESERVE(scan->frequencies, scan->frequency_capacity, system->cpus.count);
        machine->frequencies = scan->frequencies;
        return power_read_frequencies(procfs, &system->cpus, scan->frequencies, figures);
    case FACET_NAMES:
        read_name(procfs, "sys/kernel/hostname", machine->host);
        read_name(procfs, "sys/kernel/osrelease", machine->kernel);
        return 0;
    case FACET_LOOPBACK:
    case FACET_PRESSURE: /* The scanner reads it, with the CPUs' times. */
        return 0;
    default:
        return read_facet_file(scan, procfs, facet, figures);
    }
}

static void read_facets(MachineScan *scan, Procfs *procfs, Facets facets, System *system) {
    for (; facets; facets &= facets - 1) {
        const Facet facet = (Facet)(facets & -facets);
        const int result = read_facet(scan, procfs, facet, system);
        for (FigureId id = 0; result != 0 && id < FIGURE_COUNT; id++)
            if (figure_facet(id) == facet)
                system->machine.figures[id] =
                    (Value){.notes = failure_note(result, NOTE_UNSUPPORTED)};
    }
}

void machine_scan_init(MachineScan *scan) {
    *scan = (MachineScan){0};
    for (size_t i = 0; i < LENGTH(facet_files); i++)
        scan->descriptors[i] = -1;
}

static void keep_only(MachineScan *scan, Facets facets) {
    if (!(facets & FACET_DISK))
        traffic_close(&scan->disks);
    if (!(facets & FACET_NETWORK))
        traffic_close(&scan->network);
    for (size_t i = 0; i < LENGTH(facet_files); i++) {
        if (facets & facet_files[i].facet || scan->descriptors[i] < 0)
            continue;
        close(scan->descriptors[i]);
        scan->descriptors[i] = -1;
    }
}

void machine_scan_want(MachineScan *scan, Procfs *procfs, Facets facets, System *system) {
    keep_only(scan, facets);
    read_facets(scan, procfs, facets & ~system->machine.facets, system);
    system->machine.facets = facets;
}

void machine_scan_refresh(MachineScan *scan, Procfs *procfs, System *system) {
    const Facets not_due = clock_steady() < scan->battery_due ? FACET_BATTERY : 0;
    read_facets(scan, procfs, system->machine.facets & ~not_due, system);
}

size_t machine_scan_descriptors(const MachineScan *scan) {
    size_t count = (size_t)scan->disks.open + (size_t)scan->network.open;
    for (size_t i = 0; i < LENGTH(facet_files); i++)
        count += scan->descriptors[i] >= 0;
    return count;
}

void machine_scan_free(MachineScan *scan) {
    keep_only(scan, 0);
    free(scan->frequencies);
}
