/* Parses the counters of disks and network interfaces, and computes their deltas. No I/O. */
#pragma once

#include "model/value.h"

#include <stddef.h>

/* Traffic passes through several layers of devices, so only the best rank present is counted. */
typedef enum {
    RANK_NEVER,
    RANK_UNKNOWN,   /* May carry the same traffic as another of its rank. */
    RANK_LINKED,    /* Linked to another interface: a way out of a container, or a way into one. */
    RANK_NAMED,     /* Named as hardware is. */
    RANK_CONTAINER, /* A container's own way out. It counts beside hardware that was passed in. */
    RANK_HARDWARE,
} DeviceRank;

enum { DISK_READ_BYTES, DISK_WRITTEN_BYTES, DISK_BUSY_MS };
enum { LINK_BYTES_IN, LINK_BYTES_OUT, LINK_PACKETS_IN, LINK_PACKETS_OUT, DEVICE_COUNTERS };

typedef struct {
    char name[32];
    DeviceRank rank;
    uint64_t counters[DEVICE_COUNTERS];
} Device;

typedef struct {
    Device *items;
    size_t count, capacity;
} DeviceList;

/* Each replaces the list, ranks the devices by name alone, and refuses truncated text. */
bool parse_diskstats(const char *text, DeviceList *disks);
bool parse_net_dev(const char *text, DeviceList *links);

/* The search starts at index `hint`. Returns NULL if there is no such device. */
const Device *devices_find(const DeviceList *list, const char *name, size_t hint);

typedef struct {
    double sums[DEVICE_COUNTERS];
    double most[DEVICE_COUNTERS]; /* Of any one device. */
    Notes notes;
} DeviceDeltas;

/* A device that appeared, vanished or was reset adds nothing, and makes the sums partial. */
DeviceDeltas devices_deltas(const DeviceList *before, const DeviceList *after);
