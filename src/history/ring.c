#include "history/ring.h"

#include "base/alloc.h"
#include "history/compression.h"
#include "platform/privileges.h"

#include <stdlib.h>
#include <string.h>

enum {
    RING_STRETCH_FRAMES = 150,
    STRETCHES_MIN = 4,
    /* Below this, loading zstd would cost more memory than it saves. */
    PLAIN_BYTES_MAX = 256 * 1024,
};

typedef struct {
    FrameLabel label;
    double now; /* Steady clock. */
    size_t length;
    char *bytes;
    bool compressed;
} RingFrame;

struct HistoryRing {
    FrameSource source;
    FrameEncoder *encoder;
    Compression *compression; /* NULL until it is worth having, or if there is none. */
    bool has_outgrown_plain;
    RingFrame *frames;
    size_t count, capacity;
    int64_t added;
    size_t bytes, stretch_bytes;
    double kept_seconds;
    size_t kept_bytes;

    /* The last of `frames`, until it is encoded. Its snapshot is a reference, or else NULL. */
    FrameInput newest;
    Needs newest_needs;
    CountingSupport newest_support;
};

static void encode_newest(HistoryRing *ring);

static bool read_frame(FrameSource *source, int64_t number, FrameDirection way, FrameLabel *label,
                       Buffer *bytes) {
    HistoryRing *ring = (HistoryRing *)source;
    if (number >= ring->added)
        encode_newest(ring);
    const int64_t first = history_ring_range(ring).first;
    if (ring->count == 0 || (way == FRAMES_FORWARD ? number > ring->added : number < first))
        return false;
    number = number < first ? first : number > ring->added ? ring->added : number;
    const RingFrame *frame = &ring->frames[number - first];
    *label = frame->label;
    if (bytes && frame->compressed) {
        compression_decompress(ring->compression, frame->bytes, frame->length, bytes);
    } else if (bytes) {
        buffer_truncate(bytes, 0);
        buffer_append(bytes, frame->bytes, frame->length);
    }
    return true;
}

static bool find(FrameSource *source, double time, FrameDirection way, FrameLabel *label) {
    const HistoryRing *ring = (HistoryRing *)source;
    const double sign = way == FRAMES_FORWARD ? 1 : -1;
    bool found = false;
    for (size_t i = 0; i < ring->count; i++) {
        const FrameLabel *other = &ring->frames[i].label;
        if (sign * other->time < sign * time || (found && sign * other->time > sign * label->time))
            continue;
        *label = *other;
        found = true;
    }
    return found;
}

static bool span(FrameSource *source, double from, double to, FrameRange *range) {
    const HistoryRing *ring = (HistoryRing *)source;
    *range = (FrameRange){0, 0};
    for (size_t i = 0; i < ring->count; i++) {
        const FrameLabel *label = &ring->frames[i].label;
        if (label->time < from || label->time > to)
            continue;
        range->first = range->first ? range->first : label->number;
        range->last = label->number;
    }
    return range->first != 0;
}

HistoryRing *history_ring_open(void) {
    static const FrameSourceKind kind = {read_frame, find, span, NULL};
    HistoryRing *ring = alloc_array(1, sizeof *ring);
    ring->source.kind = &kind;
    return ring;
}

FrameSource *history_ring_frames(HistoryRing *ring) {
    return &ring->source;
}

static void drop_first(HistoryRing *ring, size_t count) {
    for (size_t i = 0; i < count; i++) {
        ring->bytes -= sizeof(RingFrame) + ring->frames[i].length;
        free(ring->frames[i].bytes);
    }
    ring->count -= count;
    if (count > 0)
        memmove(ring->frames, ring->frames + count, ring->count * sizeof(RingFrame));
}

FrameRange history_ring_range(const HistoryRing *ring) {
    return (FrameRange){ring->added - (int64_t)ring->count + 1, ring->added};
}

