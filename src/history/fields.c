#include "history/fields.h"

#include "base/alloc.h"

#include <math.h>
#include <string.h>

typedef enum { FORM_NUMBER, FORM_REAL, FORM_TEXT, FORM_EVENTS } WireForm;

static const double gauge_steps = 10000;

static const struct {
    WireForm form;
    double least, most;
} type_table[FIELD_TYPE_COUNT] = {
    [FIELD_AMOUNT] = {FORM_REAL, 0, 1e30},    [FIELD_SECONDS] = {FORM_REAL, -1e12, 1e12},
    [FIELD_FIGURE] = {FORM_REAL, -1, 0x1p63}, [FIELD_SHARE] = {FORM_REAL, 0, 1},
    [FIELD_GAUGE] = {FORM_NUMBER, 0, 1},      [FIELD_CHARS] = {FORM_TEXT, 0, 0},
    [FIELD_TEXT] = {FORM_TEXT, 0, 0},         [FIELD_EVENTS] = {FORM_EVENTS, 0, 0},
};

static void *place_of(void *structure, const Field *field) {
    return (char *)structure + field->offset;
}

static double in_range(const Field *field, double real) {
    const double least = type_table[field->type].least;
    const double most = type_table[field->type].most;
    return isnan(real) ? 0 : real < least ? least : real > most ? most : real;
}

static double get_real(const void *structure, const Field *field) {
    return in_range(field, *(const double *)field_place(structure, field));
}

/* A total is expected to be its old value plus the new delta, which is the field before it in the
 * table. `new` must already hold that delta. */
static double expected_real(const void *old, const void *new, const Field *field) {
    return field->grows ? get_real(old, field) + get_real(new, field - 1) : 0;
}

static uint64_t get_number(const void *structure, const Field *field) {
    const void *place = field_place(structure, field);
    if (field->type == FIELD_GAUGE)
        return (uint64_t)rint(get_real(structure, field) * gauge_steps);
    if (field->type == FIELD_SIGNED) {
        const int64_t number = *(const int32_t *)place;
        return (uint64_t)(number < 0 ? -2 * number - 1 : 2 * number);
    }
    return field_bits(structure, field);
}

static void set_number(void *structure, const Field *field, uint64_t number) {
    void *place = place_of(structure, field);
    if (field->type == FIELD_GAUGE)
        *(double *)place = in_range(field, (double)number / gauge_steps);
    else if (field->type == FIELD_SIGNED)
        *(int32_t *)place = (int32_t)(number % 2 ? ~(number / 2) : number / 2);
    else if (field->type == FIELD_FLAG)
        *(bool *)place = number != 0;
    else if (field->size == 1)
        *(uint8_t *)place = (uint8_t)number;
    else if (field->size == 2)
        *(uint16_t *)place = (uint16_t)number;
    else if (field->size == 4)
        *(uint32_t *)place = (uint32_t)number;
    else
        *(uint64_t *)place = number;
}

static void set_text(void *structure, const Field *field, const char *text) {
    void *place = place_of(structure, field);
    if (field->type == FIELD_CHARS)
        *(char *)mempcpy(place, text, strnlen(text, field->size - 1)) = '\0';
    else if (*text || *(const char **)place)
        shared_text_assign(place, text);
}

/* A fast test for 64-bit fields: with a constant size, memcmp() compiles to one comparison. */
static bool has_same_word(const void *a, const void *b, const Field *field) {
    return field->size == sizeof(uint64_t) &&
           memcmp(field_place(a, field), field_place(b, field), sizeof(uint64_t)) == 0;
}

static bool differs(const void *a, const void *b, const Field *field) {
    if (has_same_word(a, b, field))
        return false;
    switch (type_table[field->type].form) {
    case FORM_REAL:
        return get_real(a, field) != get_real(b, field);
    case FORM_TEXT:
        return strcmp(field_text(a, field), field_text(b, field)) != 0;
    case FORM_EVENTS:
        return memcmp(field_place(a, field), field_place(b, field), field->size) != 0;
    default:
        return get_number(a, field) != get_number(b, field);
    }
}

void fields_pack_schema(Packer *packer) {
    pack_number(packer, RECORD_TYPE_COUNT);
    for (const RecordType *record = record_types; record < record_types + RECORD_TYPE_COUNT;
         record++) {
        pack_text(packer, record->name);
        pack_number(packer, record->count);
        for (size_t i = 0; i < record->count; i++) {
            pack_text(packer, record->fields[i].name);
            pack_number(packer, type_table[record->fields[i].type].form);
        }
    }
    for (Vocabulary vocabulary = 0; vocabulary < VOCABULARY_COUNT; vocabulary++) {
        for (size_t i = 0; schema_word(vocabulary, i); i++)
            pack_text(packer, schema_word(vocabulary, i));
        pack_text(packer, "");
    }
}

void fields_pack_events(Packer *packer, EventSet events) {
    for (; events; events &= events - 1)
        pack_number(packer, events_first(events) + 1);
    pack_number(packer, 0);
}

EventSet fields_unpack_events(Unpacker *unpacker, const FileSchema *schema) {
    EventSet events = 0;
    for (size_t lead; (lead = unpack_count(unpacker, FRAME_EVENTS_MAX));)
        events |= schema->events[lead - 1] < 0 ? 0 : event_bit((size_t)schema->events[lead - 1]);
    return events;
}

