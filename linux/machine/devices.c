#include "machine/devices.h"

#include "base/alloc.h"
#include "base/text.h"
#include "proc/parse/parse.h"

#include <math.h>
#include <string.h>

static const char digits[] = "0123456789";

/* These devices pass their requests on to other disks, or keep the data in memory. */
static const char *const layered_disks[] = {"loop", "ram",    "zram", "dm-",      "md",
                                            "zd",   "bcache", "drbd", "emcpower", "Vx"};
static const char *const hardware_interfaces[] = {"eth", "en", "em",    "wl",
                                                  "ww",  "ib", "venet", "host"};
/* These interfaces carry only local traffic, or traffic that another interface also carries. */
static const char *const layered_interfaces[] = {"br", "docker", "virbr", "veth", "ifb", "bond"};

static bool starts_with_any(const char *name, const char *const *prefixes, size_t count) {
    for (size_t i = 0; i < count; i++)
        if (text_starts_with(name, prefixes[i]))
            return true;
    return false;
}

/* Takes the name that ends at one of `ends`, and moves past it. */
static bool take_name(const char **text, const char *ends, Device *device) {
    const char *name = *text + strspn(*text, " ");
    const size_t length = strcspn(name, ends);
    if (length == 0 || length >= sizeof device->name || name[length] != ends[0])
        return false;
    memcpy(device->name, name, length);
    *text = name + length + 1;
    return true;
}

static void add(DeviceList *list, const Device *device) {
    RESERVE(list->items, list->capacity, list->count + 1);
    list->items[list->count++] = *device;
}

/* True for sda1 and sda, or nvme0n1p1 and nvme0n1, but not for sdaa or nvme0n10. */
static bool is_partition(const char *name, const char *disk) {
    const size_t length = strlen(disk);
    if (strncmp(name, disk, length) != 0)
        return false;
    const char *number = name + length;
    if (strchr(digits, disk[length - 1]) && *number++ != 'p')
        return false;
    return *number && !number[strspn(number, digits)];
}

/* nvme0c1n2 is one path to nvme0n2, which on newer kernels counts the same requests again. */
static void drop_multipath_head(DeviceList *disks, const char *path) {
    const char *controller = text_starts_with(path, "nvme") ? strchr(path, 'c') : NULL;
    const char *space = controller ? strchr(controller, 'n') : NULL;
    for (size_t i = 0; space && i < disks->count; i++) {
        Device *head = &disks->items[i];
        const size_t length = (size_t)(controller - path);
        if (strncmp(head->name, path, length) == 0 && strcmp(head->name + length, space) == 0)
            head->rank = RANK_NEVER;
    }
}

bool parse_diskstats(const char *text, DeviceList *disks) {
    enum { SECTORS_READ = 2, SECTORS_WRITTEN = 6, BUSY_MS = 9, FIELDS, SECTOR = 512 };
    disks->count = 0;
    for (const char *end; (end = strchr(text, '\n')); text = end + 1) {
        Device disk = {.rank = RANK_HARDWARE};
        uint64_t fields[FIELDS];
        if (!parse_unsigned(&text, &fields[0]) || !parse_unsigned(&text, &fields[1]) ||
            !take_name(&text, " \n", &disk))
            return false;
        /* The kernel lists a disk's partitions right after it. */
        if (starts_with_any(disk.name, layered_disks, LENGTH(layered_disks)) ||
            (disks->count > 0 && is_partition(disk.name, disks->items[disks->count - 1].name)))
            continue;
        if (!parse_numbers(text, fields, FIELDS))
            return false;
        disk.counters[DISK_READ_BYTES] = fields[SECTORS_READ] * SECTOR;
        disk.counters[DISK_WRITTEN_BYTES] = fields[SECTORS_WRITTEN] * SECTOR;
        disk.counters[DISK_BUSY_MS] = fields[BUSY_MS];
        add(disks, &disk);
    }
    for (size_t i = 0; i < disks->count; i++)
        drop_multipath_head(disks, disks->items[i].name);
    return !*text && disks->count > 0;
}

