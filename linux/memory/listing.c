#include "memory/listing.h"

/* x86 instructions cannot be read backwards. But decoding from any byte falls into step with the
 * true instructions within a few of them, so several starts are tried, and must agree. */
enum { STARTS = 4, BEFORE_MAX = 255, LISTED_BEFORE_MAX = LISTING_MAX / 2 };

/* For each byte before the sample, the starts that take it for the first of an instruction. */
typedef struct {
    uint8_t starts[BEFORE_MAX + 1];
    uint8_t lengths[BEFORE_MAX + 1]; /* 0 until one has been decoded there. */
} Boundaries;

/* Returns whether it arrives at `end`. Past bytes that are no instruction, it begins again. */
static bool walk(InstructionDecoder *decoder, Bytes code, size_t end, size_t start,
                 Boundaries *boundaries) {
    size_t at = start;
    while (at < end) {
        if (!boundaries->lengths[at])
            boundaries->lengths[at] = (uint8_t)decoder->measure(decoder, bytes_from(code, at));
        if (boundaries->lengths[at])
            boundaries->starts[at] |= (uint8_t)(1U << start);
        at += boundaries->lengths[at] ? boundaries->lengths[at] : 1;
    }
    return at == end;
}

/* The offset of the first of the instructions before `end` that all starts agree on. */
static size_t find_first(InstructionDecoder *decoder, Bytes code, size_t end) {
    Boundaries boundaries = {0};
    unsigned arrived = 0;
    for (size_t start = 0; start < STARTS && start < end; start += decoder->alignment)
        arrived |= walk(decoder, code, end, start, &boundaries) ? 1U << start : 0;
    size_t first = end;
    size_t count = 0;
    for (size_t at = end; arrived && at-- > 0 && count < LISTED_BEFORE_MAX;) {
        if ((boundaries.starts[at] & arrived) == arrived && at + boundaries.lengths[at] == first) {
            first = at;
            count++;
        }
    }
    return first;
}

bool listing_decode(Listing *listing, InstructionDecoder *decoder, Bytes code, uint64_t start,
                    uint64_t sampled_address) {
    if (sampled_address < start || sampled_address - start >= code.size)
        return false;
    size_t end = (size_t)(sampled_address - start);
    end = end < BEFORE_MAX ? end : BEFORE_MAX;
    end -= end % decoder->alignment;
    code = bytes_from(code, sampled_address - end - start);
    start = sampled_address - end;

    listing->count = listing->sampled = 0;
    for (size_t at = find_first(decoder, code, end); listing->count < LISTING_MAX;) {
        Instruction *next = &listing->items[listing->count];
        const size_t length = decoder->decode(decoder, bytes_from(code, at), start + at, next);
        if (!length && at >= end)
            break;
        if (at == end)
            listing->sampled = listing->count;
        /* What lies above an instruction that the library does not know is of no use. */
        listing->count = length ? listing->count + 1 : 0;
        at += length ? length : decoder->alignment;
    }
    return listing->sampled > 0;
}
