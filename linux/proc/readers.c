#include "proc/readers.h"

#include "base/alloc.h"
#include "model/cgroup_name.h"
#include "model/request.h"
#include "proc/cgroups/process_limits.h"
#include "proc/names.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

/* These two leave the text in `files->procfs.text`. */

static int read_file(TaskFiles *files, const Entry *entry, const char *name) {
    return procfs_read_short(&files->procfs, task_files_path_of(files, entry, name).text, NULL);
}

static int read_link(TaskFiles *files, const Entry *entry, const char *name) {
    return procfs_read_link(&files->procfs, task_files_path_of(files, entry, name).text);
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
        if (fstatat(files->procfs.root, task_files_path_of(files, entry, "").text, &status, 0) != 0)
            return -errno;
        ids[1] = status.st_uid;
    }
    if (entry->task->user && entry->task->uid == ids[1])
        return 0;
    entry_edit(entry)->uid = (uint32_t)ids[1];
    shared_text_share(&entry_edit(entry)->user, names_user(&files->users, entry->task->uid));
    return 0;
}

static bool has_memory(const Task *task) {
    return !task->kernel && task->state[0] != 'Z';
}

/* The process may have begun to exit since its state was read. One that is known to be exiting and
 * sleeps has freed its memory already. */
static bool may_be_freeing_memory(const Task *task) {
    return has_memory(task) && (task->exiting ? task->state[0] != 'S' : task->virtual_bytes > 0);
}

static int read_statm(TaskFiles *files, Entry *entry) {
    uint64_t pages[3];
    const int result =
        task_files_read_kept(files, entry, KEPT_STATM, task_files_path_of(files, entry, "statm"));
    if (result != 0 || !parse_numbers(files->procfs.text.data, pages, LENGTH(pages)))
        return result ? result : -ESRCH;
    /* An exiting process detaches its memory before it frees it, which can take seconds. It still
     * holds that memory while `statm` reads 0, so the last figures stand. */
    if (pages[0] == 0 && may_be_freeing_memory(entry->task))
        return entry->task->virtual_bytes > 0 ? 0 : -ESRCH;
    ENTRY_SET(entry, virtual_bytes, pages[0] * files->page_bytes);
    ENTRY_SET(entry, resident_bytes, pages[1] * files->page_bytes);
    ENTRY_SET(entry, shared_bytes, pages[2] * files->page_bytes);
    return 0;
}

static int read_swap(TaskFiles *files, Entry *entry) {
    uint64_t kibibytes = 0;
    const bool can_swap = has_memory(entry->task);
    const int result = can_swap ? read_file(files, entry, "status") : 0;
    if (result != 0 || (can_swap && !parse_field(files->procfs.text.data, "VmSwap", &kibibytes)))
        return result ? result : -ESRCH;
    ENTRY_SET(entry, swapped_bytes, kibibytes * 1024);
    return 0;
}

static int read_cgroup(TaskFiles *files, Entry *entry) {
    /* Under cgroup v1, a task that is exiting is shown in the root. */
    if (entry->task->cgroup && entry->task->state[0] == 'Z')
        return 0;
    const int result = read_file(files, entry, "cgroup");
    if (result != 0 || !parse_cgroup(files->procfs.text.data, &files->scratch))
        return result ? result : -ESRCH;
    shared_text_assign(&files->last_cgroup, files->scratch.data);
    if (!entry->task->cgroup || strcmp(entry->task->cgroup, files->last_cgroup) != 0)
        shared_text_share(&entry_edit(entry)->cgroup, files->last_cgroup);
    return 0;
}

static int read_oom(TaskFiles *files, Entry *entry) {
    uint64_t score;
    const int result = read_file(files, entry, "oom_score");
    if (result != 0 || !parse_numbers(files->procfs.text.data, &score, 1))
        return result ? result : -ESRCH;
    ENTRY_SET(entry, oom_score, (int32_t)score);
    return 0;
}

static int read_oom_adj(TaskFiles *files, Entry *entry) {
    const int result = read_file(files, entry, "oom_score_adj");
    if (result == 0)
        ENTRY_SET(entry, oom_score_adj, (int32_t)strtol(files->procfs.text.data, NULL, 10));
    return result;
}

static int read_exe(TaskFiles *files, Entry *entry) {
    if (entry->task->kernel || entry->task->state[0] == 'Z')
        return 0;
    const int result = read_link(files, entry, "exe");
    if (result == 0)
        shared_text_assign(&entry_edit(entry)->exe, files->procfs.text.data);
    return result;
}

