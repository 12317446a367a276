/* Writing, reading and merging one structure, by its RecordType. */
#pragma once

#include "history/schema.h"
#include "history/wire.h"

/* Writes this release's record types and vocabularies. */
void fields_pack_schema(Packer *packer);

/* Writes the fields in which `new` differs from `old`, and then a 0. A `lead` that is not 0 is
 * written first, and in that case nothing at all is written if no field differs. Returns whether
 * any did. */
bool fields_pack(Packer *packer, RecordTypeId record, const void *old, const void *new,
                 uint64_t lead);

void fields_pack_events(Packer *packer, EventSet events);

typedef struct {
    const Field *field; /* NULL if this release has none of that name and form. */
    uint8_t form;
} FieldMatch;

/* Maps a file's numbers for fields, names and events to this release's. Zero-initialise it. */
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

/* Merges `part` into `whole` by each field's MergeRule. `weight` is the part's share of the joined
 * time; with a weight of 1, the part replaces the whole. */
void fields_merge(RecordTypeId record, void *whole, const void *part, double weight);

/* The record that a frame's new task starts from, before its fields are applied. */
Task *fields_blank_task(void);
