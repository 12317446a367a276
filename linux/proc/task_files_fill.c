/* The part of task_files.h that calls the readers, which in turn call the rest of it. */
#include "proc/readers.h"
#include "proc/scheduling.h"

/* Makes the record say which of its values may have changed since they were read. */
static void mark_unconfirmed(Entry *entry) {
    /* No column shows REPLACED, and `stat` is read as soon as it is stale. */
    Sources unconfirmed =
        entry->task->known & entry->stale & ~(Sources)(SOURCE_STAT | SOURCE_REPLACED);
    for (Sources rest = unconfirmed; rest; rest &= rest - 1)
        if (!source_readers[sources_first(rest)])
            unconfirmed &= ~(rest & -rest);
    ENTRY_SET(entry, unconfirmed, unconfirmed);
}

void task_files_fill(TaskFiles *files, Entry *entry, Sources sources) {
    task_files_fill_unsure(files, entry, sources, 0);
}

void task_files_fill_unsure(TaskFiles *files, Entry *entry, Sources sources, Sources unsure) {
    Entry *process = entry->process;
    if (entry->task->ended)
        return;
    sources |= sources & SOURCE_CONTAINER ? SOURCE_CGROUP : 0;
    for (Sources rest = sources; rest; rest &= rest - 1) {
        const Source source = (Source)(rest & -rest);
        SourceReader *read = source_readers[sources_first(rest)];
        Entry *holder = (Sources)source & SOURCES_PER_PROCESS ? process : entry;
        if (read && holder->stale & source)
            task_files_note_result(files, holder, source, read(files, holder));
    }
    entry->stale |= unsure;
    mark_unconfirmed(entry);
    if (entry != process && sources & SOURCES_PER_PROCESS)
        mark_unconfirmed(process);
}

void task_files_doubt_sleeper(TaskFiles *files, Entry *entry, Sources changed) {
    const Task *task = entry->task;
    entry->stale |= changed & ~(Sources)SOURCE_STAT;
    if (!(changed & SOURCE_STAT) || task->ran || task->ended || files->procfs.foreign ||
        scheduling_is_unchanged(task))
        return;
    entry->stale |= SOURCE_STAT;
    task_files_fill(files, entry, SOURCE_STAT);
}
