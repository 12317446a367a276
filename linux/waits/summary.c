#include "waits/summary.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

/* In percent of one thread's time. */
static const double least_cause = 10, most_of_a_thread = 50;

typedef struct {
    ThreadSleep *items;
    size_t count;
    double percent;
} Part;

typedef uint64_t Trait(const ThreadSleep *sleep);

static uint64_t kind_of(const ThreadSleep *sleep) {
    return reason_table[sleep->key.reason].kind;
}

static uint64_t waker_of(const ThreadSleep *sleep) {
    return sleep->key.waker;
}

static uint64_t has_waker(const ThreadSleep *sleep) {
    return sleep->key.waker != 0;
}

static uint64_t site_of(const ThreadSleep *sleep) {
    return sleep->key.object << 16 ^ sleep->key.call;
}

bool sleep_holds_up(const ThreadSleep *sleep) {
    return sleep->blocked || kind_of(sleep) == SLEEP_LOCK || kind_of(sleep) == SLEEP_DISK;
}

static uint64_t holds_up(const ThreadSleep *sleep) {
    return sleep_holds_up(sleep);
}

/* The three things that the verdict tells apart: a lock, a disk, and another process. */
static uint64_t hold_up_of(const ThreadSleep *sleep) {
    return sleep->blocked ? SLEEP_OTHER : kind_of(sleep);
}

/* It is not one of the idle threads that sleep through whole intervals. */
static uint64_t is_in_use(const ThreadSleep *sleep) {
    return !sleep->key.open || sleep->percent < 100 || sleep_holds_up(sleep);
}

static uint64_t is_own(const ThreadSleep *sleep) {
    return !sleep->blocked && kind_of(sleep) != SLEEP_SIGNAL && is_in_use(sleep);
}

/* Moves the sleeps whose trait has that value to the front, and returns them. */
static Part having(Part whole, Trait *trait, uint64_t value) {
    Part part = {whole.items, 0, 0};
    for (size_t i = 0; i < whole.count; i++) {
        const ThreadSleep sleep = whole.items[i];
        if (trait(&sleep) != value)
            continue;
        whole.items[i] = whole.items[part.count];
        whole.items[part.count++] = sleep;
        part.percent += sleep.percent;
    }
    return part;
}

static int compare_by_trait(const void *a, const void *b, void *context) {
    Trait *const *trait = context;
    return ((*trait)(a) > (*trait)(b)) - ((*trait)(a) < (*trait)(b));
}

/* The sleeps that share the value of the trait with the most time. The lowest value wins a tie. */
static Part largest(Part whole, Trait *trait) {
    if (whole.count > 1)
        qsort_r(whole.items, whole.count, sizeof(ThreadSleep), compare_by_trait, &trait);
    Part best = {whole.items, 0, 0};
    Part run = best;
    for (size_t i = 0; i < whole.count; i++) {
        if (trait(&whole.items[i]) != trait(run.items))
            run = (Part){&whole.items[i], 0, 0};
        run.count++;
        run.percent += whole.items[i].percent;
        best = run.percent > best.percent ? run : best;
    }
    return best;
}

/* Idle threads would outweigh any others, so they count only where there are no others. */
static Part leading_kind(Part all) {
    const Part held = largest(having(all, holds_up, true), kind_of);
    if (held.percent >= most_of_a_thread)
        return held;
    const Part in_use = having(all, is_in_use, true);
    return largest(in_use.count > 0 ? in_use : all, kind_of);
}

/* Several processes may take turns, so the main one need not have ended half of the sleep. */
static Part by_main_waker(Part part) {
    const Part named = having(part, has_waker, true);
    return 2 * named.percent >= part.percent ? largest(named, waker_of)
                                             : having(part, has_waker, false);
}

static const char *call_of(Part part) {
    return part.count > 0 ? call_name(largest(part, site_of).items->key.call) : NULL;
}

/* A sleeper's figures must come out the same in every interval. */
static double rounded(double percent) {
    return rint(percent * 100) / 100;
}

static void add_leading(Extras *fields, Part all) {
    const Part leading = leading_kind(all);
    if (leading.count == 0)
        return;
    fields->sleeps_on = (SleepKind)kind_of(leading.items);
    fields->sleeps_on_percent = rounded(leading.percent);
    const ThreadSleep *woken = by_main_waker(leading).items;
    fields->woken_by_pid = (int32_t)woken->key.waker;
    fields->woken_by = woken->waker_name;
}

static void add_cause(SleepSummary *summary, Part all) {
    Extras *fields = &summary->fields;
    const Part held = largest(having(all, holds_up, true), hold_up_of);
    const Part cause = held.percent >= least_cause ? largest(held, kind_of) : leading_kind(all);
    if (cause.count == 0)
        return;
    const Part site = largest(by_main_waker(cause), site_of);
    if (site.count == 0)
        return;
    summary->cause = *site.items;
    summary->cause.percent = site.percent;
    const SleepKey *key = &summary->cause.key;
    fields->cause = reason_table[key->reason].kind;
    fields->cause_percent = rounded(cause.percent);
    fields->cause_writes = reason_table[key->reason].writes;
    fields->cause_call = call_name(key->call);
    fields->cause_pid = (int32_t)key->waker;
    fields->cause_name = summary->cause.waker_name;
}

SleepSummary sleeps_summarise(ThreadSleep *sleeps, size_t count) {
    SleepSummary summary = {0};
    Extras *fields = &summary.fields;
    Part all = {sleeps, count, 0};
    double blocked = 0;
    for (size_t i = 0; i < count; i++) {
        all.percent += sleeps[i].percent;
        blocked += sleeps[i].blocked ? sleeps[i].percent : 0;
    }
    fields->sleep_percent = rounded(all.percent);
    fields->behind_percent = rounded(blocked);
    fields->lock_percent = rounded(having(all, kind_of, SLEEP_LOCK).percent);
    fields->disk_percent = rounded(having(all, kind_of, SLEEP_DISK).percent);
    add_leading(fields, all);
    add_cause(&summary, all);
    const Part own = largest(having(all, is_own, true), kind_of);
    if (own.count > 0) {
        fields->own_sleep = (SleepKind)kind_of(own.items);
        fields->own_sleep_percent = rounded(own.percent);
        fields->own_sleep_call = call_of(own);
    }
    return summary;
}

bool sleep_summary_is_in(const SleepSummary *summary, const Task *task) {
    if (!(task->known & SOURCE_SLEEP))
        return false;
    for (size_t id = SLEEP_FIELDS_FIRST; id <= SLEEP_FIELDS_LAST; id++) {
        const Field *field = &task_field_table[id];
        if (field->type == FIELD_TEXT
                ? strcmp(field_text(task->extras, field), field_text(&summary->fields, field)) != 0
                : memcmp(field_place(task->extras, field), field_place(&summary->fields, field),
                         field->size) != 0)
            return false;
    }
    return true;
}

void sleep_summary_store(const SleepSummary *summary, Task *task) {
    char *extras = (char *)task_edit_extras(task);
    for (size_t id = SLEEP_FIELDS_FIRST; id <= SLEEP_FIELDS_LAST; id++) {
        const Field *field = &task_field_table[id];
        const void *value = field_place(&summary->fields, field);
        if (field->type == FIELD_TEXT)
            shared_text_assign((const char **)(extras + field->offset),
                               *(const char *const *)value);
        else
            memcpy(extras + field->offset, value, field->size);
    }
    task->known |= SOURCE_SLEEP;
}
