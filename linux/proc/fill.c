#include "proc/fill.h"

#include "base/clock.h"

/* History has the sources that it keeps from when a process is first seen. They seldom change but
 * at an exec, so otherwise they are read again only now and then. */
static Sources kept_sources_due(const Scanner *scanner, const Task *task) {
    const Needs *needs = scanner->needs;
    const bool has_turn = scanner->snapshot->refreshes % needs->idle_rate == 0;
    const Sources tried = task->known | task->denied | task->absent;
    return task->execed || (task->ran && has_turn) ? needs->kept : needs->kept & ~tried;
}

void fill_process(Scanner *scanner, Entry *entry, Sources left_out) {
    const Needs *needs = scanner->needs;
    if (entry->task->chosen && needs->selection.by_user)
        task_files_fill(&scanner->files, entry, SOURCE_OWNER);
    const Task *task = entry->task;
    entry->watched = selection_covers(&needs->selection, task);
    if (!entry->watched)
        return;
    /* Read once ahead of time, so that a search or a sort by memory has little left to read. */
    const Sources ahead = needs->responsive ? SOURCE_COMMAND | (needs->shown & SOURCE_STATM) : 0;
    const Sources unread = ahead & ~task->known & ~(task->ran ? (Sources)SOURCES_EXPIRING : 0);
    const Sources extra = unread | kept_sources_due(scanner, task) |
                          (task->born ? needs->shown & ~(Sources)SOURCE_REPLACED : 0);
    task_files_fill(&scanner->files, entry, (needs->wants.sources | extra) & ~left_out);
}

void fill_replan(Scanner *scanner) {
    scanner->behind = scanner->needs->responsive ? scanner->processes->count : 0;
    scanner->prepared = 0;
    for (size_t i = 0; i < scanner->processes->count; i++)
        fill_process(scanner, scanner->processes->items[i], scanner->needs->deferred);
}

bool fill_catch_up(Scanner *scanner, double deadline) {
    while (scanner->behind > 0 && clock_steady() < deadline)
        fill_process(scanner, scanner->processes->items[--scanner->behind], 0);
    return scanner->behind > 0;
}

/* NULL for a task that has ended. */
static Entry *find(const Scanner *scanner, const Task *task) {
    Entry *entry = map_get(&scanner->by_pid, (uint64_t)task->process->key.pid);
    if (entry && task_is_thread(task))
        entry = entry->threads ? thread_find_live(entry, task->key.pid) : NULL;
    return entry && task_key_equal(entry->task->key, task->key) ? entry : NULL;
}

static void expire_sleeper(Entry *entry, uint32_t refresh, Fill fill) {
    if (fill == FILL_AGAIN || (entry->filled_at != refresh && !entry->task->ran))
        entry->stale |= SOURCES_CHANGING_ASLEEP;
    entry->filled_at = refresh;
}

bool fill_task(Scanner *scanner, const Task *task, Sources sources, Fill fill) {
    Entry *entry = find(scanner, task);
    if (!entry)
        return false;
    if (fill != FILL_CHANGED) {
        expire_sleeper(entry, (uint32_t)scanner->snapshot->refreshes, fill);
        expire_sleeper(entry->process, (uint32_t)scanner->snapshot->refreshes, fill);
    }
    task_files_fill(&scanner->files, entry, sources | SOURCE_STAT);
    return entry->process->task->references == 1;
}
