#include "proc/task_files.h"

#include "base/alloc.h"
#include "proc/names.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <unistd.h>

void task_files_close(TaskFiles *files) {
    slow_reader_close(files->slow);
    procfs_close(&files->procfs);
    names_free(&files->users);
    names_free(&files->terminals);
    buffer_free(&files->scratch);
    shared_text_release(files->last_cgroup);
    shared_text_release(files->last_command);
}

ProcPath task_files_path(const TaskFiles *files, pid_t pid, pid_t tid, const char *name) {
    const ProcPath own = procfs_path(pid, tid, name);
    /* A copy may have been made without the task directories. */
    const bool flat =
        files->procfs.copy && tid == pid && faccessat(files->procfs.root, own.text, F_OK, 0) != 0;
    return flat ? procfs_path(pid, 0, name) : own;
}

ProcPath task_files_path_of(const TaskFiles *files, const Entry *entry, const char *name) {
    const Task *task = entry->task;
    return task_files_path(files, task->process->key.pid,
                           task_is_thread(task) ? task->key.pid : entry->live_thread, name);
}

int task_files_read_kept(TaskFiles *files, Entry *entry, Kept which, ProcPath path) {
    int *kept = &entry->kept[which];
    const bool was_open = *kept >= 0;
    const bool active = (entry->task->ran && !entry->task->born) || entry->shown_at;
    const bool keep =
        !entry->live_thread && (was_open || (active && files->kept < files->kept_limit));
    const int result = procfs_read_short(&files->procfs, path.text, keep ? kept : NULL);
    files->kept += !was_open && *kept >= 0;
    return result;
}

void task_files_release_one(TaskFiles *files, Entry *entry, Kept which) {
    if (entry->kept[which] < 0)
        return;
    close(entry->kept[which]);
    entry->kept[which] = -1;
    files->kept--;
}

void task_files_release(TaskFiles *files, Entry *entry) {
    for (Kept which = 0; which < KEPT_COUNT; which++)
        task_files_release_one(files, entry, which);
}

static int read_stat(TaskFiles *files, Entry *entry, Kept which, ProcPath path, ProcStat *stat) {
    const int result = task_files_read_kept(files, entry, which, path);
    if (result != 0)
        return result;
    return parse_stat(files->procfs.text.data, files->procfs.text.length, stat) ? 0 : -ESRCH;
}

int task_files_read_stat(TaskFiles *files, Entry *entry, ProcStat *stat) {
    const Task *task = entry->task;
    return read_stat(files, entry, KEPT_STAT,
                     task_is_thread(task) ? task_files_path_of(files, entry, "stat")
                                          : procfs_path(task->key.pid, 0, "stat"),
                     stat);
}

void task_files_describe(TaskFiles *files, Entry *entry, const ProcStat *stat) {
    Task *task = entry_edit(entry);
    const bool new_image = stat->image && stat->image != entry->image;
    task->execed = task->execed || (new_image && entry->image && !task_is_thread(task));
    entry->image = new_image ? stat->image : entry->image;
    if (new_image) {
        task->replaced = REPLACED_NOTHING;
        entry->stale |= SOURCE_REPLACED;
    }
    if (new_image && task->command)
        shared_text_assign(&task->command, "");
    /* Another user's exec shows only in the name. */
    if (new_image || strcmp(stat->comm, task->comm) != 0) {
        task->known &= ~(Sources)SOURCE_COMMAND;
        entry->stale |= SOURCE_COMMAND;
        entry->command_outdated = true;
    }
    memcpy(task->comm, stat->comm, sizeof task->comm);
    task->key.start_ticks = stat->start_ticks;
    task->state[0] = stat->state;
    task->kernel = stat->kernel;
    task->exiting = stat->exiting;
    entry->ignores_children = stat->ignores_children;
    task->ppid = stat->ppid;
    task->priority = stat->priority;
    task->nice = stat->nice;
    task->thread_count = stat->threads;
    task->processor = stat->processor;
    shared_text_share(&task->tty, names_terminal(&files->terminals, stat->tty));
    task->known |= SOURCE_STAT;
    entry->stale &= ~(Sources)SOURCE_STAT;
    entry->live_thread = 0;
    /* The kernel rounds these by some pages for each CPU, so `statm` has the last word. */
    if (stat->image && (stat->resident_pages != entry->rough_pages ||
                        stat->virtual_bytes != task->virtual_bytes)) {
        entry->rough_pages = stat->resident_pages;
        task->virtual_bytes = stat->virtual_bytes;
        task->resident_bytes = stat->resident_pages * files->page_bytes;
        entry->stale |= SOURCE_STATM;
    }
    if (task_is_thread(task) || stat->state != 'Z')
        return;
    ProcStat living = *stat;
    entry->live_thread = procfs_live_thread(&files->procfs, task->key.pid, &living);
    task->state[0] = living.state;
    task->exiting = living.exiting;
}

int task_files_read_description(TaskFiles *files, Entry *entry) {
    const Task *task = entry->task;
    ProcStat stat;
    /* The main thread's file says the same, and the kernel need not add up all threads for it. */
    const bool by_thread = !task_is_thread(task) && task->thread_count > 1 && !files->procfs.copy;
    const int result = by_thread
                           ? read_stat(files, entry, KEPT_THREAD_STAT,
                                       procfs_path(task->key.pid, task->key.pid, "stat"), &stat)
                           : task_files_read_stat(files, entry, &stat);
    if (result == 0 && (!(task->known & SOURCE_STAT) || stat.start_ticks == task->key.start_ticks))
        task_files_describe(files, entry, &stat);
    /* If it is gone, the next refresh will say so. */
    return 0;
}

Notes task_files_notes(const TaskFiles *files, int error) {
    if (error == -EACCES || error == -EPERM)
        return NOTE_DENIED;
    if (files->procfs.copy)
        return NOTE_OFFLINE;
    if (error == -EMFILE || error == -ENFILE)
        return NOTE_NO_DESCRIPTORS;
    return error == -ENOENT ? NOTE_UNSUPPORTED : NOTE_PENDING;
}

static bool is_there(const TaskFiles *files, const Entry *entry) {
    return faccessat(files->procfs.root, task_files_path_of(files, entry, "stat").text, F_OK, 0) ==
           0;
}

void task_files_note_result(const TaskFiles *files, Entry *entry, Source source, int result) {
    const Notes notes = result == 0 ? 0 : task_files_notes(files, result);
    const bool optional = result == -ENOENT && source & SOURCES_OPTIONAL && is_there(files, entry);
    const bool gone = !files->procfs.copy && (result == -ESRCH || (result == -ENOENT && !optional));
    if (gone || result == -EAGAIN)
        return;
    const Sources others = ~(Sources)source;
    const Sources absent = notes & (NOTE_OFFLINE | NOTE_UNSUPPORTED) ? source : 0;
    ENTRY_SET(entry, known, (entry->task->known & others) | (result == 0 ? source : 0));
    ENTRY_SET(entry, denied, (entry->task->denied & others) | (notes == NOTE_DENIED ? source : 0));
    ENTRY_SET(entry, absent, (entry->task->absent & others) | absent);
    /* After a passing fault the source stays stale, and its values are unknown until it is read. */
    if (!(notes & (NOTE_PENDING | NOTE_NO_DESCRIPTORS)))
        entry->stale &= others;
}
