/* The syntax of perf's event specs. It knows no event and reads no file. */
#pragma once

#include "base/error.h"
#include "model/event.h"

enum { SPEC_TERMS_MAX = 32 };

typedef enum {
    MODE_USER = 1 << 0,
    MODE_KERNEL = 1 << 1,
    MODE_HYPERVISOR = 1 << 2,
} Mode;

/* NAME or NAME=VALUE. */
typedef struct {
    char name[64];
    size_t offset; /* In the text that it came from. */
    uint64_t value;
    enum { TERM_BARE, TERM_NUMBER, TERM_REQUIRED /* Sysfs's "NAME=?". */ } kind;
} Term;

typedef struct {
    Term items[SPEC_TERMS_MAX];
    size_t count;
} Terms;

typedef struct {
    const char *text;
    enum { SPEC_NAME, SPEC_RAW, SPEC_PMU } kind;
    char name[EVENT_SPEC_MAX + 1]; /* The PMU, or the event with any unit masks and modifiers. */
    uint64_t raw_code;
    Terms terms;
    unsigned modes; /* A set of Mode. Empty if the suffix names none. */
    uint8_t precise;
    bool host, guest; /* The suffixes H and G. */
} Spec;

/* `text` must outlast the spec. */
bool spec_parse(const char *text, Spec *spec, Error *error);

/* Parses the comma-separated terms from byte `start` of `text` up to byte `end`. */
bool spec_parse_terms(const char *text, size_t start, size_t end, Terms *terms, Error *error);

/* Reads "r1a8" or "r0x1a8". */
bool spec_parse_raw(const char *word, uint64_t *code);

/* Ends the name after `length` bytes, and parses all the rest as suffixes, even letters that could
 * be one of libpfm4's unit masks. */
bool spec_end_name(Spec *spec, size_t length, Error *error);
