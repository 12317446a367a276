/* The figures of the machine as a whole that are read only while something shows them. */
#pragma once

#include "model/value.h"

#include <stddef.h>

/* A facet is a set of figures that are read together. Recordings hold these bits, so a new facet
 * goes last. */
typedef enum {
    FACET_DISK = 1 << 0,
    FACET_NETWORK = 1 << 1,
    FACET_HUGE_PAGES = 1 << 2,
    FACET_ZRAM = 1 << 3,
    FACET_ZSWAP = 1 << 4,
    FACET_ARC = 1 << 5,
    FACET_FILES = 1 << 6,
    FACET_BATTERY = 1 << 7,
    FACET_FREQUENCY = 1 << 8,
    FACET_NAMES = 1 << 9,
    FACET_STALL_CPU = 1 << 10,
    FACET_STALL_IO = 1 << 11,
    FACET_STALL_MEMORY = 1 << 12,
    FACET_STALL_IRQ = 1 << 13,
    FACET_PRESSURE = 1 << 14, /* The System's own, of the last interval. */
    FACET_CONTAINER = 1 << 15,
    FACET_LOOPBACK = 1 << 16, /* It is read with FACET_NETWORK. */
} Facet;

typedef uint32_t Facets; /* A set of Facet. */

/* The kernel averages stalls over 10, 60 and 300 seconds. */
enum { STALL_WINDOWS = 3 };

/* One row for each figure: its FigureId, its name in a recording, the facet that reads it, and
 * whether a join of intervals has the MEAN or the LAST value. The units are bytes, hertz and shares
 * from 0 to 1. Traffic is per second, over the last interval. */
/* clang-format off */
#define MACHINE_FIGURES(ROW)                                                                       \
    ROW(DISK_READ,         "disk_read",         DISK,       MEAN)                                  \
    ROW(DISK_WRITTEN,      "disk_written",      DISK,       MEAN)                                  \
    ROW(DISK_BUSY,         "disk_busy",         DISK,       MEAN) /* Of the busiest disk. */       \
    ROW(NETWORK_IN,        "network_in",        NETWORK,    MEAN)                                  \
    ROW(NETWORK_OUT,       "network_out",       NETWORK,    MEAN)                                  \
    ROW(PACKETS_IN,        "packets_in",        NETWORK,    MEAN)                                  \
    ROW(PACKETS_OUT,       "packets_out",       NETWORK,    MEAN)                                  \
    ROW(LOOPBACK,          "loopback",          LOOPBACK,   MEAN)                                  \
    /* Of the cgroups that limit pmutop in a container. HELD cannot be reclaimed. CPU is cores. */ \
    ROW(CONTAINER_MEMORY,       "container_memory",       CONTAINER, LAST)                         \
    ROW(CONTAINER_HELD,         "container_held",         CONTAINER, LAST)                         \
    ROW(CONTAINER_MEMORY_LIMIT, "container_memory_limit", CONTAINER, LAST)                         \
    ROW(CONTAINER_CPU,          "container_cpu",          CONTAINER, MEAN)                         \
    ROW(CONTAINER_CPU_LIMIT,    "container_cpu_limit",    CONTAINER, LAST)                         \
    ROW(HUGE_USED,         "huge_used",         HUGE_PAGES, LAST)                                  \
    ROW(HUGE_TOTAL,        "huge_total",        HUGE_PAGES, LAST)                                  \
    ROW(ZRAM_STORED,       "zram_stored",       ZRAM,       LAST) /* Before compression. */        \
    ROW(ZRAM_TOTAL,        "zram_total",        ZRAM,       LAST)                                  \
    ROW(ZRAM_USED,         "zram_used",         ZRAM,       LAST)                                  \
    ROW(ZSWAP_STORED,      "zswap_stored",      ZSWAP,      LAST)                                  \
    ROW(ZSWAP_USED,        "zswap_used",        ZSWAP,      LAST)                                  \
    ROW(ARC_SIZE,          "arc_size",          ARC,        LAST) /* ZFS's cache. */               \
    ROW(ARC_MOST,          "arc_most",          ARC,        LAST)                                  \
    ROW(ARC_LEAST,         "arc_least",         ARC,        LAST)                                  \
    ROW(FILES_OPEN,        "files_open",        FILES,      LAST)                                  \
    ROW(FILES_MOST,        "files_most",        FILES,      LAST)                                  \
    ROW(BATTERY_CHARGE,    "battery_charge",    BATTERY,    LAST)                                  \
    ROW(BATTERY_FLOW,      "battery_flow",      BATTERY,    LAST) /* 1 charging, -1 draining. */   \
    ROW(FREQUENCY_MEAN,    "frequency_mean",    FREQUENCY,  LAST) /* Over the CPUs. */             \
    ROW(FREQUENCY_LOWEST,  "frequency_lowest",  FREQUENCY,  LAST)                                  \
    ROW(FREQUENCY_HIGHEST, "frequency_highest", FREQUENCY,  LAST)                                  \
    ROW(FREQUENCY_LIMIT,   "frequency_limit",   FREQUENCY,  LAST)                                  \
    /* The share of the time in which some task waited or, for FULL, in which all did. */          \
    STALL_FIGURES(ROW, STALL_CPU,         "stall_cpu",         STALL_CPU)                          \
    STALL_FIGURES(ROW, STALL_IO,          "stall_io",          STALL_IO)                           \
    STALL_FIGURES(ROW, STALL_IO_FULL,     "stall_io_full",     STALL_IO)                           \
    STALL_FIGURES(ROW, STALL_MEMORY,      "stall_memory",      STALL_MEMORY)                       \
    STALL_FIGURES(ROW, STALL_MEMORY_FULL, "stall_memory_full", STALL_MEMORY)                       \
    STALL_FIGURES(ROW, STALL_IRQ,         "stall_irq",         STALL_IRQ)

#define STALL_FIGURES(ROW, id, name, facet)                                                        \
    ROW(id, name "_10", facet, LAST)                                                               \
    ROW(id##_60, name "_60", facet, LAST)                                                          \
    ROW(id##_300, name "_300", facet, LAST)

#define FIGURE_ID(id, name, facet, join) FIGURE_##id,
typedef enum { MACHINE_FIGURES(FIGURE_ID) FIGURE_COUNT } FigureId;
/* clang-format on */

/* What --record reads. */
extern const Facets facets_recorded;

enum { MACHINE_NAME_MAX = 65 };

/* Zero-initialised, it knows nothing. */
typedef struct {
    Facets facets; /* Those that were read. */
    Notes unread;  /* Why the others were not, if they are not just pending. */
    Value figures[FIGURE_COUNT];
    const Value *frequencies; /* In the order of the System's CPUs. */
    size_t frequency_count;
    char host[MACHINE_NAME_MAX], kernel[MACHINE_NAME_MAX]; /* Empty if unknown. */
} MachineFigures;

Facet figure_facet(FigureId id);

/* Why a facet's figures are missing because it was not read; or empty. */
Notes machine_lacks(const MachineFigures *machine, Facet facet);
Value machine_figure(const MachineFigures *machine, FigureId id);
Value machine_frequency(const MachineFigures *machine, size_t cpu_index);

/* Call it after joining the figures of `earlier`. A figure is then missing if either lacked it. */
void machine_join_notes(MachineFigures *machine, const MachineFigures *earlier);

/* The bytes that ZFS would give back, which the kernel counts as used. */
uint64_t machine_hidden_cache(const MachineFigures *machine);
