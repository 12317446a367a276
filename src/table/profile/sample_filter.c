#include "table/profile/sample_filter.h"

#include "base/text.h"
#include "table/filter.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

/* Longer than the naming of a sample can take. */
static const double memory_seconds = 15;

typedef struct {
    TaskKey key;
    bool chosen;
} ProcessChoice;

const char *sample_filter_group_of(const Task *process, GroupBy by) {
    return by == GROUP_BY_COMM     ? process->comm
           : by == GROUP_BY_USER   ? process->user
           : by == GROUP_BY_CGROUP ? process->cgroup
                                   : NULL;
}

SampleQuery sample_query_copy(const SampleQuery *query) {
    SampleQuery copy = *query;
    copy.selection.pids =
        alloc_copy(query->selection.pids, query->selection.pid_count, sizeof(int32_t));
    copy.text = alloc_string(query->text ? query->text : "");
    copy.groups = string_list_copy(&query->groups);
    return copy;
}

void sample_query_free(SampleQuery *query) {
    free(query->selection.pids);
    free((char *)query->text);
    string_list_free(&query->groups);
    *query = (SampleQuery){0};
}

SampleFilter sample_filter_new(const SampleQuery *query) {
    return (SampleFilter){.query = sample_query_copy(query)};
}

void sample_filter_free(SampleFilter *filter) {
    sample_query_free(&filter->query);
    map_free(&filter->descendants);
    map_free_values(&filter->recent);
    map_free_values(&filter->older);
}

bool sample_filter_needs_processes(const SampleFilter *filter) {
    const SampleQuery *query = &filter->query;
    return query->selection.descendants || query->selection.by_user || *query->text ||
           (query->group_by != GROUP_BY_NONE && query->group_by != GROUP_BY_COMM);
}

static bool names_pid(const Selection *selection, int32_t pid) {
    for (size_t i = 0; i < selection->pid_count; i++)
        if (selection->pids[i] == pid)
            return true;
    return selection->pid_count == 0;
}

static bool is_in_group(const SampleQuery *query, const char *group) {
    return query->group_by == GROUP_BY_NONE ||
           (group && string_list_find(&query->groups, group) < query->groups.count);
}

static const ProcessChoice *find_choice(const SampleFilter *filter, TaskKey key) {
    const ProcessChoice *choice = map_get(&filter->recent, (uint32_t)key.pid);
    choice = choice ? choice : map_get(&filter->older, (uint32_t)key.pid);
    return choice && (!key.start_ticks || task_key_equal(choice->key, key)) ? choice : NULL;
}

/* A descendant stays one when its parent has ended. */
static void follow_descendants(SampleFilter *filter, const TaskList *processes) {
    Map found = {0};
    for (size_t i = 0; i < processes->count; i++) {
        const TaskKey key = processes->items[i]->key;
        if (map_get(&filter->descendants, (uint32_t)key.pid) && find_choice(filter, key))
            map_put(&found, (uint32_t)key.pid, filter);
    }
    selection_find_named(&filter->query.selection, processes, &found);
    map_free(&filter->descendants);
    filter->descendants = found;
}

/* pmutop's own arguments hold the pattern, so it and its helpers are matched by name alone. */
static bool matches_text(const SampleQuery *query, const Task *process) {
    return text_starts_with(process->comm, "pmutop") ? filter_matches(query->text, process->comm)
                                                     : filter_matches_task(query->text, process);
}

/* Writes the query's selection as a recorder would describe its target, for comparing the two. That
 * text is complete only for one PID or one user. The query names a user, so the UID is taken from
 * a process that was chosen. */
static void learn_own_target(SampleFilter *filter, const Task *chosen) {
    Selection selection = filter->query.selection;
    selection.uid = chosen->uid;
    if (!*filter->own_target.text && selection.pid_count == (selection.by_user ? 0 : 1))
        filter->own_target = selection_text(&selection);
}

