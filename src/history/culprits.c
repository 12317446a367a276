#include "history/culprits.h"

#include "base/alloc.h"
#include "base/text_index.h"

#include <stdlib.h>
#include <string.h>

static const double least_percent = 5;

/* The processes of one name. They are summed so that a build's thousand compilers count as one. */
typedef struct {
    Culprit culprit;
    double rise, largest_rise;
} NameTotal;

static int compare_rises(const void *a, const void *b) {
    const NameTotal *left = a;
    const NameTotal *right = b;
    if (left->rise != right->rise)
        return left->rise > right->rise ? -1 : 1;
    return strcmp(left->culprit.comm, right->culprit.comm);
}

static double amount_of(const Task *process, SummaryFigure figure) {
    const Value value = frame_summary_share(process, figure);
    return value_missing(value) ? 0 : value.number;
}

/* Returns the number of names, whose totals are put in `totals`. A name's rise is what all its
 * processes use less what they used before, so neither a restart nor the usual brief ones count. */
static size_t sum_by_name(const TaskList *during, const TaskList *before, SummaryFigure figure,
                          NameTotal *totals) {
    Map earlier = {0};
    for (size_t i = 0; i < before->count; i++)
        map_put(&earlier, task_slot(before->items[i]), &before->items[i]);
    TextIndex names = {0};
    for (size_t i = 0; i < during->count; i++) {
        const Task *process = during->items[i];
        const Task *const *old = map_get(&earlier, task_slot(process));
        const bool same = old && task_key_equal((*old)->key, process->key);
        const double rise = amount_of(process, figure) - (same ? amount_of(*old, figure) : 0);
        NameTotal *total = &totals[text_index_add(&names, process->comm)];
        memcpy(total->culprit.comm, process->comm, sizeof process->comm);
        total->culprit.count += rise > 0;
        total->rise += amount_of(process, figure);
        if (rise > total->largest_rise) {
            total->largest_rise = rise;
            total->culprit.pid = process->key.pid;
        }
    }
    for (size_t i = 0; i < before->count; i++) {
        const size_t name = text_index_find(&names, before->items[i]->comm);
        if (name < names.count)
            totals[name].rise = fmax(totals[name].rise - amount_of(before->items[i], figure), 0);
    }
    /* A process that only changed its name used as much before, so that is no rise. */
    for (size_t name = 0; name < names.count; name++)
        if (totals[name].culprit.count == 0)
            totals[name].rise = 0;
    const size_t count = names.count;
    text_index_free(&names);
    map_free(&earlier);
    return count;
}

static const TaskList *processes_of(const Replay *replay) {
    static const TaskList none;
    return replay ? &replay_state(replay)->snapshot->processes : &none;
}

void culprits_find(const Replay *replay, SummaryFigure figure, const FrameRange *before,
                   double rise, Incident *incident) {
    Replay *earlier = before ? replay_fork_joined(replay, *before) : NULL;
    Replay *during =
        replay_fork_joined(replay, (FrameRange){incident->first_frame, incident->last_frame});
    NameTotal *totals = alloc_array(processes_of(during)->count + 1, sizeof *totals);
    const size_t count = sum_by_name(processes_of(during), processes_of(earlier), figure, totals);
    qsort(totals, count, sizeof *totals, compare_rises);
    double explained = 0;
    for (size_t i = 0; i < count; i++)
        explained += totals[i].rise;
    incident->culprit_count = 0;
    for (size_t i = 0; i < count && i < CULPRITS_MAX && totals[i].rise > 0; i++) {
        totals[i].culprit.percent = 100 * totals[i].rise / fmax(explained, rise);
        if (totals[i].culprit.percent >= least_percent)
            incident->culprits[incident->culprit_count++] = totals[i].culprit;
    }
    free(totals);
    replay_close(during);
    replay_close(earlier);
}
