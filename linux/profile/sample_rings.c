#include "profile/sample_rings.h"

#include "base/alloc.h"
#include "base/file.h"
#include "events/generic.h"
#include "events/sysfs.h"
#include "model/selection.h"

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
    STACK_TOP_BYTES = 256, /* Enough for the frame of an interpreted Java method. */
    PRECISE_MAX = 3,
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

void sample_rings_find_cpus(bool online[SAMPLE_CPUS_MAX]) {
    Buffer text = {0};
    if (file_read(AT_FDCWD, "/sys/devices/system/cpu/online", SETTING_MAX, &text) != 0)
        buffer_format(&text, "0-%ld", sysconf(_SC_NPROCESSORS_CONF) - 1);
    unsigned long first = 0;
    unsigned long last = 0;
    for (const char *list = buffer_text(&text); sysfs_next_range(&list, &first, &last);)
        for (unsigned long cpu = first; cpu <= last && cpu < SAMPLE_CPUS_MAX; cpu++)
            online[cpu] = true;
    buffer_free(&text);
}

static void ask_for_user_state(struct perf_event_attr *attributes, uint32_t stack_bytes) {
    attributes->sample_type |= PERF_SAMPLE_REGS_USER | PERF_SAMPLE_STACK_USER;
    attributes->sample_regs_user = UNWIND_REGISTER_MASK;
    attributes->sample_stack_user = stack_bytes;
}

static void ask_for_stacks(struct perf_event_attr *attributes, CallGraph call_graph) {
    attributes->sample_type |= PERF_SAMPLE_CALLCHAIN;
    /* Some kernels refuse their own frames to an ordinary user, even for an event in user mode. */
    attributes->exclude_callchain_kernel = attributes->exclude_kernel;
    if (!UNWIND_REGISTER_MASK)
        return;
    ask_for_user_state(attributes, call_graphs[call_graph].stack_bytes);
    attributes->exclude_callchain_user = call_graph == CALL_GRAPH_DWARF;
}

static bool counts_page_faults(EventCode code) {
    return code.type == PERF_TYPE_SOFTWARE && (code.config == PERF_COUNT_SW_PAGE_FAULTS ||
                                               code.config == PERF_COUNT_SW_PAGE_FAULTS_MIN ||
                                               code.config == PERF_COUNT_SW_PAGE_FAULTS_MAJ);
}

static bool measures_time(const struct perf_event_attr *attributes) {
    return generic_is_clock((EventCode){.type = attributes->type, .config = attributes->config}) ||
           (attributes->type == PERF_TYPE_HARDWARE &&
            (uint32_t)attributes->config == PERF_COUNT_HW_CPU_CYCLES);
}

static void ask_for_accesses(struct perf_event_attr *attributes) {
    attributes->mmap_data = 1;
    attributes->sample_type |= (measures_time(attributes) ? 0 : PERF_SAMPLE_ADDR) |
                               (UNWIND_REGISTER_MASK ? PERF_SAMPLE_REGS_USER : 0);
    attributes->sample_regs_user = UNWIND_REGISTER_MASK;
}

static AccessSource access_source(const SampleRings *rings) {
    const struct perf_event_attr *attributes = &rings->items[0].attributes;
    if (!attributes->mmap_data)
        return ACCESSES_OFF;
    if (measures_time(attributes))
        return ACCESSES_OF_TIME;
    if (counts_page_faults((EventCode){.type = attributes->type, .config = attributes->config}))
        return ACCESSES_OF_FAULTS;
    return rings->precise ? ACCESSES_PRECISE : ACCESSES_IMPRECISE;
}

