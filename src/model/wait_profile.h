/* The parts of a Profile that say what threads waited for, and which threads it shows. */
#pragma once

#include "model/stack_table.h"

/* Zero-initialise it to show everything. */
typedef struct {
    uint32_t thread; /* The ID of the one HotThread to show; or 0. */
    bool folds_idle; /* Leave out the idle threads, unless nothing else is there. */
} ThreadChoice;

/* The threads of one name, or of one numbered pool. */
typedef struct {
    const char *name;
    uint32_t id;
    uint64_t weight; /* Without what is folded. */
} HotThread;

typedef struct {
    const Stack *stack; /* Only the program's own frames, if it has any. They have lines. */
    const char *thread; /* The one that has most of the weight. */
    uint64_t weight;
} WaitStack;

typedef enum { WAIT_WAITERS, WAIT_RELEASERS, WAIT_SIDE_COUNT } WaitSide;

typedef struct {
    const WaitStack *items; /* The heaviest first. */
    size_t count;
    uint64_t weight;
} WaitStacks;

typedef struct {
    uint32_t id; /* The same in each later profile from the same builder. */
    int32_t pid;
    const char *kind, *name;
    bool is_lock;
    WaitStacks sides[WAIT_SIDE_COUNT];
} HotWait;

typedef struct {
    const HotWait *items; /* The longest wait first. */
    size_t count;
    bool many_processes;
    ThreadChoice choice;
    const HotThread *threads; /* All that can be chosen, the heaviest first. */
    size_t thread_count;
    const char *chosen_thread; /* Or NULL. */
    uint64_t idle;             /* Of the chosen threads, whether or not it is folded. */
    bool folded;
} WaitProfile;
