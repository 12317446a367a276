#include "proc/selection.h"

#include "process/helper.h"

#include <unistd.h>

/* The command's orphans become our children. PIDs wrap around, so a child may be listed before its
 * parent. */
static void choose_descendants(Scanner *scanner, size_t first_new) {
    const pid_t reaper = scanner->needs->selection.command ? getpid() : -1;
    for (bool changed = true; changed;) {
        changed = false;
        for (size_t i = first_new; i < scanner->processes->count; i++) {
            Entry *entry = scanner->processes->items[i];
            const Task *task = entry->task;
            const Entry *parent = scanner_parent_of(scanner, entry);
            const bool orphan = task->ppid == reaper && !helper_is(task->key.pid);
            if (!task->chosen && (orphan || (parent && parent->task->chosen)))
                entry_edit(entry)->chosen = changed = true;
        }
    }
}

static void choose(const Scanner *scanner, int32_t pid) {
    Entry *entry = map_get(&scanner->by_pid, (uint64_t)pid);
    if (entry)
        entry_edit(entry)->chosen = true;
}

void selection_choose(Scanner *scanner, size_t first_new) {
    const Selection *selection = &scanner->needs->selection;
    if (selection->pid_count == 0 && selection->command == 0) {
        for (size_t i = first_new; i < scanner->processes->count; i++)
            entry_edit(scanner->processes->items[i])->chosen = true;
    } else if (scanner->snapshot->refreshes == 1) {
        for (size_t i = 0; i < selection->pid_count; i++)
            choose(scanner, selection->pids[i]);
        choose(scanner, selection->command);
        if (selection->descendants)
            choose_descendants(scanner, first_new);
    } else if (selection->command || selection->descendants) {
        choose_descendants(scanner, first_new);
    }
}