static struct perf_event_attr sampling_attributes(const Event *event, size_t core_type,
                                                  const SamplingRequest *request,
                                                  uint64_t frequency) {
    struct perf_event_attr attributes = perf_attributes(event, core_type);
    /* With PERF_SAMPLE_PERIOD, a software event ignores a fixed period and samples every time. */
    attributes.sample_type = RECORD_SAMPLE_TYPE | (request->off_cpu ? 0 : PERF_SAMPLE_PERIOD);
    if (counts_page_faults(event->codes[core_type]))
        attributes.sample_type |= PERF_SAMPLE_ADDR;
    attributes.sample_id_all = 1;
    attributes.freq = !request->off_cpu;
    attributes.sample_freq = request->off_cpu ? 1 : frequency;
    attributes.inherit = !request->one_thread;
    attributes.inherit_thread = attributes.inherit && !selection_follows_forks(&request->selection);
    attributes.mmap = attributes.mmap2 = 1;
    attributes.comm = attributes.comm_exec = 1;
    attributes.task = 1;
    attributes.exclude_idle = generic_is_clock(event->codes[core_type]);
    attributes.context_switch = request->off_cpu;
    attributes.use_clockid = 1;
    attributes.clockid = CLOCK_MONOTONIC;
    if (request->call_graph != CALL_GRAPH_NONE)
        ask_for_stacks(&attributes, request->call_graph);
    if (request->accesses && !request->off_cpu)
        ask_for_accesses(&attributes);
    return attributes;
}

/* Only x86's drivers act on the level. The others, and the kernel's own events, accept any.
 * A precise address is older than the stack that is copied with it, so stacks get one only on
 * request. Tracing time to data relies on where an ordinary interrupt lands. */
static int highest_precision(const Event *event, const struct perf_event_attr *wanted) {
#if defined(__x86_64__) || defined(__i386__)
    const bool has_effect =
        wanted->type != PERF_TYPE_SOFTWARE && wanted->type != PERF_TYPE_TRACEPOINT;
#else
    const bool has_effect = false;
#endif
    if (!has_effect || (wanted->mmap_data && measures_time(wanted)) ||
        (wanted->sample_type & PERF_SAMPLE_CALLCHAIN && !event->precise))
        return 0;
    return event->precise && event->precise < PRECISE_MAX ? event->precise : PRECISE_MAX;
}

