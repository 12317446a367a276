#include "proc/cgroups/process_limits.h"

#include "base/alloc.h"
#include "proc/cgroups/hierarchy.h"

#include <errno.h>
#include <sys/resource.h>
#include <sys/stat.h>

static ProcPath path_of(const Entry *process, const char *name) {
    return procfs_path(process->task->key.pid, process->live_thread, name);
}

int process_limits_read_controllers(Procfs *procfs, Entry *process) {
    /* Under cgroup v1, a task that is exiting is shown in the root. */
    if (process->task->known & SOURCE_CONTROLLERS && process->task->exiting)
        return 0;
    const int result = procfs_read(procfs, path_of(process, "cgroup").text);
    if (result != 0)
        return result;
    Extras *extras = task_edit_extras(entry_edit(process));
    const struct {
        const char *controller, **field;
    } paths[] = {{"memory", &extras->memory_cgroup},
                 {"cpu", &extras->cpu_cgroup},
                 {"", &extras->unified_cgroup}};
    Buffer found = {0};
    for (size_t i = 0; i < LENGTH(paths); i++)
        shared_text_assign(paths[i].field, parse_controller_path(buffer_text(&procfs->text),
                                                                 paths[i].controller, &found)
                                               ? found.data
                                               : "");
    buffer_free(&found);
    return 0;
}

/* Since Linux 6.2 the directory's size is the count, which anyone may read. */
static int64_t count_descriptors(const Procfs *procfs, const char *directory) {
    struct stat status;
    if (!procfs->copy && fstatat(procfs->root, directory, &status, 0) == 0 && status.st_size > 0)
        return status.st_size;
    PidList numbers = {0};
    const int result = procfs_list(procfs, directory, &numbers);
    const int64_t count = result == 0 ? (int64_t)numbers.count : result;
    pid_list_free(&numbers);
    return count;
}

/* The system call is much faster than the file, but answers only for the user's own processes. */
static int read_files_limit(Procfs *procfs, const Entry *process, uint64_t *limit) {
    struct rlimit own;
    if (!procfs->foreign && prlimit(process->task->key.pid, RLIMIT_NOFILE, NULL, &own) == 0) {
        *limit = own.rlim_cur;
        return 0;
    }
    const int result = procfs_read_short(procfs, path_of(process, "limits").text, NULL);
    if (result != 0)
        return result;
    return parse_field(procfs->text.data, "Max open files", limit) ? 0 : -ESRCH;
}

int process_limits_read_descriptors(Procfs *procfs, Entry *process) {
    const Task *task = process->task;
    /* Another process can change the limit of one that sleeps, but not its count. */
    const bool has_count = task->known & SOURCE_DESCRIPTORS && !task->ran && !procfs->foreign;
    const int64_t count = task->kernel || task->state[0] == 'Z' ? 0
                          : has_count                           ? task->extras->open_files
                                      : count_descriptors(procfs, path_of(process, "fd").text);
    uint64_t limit = 0;
    const int result = count < 0 ? (int)count : read_files_limit(procfs, process, &limit);
    if (result != 0 || (task->extras && task->extras->open_files == count &&
                        task->extras->open_files_limit == (int64_t)limit))
        return result;
    Extras *extras = task_edit_extras(entry_edit(process));
    extras->open_files = count;
    extras->open_files_limit = (int64_t)limit;
    return 0;
}

void process_limits_read_all(Procfs *procfs, Entry *process) {
    Sources read = process_limits_read_controllers(procfs, process) == 0 ? SOURCE_CONTROLLERS : 0;
    read |= process_limits_read_descriptors(procfs, process) == 0 ? SOURCE_DESCRIPTORS : 0;
    entry_edit(process)->known |= read;
    entry_edit(process)->unconfirmed &= ~read;
    process->stale &= ~read;
}
