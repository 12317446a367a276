#include "profile/ring_record.h"

enum { WORD = sizeof(uint64_t) };

/* If there are not that many bytes, both the result and the rest are empty. */
static Bytes take(Bytes *rest, uint64_t size) {
    const Bytes taken = bytes_slice(*rest, 0, size);
    *rest = bytes_from(*rest, size);
    return taken;
}

static bool take_item(Bytes *rest, void *item, size_t size) {
    return bytes_item(take(rest, size), 0, 0, item, size);
}

static uint64_t take_word(Bytes *rest) {
    uint64_t word = 0;
    take_item(rest, &word, WORD);
    return word;
}

static bool take_task(Bytes *rest, RingRecord *record) {
    return take_item(rest, &record->pid, sizeof record->pid) &&
           take_item(rest, &record->tid, sizeof record->tid);
}

/* A PERF_CONTEXT value starts the part of each mode. */
static void split_chain(Bytes chain, RawSample *raw) {
    Bytes *part = NULL;
    while (chain.size) {
        const uint64_t word = take_word(&chain);
        if (word < PERF_CONTEXT_MAX && part) {
            part->size += WORD;
        } else if (word >= PERF_CONTEXT_MAX) {
            part = word == PERF_CONTEXT_KERNEL ? &raw->kernel_chain
                   : word == PERF_CONTEXT_USER ? &raw->user.chain
                                               : NULL;
            if (part)
                *part = (Bytes){chain.data, 0};
        }
    }
}

static RecordKind parse_sample(Bytes rest, uint16_t misc, uint64_t sample_type,
                               RingRecord *record) {
    RawSample *raw = &record->sample.raw;
    const int mode = misc & PERF_RECORD_MISC_CPUMODE_MASK;
    raw->mode = mode == PERF_RECORD_MISC_USER     ? CPU_MODE_USER
                : mode == PERF_RECORD_MISC_KERNEL ? CPU_MODE_KERNEL
                                                  : CPU_MODE_OTHER;
    raw->address = take_word(&rest);
    take_task(&rest, record);
    record->time = take_word(&rest);
    raw->data_address = sample_type & PERF_SAMPLE_ADDR ? take_word(&rest) : 0;
    if (!take_item(&rest, &record->event_id, WORD))
        return RECORD_IGNORED;
    record->sample.period = sample_type & PERF_SAMPLE_PERIOD ? take_word(&rest) : 0;
    const uint64_t entries = sample_type & PERF_SAMPLE_CALLCHAIN ? take_word(&rest) : 0;
    split_chain(take(&rest, entries * WORD), raw);
    const uint64_t abi = take_word(&rest);
    const Bytes registers =
        take(&rest, abi ? (uint64_t)__builtin_popcountll(UNWIND_REGISTER_MASK) * WORD : 0);
    const uint64_t room = take_word(&rest);
    const Bytes stack = take(&rest, room);
    if (abi == PERF_SAMPLE_REGS_ABI_64) {
        raw->user.registers = registers;
        raw->user.stack = bytes_slice(stack, 0, take_word(&rest));
    }
    return RECORD_SAMPLE;
}

static RecordKind parse_task(Bytes body, RecordKind kind, RingRecord *record) {
    uint32_t *const ids[] = {&record->pid, &record->parent.pid, &record->tid, &record->parent.tid};
    for (size_t i = 0; i < LENGTH(ids); i++)
        if (!take_item(&body, ids[i], sizeof(uint32_t)))
            return RECORD_IGNORED;
    return kind;
}

/* One thread can rename another, so the IDs in the body count. */
static RecordKind parse_name(Bytes body, uint16_t misc, RingRecord *record) {
    if (!take_task(&body, record) || !body.data)
        return RECORD_IGNORED;
    memcpy(record->name, body.data,
           body.size < sizeof record->name ? body.size : sizeof record->name - 1);
    return misc & PERF_RECORD_MISC_COMM_EXEC ? RECORD_EXEC : RECORD_RENAME;
}

static RecordKind parse_mapping(Bytes body, uint16_t misc, RingRecord *record) {
    struct {
        uint32_t pid, tid;
        uint64_t start, length, offset;
        FileIdentity identity;
        uint64_t generation;
        uint32_t protection, flags;
    } head;
    if (!take_item(&body, &head, sizeof head))
        return RECORD_IGNORED;
    record->mapping = (Mapping){head.start,
                                head.start + head.length,
                                head.offset,
                                .identity = head.identity,
                                .is_data = misc & PERF_RECORD_MISC_MMAP_DATA,
                                .path = body.data,
                                .path_length = strnlen(body.data, body.size)};
    return record->mapping.start < record->mapping.end ? RECORD_MAPPING : RECORD_IGNORED;
}

/* Every record but a sample ends in the IDs of its task, its time and the ID of its event. */
static RecordKind parse_other(struct perf_event_header header, Bytes rest, RingRecord *record) {
    const Bytes body = take(&rest, rest.size - 3 * WORD);
    if (!take_task(&rest, record))
        return RECORD_IGNORED;
    record->time = take_word(&rest);
    record->event_id = take_word(&rest);
    switch (header.type) {
    case PERF_RECORD_MMAP2:
        return parse_mapping(body, header.misc, record);
    case PERF_RECORD_COMM:
        return parse_name(body, header.misc, record);
    case PERF_RECORD_FORK:
        return parse_task(body, RECORD_FORK, record);
    case PERF_RECORD_EXIT:
        return parse_task(body, RECORD_THREAD_EXIT, record);
    case PERF_RECORD_SWITCH:
    case PERF_RECORD_SWITCH_CPU_WIDE:
        if (!(header.misc & PERF_RECORD_MISC_SWITCH_OUT))
            return RECORD_SWITCH_IN;
        return header.misc & PERF_RECORD_MISC_SWITCH_OUT_PREEMPT ? RECORD_SWITCH_PREEMPTED
                                                                 : RECORD_SWITCH_TO_SLEEP;
    case PERF_RECORD_LOST:
        return bytes_item(body, 0, 1, &record->lost, WORD) ? RECORD_LOST : RECORD_IGNORED;
    case PERF_RECORD_LOST_SAMPLES:
        return bytes_item(body, 0, 0, &record->lost, WORD) ? RECORD_LOST_SAMPLES : RECORD_IGNORED;
    case PERF_RECORD_THROTTLE:
        return RECORD_THROTTLE;
    default:
        return RECORD_IGNORED;
    }
}

size_t ring_record_parse(const char *bytes, size_t length, uint64_t sample_type,
                         RingRecord *record) {
    struct perf_event_header header;
    if (!bytes_item((Bytes){bytes, length}, 0, 0, &header, sizeof header) ||
        header.size < sizeof header || header.size > length)
        return 0;
    const Bytes body = {bytes + sizeof header, header.size - sizeof header};
    memset(record, 0, sizeof *record);
    record->kind = header.type == PERF_RECORD_SAMPLE
                       ? parse_sample(body, header.misc, sample_type, record)
                       : parse_other(header, body, record);
    return header.size;
}

void ring_record_samples_only(struct perf_event_attr *attributes) {
    attributes->mmap = attributes->mmap2 = attributes->mmap_data = 0;
    attributes->comm = attributes->comm_exec = attributes->task = attributes->context_switch = 0;
}