void sample_filter_see(SampleFilter *filter, const Snapshot *snapshot) {
    const SampleQuery *query = &filter->query;
    if (query->selection.descendants)
        follow_descendants(filter, &snapshot->processes);
    if (fabs(snapshot->timestamp - filter->recent_since) > memory_seconds) {
        map_free_values(&filter->older);
        filter->older = filter->recent;
        filter->recent = (Map){0};
        filter->recent_since = snapshot->timestamp;
    }
    for (size_t i = 0; i < snapshot->processes.count; i++) {
        const Task *process = snapshot->processes.items[i];
        const uint32_t pid = (uint32_t)process->key.pid;
        const bool named =
            map_get(&filter->descendants, pid) || names_pid(&query->selection, process->key.pid);
        if (!named && !query->selection.descendants)
            continue;
        ProcessChoice *choice = map_get(&filter->recent, pid);
        if (!choice)
            map_put(&filter->recent, pid, choice = alloc_array(1, sizeof *choice));
        choice->key = process->key;
        choice->chosen = named && selection_has_user(&query->selection, process) &&
                         is_in_group(query, sample_filter_group_of(process, query->group_by)) &&
                         matches_text(query, process);
        if (choice->chosen)
            learn_own_target(filter, process);
    }
}

typedef enum { SAMPLES_NOT_CHECKED, SAMPLES_CHOSEN, SAMPLES_REJECTED, SAMPLES_UNDECIDED } Decision;

/* For a process that no interval has listed. */
static Decision decide_by_name(const SampleFilter *filter, const SampledTask *task,
                               const SamplingState *state) {
    const SampleQuery *query = &filter->query;
    const Selection *selection = &query->selection;
    const bool preselected = *filter->own_target.text && state->target &&
                             strcmp(state->target, filter->own_target.text) == 0;
    const bool named = preselected || names_pid(selection, task->process.pid);
    if ((!named && !selection->descendants) || !filter_matches(query->text, task->process_name))
        return SAMPLES_REJECTED;
    if (query->group_by == GROUP_BY_COMM && !is_in_group(query, task->process_name))
        return SAMPLES_REJECTED;
    const bool needs_record = !named || (selection->by_user && !preselected) ||
                              query->group_by == GROUP_BY_USER ||
                              query->group_by == GROUP_BY_CGROUP;
    return needs_record ? SAMPLES_UNDECIDED : SAMPLES_CHOSEN;
}

static Decision decide(const SampleFilter *filter, const SampledTask *task,
                       const SamplingState *state) {
    const SampleQuery *query = &filter->query;
    const uint64_t start = task->process.start_ticks;
    if ((query->thread && task->thread != query->thread) ||
        (query->start_ticks && start && start != query->start_ticks))
        return SAMPLES_REJECTED;
    const ProcessChoice *choice = find_choice(filter, task->process);
    if (choice)
        return choice->chosen ? SAMPLES_CHOSEN : SAMPLES_REJECTED;
    return decide_by_name(filter, task, state);
}

bool *sample_filter_choose(SampleFilter *filter, const SampleSet *set) {
    bool *chosen = alloc_array(set->task_count + 1, sizeof *chosen);
    Decision *decisions = alloc_array(set->task_count + 1, sizeof *decisions);
    for (size_t i = 0; i < set->count; i++) {
        const Sample *sample = &set->samples[i];
        Decision *decision = &decisions[sample->task];
        if (*decision == SAMPLES_NOT_CHECKED)
            *decision = decide(filter, &set->tasks[sample->task], &set->state);
        chosen[sample->task] = *decision == SAMPLES_CHOSEN;
        filter->chosen += *decision == SAMPLES_CHOSEN ? sample->weight.samples : 0;
        filter->undecided += *decision == SAMPLES_UNDECIDED ? sample->weight.samples : 0;
    }
    free(decisions);
    return chosen;
}