static DeviceRank rank_interface(const char *name) {
    if (strcmp(name, "lo") == 0 ||
        starts_with_any(name, layered_interfaces, LENGTH(layered_interfaces)))
        return RANK_NEVER;
    /* A dot marks a VLAN. */
    return starts_with_any(name, hardware_interfaces, LENGTH(hardware_interfaces)) &&
                   !strchr(name, '.')
               ? RANK_NAMED
               : RANK_UNKNOWN;
}

bool parse_net_dev(const char *text, DeviceList *links) {
    enum { BYTES_IN, PACKETS_IN, BYTES_OUT = 8, PACKETS_OUT, FIELDS, TITLE_LINES = 2 };
    links->count = 0;
    size_t line = 0;
    for (const char *end; (end = strchr(text, '\n')); text = end + 1) {
        if (line++ < TITLE_LINES)
            continue;
        Device link = {0};
        uint64_t fields[FIELDS];
        if (!take_name(&text, ":/\n", &link) || !parse_numbers(text, fields, FIELDS))
            return false;
        link.rank = rank_interface(link.name);
        link.counters[LINK_BYTES_IN] = fields[BYTES_IN];
        link.counters[LINK_BYTES_OUT] = fields[BYTES_OUT];
        link.counters[LINK_PACKETS_IN] = fields[PACKETS_IN];
        link.counters[LINK_PACKETS_OUT] = fields[PACKETS_OUT];
        add(links, &link);
    }
    return !*text && links->count > 0;
}

const Device *devices_find(const DeviceList *list, const char *name, size_t hint) {
    for (size_t i = 0; i < list->count; i++) {
        const Device *device = &list->items[(hint + i) % list->count];
        if (strcmp(device->name, name) == 0)
            return device;
    }
    return NULL;
}

static bool is_continuous(const Device *old, const Device *device) {
    for (size_t i = 0; i < DEVICE_COUNTERS; i++)
        if (device->counters[i] < old->counters[i])
            return false;
    return true;
}

static bool has_moved(const Device *old, const Device *device) {
    return memcmp(old->counters, device->counters, sizeof old->counters) != 0;
}

static void add_deltas(DeviceDeltas *deltas, const Device *old, const Device *device) {
    for (size_t i = 0; i < DEVICE_COUNTERS; i++) {
        const double delta = (double)(device->counters[i] - old->counters[i]);
        deltas->sums[i] += delta;
        deltas->most[i] = fmax(deltas->most[i], delta);
    }
}

DeviceDeltas devices_deltas(const DeviceList *before, const DeviceList *after) {
    DeviceRank best = RANK_UNKNOWN;
    for (size_t i = 0; i < after->count; i++)
        best = after->items[i].rank > best ? after->items[i].rank : best;
    const DeviceRank counted = best == RANK_HARDWARE ? RANK_CONTAINER : best;
    /* In a container, a linked interface that is left out might be another way out. */
    const DeviceRank doubtful = best == RANK_HARDWARE ? counted : RANK_LINKED;
    DeviceDeltas deltas = {0};
    size_t active = 0;
    for (size_t i = 0; i < after->count; i++) {
        const Device *device = &after->items[i];
        if (device->rank < counted && device->rank != doubtful)
            continue;
        const Device *old = devices_find(before, device->name, i);
        if (device->rank < counted) {
            deltas.notes |= old && has_moved(old, device) ? NOTE_APPROXIMATE : 0;
        } else if (old && is_continuous(old, device)) {
            active += has_moved(old, device);
            add_deltas(&deltas, old, device);
        } else {
            deltas.notes |= NOTE_PARTIAL;
        }
    }
    for (size_t i = 0; i < before->count; i++)
        if (before->items[i].rank >= counted && !devices_find(after, before->items[i].name, i))
            deltas.notes |= NOTE_PARTIAL;
    if (best <= RANK_LINKED && active > 1)
        deltas.notes |= NOTE_APPROXIMATE;
    return deltas;
}
