/* Writing, reading and merging one structure, by its RecordType. */
#pragma once

#include "history/schema.h"
#include "history/wire.h"

/* Writes this release's record types and vocabularies. */
void fields_pack_schema(Packer *packer);

/* Writes where `new` differs from `old`. If anything does, a `lead` that
 * is not 0 goes first, and a 0 last; without a lead the 0 is always written. Returns whether
 * anything differed. */
bool fields_pack(Packer *packer, RecordTypeId record, const void *old, const void *new,
                 uint64_t lead);

void fields_pack_events(Packer *packer, EventSet events);

typedef struct {
    const Field *field; /* NULL if this release has none of that name and form. */
    uint8_t form;
} FieldMatch;

/* What a file's numbers mean in this release. Zero-initialise it. */
typedef struct {
    FieldMatch fields[RECORD_TYPE_COUNT][RECORD_FIELDS_MAX];
    size_t field_counts[RECORD_TYPE_COUNT];
    int words[VOCABULARY_COUNT][WORDS_MAX]; /* -1 for one that is unknown. */
    int events[FRAME_EVENTS_MAX];           /* The same. The decoder fills these in. */
} FileSchema;

void fields_unpack_schema(Unpacker *unpacker, FileSchema *schema);
/* Applies what fields_pack() wrote after its lead. Every value is brought into its type's range. */
void fields_unpack(Unpacker *unpacker, FileSchema *schema, RecordTypeId record, void *structure);
EventSet fields_unpack_events(Unpacker *unpacker, const FileSchema *schema);
/* The bits of a file's set, moved to the places that `numbers` gives. */
uint64_t fields_renumber(uint64_t set, const int *numbers);

/* Joins `part` to `whole`, of which it is the share `weight`. With a weight of 1 it replaces it. */
void fields_merge(RecordTypeId record, void *whole, const void *part, double weight);

/* A task as a frame takes it to be before it says otherwise. */
Task *fields_blank_task(void);
