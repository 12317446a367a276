#include "profile/rings.h"

#include "base/alloc.h"
#include "base/file.h"
#include "events/generic.h"
#include "events/sysfs.h"
#include "profile/ring_record.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <time.h>
#include <unistd.h>

enum {
    RING_BYTES = 256 << 10,
    STACKS_PER_RING = 128,
    ALL_RINGS_BYTES = 64 << 20,
    PRECISE_MAX = 3,
    CPUS_MAX = 8192,
    SETTING_MAX = 1 << 16,
};

static const struct {
    uint64_t frequency;   /* Prime, so that it keeps step with no timer of the program's. */
    uint32_t stack_bytes; /* Even frame pointers need a few, for a function that makes no frame. */
} call_graphs[] = {
    [CALL_GRAPH_NONE] = {1999, 0},
    [CALL_GRAPH_AUTO] = {997, 16 << 10},
    [CALL_GRAPH_FP] = {997, 1 << 10},
    [CALL_GRAPH_DWARF] = {997, 48 << 10},
};

/* The kernel lowers its limit by itself when sampling interrupts are slow. */
static uint64_t allowed_frequency(uint64_t wanted) {
    Buffer text = {0};
    file_read(AT_FDCWD, "/proc/sys/kernel/perf_event_max_sample_rate", SETTING_MAX, &text);
    const uint64_t limit = strtoull(buffer_text(&text), NULL, 10);
    buffer_free(&text);
    return limit && limit < wanted ? limit : wanted;
}

static void find_online_cpus(bool online[CPUS_MAX]) {
    Buffer text = {0};
    if (file_read(AT_FDCWD, "/sys/devices/system/cpu/online", SETTING_MAX, &text) != 0)
        buffer_format(&text, "0-%ld", sysconf(_SC_NPROCESSORS_CONF) - 1);
    unsigned long first = 0;
    unsigned long last = 0;
    for (const char *list = buffer_text(&text); sysfs_next_range(&list, &first, &last);)
        for (unsigned long cpu = first; cpu <= last && cpu < CPUS_MAX; cpu++)
            online[cpu] = true;
    buffer_free(&text);
}

static void ask_for_stacks(struct perf_event_attr *attributes, CallGraph call_graph) {
    attributes->sample_type |= PERF_SAMPLE_CALLCHAIN;
    /* Some kernels refuse their own frames to an ordinary user, even for an event in user mode. */
    attributes->exclude_callchain_kernel = attributes->exclude_kernel;
    if (!UNWIND_REGISTER_MASK)
        return;
    attributes->sample_type |= PERF_SAMPLE_REGS_USER | PERF_SAMPLE_STACK_USER;
    attributes->sample_regs_user = UNWIND_REGISTER_MASK;
    attributes->sample_stack_user = call_graphs[call_graph].stack_bytes;
    attributes->exclude_callchain_user = call_graph == CALL_GRAPH_DWARF;
}

static struct perf_event_attr sampling_attributes(const Event *event, size_t core_type,
                                                  const ProfileRequest *request,
                                                  uint64_t frequency) {
    struct perf_event_attr attributes = perf_attributes(event, core_type);
    /* With PERF_SAMPLE_PERIOD, a software event ignores a fixed period and samples every time. */
    attributes.sample_type = RECORD_SAMPLE_TYPE | (request->off_cpu ? 0 : PERF_SAMPLE_PERIOD);
    attributes.sample_id_all = 1;
    attributes.freq = !request->off_cpu;
    attributes.sample_freq = request->off_cpu ? 1 : frequency;
    attributes.inherit = request->target != PROFILE_THREAD;
    attributes.inherit_thread = request->target == PROFILE_PROCESSES;
    attributes.mmap = attributes.mmap2 = 1;
    attributes.comm = attributes.comm_exec = 1;
    attributes.task = 1;
    attributes.exclude_idle = generic_is_clock(event->codes[core_type]);
    attributes.context_switch = request->off_cpu;
    attributes.use_clockid = 1;
    attributes.clockid = CLOCK_MONOTONIC;
    if (request->call_graph != CALL_GRAPH_NONE)
        ask_for_stacks(&attributes, request->call_graph);
    return attributes;
}

/* Only x86's drivers act on the level. The others, and the kernel's own events, accept any.
 * A precise address is older than the stack that is copied with it, so stacks get one only on
 * request. */
static int highest_precision(const Event *event, const struct perf_event_attr *wanted) {
#if defined(__x86_64__) || defined(__i386__)
    const bool heeded = wanted->type != PERF_TYPE_SOFTWARE && wanted->type != PERF_TYPE_TRACEPOINT;
#else
    const bool heeded = false;
#endif
    if (!heeded || (wanted->sample_type & PERF_SAMPLE_CALLCHAIN && !event->precise))
        return 0;
    return event->precise && event->precise < PRECISE_MAX ? event->precise : PRECISE_MAX;
}

static int open_owner(Ring *ring) {
    struct perf_event_attr attributes = ring->attributes;
    attributes.disabled = 1;
    ring->owner = perf_open(&attributes, 0, ring->cpu, -1);
    return ring->owner;
}

