/* A number with notes that say whether it is an estimate, or why it is missing. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

/* In order of precedence: a missing value keeps only the first note that applies. */
typedef enum {
    NOTE_NOT_RECORDED = 1 << 0,
    NOTE_OFFLINE = 1 << 1,
    NOTE_DISABLED = 1 << 2,
    NOTE_UNSUPPORTED = 1 << 3,
    NOTE_DENIED = 1 << 4,
    NOTE_NO_DESCRIPTORS = 1 << 5,
    NOTE_PENDING = 1 << 6,
    NOTE_NOT_COUNTED = 1 << 7,
    NOTE_SCALED = 1 << 8,
    NOTE_APPROXIMATE = 1 << 9,
    NOTE_PARTIAL = 1 << 10,
    /* Not a note that users see: the column has no meaning for this row, as PID for a group. */
    NOTE_BLANK = 1 << 11,
} Note;

enum {
    NOTE_COUNT = 11,
    NOTES_ESTIMATE = NOTE_SCALED | NOTE_APPROXIMATE | NOTE_PARTIAL,
    NOTES_MISSING = (NOTE_SCALED - 1) | NOTE_BLANK,
};

typedef uint32_t Notes; /* A set of Note. Empty means exact. */
_Static_assert(NOTE_BLANK == 1 << NOTE_COUNT, "note_table has a row for each note that users see");

typedef struct {
    double number;
    Notes notes;
} Value;

typedef struct {
    const char *name;
    const char *meaning;
} NoteInfo;

/* Row i describes the note 1 << i. */
extern const NoteInfo note_table[NOTE_COUNT];

/* The first note of a set that holds at least one that users see. */
const NoteInfo *notes_first(Notes notes);

/* The notes of a value made from two others. */
Notes notes_merge(Notes a, Notes b);

static inline bool value_missing(Value value) {
    return (value.notes & NOTES_MISSING) != 0;
}

static inline Value value_add(Value a, Value b) {
    return (Value){a.number + b.number, notes_merge(a.notes, b.notes)};
}

/* 0 where the denominator is 0. */
Value value_divide(Value numerator, Value denominator);
Value value_percent(Value part, Value whole);

/* What is known of the terms of a sum. Zero-initialise it. */
typedef struct {
    Notes estimates, reasons;
    bool any;
} SumNotes;

/* Returns whether the term enters the sum. One that is missing makes the sum a lower bound if it
 * `matters`, as it does not for a task that slept. */
bool sum_notes_add(SumNotes *sum, Notes term, bool matters);

/* If every term was missing, the reason. If there was none, `empty`. */
Notes sum_notes(const SumNotes *sum, Notes empty);
