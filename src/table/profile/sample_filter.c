#include "table/profile/sample_filter.h"

#include "model/selection.h"
#include "table/filter.h"

#include <math.h>
#include <stdlib.h>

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
        if (!map_get(&filter->descendants, pid) && !names_pid(&query->selection, process->key.pid))
            continue;
        ProcessChoice *choice = map_get(&filter->recent, pid);
        if (!choice)
            map_put(&filter->recent, pid, choice = alloc_array(1, sizeof *choice));
        choice->key = process->key;
        choice->chosen = selection_has_user(&query->selection, process) &&
                         is_in_group(query, sample_filter_group_of(process, query->group_by)) &&
                         filter_matches_task(query->text, process);
    }
}

static bool chooses(const SampleFilter *filter, const SampledTask *task) {
    const SampleQuery *query = &filter->query;
    const uint64_t start = task->process.start_ticks;
    if ((query->thread && task->thread != query->thread) ||
        (query->start_ticks && start && start != query->start_ticks))
        return false;
    const ProcessChoice *choice = find_choice(filter, task->process);
    if (choice)
        return choice->chosen;
    return names_pid(&query->selection, task->process.pid) && !query->selection.by_user &&
           is_in_group(query, query->group_by == GROUP_BY_COMM ? task->process_name : NULL) &&
           filter_matches(query->text, task->process_name);
}

bool *sample_filter_choose(const SampleFilter *filter, const SampleSet *set) {
    bool *chosen = alloc_array(2 * set->task_count + 1, sizeof *chosen);
    bool *decided = chosen + set->task_count;
    for (size_t i = 0; i < set->count; i++) {
        const uint32_t task = set->samples[i].task;
        if (!decided[task])
            chosen[task] = chooses(filter, &set->tasks[task]);
        decided[task] = true;
    }
    return chosen;
}
