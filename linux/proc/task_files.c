#include "proc/task_files.h"

#include "base/alloc.h"
#include "base/text.h"
#include "proc/extra_files.h"
#include "proc/names.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

void task_files_close(TaskFiles *files) {
    slow_reader_close(files->slow);
    procfs_close(&files->procfs);
    names_free(&files->users);
    names_free(&files->terminals);
    buffer_free(&files->scratch);
}

ProcPath task_files_path(const TaskFiles *files, pid_t pid, pid_t tid, const char *name) {
    const ProcPath own = procfs_path(pid, tid, name);
    /* A copy may have been made without the task directories. */
    const bool flat =
        files->procfs.copy && tid == pid && faccessat(files->procfs.root, own.text, F_OK, 0) != 0;
    return flat ? procfs_path(pid, 0, name) : own;
}

static ProcPath path_of(const TaskFiles *files, const Entry *entry, const char *name) {
    const Task *task = entry->task;
    return task_files_path(files, task->process->key.pid,
                           task_is_thread(task) ? task->key.pid : entry->live_thread, name);
}

/* The files of a task that is active or on the screen stay open, which halves the cost of a read.
 */
static int read_kept(TaskFiles *files, Entry *entry, Kept which, const char *path) {
    int *kept = &entry->kept[which];
    const bool was_open = *kept >= 0;
    const bool active = (entry->task->ran && !entry->task->born) || entry->filled_at;
    const bool keep =
        !entry->live_thread && (was_open || (active && files->kept < files->kept_limit));
    const int result = procfs_read_short(&files->procfs, path, keep ? kept : NULL);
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
    const int result = read_kept(files, entry, which, path.text);
    if (result != 0)
        return result;
    return parse_stat(files->procfs.text.data, files->procfs.text.length, stat) ? 0 : -ESRCH;
}

