#include "history/wire.h"

#include "base/alloc.h"

#include <endian.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

/* The low bits of the number that starts a real. */
typedef enum { REAL_WHOLE, REAL_BILLIONTHS, REAL_RECENT, REAL_SPECIAL } RealForm;
enum { FORM_BITS = 2, SPECIAL_EXPECTED = 0, SPECIAL_BITS = 1, NUMBER_BYTES_MAX = 10 };

static const double exact_limit = 9e15, billion = 1e9;
/* A whole number below this is written in full, since a reference would be hardly shorter. */
static const double worth_remembering = 4096;

typedef struct {
    size_t number;
    char text[];
} KnownText;

static bool is_small(double real) {
    return real >= 0 && real < worth_remembering && real == (double)(int)real;
}

static void remember(RecentReals *recent, double real) {
    if (!is_small(real))
        recent->items[recent->count++ % WIRE_RECENT] = real;
}

void pack_begin(Packer *packer, bool whole) {
    buffer_truncate(&packer->bytes, 0);
    packer->recent = (RecentReals){0};
    if (whole)
        map_free_values(&packer->texts);
}

void pack_number(Packer *packer, uint64_t number) {
    uint8_t *room = (uint8_t *)buffer_room(&packer->bytes, NUMBER_BYTES_MAX);
    size_t length = 0;
    for (; number >= 0x80; number >>= 7)
        room[length++] = (uint8_t)(number | 0x80);
    room[length++] = (uint8_t)number;
    room[length] = 0;
    packer->bytes.length += length;
}

static void pack_form(Packer *packer, RealForm form, uint64_t number) {
    pack_number(packer, number << FORM_BITS | form);
}

/* Writes the real as a multiple of 1/`parts`, unless that would lose precision. */
static bool pack_exactly(Packer *packer, RealForm form, double real, double parts) {
    if (!(real >= 0 && real * parts < exact_limit))
        return false;
    const uint64_t number = (uint64_t)rint(real * parts);
    if ((double)number / parts != real)
        return false;
    pack_form(packer, form, number);
    return true;
}

void pack_real(Packer *packer, double real, double expected) {
    if (real == expected) {
        pack_form(packer, REAL_SPECIAL, SPECIAL_EXPECTED);
        return;
    }
    for (size_t i = 0; i < WIRE_RECENT && i < packer->recent.count; i++) {
        if (packer->recent.items[i] == real) {
            pack_form(packer, REAL_RECENT, i);
            return;
        }
    }
    remember(&packer->recent, real);
    if (pack_exactly(packer, REAL_WHOLE, real, 1) ||
        pack_exactly(packer, REAL_BILLIONTHS, real, billion))
        return;
    uint64_t bits;
    memcpy(&bits, &real, sizeof bits);
    bits = htole64(bits);
    pack_form(packer, REAL_SPECIAL, SPECIAL_BITS);
    buffer_append(&packer->bytes, (const char *)&bits, sizeof bits);
}

static bool has_text(const void *known, const void *text) {
    return strcmp(((const KnownText *)known)->text, text) == 0;
}

void pack_text(Packer *packer, const char *text) {
    if (!*text) {
        pack_number(packer, 0);
        return;
    }
    const uint64_t slot = map_probe(&packer->texts, map_hash_text(text), has_text, text);
    KnownText *known = map_get(&packer->texts, slot);
    if (known) {
        pack_number(packer, known->number * 2);
        return;
    }
    const size_t length = strnlen(text, WIRE_TEXT_MAX);
    known = alloc_array(1, sizeof *known + length + 1);
    known->number = packer->texts.count + 1;
    memcpy(known->text, text, length);
    map_put(&packer->texts, slot, known);
    pack_number(packer, length * 2 + 1);
    buffer_append(&packer->bytes, text, length);
}

void packer_free(Packer *packer) {
    buffer_free(&packer->bytes);
    map_free_values(&packer->texts);
}

void unpack_begin(Unpacker *unpacker, const Buffer *bytes, bool whole) {
    unpacker->next = (const uint8_t *)buffer_text(bytes);
    unpacker->end = unpacker->next + bytes->length;
    unpacker->failed = false;
    unpacker->recent = (RecentReals){0};
    if (!whole)
        return;
    string_list_free(&unpacker->texts);
    unpacker->text_bytes = 0;
}

/* Consumes that many bytes and returns them; NULL if fewer are left. */
static const uint8_t *take(Unpacker *unpacker, size_t length) {
    unpack_require(unpacker, length <= (size_t)(unpacker->end - unpacker->next));
    if (unpacker->failed)
        return NULL;
    unpacker->next += length;
    return unpacker->next - length;
}

uint64_t unpack_number(Unpacker *unpacker) {
    uint64_t number = 0;
    const uint8_t *byte;
    for (unsigned shift = 0; shift < 64 && (byte = take(unpacker, 1)); shift += 7) {
        number |= (uint64_t)(*byte & 0x7F) << shift;
        if (*byte < 0x80)
            return number;
    }
    unpacker->failed = true;
    return 0;
}

size_t unpack_count(Unpacker *unpacker, size_t most) {
    const uint64_t number = unpack_number(unpacker);
    unpack_require(unpacker, number <= most);
    return unpacker->failed ? 0 : (size_t)number;
}

double unpack_real(Unpacker *unpacker, double expected) {
    const uint64_t lead = unpack_number(unpacker);
    const uint64_t number = lead >> FORM_BITS;
    const RealForm form = (RealForm)(lead & REAL_SPECIAL);
    if (form == REAL_RECENT)
        return unpacker->recent.items[number % WIRE_RECENT];
    if (form == REAL_SPECIAL && number == SPECIAL_EXPECTED)
        return expected;
    double real = form == REAL_BILLIONTHS ? (double)number / billion : (double)number;
    const uint8_t *bytes = form == REAL_SPECIAL ? take(unpacker, sizeof real) : NULL;
    if (bytes) {
        uint64_t bits;
        memcpy(&bits, bytes, sizeof bits);
        bits = le64toh(bits);
        memcpy(&real, &bits, sizeof real);
    }
    remember(&unpacker->recent, real);
    return real;
}

const char *unpack_text(Unpacker *unpacker) {
    StringList *texts = &unpacker->texts;
    const uint64_t lead = unpack_number(unpacker);
    uint64_t number = lead / 2;
    if (lead == 0)
        return "";
    if (lead % 2 == 1) {
        unpacker->failed = number > WIRE_TEXT_MAX || texts->count == WIRE_TEXTS_MAX;
        const uint8_t *bytes = take(unpacker, (size_t)number);
        if (!bytes)
            return "";
        RESERVE(texts->items, texts->capacity, texts->count + 1);
        texts->items[texts->count++] = alloc_substring((const char *)bytes, (size_t)number);
        number = texts->count;
    }
    const char *text = number <= texts->count ? texts->items[number - 1] : NULL;
    unpacker->text_bytes += text ? strlen(text) : 0;
    unpacker->failed = !text || unpacker->text_bytes > WIRE_TEXT_BYTES_MAX;
    return text && !unpacker->failed ? text : "";
}

void unpacker_free(Unpacker *unpacker) {
    string_list_free(&unpacker->texts);
}
