#include "machine/traffic.h"

#include "base/clock.h"
#include "base/file.h"
#include "machine/sys_files.h"

#include <errno.h>
#include <fcntl.h>
#include <fnmatch.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { LIST_BYTES_MAX = 16 << 20 };

static int read_text(Traffic *traffic, Procfs *procfs, const char *path) {
    if (procfs->copy)
        return procfs_read(procfs, path);
    if (!traffic->open)
        traffic->descriptor = openat(procfs->root, path, O_RDONLY | O_CLOEXEC);
    traffic->open = traffic->descriptor >= 0;
    return traffic->open ? file_read_descriptor(traffic->descriptor, LIST_BYTES_MAX, &procfs->text)
                         : -errno;
}

/* Reads the devices into `latest`. After a failure, the next reading has nothing to be compared
 * with. */
static int read_list(Traffic *traffic, Procfs *procfs, const char *path,
                     bool (*parse)(const char *, DeviceList *)) {
    int result = read_text(traffic, procfs, path);
    if (result == 0 && !parse(buffer_text(&procfs->text), &traffic->latest))
        result = -ENODATA;
    if (result != 0)
        traffic->previous.count = 0;
    return result;
}

/* Returns the deltas per second from `previous` to `latest`, and then swaps the two lists. */
static DeviceDeltas advance(Traffic *traffic) {
    const double now = clock_steady();
    const DeviceList before = traffic->previous;
    DeviceDeltas deltas = {.notes = NOTE_PENDING};
    if (before.count > 0 && now > traffic->read_at) {
        deltas = devices_deltas(&before, &traffic->latest);
        for (size_t i = 0; i < DEVICE_COUNTERS; i++) {
            deltas.sums[i] /= now - traffic->read_at;
            deltas.most[i] /= now - traffic->read_at;
        }
    }
    traffic->previous = traffic->latest;
    traffic->latest = before;
    traffic->read_at = now;
    return deltas;
}

int traffic_read_disks(Traffic *traffic, Procfs *procfs, Value figures[FIGURE_COUNT]) {
    const int result = read_list(traffic, procfs, "diskstats", parse_diskstats);
    if (result != 0)
        return result;
    const DeviceDeltas deltas = advance(traffic);
    const double busy = deltas.most[DISK_BUSY_MS] / 1000;
    figures[FIGURE_DISK_READ] = (Value){deltas.sums[DISK_READ_BYTES], deltas.notes};
    figures[FIGURE_DISK_WRITTEN] = (Value){deltas.sums[DISK_WRITTEN_BYTES], deltas.notes};
    figures[FIGURE_DISK_BUSY] = (Value){busy < 1 ? busy : 1, deltas.notes};
    return 0;
}

static bool uevent_has(Procfs *procfs, const char *name, const char *text) {
    return sys_read(procfs, "class/net/%s/uevent", name) == 0 &&
           strstr(buffer_text(&procfs->text), text);
}

/* Some devices pass their traffic through another: a virtual function through the paravirtual card
 * that it speeds up, and a port of a built-in switch or a Xen guest's port through the host's card.
 */
static bool is_counted_elsewhere(Procfs *procfs, const char *name) {
    return sys_exists(procfs, "class/net/%s/master/device", name) ||
           uevent_has(procfs, name, "DEVTYPE=dsa\n") ||
           (sys_read_link(procfs, "class/net/%s/device/subsystem", name) == 0 &&
            strstr(buffer_text(&procfs->text), "/xen-backend"));
}

/* True of a veth, a macvlan or an ipvlan. A VLAN is linked too, but has a DEVTYPE. */
static bool is_linked(Procfs *procfs, const char *name) {
    uint64_t index, linked_index;
    return sys_number(procfs, &index, "class/net/%s/ifindex", name) == 0 &&
           sys_number(procfs, &linked_index, "class/net/%s/iflink", name) == 0 &&
           linked_index != 0 && linked_index != index && !uevent_has(procfs, name, "DEVTYPE=");
}

static DeviceRank rank_by_sys(Procfs *procfs, const Device *link) {
    const char *name = link->name;
    if (sys_exists(procfs, "class/net/%s/device", name))
        return is_counted_elsewhere(procfs, name) ? RANK_NEVER : RANK_HARDWARE;
    if (link->rank == RANK_NEVER || !is_linked(procfs, name))
        return link->rank;
    if (fnmatch("eth[0-9]*", name, 0) == 0 || fnmatch("net[0-9]*", name, 0) == 0)
        return RANK_CONTAINER;
    return link->rank == RANK_UNKNOWN ? RANK_LINKED : link->rank;
}

/* Bytes per second, each counted once. */
static Value loopback_rate(const Traffic *traffic) {
    const Device *before = devices_find(&traffic->previous, "lo", 0);
    const Device *after = devices_find(&traffic->latest, "lo", 0);
    if (!after || !before || after->counters[LINK_BYTES_OUT] < before->counters[LINK_BYTES_OUT])
        return (Value){.notes = after ? NOTE_PENDING : NOTE_UNSUPPORTED};
    return value_divide(
        (Value){(double)(after->counters[LINK_BYTES_OUT] - before->counters[LINK_BYTES_OUT]), 0},
        (Value){clock_steady() - traffic->read_at, 0});
}

int traffic_read_network(Traffic *traffic, Procfs *procfs, Value figures[FIGURE_COUNT]) {
    const int result = read_list(traffic, procfs, "net/dev", parse_net_dev);
    figures[FIGURE_LOOPBACK] = result == 0 ? loopback_rate(traffic) : (Value){0, NOTE_UNSUPPORTED};
    if (result != 0)
        return result;
    for (size_t i = 0, hint = 0; i < traffic->latest.count; i++) {
        Device *link = &traffic->latest.items[i];
        const Device *known = devices_find(&traffic->previous, link->name, hint);
        link->rank = known ? known->rank : rank_by_sys(procfs, link);
        hint = known ? (size_t)(known - traffic->previous.items) + 1 : hint;
    }
    const DeviceDeltas deltas = advance(traffic);
    figures[FIGURE_NETWORK_IN] = (Value){deltas.sums[LINK_BYTES_IN], deltas.notes};
    figures[FIGURE_NETWORK_OUT] = (Value){deltas.sums[LINK_BYTES_OUT], deltas.notes};
    figures[FIGURE_PACKETS_IN] = (Value){deltas.sums[LINK_PACKETS_IN], deltas.notes};
    figures[FIGURE_PACKETS_OUT] = (Value){deltas.sums[LINK_PACKETS_OUT], deltas.notes};
    return 0;
}

void traffic_close(Traffic *traffic) {
    if (traffic->open)
        close(traffic->descriptor);
    free(traffic->previous.items);
    free(traffic->latest.items);
    *traffic = (Traffic){0};
}
