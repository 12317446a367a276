#include "table/profile/thread_choice.h"

#include <stdlib.h>

typedef struct {
    const ProfileBuilder *builder;
    const Location *thread; /* NULL for all. */
    bool folded;
} AppliedChoice;

/* The thread that one of the builder's stacks belongs to, and whether that stack is idle. */
typedef struct {
    const Location *thread;
    bool idle;
} StackOrigin;

static const Location *pool_of(const ProfileBuilder *builder, const Location *thread) {
    const Location *alias = builder->sums[thread->index].alias;
    return alias ? alias : thread;
}

static bool is_shown(const AppliedChoice *choice, StackOrigin origin) {
    return (!choice->thread || origin.thread == choice->thread) && !(origin.idle && choice->folded);
}

/* A lock's holders are always shown, even if they are not among the chosen threads. */
static const char *filter_wait(const void *context, const WaitSum *sum) {
    const AppliedChoice *choice = context;
    const StackOrigin origin = {pool_of(choice->builder, sum->thread), sum->idle};
    return sum->side == WAIT_RELEASERS || is_shown(choice, origin) ? origin.thread->name : NULL;
}

static int heaviest_first(const void *a, const void *b) {
    const HotThread *left = a;
    const HotThread *right = b;
    if (left->weight != right->weight)
        return left->weight < right->weight ? 1 : -1;
    return (left->id > right->id) - (left->id < right->id);
}

static void list_threads(const ProfileBuilder *builder, const StackOrigin *origins, Arena *arena,
                         WaitProfile *waits) {
    HotThread *threads = alloc_array(builder->table.location_count + 1, sizeof *threads);
    for (size_t i = 0; i < builder->table.stack_count; i++) {
        HotThread *thread = &threads[origins[i].thread->index];
        thread->name = origins[i].thread->name;
        thread->id = origins[i].thread->index + 1;
        if (!origins[i].idle || !builder->choice.folds_idle)
            thread->weight += builder->weights[i].events / 1000;
    }
    for (size_t i = 0; i < builder->table.location_count; i++)
        if (threads[i].id)
            threads[waits->thread_count++] = threads[i];
    qsort(threads, waits->thread_count, sizeof *threads, heaviest_first);
    waits->threads = arena_copy(arena, threads, (waits->thread_count + 1) * sizeof *threads);
    free(threads);
}

bool *thread_choice_apply(const ProfileBuilder *builder, Arena *arena, WaitProfile *waits) {
    const StackTable *table = &builder->table;
    const uint32_t id = builder->choice.thread;
    AppliedChoice choice = {builder, .thread = id && id <= table->location_count
                                                   ? pool_of(builder, table->locations[id - 1])
                                                   : NULL};
    StackOrigin *origins = alloc_array(table->stack_count + 1, sizeof *origins);
    uint64_t idle = 0;
    uint64_t active = 0;
    for (size_t i = 0; i < table->stack_count; i++) {
        const Stack *stack = table->stacks[i];
        origins[i] = stack->caller ? origins[stack->caller->index]
                                   : (StackOrigin){.thread = pool_of(builder, stack->location)};
        origins[i].idle |= stack->location == builder->idle_marker;
        if (is_shown(&choice, origins[i]))
            *(origins[i].idle ? &idle : &active) += builder->weights[i].events;
    }
    choice.folded = builder->choice.folds_idle && idle && active;
    *waits = (WaitProfile){.choice = builder->choice,
                           .chosen_thread = choice.thread ? choice.thread->name : NULL,
                           .idle = idle / 1000,
                           .folded = choice.folded};
    list_threads(builder, origins, arena, waits);
    wait_sums_build(&builder->waits, filter_wait, &choice, arena, waits);
    bool *shown = alloc_array(table->stack_count + 1, sizeof *shown);
    for (size_t i = 0; i < table->stack_count; i++)
        shown[i] = is_shown(&choice, origins[i]);
    free(origins);
    return shown;
}
