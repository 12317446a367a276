#include "hotspots/target.h"

#include "base/file.h"
#include "parse.h"

#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

enum { STATUS_MAX = 1 << 20 };

static void parse_status(const char *text, Target *target) {
    uint64_t number = 0;
    if (parse_field(text, "Tgid", &number))
        target->pid = target->inner_pid = (pid_t)number;
    for (const char *pids = parse_find_field(text, "NStgid");
         pids && parse_unsigned(&pids, &number);)
        target->inner_pid = (pid_t)number;
    const char *users = parse_find_field(text, "Uid");
    uint64_t real_and_effective[2];
    if (users && parse_numbers(users, real_and_effective, 2))
        target->user = (uid_t)real_and_effective[1];
}

/* A main thread that has exited has no root, so any thread's will do. */
static void find_root(Target *target) {
    const Procfs own = {.root = target->directory};
    PidList threads = {0};
    procfs_list(&own, "task", &threads);
    const int tasks = openat(target->directory, "task", O_PATH | O_DIRECTORY | O_CLOEXEC);
    for (size_t i = 0; tasks >= 0 && i <= threads.count; i++) {
        const pid_t tid = i ? threads.items[i - 1] : target->pid;
        const int root = openat(tasks, procfs_path(tid, 0, "root").text, O_PATH | O_CLOEXEC);
        if (root < 0)
            continue;
        if (target->root >= 0)
            close(target->root);
        target->root = root;
        target->live_thread = tid;
        break;
    }
    if (tasks >= 0)
        close(tasks);
    pid_list_free(&threads);
}

static int read_status(int directory, const char *path, Target *target) {
    Buffer status = {0};
    const int result = file_read(directory, path, STATUS_MAX, &status);
    if (result == 0)
        parse_status(buffer_text(&status), target);
    buffer_free(&status);
    return result;
}

int target_open(Target *target, Procfs *procfs, pid_t pid) {
    *target = (Target){.user = (uid_t)-1, .directory = -1, .root = -1};
    const int result = read_status(procfs->root, procfs_path(pid, 0, "status").text, target);
    if (result != 0 || !target->pid)
        return result == 0 || result == -ENOENT ? -ESRCH : result;
    target->live_thread = target->pid;
    target->directory =
        openat(procfs->root, procfs_path(target->pid, 0, ".").text, O_PATH | O_CLOEXEC);
    if (target->directory < 0)
        return -errno;
    find_root(target);
    return 0;
}

void target_refresh(Target *target) {
    read_status(target->directory, "status", target);
    find_root(target);
}

bool target_has_program(const Target *target) {
    Buffer text = {0};
    ProcStat stat;
    const bool has_program = file_read(target->directory, "stat", STATUS_MAX, &text) == 0 &&
                             parse_stat(buffer_text(&text), text.length, &stat) && stat.image != 0;
    buffer_free(&text);
    return has_program;
}

void target_close(Target *target) {
    if (target->directory >= 0)
        close(target->directory);
    if (target->root >= 0)
        close(target->root);
}
