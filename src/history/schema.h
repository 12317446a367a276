/* What a frame holds: a table of named fields for each kind of structure. The encoder, the decoder
 * and the joiner know nothing else of them, so a new field is one row: in
 * model/task_fields.h for a task, and otherwise in schema.c. */
#pragma once

#include "model/feed.h"
#include "model/moment.h"

/* How the tasks of a frame were measured. */
typedef struct {
    uint8_t role;    /* A FrameRole. */
    Wants wants;     /* Of every task that has a row. */
    uint8_t threads; /* A ThreadRows. */
    TaskKey focus;
    EventSet focus_events;
    bool by_name; /* The processes were chosen by PID or as a command. */
    bool kernel_counted;
    Notes off;
    char obstacle[128];
} Conditions;

typedef enum {
    RECORD_CONDITIONS,
    RECORD_SNAPSHOT,
    RECORD_EVENT,
    RECORD_CPU,
    RECORD_CGROUP,
    RECORD_TASK,
    RECORD_EXTRAS,
    RECORD_ACTIVITY,
    RECORD_COUNT,
    RECORD_TYPE_COUNT,
} RecordTypeId;

typedef struct {
    const char *name;
    const Field *fields;
    size_t count;
} RecordType;

extern const RecordType record_types[RECORD_TYPE_COUNT];

/* Lists of names that a whole frame spells out once, and that fields then refer to by number. */
typedef enum {
    VOCABULARY_NOTES,
    VOCABULARY_SOURCES,
    VOCABULARY_ACTIVITIES,
    VOCABULARY_COUNT
} Vocabulary;

/* NULL past the last. */
const char *schema_word(Vocabulary vocabulary, size_t number);

/* The text that identifies an event in any release and on any machine. For an added event it is
 * `name`. */
typedef struct {
    char text[EVENT_SPEC_MAX + 1];
} EventKey;

EventKey schema_event_key(size_t number, const char *name);

/* What a step in the list of tasks does. It is the low bits of a number, whose rest is a count for
 * the first two and a TaskRole for the last. */
typedef enum { LIST_KEEP, LIST_DROP, LIST_CHANGE, LIST_ADD } ListStep;
typedef enum { ROLE_PROCESS, ROLE_THREAD, ROLE_DEPARTED, ROLE_PROCESSOR } TaskRole;

enum {
    LIST_BITS = 2,
    FRAME_BYTES_MAX = 256 * 1024 * 1024,
    FRAME_TASKS_MAX = 1 << 20,
    FRAME_COUNTS_MAX = 1 << 23,
    FRAME_EVENTS_MAX = 128,
    FRAME_CPUS_MAX = 8192,
    FRAME_CGROUPS_MAX = 1 << 16,
    FRAME_SPELLINGS_MAX = 1024,
    RECORD_FIELDS_MAX = 255,
    RECORD_TYPES_MAX = 64,
    WORDS_MAX = 64,
};

/* A spec for which the catalog has found an event of another name. */
typedef struct {
    char *spec;
    size_t event;
} Spelling;

typedef struct {
    Spelling *items;
    size_t count, capacity;
} SpellingList;

void spelling_list_add(SpellingList *list, const char *spec, size_t event);
void spelling_list_free(SpellingList *list);
