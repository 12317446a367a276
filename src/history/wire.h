/* Numbers and texts as bytes. docs/file-format.md describes them. */
#pragma once

#include "base/buffer.h"
#include "base/map.h"
#include "base/string_list.h"

enum {
    WIRE_TEXT_MAX = 256 * 1024,
    WIRE_TEXTS_MAX = 1 << 22,      /* Different ones, from one whole frame to the next. */
    WIRE_TEXT_BYTES_MAX = 1 << 30, /* In the same stretch, counting each use. */
    WIRE_RECENT = 16,
};

/* The last reals that were written in full in this frame. A repeat is written as a reference, which
 * pays because the counters of one group have equal times. */
typedef struct {
    double items[WIRE_RECENT];
    size_t count;
} RecentReals;

/* Zero-initialise both of these. */
typedef struct {
    Buffer bytes;
    Map texts;
    RecentReals recent;
} Packer;

typedef struct {
    const uint8_t *next, *end;
    bool failed; /* From then on everything reads as 0 or as empty. */
    StringList texts;
    size_t text_bytes;
    RecentReals recent;
} Unpacker;

/* Starts a frame. A whole one cannot refer to the texts of those before it. */
void pack_begin(Packer *packer, bool whole);
void pack_number(Packer *packer, uint64_t number);
/* One that equals `expected` takes a single byte. */
void pack_real(Packer *packer, double real, double expected);
void pack_text(Packer *packer, const char *text);
void packer_free(Packer *packer);

/* Makes the unpacker fail unless the input is `valid`. */
static inline void unpack_require(Unpacker *unpacker, bool valid) {
    if (!valid)
        unpacker->failed = true;
}

void unpack_begin(Unpacker *unpacker, const Buffer *bytes, bool whole);
uint64_t unpack_number(Unpacker *unpacker);
/* Fails if it is more than `most`. */
size_t unpack_count(Unpacker *unpacker, size_t most);
double unpack_real(Unpacker *unpacker, double expected);
/* It lasts until the next whole frame. */
const char *unpack_text(Unpacker *unpacker);
void unpacker_free(Unpacker *unpacker);
