/* Describes one member of a structure, so that generic code can read, record and join it. */
#pragma once

#include "base/shared_text.h"

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

typedef enum {
    FIELD_UNSIGNED, /* Of any size. */
    FIELD_FLAG,
    FIELD_SIGNED,    /* int32_t. */
    FIELD_SIGNED_64, /* int64_t. */
    FIELD_OPTIONAL,  /* int64_t, which is negative if the kernel does not give the value. */
    FIELD_NOTES,
    FIELD_SOURCES,
    FIELD_EVENTS,
    FIELD_AMOUNT,  /* A double from 0 up. */
    FIELD_SECONDS, /* A double that may be negative, and that fits an integer. */
    FIELD_FIGURE,  /* A double from -1 up. */
    FIELD_SHARE,   /* A double from 0 to 1. */
    FIELD_GAUGE,   /* The same, recorded to four decimals. */
    FIELD_CHARS,   /* An array of char. */
    FIELD_TEXT,    /* A reference to a shared text, or NULL. */
    FIELD_TYPE_COUNT,
} FieldType;

/* What a field becomes when consecutive intervals are joined into one. */
typedef enum {
    MERGE_LAST,
    MERGE_ANY,   /* For a flag. */
    MERGE_SUM,   /* For a double. */
    MERGE_MEAN,  /* For a double, weighted by time. */
    MERGE_APART, /* The joiner has a rule of its own for this field. */
} MergeRule;

typedef struct {
    const char *name; /* Recordings use it: never change or reuse one. */
    FieldType type;
    size_t offset, size;
    MergeRule merge;
    bool grows; /* It is a total, and the row above is its delta. A frame stores it in one byte if
                 * it has grown by just that. */
} Field;

/* The `offset` and `size` of a Field. */
#define AT(Type, member) offsetof(Type, member), sizeof(((Type *)0)->member)

static inline const void *field_place(const void *structure, const Field *field) {
    return (const char *)structure + field->offset;
}

/* The bits of an integer field of any size. */
uint64_t field_bits(const void *structure, const Field *field);
/* The value of a numeric field; NAN for a FIELD_OPTIONAL that has none. */
double field_number(const void *structure, const Field *field);
/* The value of a FIELD_CHARS or a FIELD_TEXT; never NULL. */
const char *field_text(const void *structure, const Field *field);

/* Joining intervals does this for every field, so the usual sizes are copied without a call. */
static inline void field_copy(void *to, const void *from, const Field *field) {
    void *place = (char *)to + field->offset;
    const void *value = field_place(from, field);
    if (field->type == FIELD_TEXT)
        shared_text_share(place, *(const char *const *)value);
    else if (field->size == sizeof(uint64_t))
        memcpy(place, value, sizeof(uint64_t));
    else if (field->size == sizeof(uint32_t))
        memcpy(place, value, sizeof(uint32_t));
    else
        memcpy(place, value, field->size);
}