static bool is_shortage(int result) {
    return result == -EMFILE || result == -ENFILE || result == -ENOMEM;
}

/* A kernel before 5.13 refuses inherit_thread. AMD hands precise cycles to IBS, which refuses
 * exclude_guest. */
static int open_at_level(Ring *ring, const struct perf_event_attr *wanted, unsigned level) {
    int result = -EINVAL;
    for (int guests = 0; guests <= (level && wanted->exclude_guest); guests++) {
        ring->attributes = *wanted;
        ring->attributes.precise_ip = level & PRECISE_MAX;
        ring->attributes.exclude_guest = wanted->exclude_guest && !guests;
        result = open_owner(ring);
        if (result == -EINVAL && wanted->inherit_thread) {
            ring->attributes.inherit_thread = 0;
            result = open_owner(ring);
        }
        if (result != -EINVAL && result != -EOPNOTSUPP)
            break;
    }
    return result;
}

static int open_most_precise(Ring *ring, const Event *event, struct perf_event_attr wanted) {
    int result = -EINVAL;
    for (int level = highest_precision(event, &wanted);
         level >= 0 && result < 0 && !is_shortage(result); level--)
        result = open_at_level(ring, &wanted, (unsigned)level);
    return result;
}

/* On a hybrid machine, a CPU refuses the codes of the other core types. */
static int open_on_cpu(Ring *ring, const Event *event, const ProfileRequest *request,
                       uint64_t frequency) {
    int result = -ENOENT;
    for (size_t type = 0; type < CORE_TYPES_MAX && result < 0 && !is_shortage(result); type++) {
        if (!(event->counted_on >> type & 1))
            continue;
        result =
            open_most_precise(ring, event, sampling_attributes(event, type, request, frequency));
    }
    return result;
}

int rings_open(Rings *rings, const Event *event, const ProfileRequest *request,
               size_t descriptor_limit) {
    bool online[CPUS_MAX] = {0};
    find_online_cpus(online);
    const uint64_t frequency = allowed_frequency(call_graphs[request->call_graph].frequency);
    int result = -ENODEV;
    *rings = (Rings){.precise = PRECISE_MAX, .frequency = frequency};
    for (int cpu = 0; cpu < CPUS_MAX; cpu++) {
        if (!online[cpu])
            continue;
        Ring ring = {.cpu = cpu};
        result = rings->count < descriptor_limit ? open_on_cpu(&ring, event, request, frequency)
                                                 : -EMFILE;
        if (is_shortage(result)) {
            rings_close(rings);
            break;
        }
        rings->incomplete |= result < 0;
        if (result < 0)
            continue;
        if (ring.attributes.precise_ip < rings->precise)
            rings->precise = (uint8_t)ring.attributes.precise_ip;
        RESERVE(rings->items, rings->capacity, rings->count + 1);
        rings->items[rings->count++] = ring;
    }
    return rings->count ? 0 : result;
}

static void unmap_all(Rings *rings) {
    for (size_t i = 0; i < rings->count; i++) {
        if (rings->items[i].page)
            munmap(rings->items[i].page, rings->items[i].size);
        rings->items[i].page = NULL;
    }
}

static int map_all(Rings *rings, size_t size) {
    for (size_t i = 0; i < rings->count; i++) {
        Ring *ring = &rings->items[i];
        void *page = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED, ring->owner, 0);
        if (page == MAP_FAILED) {
            const int result = -errno;
            unmap_all(rings);
            return result;
        }
        ring->page = page;
        ring->size = size;
    }
    return 0;
}

/* All of a user's rings share one allowance of locked memory, so smaller ones may still fit. */
int rings_map(Rings *rings) {
    const size_t page = (size_t)sysconf(_SC_PAGESIZE);
    int result = -EINVAL;
    const size_t stack = rings->items[0].attributes.sample_stack_user;
    size_t size = RING_BYTES;
    while (size < stack * STACKS_PER_RING && 2 * size * rings->count <= ALL_RINGS_BYTES)
        size *= 2;
    for (; result != 0 && size >= page && size > 2 * stack; size /= 2)
        result = map_all(rings, page + size);
    return result;
}

void rings_close(Rings *rings) {
    unmap_all(rings);
    for (size_t i = 0; i < rings->count; i++)
        close(rings->items[i].owner);
    free(rings->items);
    *rings = (Rings){0};
}

void ring_read(Ring *ring, Buffer *out) {
    struct perf_event_mmap_page *page = ring->page;
    const uint64_t head = __atomic_load_n(&page->data_head, __ATOMIC_ACQUIRE);
    const size_t length = (size_t)(head - page->data_tail);
    if (!length)
        return;
    const char *data = (const char *)page + page->data_offset;
    const size_t size = (size_t)page->data_size;
    const size_t start = (size_t)(page->data_tail % size);
    const size_t before_wrap = length < size - start ? length : size - start;
    buffer_append(out, data + start, before_wrap);
    buffer_append(out, data, length - before_wrap);
    ring->was_full = length > size - size / 16;
    __atomic_store_n(&page->data_tail, head, __ATOMIC_RELEASE);
}
