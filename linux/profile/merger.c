#include "profile/merger.h"

#include "base/alloc.h"

#include <stdlib.h>

static size_t parse_at(const Merger *merger, const Rings *rings, size_t offset,
                       RingRecord *record) {
    const size_t size =
        ring_record_parse(buffer_text(&merger->bytes) + offset, merger->bytes.length - offset,
                          rings->items[0].attributes.sample_type, record);
    if (size)
        record->time += (uint64_t)merger->clock_offset;
    return size;
}

static void collect(Merger *merger, Rings *rings) {
    for (size_t ring = 0; ring < rings->count; ring++) {
        size_t offset = merger->bytes.length;
        ring_read(&rings->items[ring], &merger->bytes);
        RingRecord record;
        for (size_t size = 0; (size = parse_at(merger, rings, offset, &record)); offset += size) {
            RESERVE(merger->entries, merger->capacity, merger->count + 1);
            merger->entries[merger->count++] = (MergerEntry){record.time, offset, ring};
        }
    }
}

static int compare_entries(const void *a, const void *b) {
    const MergerEntry *left = a;
    const MergerEntry *right = b;
    if (left->time != right->time)
        return left->time < right->time ? -1 : 1;
    return (left->offset > right->offset) - (left->offset < right->offset);
}

void merger_drain(Merger *merger, Rings *rings, Timeline *timeline) {
    collect(merger, rings);
    if (!merger->count)
        return;
    uint64_t horizon = 0;
    for (size_t i = 0; i < merger->count; i++)
        horizon = merger->entries[i].time > horizon ? merger->entries[i].time : horizon;
    /* A sample may need a mapping that reached another ring just after that ring was read. */
    collect(merger, rings);
    qsort(merger->entries, merger->count, sizeof *merger->entries, compare_entries);

    Buffer later = merger->later;
    buffer_truncate(&later, 0);
    size_t kept = 0;
    for (size_t i = 0; i < merger->count; i++) {
        const MergerEntry entry = merger->entries[i];
        RingRecord record;
        const size_t size = parse_at(merger, rings, entry.offset, &record);
        if (entry.time <= horizon) {
            timeline_apply(timeline, &record, entry.ring);
        } else {
            merger->entries[kept++] = (MergerEntry){entry.time, later.length, entry.ring};
            buffer_append(&later, merger->bytes.data + entry.offset, size);
        }
    }
    buffer_truncate(&merger->bytes, 0);
    buffer_append(&merger->bytes, buffer_text(&later), later.length);
    merger->later = later;
    merger->count = kept;
}

void merger_free(Merger *merger) {
    buffer_free(&merger->bytes);
    buffer_free(&merger->later);
    free(merger->entries);
}
