#include "profile/ring_record.h"

#include <string.h>

typedef struct {
    uint32_t pid, tid;
    uint64_t time, id;
} Origin;

typedef struct {
    uint64_t address;
    uint32_t pid, tid;
    uint64_t time;
} SampleStart;

typedef struct {
    uint32_t pid, tid;
    uint64_t start, length, offset;
    uint32_t major, minor;
    uint64_t inode, generation;
    uint32_t protection, flags;
} MappingBody;

typedef struct {
    uint64_t id, lost;
} LostBody;

typedef struct {
    uint32_t pid, parent_pid, tid, parent_tid;
} TaskBody;

enum { WORD = sizeof(uint64_t) };

static void set_origin(RingRecord *record, Origin origin) {
    record->pid = origin.pid;
    record->tid = origin.tid;
    record->time = origin.time;
    record->event_id = origin.id;
}

/* If there are not that many bytes, both the result and the rest are empty. */
static Bytes take(Bytes *rest, uint64_t size) {
    const Bytes taken = bytes_slice(*rest, 0, size);
    *rest = bytes_from(*rest, size);
    return taken;
}

static uint64_t take_word(Bytes *rest) {
    uint64_t word = 0;
    bytes_item(take(rest, WORD), 0, 0, &word, WORD);
    return word;
}

/* A mark starts each mode's part. */
static void split_chain(Bytes chain, Capture *capture) {
    Bytes *part = NULL;
    while (chain.size) {
        const uint64_t word = take_word(&chain);
        if (word < PERF_CONTEXT_MAX && part) {
            part->size += WORD;
        } else if (word >= PERF_CONTEXT_MAX) {
            part = word == PERF_CONTEXT_KERNEL ? &capture->kernel_chain
                   : word == PERF_CONTEXT_USER ? &capture->user.chain
                                               : NULL;
            if (part)
                *part = (Bytes){chain.data, 0};
        }
    }
}

static void parse_stack(Bytes rest, Capture *capture) {
    const uint64_t entries = take_word(&rest);
    split_chain(take(&rest, entries * WORD), capture);
    const uint64_t abi = take_word(&rest);
    const Bytes registers =
        take(&rest, abi ? (uint64_t)__builtin_popcountll(UNWIND_REGISTER_MASK) * WORD : 0);
    const uint64_t room = take_word(&rest);
    const Bytes stack = take(&rest, room);
    if (abi == PERF_SAMPLE_REGS_ABI_64) {
        capture->user.registers = registers;
        capture->user.stack = bytes_slice(stack, 0, take_word(&rest));
    }
}

static RecordKind parse_sample(Bytes rest, uint16_t misc, uint64_t sample_type,
                               RingRecord *record) {
    SampleStart body;
    if (!bytes_item(take(&rest, sizeof body), 0, 0, &body, sizeof body))
        return RECORD_IGNORED;
    record->sample.data_address = sample_type & PERF_SAMPLE_ADDR ? take_word(&rest) : 0;
    set_origin(record, (Origin){body.pid, body.tid, body.time, take_word(&rest)});
    record->sample.period = sample_type & PERF_SAMPLE_PERIOD ? take_word(&rest) : 0;
    const int mode = misc & PERF_RECORD_MISC_CPUMODE_MASK;
    record->sample.capture = (Capture){
        .address = body.address,
        .mode = mode == PERF_RECORD_MISC_USER     ? CPU_MODE_USER
                : mode == PERF_RECORD_MISC_KERNEL ? CPU_MODE_KERNEL
                                                  : CPU_MODE_OTHER,
    };
    parse_stack(rest, &record->sample.capture);
    return RECORD_SAMPLE;
}

static RecordKind parse_task(Bytes bytes, RecordKind kind, RingRecord *record) {
    TaskBody body;
    if (!bytes_item(bytes, 0, 0, &body, sizeof body))
        return RECORD_IGNORED;
    record->pid = body.pid;
    record->tid = body.tid;
    record->parent.pid = body.parent_pid;
    record->parent.tid = body.parent_tid;
    return kind;
}

