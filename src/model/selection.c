#include "model/selection.h"

#include <stdio.h>

void selection_find_named(const Selection *selection, const TaskList *processes, Map *found) {
    const bool all = !selection->pid_count && !selection->command;
    for (size_t i = 0; i < selection->pid_count; i++)
        map_put(found, (uint32_t)selection->pids[i], found);
    if (selection->command)
        map_put(found, (uint32_t)selection->command, found);
    /* A child mostly comes after its parent, so this takes few passes. */
    for (size_t before = SIZE_MAX; selection_follows_forks(selection) && before != found->count;) {
        before = found->count;
        for (size_t i = 0; i < processes->count; i++)
            if (all || map_get(found, (uint32_t)processes->items[i]->ppid))
                map_put(found, (uint32_t)processes->items[i]->key.pid, found);
    }
}

static uint64_t hash_of(TaskKey key) {
    return key.start_ticks << 24 ^ (uint64_t)key.pid;
}

TaskList selection_follow(const Selection *selection, const TaskList *processes, Map *followed) {
    Map pids = {0};
    for (size_t i = 0; i < processes->count; i++)
        if (map_get(followed, hash_of(processes->items[i]->key)))
            map_put(&pids, (uint32_t)processes->items[i]->key.pid, followed);
    selection_find_named(selection, processes, &pids);
    TaskList found = {0};
    for (size_t i = 0; i < processes->count; i++) {
        const Task *process = processes->items[i];
        if (!map_get(&pids, (uint32_t)process->key.pid))
            continue;
        map_put(followed, hash_of(process->key), followed);
        task_list_add(&found, process);
    }
    map_free(&pids);
    return found;
}

SelectionText selection_text(const Selection *selection) {
    SelectionText out = {"the whole machine"};
    if (selection->command)
        snprintf(out.text, sizeof out.text, "the command");
    else if (selection->pid_count == 1)
        snprintf(out.text, sizeof out.text, "PID %d%s", *selection->pids,
                 selection->descendants ? " and its descendants" : "");
    else if (selection->pid_count)
        snprintf(out.text, sizeof out.text, "%zu processes%s", selection->pid_count,
                 selection->descendants ? " and their descendants" : "");
    else if (selection->by_user)
        snprintf(out.text, sizeof out.text, "the processes of UID %u", selection->uid);
    return out;
}