int task_files_read_stat(TaskFiles *files, Entry *entry, ProcStat *stat) {
    const Task *task = entry->task;
    return read_stat(files, entry, KEPT_STAT,
                     task_is_thread(task) ? path_of(files, entry, "stat")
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

static int read_file(TaskFiles *files, const Entry *entry, const char *name) {
    return procfs_read_short(&files->procfs, path_of(files, entry, name).text, NULL);
}

static int read_description(TaskFiles *files, Entry *entry) {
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

static int read_owner(TaskFiles *files, Entry *entry) {
    uint64_t ids[2] = {0};
    if (files->procfs.copy) {
        const int result = read_file(files, entry, "status");
        const char *line = result == 0 ? parse_find_field(files->procfs.text.data, "Uid") : NULL;
        if (!line || !parse_numbers(line, ids, LENGTH(ids)))
            return -ENOENT;
    } else {
        struct stat status;
        if (fstatat(files->procfs.root, path_of(files, entry, "").text, &status, 0) != 0)
            return -errno;
        ids[1] = status.st_uid;
    }
    entry_edit(entry)->uid = (uint32_t)ids[1];
    shared_text_share(&entry_edit(entry)->user, names_user(&files->users, entry->task->uid));
    return 0;
}

static int read_statm(TaskFiles *files, Entry *entry) {
    uint64_t pages[3];
    const int result = read_kept(files, entry, KEPT_STATM, path_of(files, entry, "statm").text);
    if (result != 0 || !parse_numbers(files->procfs.text.data, pages, LENGTH(pages)))
        return result ? result : -ESRCH;
    /* An exiting process detaches its memory before it frees it, which can take seconds. It still
     * holds that memory while `statm` reads 0, so the last figures stand. */
    if (pages[0] == 0 && !entry->task->kernel && strchr("RD", entry->task->state[0]))
        return entry->task->virtual_bytes > 0 ? 0 : -ESRCH;
    entry_edit(entry)->virtual_bytes = pages[0] * files->page_bytes;
    entry_edit(entry)->resident_bytes = pages[1] * files->page_bytes;
    entry_edit(entry)->shared_bytes = pages[2] * files->page_bytes;
    return 0;
}

static bool has_memory(const Task *task) {
    return !task->kernel && task->state[0] != 'Z';
}

static int read_swap(TaskFiles *files, Entry *entry) {
    uint64_t kibibytes = 0;
    const bool can_swap = has_memory(entry->task);
    const int result = can_swap ? read_file(files, entry, "status") : 0;
    if (result != 0 || (can_swap && !parse_field(files->procfs.text.data, "VmSwap", &kibibytes)))
        return result ? result : -ESRCH;
    entry_edit(entry)->swapped_bytes = kibibytes * 1024;
    return 0;
}

static int read_cgroup(TaskFiles *files, Entry *entry) {
    /* Under cgroup v1, a task that is exiting is shown in the root. */
    if (entry->task->cgroup && entry->task->state[0] == 'Z')
        return 0;
    const int result = read_file(files, entry, "cgroup");
    if (result != 0 || !parse_cgroup(files->procfs.text.data, &files->scratch))
        return result ? result : -ESRCH;
    shared_text_assign(&entry_edit(entry)->cgroup, files->scratch.data);
    return 0;
}

static int read_oom(TaskFiles *files, Entry *entry) {
    uint64_t score;
    const int result = read_file(files, entry, "oom_score");
    if (result != 0 || !parse_numbers(files->procfs.text.data, &score, 1))
        return result ? result : -ESRCH;
    entry_edit(entry)->oom_score = (int32_t)score;
    return 0;
}

static int read_exe(TaskFiles *files, Entry *entry) {
    if (entry->task->kernel || entry->task->state[0] == 'Z')
        return 0;
    const int result = procfs_read_link(&files->procfs, path_of(files, entry, "exe").text);
    if (result == 0)
        shared_text_assign(&entry_edit(entry)->exe, files->procfs.text.data);
    return result;
}

static int request(TaskFiles *files, Entry *entry, Source source, const char *name) {
    if (entry->awaited & source ||
        !slow_reader_request(files->slow, path_of(files, entry, name), entry->task->key, source))
        return -EAGAIN;
    entry->awaited |= source;
    return 0;
}

static int request_command(TaskFiles *files, Entry *entry) {
    return entry->task->kernel ? 0 : request(files, entry, SOURCE_COMMAND, "cmdline");
}

/* These stay as they were, known or not, until the answer comes. */
static int request_later(TaskFiles *files, Entry *entry, Source source, const char *name) {
    if (request(files, entry, source, name) == 0)
        entry->stale &= ~(Sources)source;
    return -EAGAIN;
}

static int take_proportional(Entry *entry, const char *text) {
    uint64_t kibibytes[2] = {0};
    if (has_memory(entry->task) && !parse_field(text, "Pss", &kibibytes[0]))
        return -ESRCH;
    parse_field(text, "SwapPss", &kibibytes[1]);
    Extras *extras = task_edit_extras(entry_edit(entry));
    extras->proportional_bytes = (int64_t)(kibibytes[0] * 1024);
    extras->proportional_swap_bytes = (int64_t)(kibibytes[1] * 1024);
    return 0;
}

static int request_proportional(TaskFiles *files, Entry *entry) {
    return has_memory(entry->task)
               ? request_later(files, entry, SOURCE_PROPORTIONAL, "smaps_rollup")
               : take_proportional(entry, "");
}

static int request_replaced(TaskFiles *files, Entry *entry) {
    return has_memory(entry->task) ? request_later(files, entry, SOURCE_REPLACED, "maps") : 0;
}

static int read_wchan(TaskFiles *files, Entry *entry) {
    const int result = read_file(files, entry, "wchan");
    if (result != 0)
        return result;
    /* "0" stands both for a task that is running and for a reader who may not know. */
    const bool hidden = strcmp(files->procfs.text.data, "0") == 0;
    if (hidden && !files->procfs.copy &&
        procfs_read_link(&files->procfs, path_of(files, entry, "cwd").text) == -EACCES)
        return -EACCES;
    shared_text_assign(&entry_edit(entry)->wchan, hidden ? "" : files->procfs.text.data);
    return 0;
}

static int read_syscall(TaskFiles *files, Entry *entry) {
    SyscallName name = {""};
    const int result = entry->task->kernel ? 0 : read_file(files, entry, "syscall");
    if (result != 0 || (!entry->task->kernel && !parse_syscall(files->procfs.text.data, &name)))
        return result ? result : -ESRCH;
    shared_text_assign(&entry_edit(entry)->syscall, name.text);
    return 0;
}

static const struct {
    Source source;
    int (*read)(TaskFiles *files, Entry *entry);
} readers[] = {
    {SOURCE_STAT, read_description},
    {SOURCE_OWNER, read_owner},
    {SOURCE_STATM, read_statm},
    {SOURCE_SWAP, read_swap},
    {SOURCE_CGROUP, read_cgroup},
    {SOURCE_OOM, read_oom},
    {SOURCE_EXE, read_exe},
    {SOURCE_COMMAND, request_command},
    {SOURCE_WCHAN, read_wchan},
    {SOURCE_SYSCALL, read_syscall},
    {SOURCE_PROPORTIONAL, request_proportional},
    {SOURCE_REPLACED, request_replaced},
};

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
    return faccessat(files->procfs.root, path_of(files, entry, "stat").text, F_OK, 0) == 0;
}

/* After a passing fault the source stays stale, and its values are unknown until it is read. */
static void note_result(const TaskFiles *files, Entry *entry, Source source, int result) {
    const Notes notes = result == 0 ? 0 : task_files_notes(files, result);
    const bool optional = result == -ENOENT && source & SOURCES_OPTIONAL && is_there(files, entry);
    const bool gone = !files->procfs.copy && (result == -ESRCH || (result == -ENOENT && !optional));
    if (gone || result == -EAGAIN)
        return;
    const Sources others = ~(Sources)source;
    Task *task = entry_edit(entry);
    task->known = (task->known & others) | (result == 0 ? source : 0);
    task->denied = (task->denied & others) | (notes == NOTE_DENIED ? source : 0);
    task->absent =
        (task->absent & others) | (notes & (NOTE_OFFLINE | NOTE_UNSUPPORTED) ? source : 0);
    if (!(notes & (NOTE_PENDING | NOTE_NO_DESCRIPTORS)))
        entry->stale &= others;
}

void task_files_fill(TaskFiles *files, Entry *entry, Sources sources) {
    Entry *process = entry->process;
    if (entry->task->ended || !(sources & (entry->stale | process->stale)))
        return;
    sources |= sources & SOURCE_CONTAINER ? SOURCE_CGROUP : 0;
    for (size_t i = 0; i < LENGTH(readers); i++) {
        const Source source = readers[i].source;
        Entry *holder = (Sources)source & SOURCES_PER_PROCESS ? process : entry;
        if (sources & holder->stale & source)
            note_result(files, holder, source, readers[i].read(files, holder));
    }
    for (const ExtraReader *reader = extra_readers; reader < extra_readers + extra_reader_count;
         reader++) {
        Entry *holder = (Sources)reader->source & SOURCES_PER_PROCESS ? process : entry;
        if (sources & holder->stale & reader->source)
            note_result(
                files, holder, reader->source,
                reader->read(&files->procfs, path_of(files, holder, reader->file).text, holder));
    }
}

static bool take_replaced(TaskFiles *files, Entry *entry, bool deleted) {
    const Replaced before = entry->task->replaced;
    entry_edit(entry)->replaced = deleted ? REPLACED_LIBRARY : REPLACED_NOTHING;
    if (deleted && procfs_read_link(&files->procfs, path_of(files, entry, "exe").text) == 0 &&
        text_ends_with(files->procfs.text.data, " (deleted)"))
        entry_edit(entry)->replaced = REPLACED_PROGRAM;
    return entry->task->replaced != before;
}

bool task_files_take(TaskFiles *files, Entry *entry, const SlowJob *job) {
    if (job->source == SOURCE_REPLACED)
        return take_replaced(files, entry, job->text.length > 0);
    /* It may have run since the request, and is then to be read again. */
    const Sources stale = entry->stale;
    note_result(files, entry, job->source,
                job->error ? job->error : take_proportional(entry, buffer_text(&job->text)));
    entry->stale = stale;
    return true;
}