/* One thread can rename another. */
static RecordKind parse_name(Bytes bytes, uint16_t misc, RingRecord *record) {
    uint32_t ids[2];
    if (!bytes_item(take(&bytes, sizeof ids), 0, 0, ids, sizeof ids))
        return RECORD_IGNORED;
    record->pid = ids[0];
    record->tid = ids[1];
    memset(record->name, 0, sizeof record->name);
    memcpy(record->name, bytes.data,
           bytes.size < sizeof record->name ? bytes.size : sizeof record->name - 1);
    return misc & PERF_RECORD_MISC_COMM_EXEC ? RECORD_EXEC : RECORD_RENAME;
}

static RecordKind switch_kind(uint16_t misc) {
    if (!(misc & PERF_RECORD_MISC_SWITCH_OUT))
        return RECORD_SWITCH_IN;
    return misc & PERF_RECORD_MISC_SWITCH_OUT_PREEMPT ? RECORD_SWITCH_PREEMPTED
                                                      : RECORD_SWITCH_TO_SLEEP;
}

static RecordKind parse_mapping(const char *bytes, size_t length, RingRecord *record) {
    MappingBody body;
    if (length < sizeof body)
        return RECORD_IGNORED;
    memcpy(&body, bytes, sizeof body);
    record->mapping = (Mapping){
        .start = body.start,
        .end = body.start + body.length,
        .offset = body.offset,
        .identity = {body.major, body.minor, body.inode},
        .path = bytes + sizeof body,
        .path_length = strnlen(bytes + sizeof body, length - sizeof body),
    };
    return record->mapping.start < record->mapping.end ? RECORD_MAPPING : RECORD_IGNORED;
}

static RecordKind parse_lost(const char *bytes, size_t length, RingRecord *record) {
    LostBody body;
    if (length < sizeof body)
        return RECORD_IGNORED;
    memcpy(&body, bytes, sizeof body);
    record->lost = body.lost;
    return RECORD_LOST;
}

/* Every record but a sample ends in its origin. */
static RecordKind parse_other(struct perf_event_header header, const char *bytes, size_t length,
                              RingRecord *record) {
    Origin origin;
    if (length < sizeof origin)
        return RECORD_IGNORED;
    length -= sizeof origin;
    memcpy(&origin, bytes + length, sizeof origin);
    set_origin(record, origin);
    switch (header.type) {
    case PERF_RECORD_MMAP2:
        return parse_mapping(bytes, length, record);
    case PERF_RECORD_COMM:
        return parse_name((Bytes){bytes, length}, header.misc, record);
    case PERF_RECORD_FORK:
        return parse_task((Bytes){bytes, length}, RECORD_FORK, record);
    case PERF_RECORD_EXIT:
        return parse_task((Bytes){bytes, length}, RECORD_THREAD_EXIT, record);
    case PERF_RECORD_SWITCH:
    case PERF_RECORD_SWITCH_CPU_WIDE:
        return switch_kind(header.misc);
    case PERF_RECORD_LOST:
        return parse_lost(bytes, length, record);
    case PERF_RECORD_LOST_SAMPLES:
        if (length < sizeof record->lost)
            return RECORD_IGNORED;
        memcpy(&record->lost, bytes, sizeof record->lost);
        return RECORD_LOST_SAMPLES;
    case PERF_RECORD_THROTTLE:
        return RECORD_THROTTLE;
    default:
        return RECORD_IGNORED;
    }
}

size_t ring_record_parse(const char *bytes, size_t length, uint64_t sample_type,
                         RingRecord *record) {
    struct perf_event_header header;
    if (length < sizeof header)
        return 0;
    memcpy(&header, bytes, sizeof header);
    if (header.size < sizeof header || header.size > length)
        return 0;
    const char *body = bytes + sizeof header;
    const size_t body_length = header.size - sizeof header;
    *record = (RingRecord){0};
    record->kind = header.type == PERF_RECORD_SAMPLE
                       ? parse_sample((Bytes){body, body_length}, header.misc, sample_type, record)
                       : parse_other(header, body, body_length, record);
    return header.size;
}
