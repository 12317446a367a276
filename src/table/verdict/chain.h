/* Follows what a task waits for, from process to process, and puts that into words. */
#pragma once

#include "base/buffer.h"
#include "model/snapshot.h"
#include "table/verdict/rules.h"

/* What a link does with most of its time. */
typedef enum {
    LINK_STATE_UNKNOWN,
    LINK_STATE_RUN,
    LINK_STATE_CPU_WAIT,
    LINK_STATE_CAUSE,     /* It sleeps on its `cause`, which may lead to another link. */
    LINK_STATE_OWN_SLEEP, /* It sleeps on its `own_sleep`. */
} LinkState;

typedef struct {
    const Task *task;
    LinkState state;
} ChainLink;

/* The first link is the task itself. Each other is the process that the one before waits for. */
typedef struct {
    ChainLink links[SLEEP_CHAIN_MAX];
    size_t count; /* 0 if the verdict is not about sleep, or that was not measured. */
} Chain;

Chain chain_follow(const Snapshot *snapshot, const Task *task, Bound bound);

/* Each leaves out more than the one before. All keep the system call, which says the most. */
typedef enum {
    WORDS_FULL,
    WORDS_SHORT,    /* No directories, and no processes in the middle of the chain. */
    WORDS_SHORTER,  /* No object where a call or a process is named. */
    WORDS_SHORTEST, /* No "for disk" beside a call, and no "indirectly". */
    WORDS_LENGTH_COUNT
} WordsLength;

/* Appends a sentence with no full stop. The chain must not be empty. */
void chain_add_sentence(Buffer *out, const Chain *chain, Bound bound, WordsLength length);

/* Appends what one link does, such as "waits for disk in fsync". */
void chain_add_doing(Buffer *out, const ChainLink *link, WordsLength length);
