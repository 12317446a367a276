#include "proc/fill.h"

#include "base/clock.h"
#include "proc/kept_io.h"

/* Returns whether the process is watched. */
static bool update_watched(Scanner *scanner, Entry *entry) {
    const Selection *selection = &scanner->needs->selection;
    if (entry->task->chosen && selection->by_user)
        task_files_fill(&scanner->files, entry, SOURCE_OWNER);
    entry->watched = selection_covers(selection, entry->task);
    return entry->watched;
}

/* The sources that are read for a watched process, whether or not its row is shown. */
static Sources needed_sources(const Scanner *scanner, const Task *task) {
    const Needs *needs = scanner->needs;
    const Sources shown = needs->shown & ~(Sources)SOURCE_REPLACED;
    Sources sources = needs->wants.sources | needs->kept | (task->born ? shown : 0);
    if (!needs->responsive)
        return sources;
    /* These are read ahead, so that a search or a sort by memory has little left to read. A process
     * that ran will probably run again, which would waste the reading of its memory. */
    sources |= SOURCE_COMMAND & ~task->known;
    if (!task->ran)
        sources |= shown & (SOURCE_STATM | SOURCE_COMMAND);
    /* History holds what was shown, so that is kept up to date too. */
    if (needs->kept && (!task->ran || scanner_has_turn(scanner, task, scanner->idle_rate)))
        sources |= shown & task->known;
    return sources;
}

/* The order and the sums of a report must be exact. What is only recorded may lag. */
static Sources sources_that_may_lag(const Needs *needs) {
    return needs->responsive ? SOURCES_ALL : needs->kept;
}

/* Those of a sleeper's stale sources that keep their old value for now, with a mark. */
static Sources postponed_sources(Scanner *scanner, const Task *task, Sources stale) {
    const Sources may_lag = sources_that_may_lag(scanner->needs);
    const Sources tried = (task->known | task->denied | task->absent) & ~(Sources)SOURCE_STAT;
    const Sources lagging = stale & tried & may_lag;
    if (!lagging || task->ran || scanner_has_turn(scanner, task, scanner->idle_rate))
        return 0;
    /* Nothing suggests that these have changed, and they would be stale again at once. */
    const Sources unpredictable = lagging & SOURCES_CHANGING_ANY_TIME;
    if (lagging == unpredictable || scanner->rereads_left == 0)
        return lagging;
    scanner->rereads_left--;
    return unpredictable;
}

static void read_needed(Scanner *scanner, Entry *entry, Sources left_out) {
    const Sources stale = needed_sources(scanner, entry->task) & entry->stale & ~left_out;
    /* These would lose their mark for one refresh only. Keeping it leaves a sleeper's record
     * unchanged, so that history need not write it twice for each turn. */
    const Sources unsure = entry->task->ran || scanner->idle_rate == 1
                               ? 0
                               : stale & entry->task->unconfirmed & SOURCES_CHANGING_ANY_TIME &
                                     sources_that_may_lag(scanner->needs);
    task_files_fill_unsure(&scanner->files, entry,
                           stale & ~postponed_sources(scanner, entry->task, stale), unsure);
}

void fill_process(Scanner *scanner, Entry *entry) {
    if (update_watched(scanner, entry))
        read_needed(scanner, entry, 0);
}

void fill_replan(Scanner *scanner) {
    const Needs *needs = scanner->needs;
    const bool starts_watching = scanner->cgroup_moves.state == MOVES_NOT_STARTED &&
                                 needs_any_source(needs, SOURCES_CHANGING_ON_MOVE);
    if (starts_watching)
        cgroup_moves_start(&scanner->cgroup_moves, &scanner->files.procfs);
    scanner->behind = needs->responsive ? scanner->processes->count : 0;
    scanner->prepared = 0;
    for (size_t i = 0; i < scanner->processes->count; i++) {
        Entry *entry = scanner->processes->items[i];
        entry->stale |= starts_watching ? SOURCES_CHANGING_ON_MOVE : 0;
        if (update_watched(scanner, entry))
            read_needed(scanner, entry, needs->deferred);
    }
}

bool fill_catch_up(Scanner *scanner, double deadline) {
    while (scanner->behind > 0 && clock_steady() < deadline) {
        Entry *entry = scanner->processes->items[--scanner->behind];
        fill_process(scanner, entry);
        if (entry->watched && scanner->needs->kept & SOURCE_IO && !scanner->needs->system_wide)
            kept_io_prime(&scanner->files, entry);
    }
    return scanner->behind > 0;
}

/* NULL for a task that has ended. */
static Entry *find_entry(const Scanner *scanner, const Task *task) {
    Entry *entry = map_get(&scanner->by_pid, (uint64_t)task->process->key.pid);
    if (entry && task_is_thread(task))
        entry = entry->threads ? thread_find_live(entry, task->key.pid) : NULL;
    return entry && task_key_equal(entry->task->key, task->key) ? entry : NULL;
}

/* For a row that is shown, reads again even what the scanner has no sign of a change in. */
static void mark_stale(const Scanner *scanner, Entry *entry, Sources sources, Fill fill) {
    const uint32_t refresh = (uint32_t)scanner->snapshot->refreshes;
    /* A report can have thousands of rows. Of `stat`, the scanner checks all that matters but the
     * name of a thread, which the other threads of its process can change. */
    const bool with_stat = scanner->needs->responsive || entry->process->task->ran;
    const Sources doubtful =
        (sources & SOURCES_CHANGING_ON_RECLAIM) | (with_stat ? SOURCE_STAT : 0);
    if (fill == FILL_AGAIN)
        entry->stale |= SOURCE_STAT | SOURCES_CHANGING_ASLEEP;
    else if (entry->shown_at != refresh && !entry->task->ran)
        entry->stale |= doubtful;
    if (scanner->needs->responsive)
        entry->shown_at = refresh;
}

bool fill_task(Scanner *scanner, const Task *task, Sources sources, Fill fill) {
    Entry *entry = find_entry(scanner, task);
    if (!entry)
        return false;
    if (fill != FILL_CHANGED)
        mark_stale(scanner, entry, sources, fill);
    /* A report reads the process for its own row. */
    if (fill != FILL_CHANGED && entry != entry->process && scanner->needs->responsive)
        mark_stale(scanner, entry->process, sources, fill);
    task_files_fill(&scanner->files, entry, sources | SOURCE_STAT);
    return entry->process->task->references == 1;
}
