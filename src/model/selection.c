#include "model/selection.h"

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