static void clear(HistoryRing *ring) {
    snapshot_assign(&ring->newest.snapshot, NULL);
    drop_first(ring, ring->count);
    encoder_close(ring->encoder);
    ring->encoder = NULL;
}

void history_ring_close(HistoryRing *ring) {
    if (!ring)
        return;
    clear(ring);
    compression_close(ring->compression);
    free(ring->frames);
    free(ring);
}

/* Drops whole stretches, since their frames cannot be decoded without the first. */
static void trim(HistoryRing *ring, double oldest, size_t bytes) {
    while (ring->count > 0) {
        size_t length = 1;
        while (length < ring->count &&
               ring->frames[length].label.start == ring->frames[0].label.start)
            length++;
        if (ring->bytes <= bytes && (length == ring->count || ring->frames[length].now > oldest))
            return;
        drop_first(ring, length);
    }
}

static void keep(HistoryRing *ring, const Buffer *plain, RingFrame *frame) {
    if (!ring->has_outgrown_plain && ring->bytes + plain->length > PLAIN_BYTES_MAX) {
        ring->has_outgrown_plain = true;
        privileges_suspend();
        ring->compression = compression_open(COMPRESS_FOR_MEMORY, &(Error){0});
        privileges_resume();
    }
    Buffer smaller = {0};
    const bool compressed =
        ring->compression && compression_compress(ring->compression, plain, &smaller);
    const Buffer *kept = compressed ? &smaller : plain;
    frame->length = kept->length;
    frame->bytes = alloc_copy(kept->data, kept->length, 1);
    frame->compressed = compressed;
    buffer_free(&smaller);
}

static void encode_newest(HistoryRing *ring) {
    if (!ring->newest.snapshot)
        return;
    if (!ring->encoder)
        ring->encoder = encoder_open(RING_STRETCH_FRAMES);
    const bool whole = ring->count == 1 || ring->stretch_bytes > ring->kept_bytes / STRETCHES_MIN;
    const Encoded encoded = encoder_encode(ring->encoder, &ring->newest, whole);
    RingFrame *frame = &ring->frames[ring->count - 1];
    keep(ring, encoded.bytes, frame);
    if (encoded.whole)
        frame->label.start = frame->label.number;
    ring->bytes += frame->length;
    ring->stretch_bytes = encoded.whole ? 0 : ring->stretch_bytes + sizeof *frame + frame->length;
    snapshot_assign(&ring->newest.snapshot, NULL);
    trim(ring, frame->now - ring->kept_seconds, ring->kept_bytes);
}

void history_ring_limit(HistoryRing *ring, double seconds, size_t bytes) {
    ring->kept_seconds = seconds;
    ring->kept_bytes = bytes;
    if (bytes == 0)
        clear(ring);
}

void history_ring_add(HistoryRing *ring, const FrameInput *input) {
    encode_newest(ring);
    if (ring->kept_bytes == 0)
        return;
    ring->newest_needs = *input->needs;
    ring->newest_support = *input->support;
    ring->newest = (FrameInput){snapshot_hold(input->snapshot), &ring->newest_needs,
                                &ring->newest_support, input->spellings, input->role};
    const int64_t number = ++ring->added;
    const int64_t start = ring->count > 0 ? ring->frames[ring->count - 1].label.start : number;
    RESERVE(ring->frames, ring->capacity, ring->count + 1);
    ring->frames[ring->count++] = (RingFrame){.label = {number, start, input->snapshot->timestamp},
                                              .now = input->snapshot->now};
    ring->bytes += sizeof(RingFrame);
}

void history_ring_revise(HistoryRing *ring, const Snapshot *snapshot) {
    const Snapshot *newest = ring->newest.snapshot;
    if (newest && newest->refreshes == snapshot->refreshes &&
        newest->totals_since == snapshot->totals_since)
        snapshot_assign(&ring->newest.snapshot, snapshot);
}
