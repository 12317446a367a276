/* The encodings of each built-in event on each microarchitecture. */
#pragma once

#include "events/cpus/uarch.h"
#include "model/event.h"

typedef enum {
    ENCODING_GENERIC, /* The kernel's generic event. */
    ENCODING_RAW,
    ENCODING_NONE, /* The generic event must not be used: it may open, but counts something else. */
} EncodingKind;

typedef enum { FIT_EXACT, FIT_NEAR } Fit;

typedef struct {
    Uarchs uarchs;
    EventId event;
    EncodingKind kind;
    Fit fit;
    const char *meaning;
    uint32_t raw_code;
    const char *vendor_name;    /* Of the raw event, as in perf's or libpfm4's tables. */
    const char *sysfs_names[2]; /* Events that the PMU must list in sysfs, or NULL. */
} Encoding;

typedef struct {
    const char *name;
    const char *generic; /* perf's name, or NULL where there is none. */
    const char *meaning; /* The default, for an encoding that has no meaning of its own. */
} BuiltinEvent;

extern const BuiltinEvent builtin_table[EVENT_NAMED_COUNT];
extern const Encoding encoding_table[];
extern const size_t encoding_count;

enum { ENCODINGS_MAX = 6 };

/* Lists the encodings to try on a core, best first. Returns their number. */
size_t encodings_for(Uarchs uarchs, EventId event, Encoding out[ENCODINGS_MAX]);
