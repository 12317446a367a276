#include "proc/extra_files.h"

#include "base/alloc.h"
#include "model/cgroup_name.h"
#include "model/request.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

static int read_accounts(Procfs *procfs, const char *path, Entry *entry) {
    const int result = procfs_read_short(procfs, path, NULL);
    if (result != 0)
        return result;
    return parse_stat_extras(procfs->text.data, task_edit_extras(entry_edit(entry))) ? 0 : -ESRCH;
}

static int read_segments(Procfs *procfs, const char *path, Entry *entry) {
    enum { TEXT = 3, DATA = 5, FIELDS };
    uint64_t pages[FIELDS];
    const int result = procfs_read_short(procfs, path, NULL);
    if (result != 0 || !parse_numbers(procfs->text.data, pages, FIELDS))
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

static int read_io_totals(Procfs *procfs, const char *path, Entry *entry) {
    const int result = procfs_read_short(procfs, path, NULL);
    if (result != 0)
        return result;
    Extras *extras = task_edit_extras(entry_edit(entry));
    extras->bytes_read = optional_field(procfs, "rchar");
    extras->bytes_written = optional_field(procfs, "wchar");
    extras->read_calls = optional_field(procfs, "syscr");
    extras->write_calls = optional_field(procfs, "syscw");
    extras->storage_read = optional_field(procfs, "read_bytes");
    extras->storage_written = optional_field(procfs, "write_bytes");
    extras->storage_cancelled = optional_field(procfs, "cancelled_write_bytes");
    return 0;
}

static int read_io_priority(Procfs *procfs, const char *path, Entry *entry) {
    enum { OF_TASK = 1, NICE_PER_LEVEL = 5 };
    (void)path;
    if (procfs->foreign)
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

static int read_directory(Procfs *procfs, const char *path, Entry *entry) {
    const bool has_none = entry->task->state[0] == 'Z';
    const int result = has_none ? 0 : procfs_read_link(procfs, path);
    if (result == 0)
        shared_text_assign(&task_edit_extras(entry_edit(entry))->directory,
                           has_none ? "" : procfs->text.data);
    return result;
}

static int read_container(Procfs *procfs, const char *path, Entry *entry) {
    const int result = procfs_read_short(procfs, path, NULL);
    if (result != 0)
        return result;
    Extras *extras = task_edit_extras(entry_edit(entry));
    const char *pids = parse_find_field(procfs->text.data, "NSpid");
    uint64_t numbers[2];
    extras->in_namespace = pids && parse_numbers(pids, numbers, LENGTH(numbers));
    char *name = entry->task->cgroup ? cgroup_container(entry->task->cgroup) : NULL;
    const char *unnamed = extras->in_namespace ? "pid-namespace" : "";
    shared_text_assign(&extras->container, name ? name : unnamed);
    free(name);
    return 0;
}

static int read_security(Procfs *procfs, const char *path, Entry *entry) {
    const int result = procfs_read_short(procfs, path, NULL);
    /* That is the answer where no security module labels processes. */
    if (result != 0)
        return result == -EINVAL ? -ENOENT : result;
    buffer_truncate(&procfs->text, strcspn(procfs->text.data, "\n"));
    shared_text_assign(&task_edit_extras(entry_edit(entry))->security, procfs->text.data);
    return 0;
}

const ExtraReader extra_readers[] = {
    {SOURCE_ACCOUNTS, "stat", read_accounts},         {SOURCE_SEGMENTS, "statm", read_segments},
    {SOURCE_IO_TOTALS, "io", read_io_totals},         {SOURCE_IO_PRIORITY, "", read_io_priority},
    {SOURCE_DIRECTORY, "cwd", read_directory},        {SOURCE_CONTAINER, "status", read_container},
    {SOURCE_SECURITY, "attr/current", read_security},
};

const size_t extra_reader_count = LENGTH(extra_readers);