static int open_owner(SampleRing *ring) {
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
static int open_at_level(SampleRing *ring, const struct perf_event_attr *wanted, unsigned level) {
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

static int open_most_precise(SampleRing *ring, const Event *event, struct perf_event_attr wanted) {
    int result = -EINVAL;
    for (int level = highest_precision(event, &wanted);
         level >= 0 && result < 0 && !is_shortage(result); level--)
        result = open_at_level(ring, &wanted, (unsigned)level);
    return result;
}

/* On a hybrid machine, a CPU refuses the codes of the other core types. */
static int open_on_cpu(SampleRing *ring, const Event *event, const SamplingRequest *request,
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

int sample_rings_open(SampleRings *rings, const Event *event, const SamplingRequest *request,
                      size_t descriptor_limit) {
    bool online[SAMPLE_CPUS_MAX] = {0};
    sample_rings_find_cpus(online);
    const uint64_t frequency = allowed_frequency(
        request->rate ? request->rate : call_graphs[request->call_graph].frequency);
    int result = -ENODEV;
    *rings = (SampleRings){.precise = PRECISE_MAX, .frequency = frequency};
    for (int cpu = 0; cpu < SAMPLE_CPUS_MAX; cpu++) {
        if (!online[cpu])
            continue;
        SampleRing ring = {.cpu = cpu};
        result = rings->count < descriptor_limit ? open_on_cpu(&ring, event, request, frequency)
                                                 : -EMFILE;
        if (is_shortage(result)) {
            sample_rings_close(rings);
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
    rings->accesses = rings->count ? access_source(rings) : ACCESSES_OFF;
    return rings->count ? 0 : result;
}

static void unmap_all(SampleRings *rings) {
    for (size_t i = 0; i < rings->count; i++) {
        if (rings->items[i].page)
            munmap(rings->items[i].page, rings->items[i].size);
        rings->items[i].page = NULL;
    }
}

static int map_ring(SampleRing *ring, size_t size) {
    void *page = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED, ring->owner, 0);
    if (page == MAP_FAILED)
        return -errno;
    ring->page = page;
    ring->size = size;
    return 0;
}

static int map_all(SampleRings *rings, size_t size) {
    int result = 0;
    for (size_t i = 0; i < rings->count && result == 0; i++)
        result = map_ring(&rings->items[i], size);
    if (result != 0)
        unmap_all(rings);
    return result;
}

/* All of a user's rings share one allowance of locked memory, so smaller ones may still fit. */
int sample_rings_map(SampleRings *rings) {
    const size_t page = (size_t)sysconf(_SC_PAGESIZE);
    int result = -EINVAL;
    const size_t stack = rings->items[0].attributes.sample_stack_user;
    size_t size = RING_BYTES;
    const size_t stacks =
        rings->frequency < STACKS_PER_RING ? (size_t)rings->frequency : STACKS_PER_RING;
    while (size < stack * stacks && 2 * size * rings->count <= ALL_RINGS_BYTES)
        size *= 2;
    for (; result != 0 && size >= page && size > 2 * stack; size /= 2)
        result = map_all(rings, page + size);
    return result;
}

int sample_rings_add(SampleRings *rings, const struct perf_event_attr *attributes, pid_t tid,
                     int cpu, size_t bytes) {
    SampleRing ring = {.cpu = cpu, .attributes = *attributes};
    ring.owner = perf_open(attributes, tid, cpu, -1);
    if (ring.owner < 0)
        return ring.owner;
    const size_t page = (size_t)sysconf(_SC_PAGESIZE);
    if (map_ring(&ring, page + (bytes > page ? bytes : page)) != 0) {
        close(ring.owner);
        return -ENOMEM;
    }
    RESERVE(rings->items, rings->capacity, rings->count + 1);
    rings->items[rings->count++] = ring;
    return 0;
}

void sample_rings_find_clock(SampleRings *rings, Procfs *procfs) {
    const char *offset = procfs_read(procfs, "self/timens_offsets") == 0
                             ? parse_find_field(buffer_text(&procfs->text), "monotonic")
                             : NULL;
    char *nanoseconds = NULL;
    const int64_t seconds = offset ? strtoll(offset, &nanoseconds, 10) : 0;
    rings->clock_offset = offset ? seconds * 1000000000 + strtoll(nanoseconds, NULL, 10) : 0;
}

/* A precise address is older than the stack, whose top frame may by then be another method's. */
static bool can_add_stack_top(const SampleRings *rings) {
    for (size_t i = 0; i < rings->count; i++)
        if (rings->items[i].attributes.precise_ip || rings->items[i].attributes.sample_stack_user)
            return false;
    return UNWIND_REGISTER_MASK != 0;
}

bool sample_rings_serve_runtime(SampleRings *rings, const RuntimeStatus *status) {
    const bool adds_program = status->sample_program && !rings->program;
    const bool adds_wakeups = status->wants_wakeups && !rings->items[0].attributes.wakeup_events;
    const bool adds_stack_top = status->wants_stack_top && can_add_stack_top(rings);
    if (adds_program)
        rings->program = status->sample_program;
    for (size_t i = 0; adds_wakeups && i < rings->count; i++)
        rings->items[i].attributes.wakeup_events = 1;
    /* These parts end a sample, so the older events' samples can still be parsed. */
    for (size_t i = 0; adds_stack_top && i < rings->count; i++)
        ask_for_user_state(&rings->items[i].attributes, STACK_TOP_BYTES);
    return adds_program || adds_wakeups || adds_stack_top;
}

void sample_rings_remove(SampleRings *rings, size_t index) {
    SampleRing *ring = &rings->items[index];
    munmap(ring->page, ring->size);
    close(ring->owner);
    *ring = rings->items[--rings->count];
}

void sample_rings_close(SampleRings *rings) {
    unmap_all(rings);
    for (size_t i = 0; i < rings->count; i++)
        close(rings->items[i].owner);
    free(rings->items);
    free(rings->records);
    buffer_free(&rings->bytes);
    buffer_free(&rings->later);
    *rings = (SampleRings){0};
}

/* Appends the records that are waiting, and gives their room back to the kernel. Returns whether
 * they filled the ring. */
static bool read_ring(SampleRing *ring, Buffer *out) {
    struct perf_event_mmap_page *page = ring->page;
    const uint64_t head = __atomic_load_n(&page->data_head, __ATOMIC_ACQUIRE);
    const size_t length = (size_t)(head - page->data_tail);
    if (!length)
        return false;
    const char *data = (const char *)page + page->data_offset;
    const size_t size = (size_t)page->data_size;
    const size_t start = (size_t)(page->data_tail % size);
    const size_t before_wrap = length < size - start ? length : size - start;
    buffer_append(out, data + start, before_wrap);
    buffer_append(out, data, length - before_wrap);
    ring->was_full = length > size - size / 16;
    __atomic_store_n(&page->data_tail, head, __ATOMIC_RELEASE);
    return ring->was_full;
}

static size_t parse_at(const SampleRings *rings, size_t offset, RingRecord *record) {
    const size_t size =
        ring_record_parse(buffer_text(&rings->bytes) + offset, rings->bytes.length - offset,
                          rings->items[0].attributes.sample_type, record);
    if (size)
        record->time += (uint64_t)rings->clock_offset;
    return size;
}

/* Returns whether a ring was full. */
static bool copy_records(SampleRings *rings) {
    bool found_full = false;
    for (size_t ring = 0; ring < rings->count; ring++) {
        size_t offset = rings->bytes.length;
        found_full |= read_ring(&rings->items[ring], &rings->bytes);
        RingRecord record;
        for (size_t size = 0; (size = parse_at(rings, offset, &record)); offset += size) {
            RESERVE(rings->records, rings->record_capacity, rings->record_count + 1);
            rings->records[rings->record_count++] = (CopiedRecord){record.time, offset, ring};
        }
    }
    return found_full;
}

static int earliest_first(const void *a, const void *b) {
    const CopiedRecord *left = a;
    const CopiedRecord *right = b;
    if (left->time != right->time)
        return left->time < right->time ? -1 : 1;
    return (left->offset > right->offset) - (left->offset < right->offset);
}

bool sample_rings_drain(SampleRings *rings, RecordVisitor *visit, void *context) {
    bool found_full = copy_records(rings);
    if (!rings->record_count)
        return found_full;
    uint64_t newest = 0;
    for (size_t i = 0; i < rings->record_count; i++)
        newest = rings->records[i].time > newest ? rings->records[i].time : newest;
    /* A sample may need a mapping that reached another ring just after that ring was read. */
    found_full |= copy_records(rings);
    qsort(rings->records, rings->record_count, sizeof *rings->records, earliest_first);

    buffer_truncate(&rings->later, 0);
    size_t kept = 0;
    for (size_t i = 0; i < rings->record_count; i++) {
        const CopiedRecord copied = rings->records[i];
        RingRecord record;
        const size_t size = parse_at(rings, copied.offset, &record);
        if (copied.time <= newest) {
            if (record.kind == RECORD_SAMPLE)
                record.sample.raw.moment = (SampleMoment){
                    (int32_t)record.tid, (uint32_t)rings->items[copied.ring].cpu, record.time,
                    .kernel_time = record.time - (uint64_t)rings->clock_offset};
            visit(context, &record, copied.ring);
        } else {
            rings->records[kept++] = (CopiedRecord){copied.time, rings->later.length, copied.ring};
            buffer_append(&rings->later, rings->bytes.data + copied.offset, size);
        }
    }
    buffer_truncate(&rings->bytes, 0);
    buffer_append(&rings->bytes, buffer_text(&rings->later), rings->later.length);
    rings->record_count = kept;
    return found_full;
}