static int request(TaskFiles *files, Entry *entry, Source source, const char *name) {
    if (entry->awaited & source ||
        !slow_reader_request(files->slow, task_files_path_of(files, entry, name), entry->task->key,
                             source))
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

static int request_proportional(TaskFiles *files, Entry *entry) {
    if (has_memory(entry->task))
        return request_later(files, entry, SOURCE_PROPORTIONAL, "smaps_rollup");
    Extras *extras = task_edit_extras(entry_edit(entry));
    extras->proportional_bytes = extras->proportional_swap_bytes = 0;
    return 0;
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
    if (hidden && !files->procfs.copy && read_link(files, entry, "cwd") == -EACCES)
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

static int read_accounts(TaskFiles *files, Entry *entry) {
    const int result = read_file(files, entry, "stat");
    if (result != 0)
        return result;
    return parse_stat_extras(files->procfs.text.data, task_edit_extras(entry_edit(entry))) ? 0
                                                                                           : -ESRCH;
}

static int read_segments(TaskFiles *files, Entry *entry) {
    enum { TEXT = 3, DATA = 5, FIELDS };
    uint64_t pages[FIELDS];
    const int result = read_file(files, entry, "statm");
    if (result != 0 || !parse_numbers(files->procfs.text.data, pages, FIELDS))
        return result ? result : -ESRCH;
    Extras *extras = task_edit_extras(entry_edit(entry));
    extras->text_bytes = (int64_t)(pages[TEXT] * (uint64_t)getpagesize());
    extras->data_bytes = (int64_t)(pages[DATA] * (uint64_t)getpagesize());
    return 0;
}

static int64_t optional_field(const Procfs *procfs, const char *key) {
    uint64_t number;
    return parse_field(procfs->text.data, key, &number) ? (int64_t)number : -1;
}

static int read_io_totals(TaskFiles *files, Entry *entry) {
    const int result = read_file(files, entry, "io");
    if (result != 0)
        return result;
    Extras *extras = task_edit_extras(entry_edit(entry));
    extras->bytes_read = optional_field(&files->procfs, "rchar");
    extras->bytes_written = optional_field(&files->procfs, "wchar");
    extras->read_calls = optional_field(&files->procfs, "syscr");
    extras->write_calls = optional_field(&files->procfs, "syscw");
    extras->storage_read = optional_field(&files->procfs, "read_bytes");
    extras->storage_written = optional_field(&files->procfs, "write_bytes");
    extras->storage_cancelled = optional_field(&files->procfs, "cancelled_write_bytes");
    return 0;
}

static int read_io_priority(TaskFiles *files, Entry *entry) {
    enum { OF_TASK = 1, NICE_PER_LEVEL = 5 };
    if (files->procfs.foreign)
        return -ENOENT;
    const long priority = syscall(SYS_ioprio_get, OF_TASK, entry->task->key.pid);
    if (priority < 0)
        return -errno;
    const long kind = priority / IO_CLASS_STEP;
    const long level = kind == IO_CLASS_NONE ? (entry->task->nice + 20) / NICE_PER_LEVEL : priority;
    Extras *extras = task_edit_extras(entry_edit(entry));
    if (kind == IO_CLASS_IDLE)
        snprintf(extras->io_priority, sizeof extras->io_priority, "id");
    else
        snprintf(extras->io_priority, sizeof extras->io_priority, "%c%u",
                 kind == IO_CLASS_REAL_TIME ? 'R' : 'B', (unsigned)level % IO_LEVELS);
    return 0;
}

static int read_directory(TaskFiles *files, Entry *entry) {
    const bool has_none = entry->task->state[0] == 'Z';
    const int result = has_none ? 0 : read_link(files, entry, "cwd");
    if (result == 0)
        shared_text_assign(&task_edit_extras(entry_edit(entry))->directory,
                           has_none ? "" : files->procfs.text.data);
    return result;
}

static int read_container(TaskFiles *files, Entry *entry) {
    const int result = read_file(files, entry, "status");
    if (result != 0)
        return result;
    Extras *extras = task_edit_extras(entry_edit(entry));
    const char *pids = parse_find_field(files->procfs.text.data, "NSpid");
    uint64_t numbers[2];
    extras->in_namespace = pids && parse_numbers(pids, numbers, LENGTH(numbers));
    char *name = entry->task->cgroup ? cgroup_container(entry->task->cgroup) : NULL;
    const char *unnamed = extras->in_namespace ? "pid-namespace" : "";
    shared_text_assign(&extras->container, name ? name : unnamed);
    free(name);
    return 0;
}

static int read_security(TaskFiles *files, Entry *entry) {
    const int result = read_file(files, entry, "attr/current");
    /* That is the answer where no security module labels processes. */
    if (result != 0)
        return result == -EINVAL ? -ENOENT : result;
    buffer_truncate(&files->procfs.text, strcspn(files->procfs.text.data, "\n"));
    shared_text_assign(&task_edit_extras(entry_edit(entry))->security, files->procfs.text.data);
    return 0;
}

static int read_descriptors(TaskFiles *files, Entry *entry) {
    return process_limits_read_descriptors(&files->procfs, entry);
}

static int read_controllers(TaskFiles *files, Entry *entry) {
    return process_limits_read_controllers(&files->procfs, entry);
}

/* clang-format off */
SourceReader *const source_readers[SOURCE_COUNT] = {
    [SOURCE_NUMBER_STAT] = task_files_read_description,
    [SOURCE_NUMBER_OWNER] = read_owner,
    [SOURCE_NUMBER_STATM] = read_statm,
    [SOURCE_NUMBER_SWAP] = read_swap,
    [SOURCE_NUMBER_CGROUP] = read_cgroup,
    [SOURCE_NUMBER_OOM] = read_oom,
    [SOURCE_NUMBER_OOM_ADJ] = read_oom_adj,
    [SOURCE_NUMBER_EXE] = read_exe,
    [SOURCE_NUMBER_COMMAND] = request_command,
    [SOURCE_NUMBER_WCHAN] = read_wchan,
    [SOURCE_NUMBER_SYSCALL] = read_syscall,
    [SOURCE_NUMBER_PROPORTIONAL] = request_proportional,
    [SOURCE_NUMBER_REPLACED] = request_replaced,
    [SOURCE_NUMBER_ACCOUNTS] = read_accounts,
    [SOURCE_NUMBER_SEGMENTS] = read_segments,
    [SOURCE_NUMBER_IO_TOTALS] = read_io_totals,
    [SOURCE_NUMBER_IO_PRIORITY] = read_io_priority,
    [SOURCE_NUMBER_DIRECTORY] = read_directory,
    [SOURCE_NUMBER_CONTAINER] = read_container,
    [SOURCE_NUMBER_SECURITY] = read_security,
    [SOURCE_NUMBER_DESCRIPTORS] = read_descriptors,
    [SOURCE_NUMBER_CONTROLLERS] = read_controllers,
};
/* clang-format on */
