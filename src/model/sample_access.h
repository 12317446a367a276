/* The instruction that a sample is charged to, and the data that this instruction used. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

/* How the samples of a run lead to data. */
typedef enum {
    ACCESSES_OFF,     /* They were not asked for. */
    ACCESSES_OF_TIME, /* By decoding the instruction that ran last before the sample. */
    ACCESSES_OF_FAULTS,
    ACCESSES_PRECISE,   /* The PMU may give an address. */
    ACCESSES_IMPRECISE, /* The samples land near their cause, and tell nothing of data. */
} AccessSource;

typedef enum {
    DATA_NONE,    /* The instruction uses no memory. */
    DATA_UNKNOWN, /* It may, but the address is lost or in no known mapping. */
    DATA_VARIABLE,
    DATA_HEAP,
    DATA_ANONYMOUS,
    DATA_FILE,
    DATA_STACK,
    DATA_KIND_COUNT,
} DataKind;

enum { CACHE_LEVELS = 3 };

typedef struct {
    /* The link-time address, or for JIT code the address in the process. 0 if unknown. */
    uint64_t instruction;
    uint64_t address; /* Of the data; 0 unless it is known or stood in for. */
    uint64_t extent;  /* The bytes of the whole variable or mapping; 0 if unknown. */
    DataKind kind;
    uint16_t size; /* Of the access. 0 unless `address` is the very one that it used. */
    uint16_t cpu;  /* Only to tell one CPU from another. */
    bool writes;
    /* Shares of the sample: what waited for memory, and what could not be judged. */
    float waited, unjudged;
} AccessFacts;

/* No text is NULL. Each may have been chosen by the sampled process. */
typedef struct {
    AccessFacts facts;
    const char *text;   /* The instruction, disassembled. */
    const char *source; /* Its FILE:LINE. */
    const char *name;   /* The variable or the mapping. */
    const char *field;  /* The place in a variable, such as "[3].next" or "+8". */
    /* The whole function, which comes with one of its first samples. Each line is a ListingLine,
     * and then fields that are separated by tabs. */
    const char *listing;
} SampleAccess;

typedef enum {
    LISTING_INSTRUCTION = 'I', /* The address in hex, FILE:LINE, the text. */
    LISTING_SOURCE = 'S',      /* 0, FILE:LINE, the text. */
    LISTING_NOTE = 'N',        /* 0, nothing, a sentence. */
} ListingLine;