bool fields_pack(Packer *packer, RecordTypeId record, const void *old, const void *new,
                 uint64_t lead) {
    bool any = false;
    for (size_t i = 0; i < record_types[record].count; i++) {
        const Field *field = &record_types[record].fields[i];
        if (!differs(old, new, field))
            continue;
        if (!any && lead)
            pack_number(packer, lead);
        any = true;
        pack_number(packer, i + 1);
        const WireForm form = type_table[field->type].form;
        if (form == FORM_REAL)
            pack_real(packer, get_real(new, field), expected_real(old, new, field));
        else if (form == FORM_TEXT)
            pack_text(packer, field_text(new, field));
        else if (form == FORM_EVENTS)
            fields_pack_events(packer, *(const EventSet *)field_place(new, field));
        else
            pack_number(packer, get_number(new, field));
    }
    if (any || !lead)
        pack_number(packer, 0);
    return any;
}

static const Field *find_field(RecordTypeId record, const char *name, WireForm form) {
    for (size_t i = 0; i < record_types[record].count; i++) {
        const Field *field = &record_types[record].fields[i];
        if (strcmp(field->name, name) == 0 && type_table[field->type].form == form)
            return field;
    }
    return NULL;
}

static void unpack_record_type(Unpacker *unpacker, FileSchema *schema) {
    const char *type_name = unpack_text(unpacker);
    RecordTypeId record = 0;
    while (record < RECORD_TYPE_COUNT && strcmp(record_types[record].name, type_name) != 0)
        record++;
    const size_t count = unpack_count(unpacker, RECORD_FIELDS_MAX);
    for (size_t i = 0; i < count; i++) {
        const char *name = unpack_text(unpacker);
        const WireForm form = (WireForm)unpack_count(unpacker, FORM_EVENTS);
        if (record == RECORD_TYPE_COUNT)
            continue;
        schema->fields[record][i] = (FieldMatch){find_field(record, name, form), (uint8_t)form};
        schema->field_counts[record] = i + 1;
    }
}

static void unpack_words(Unpacker *unpacker, Vocabulary vocabulary, int *numbers) {
    for (size_t i = 0; i < WORDS_MAX; i++)
        numbers[i] = -1;
    const char *word = unpack_text(unpacker);
    for (size_t i = 0; i < WORDS_MAX && *word; i++, word = unpack_text(unpacker)) {
        /* An unknown note from a later release may mean that the value is invalid, so it reads as
         * not-recorded. */
        if (vocabulary == VOCABULARY_NOTES)
            numbers[i] = __builtin_ctz(NOTE_NOT_RECORDED);
        for (size_t own = 0; schema_word(vocabulary, own); own++)
            if (strcmp(schema_word(vocabulary, own), word) == 0)
                numbers[i] = (int)own;
    }
    unpack_require(unpacker, !*word);
}

void fields_unpack_schema(Unpacker *unpacker, FileSchema *schema) {
    memset(schema->field_counts, 0, sizeof schema->field_counts);
    for (size_t left = unpack_count(unpacker, RECORD_TYPES_MAX); left > 0; left--)
        unpack_record_type(unpacker, schema);
    for (Vocabulary vocabulary = 0; vocabulary < VOCABULARY_COUNT; vocabulary++)
        unpack_words(unpacker, vocabulary, schema->words[vocabulary]);
}

uint64_t fields_renumber(uint64_t set, const int *numbers) {
    uint64_t renumbered = 0;
    for (; set; set &= set - 1) {
        const int number = numbers[__builtin_ctzll(set)];
        renumbered |= number < 0 ? 0 : (uint64_t)1 << number;
    }
    return renumbered;
}

static uint64_t own_number(const FileSchema *schema, const Field *field, uint64_t number) {
    switch (field->type) {
    case FIELD_NOTES:
        return fields_renumber(number, schema->words[VOCABULARY_NOTES]);
    case FIELD_SOURCES:
        return fields_renumber(number, schema->words[VOCABULARY_SOURCES]);
    default:
        return number;
    }
}

/* A field that this release lacks is read all the same, to get past it. */
static void unpack_field(Unpacker *unpacker, FileSchema *schema, FieldMatch match,
                         void *structure) {
    const Field *field = match.field;
    if (match.form == FORM_REAL) {
        const double real =
            unpack_real(unpacker, field ? expected_real(structure, structure, field) : 0);
        if (field)
            *(double *)place_of(structure, field) = in_range(field, real);
    } else if (match.form == FORM_TEXT) {
        const char *text = unpack_text(unpacker);
        if (field)
            set_text(structure, field, text);
    } else if (match.form == FORM_EVENTS) {
        const EventSet events = fields_unpack_events(unpacker, schema);
        if (field)
            *(EventSet *)place_of(structure, field) = events;
    } else {
        const uint64_t number = unpack_number(unpacker);
        if (field)
            set_number(structure, field, own_number(schema, field, number));
    }
}

void fields_unpack(Unpacker *unpacker, FileSchema *schema, RecordTypeId record, void *structure) {
    for (size_t number; (number = unpack_count(unpacker, schema->field_counts[record]));)
        unpack_field(unpacker, schema, schema->fields[record][number - 1], structure);
}

void fields_merge(RecordTypeId record, void *whole, const void *part, double weight) {
    for (size_t i = 0; i < record_types[record].count; i++) {
        const Field *field = &record_types[record].fields[i];
        void *place = place_of(whole, field);
        if (field->merge == MERGE_APART)
            continue;
        if (field->merge == MERGE_LAST || weight >= 1)
            field_copy(whole, part, field);
        else if (field->merge == MERGE_ANY)
            *(bool *)place = *(bool *)place || get_number(part, field);
        else if (field->merge == MERGE_SUM)
            *(double *)place = in_range(field, *(double *)place + get_real(part, field));
        else
            *(double *)place += (get_real(part, field) - *(double *)place) * weight;
    }
}

Task *fields_blank_task(void) {
    Task *task = task_new(NULL);
    task->chosen = true;
    task->usage.uncounted = 0;
    return task;
}
