/* A column is one row of one table. Everything that shows, sorts or exports it reads that row. */
#pragma once

#include "model/pipeline.h"
#include "model/snapshot.h"

typedef enum {
    SECTION_PROCESS,
    SECTION_IO,
    SECTION_NETWORK,
    SECTION_CORE,
    SECTION_L1D,
    SECTION_OUTER,
    SECTION_KERNEL,
    SECTION_BOTTLENECK,
    SECTION_LIMITS,
    SECTION_THREADS,
    SECTION_ACCOUNTS,
    SECTION_ADDED,
    SECTION_COUNT,
} Section;

typedef enum {
    FORMAT_TEXT,
    FORMAT_INTEGER,
    FORMAT_COUNT,
    FORMAT_BYTES,
    FORMAT_PERCENT,
    FORMAT_RATIO,
    FORMAT_CPU_TIME,
    FORMAT_DURATION,
    FORMAT_DATE,
    FORMAT_KIND_COUNT,
} Format;

typedef enum {
    COLUMN_FIELD, /* `number` or `text` of the task. */
    COLUMN_COUNT, /* `metric`, as a rate, delta or total. */
    COLUMN_RATE,  /* `metric` per second, times `scale`. */
    COLUMN_RATIO, /* `metric` over `divisor`, times `scale`. */
    COLUMN_FORMULA,
    COLUMN_VERDICT,
    COLUMN_LIMIT, /* `limit`, which table/limits.h computes. */
} ColumnKind;

typedef enum {
    LIMIT_CGROUP_FIGURE, /* `figure`, times `scale`. */
    LIMIT_MEMORY_PERCENT,
    LIMIT_FILES,
    LIMIT_FILES_PERCENT,
    LIMIT_ENDING,
    LIMIT_ENDING_SENDER,
} LimitKind;

/* What can be counted: an event by its number, or one of these. */
enum {
    METRIC_ACTIVITY = EVENT_MAX,                  /* Plus an ActivityId. */
    METRIC_IO = METRIC_ACTIVITY + ACTIVITY_COUNT, /* Bytes read and written. */
    METRIC_USER,                                  /* CPU time that is not in kernel mode. */
    METRIC_ON_CPU, /* As a divisor: the seconds on a CPU that the other event covers. */
};

/* What the screen colours a cell by, besides its size. */
typedef enum {
    HUE_NONE,
    HUE_STATE,
    HUE_OWNER,
    HUE_NICE,
    HUE_VERDICT,
    HUE_NEARNESS,
    HUE_TROUBLE,
    HUE_COUNT
} CellColoring;

enum { DROP_ORDER_MAX = 8 };

typedef uint8_t Metric;
_Static_assert(METRIC_ON_CPU <= UINT8_MAX, "a Metric can hold each one");
typedef struct Formula Formula;

typedef struct {
    const char *name, *title, *help;
    Section section;
    Format format;
    ColumnKind kind;
    uint8_t width;       /* The least, on the screen. */
    bool ascending;      /* Its natural order. */
    bool summed;         /* A field that adds up over the members of a row. */
    bool has_fallback;   /* A field that has a rougher value until its source is read. */
    bool changes_asleep; /* A field of `stat` that others can change while the task sleeps. */
    bool summarised;     /* A field that a command's summary has. */
    bool in_ticks;       /* A field that holds clock ticks, and is shown in seconds. */
    bool per_cpu;        /* A rate that is divided by the number of CPUs. */
    bool attributed;     /* A rate that is an estimate unless it is 0. */
    bool zero_is_none;   /* A limit, for which the screen shows 0 as a dash. */
    bool is_command;     /* It takes the tree's lines, a group's name and the spare room. */
    bool detailed;       /* The detail view lists it, though its section is not. */
    uint8_t drop_order;  /* On a narrow screen the highest is hidden first, and 0 last. */
    CellColoring hue;
    const char *sampled_as; /* For a count from /proc, the software event that stands for it. */
    Sources source;
    double (*number)(const Task *task,
                     const Snapshot *snapshot); /* NAN if the machine does not say. */
    const char *(*text)(const Task *task);
    TaskFieldId field; /* For a field that has neither of those functions. */
    Metric metric, divisor;
    Share share; /* A ratio of slots. Its `metric` is the first of the events that it needs. */
    LimitKind limit;
    CgroupFigure figure;
    double scale;
    const Formula *formula;
    const char *const *words; /* All that a text column can hold; or NULL. */
    size_t word_count;
} Column;

typedef struct {
    const Column **items;
    size_t count, capacity;
} ColumnList;

typedef struct {
    Value value;
    const char *text; /* Not NULL for a text column that is not missing. */
} Cell;

extern const Column column_table[];
extern const size_t column_table_count;

typedef struct {
    const char *name;
    bool counters; /* Setup's checklist has its columns. */
    bool detailed; /* The detail view has. */
} SectionInfo;

extern const SectionInfo section_table[SECTION_COUNT];

/* Without regard to case; NULL if there is none. */
const Column *column_find_builtin(const char *name);

/* By its title on the screen, letter for letter; NULL if there is none. */
const Column *column_find_titled(const char *title);

/* Adds what the column's values are made from. */
void column_add_wants(const Column *column, Wants *wants);

/* Adds, once each, the COLUMN_COUNT columns that this one is made from. */
void column_add_counts(const Column *column, ColumnList *counts);

/* Why the column is missing in every row; or NOTE_APPROXIMATE; or empty. `cause` is then the event.
 */
Notes column_notes(const Column *column, const Events *events, const Event **cause);

/* The same in words; NULL if it is not missing. `obstacle` is why no hardware event can be counted,
 * or NULL. */
const char *column_why_missing(const Column *column, const Events *events, const char *obstacle);

void column_list_add(ColumnList *list, const Column *column);
/* Returns the index, or the list's count. */
size_t column_list_find(const ColumnList *list, const Column *column);
void column_list_free(ColumnList *list);
