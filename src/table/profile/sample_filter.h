/* Chooses samples by their process, as the processes change from one interval to the next. */
#pragma once

#include "model/selection.h"
#include "table/groups/group.h"

/* A sample must meet every part that is set. Zero-initialise it. */
typedef struct {
    Selection selection;
    uint64_t start_ticks; /* With one PID, which of the processes that have had it. */
    int32_t thread;
    const char *text; /* As for filter_matches(); or NULL. */
    GroupBy group_by;
    StringList groups; /* With `group_by`, what sample_filter_group_of() must give. */
} SampleQuery;

typedef struct {
    SampleQuery query; /* It owns a copy. */
    Map descendants;   /* The PIDs of the live processes that the selection has come to cover. */
    /* By PID, the latest record of each process, since a sample can come after its process has
     * gone. The older map is dropped every so often. */
    Map recent, older;
    double recent_since;
    /* The target of a sampler that took the selection's samples and no others; or empty. */
    SelectionText own_target;
    /* Numbers of samples. The undecided are left out, as their process's user or parent is unknown.
     */
    uint64_t chosen, undecided;
} SampleFilter;

/* The name, the user or the cgroup of a process; NULL if that is unknown. */
const char *sample_filter_group_of(const Task *process, GroupBy by);

SampleQuery sample_query_copy(const SampleQuery *query);
/* Only for a copy. */
void sample_query_free(SampleQuery *query);

SampleFilter sample_filter_new(const SampleQuery *query);
void sample_filter_free(SampleFilter *filter);

/* Whether it must be shown every interval's processes. */
bool sample_filter_needs_processes(const SampleFilter *filter);
void sample_filter_see(SampleFilter *filter, const Snapshot *snapshot);

/* For each of the set's tasks that has a sample, whether it is chosen. A process that no interval
 * has listed is known only by its PID and name. The caller frees the array. */
bool *sample_filter_choose(SampleFilter *filter, const SampleSet *set);
