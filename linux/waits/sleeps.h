/* The sleeps of one interval, from BPF or estimated from /proc. */
#pragma once

#include "model/sleep.h"
#include "waits/sleep_maps.h"

#include <stddef.h>

/* All of a thread's sleep that had one reason, one object and one waker. */
typedef struct {
    SleepKey key;
    double percent;         /* Of the interval. */
    const char *waker_name; /* Borrowed; or NULL. */
    bool blocked;           /* It was behind a process that is itself held up. */
} ThreadSleep;

typedef struct {
    ThreadSleep *items;
    size_t count, capacity;
} SleepList;

void sleep_list_add(SleepList *list, ThreadSleep sleep);

/* When a sleep counts as being blocked by another process. */
typedef enum { BLOCKS_NEVER, BLOCKS_IF_WAKER_IS_BUSY, BLOCKS_ALWAYS } Blocking;

typedef struct {
    SleepKind kind;
    Blocking blocking;
    bool writes;
} ReasonInfo;

extern const ReasonInfo reason_table[REASON_COUNT];

/* Settles what can be told from all the sleeps of one process, without knowing other processes. */
void sleeps_classify(ThreadSleep *sleeps, size_t count);

/* The CallClass of each of the CALL_NUMBERS system calls. */
const uint8_t *call_classes(void);
/* NULL if there is no such call. */
const char *call_name(uint16_t number);
