#include "symbols/target_process.h"

#include "base/alloc.h"
#include "base/clock.h"
#include "base/file.h"
#include "proc/parse/parse.h"
#include "symbols/text_formats.h"

#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { STATUS_MAX = 1 << 20, MAPS_MAX = 64 << 20 };

static void parse_status(const char *text, TargetProcess *target) {
    uint64_t number = 0;
    for (const char *pids = parse_find_field(text, "NStgid");
         pids && parse_unsigned(&pids, &number);)
        target->inner_pid = (pid_t)number;
    const char *users = parse_find_field(text, "Uid");
    uint64_t real_and_effective[2];
    if (users && parse_numbers(users, real_and_effective, 2))
        target->user = (uid_t)real_and_effective[1];
}

static void read_origin(TargetProcess *target) {
    enum {
        STATE = 3,
        PARENT = 4,
        FLAGS = 9,
        START_TICKS = 22,
        STACK_START = 28,
        FORKED_NO_EXEC = 0x40
    };
    Buffer stat = {0};
    file_read(target->directory, "stat", STATUS_MAX, &stat);
    uint64_t fields[STACK_START + 1] = {0};
    const char *at = strrchr(buffer_text(&stat), ')');
    for (size_t i = STATE; at && i < LENGTH(fields) && (at = strchr(at, ' ')); i++)
        fields[i] = strtoull(++at, NULL, 10);
    if (at) {
        const double since_boot = (double)fields[START_TICKS] / (double)sysconf(_SC_CLK_TCK);
        target->started = clock_steady() - (clock_boot() - since_boot);
        target->forked_by = fields[FLAGS] & FORKED_NO_EXEC ? (pid_t)fields[PARENT] : 0;
        target->stack_start = fields[STACK_START];
    }
    buffer_free(&stat);
}

/* A main thread that has exited has no root, so any thread's will do. */
static void find_root(TargetProcess *target) {
    const Procfs own = {.root = target->directory};
    PidList threads = {0};
    procfs_list(&own, "task", &threads);
    target->live_thread = 0;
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

TargetProcess target_process_open(pid_t pid) {
    char *path = alloc_format("/proc/%d", pid);
    TargetProcess target = {.pid = pid,
                            .inner_pid = pid,
                            .user = geteuid(),
                            .directory = open(path, O_PATH | O_CLOEXEC),
                            .root = -1};
    free(path);
    read_origin(&target);
    target_process_refresh(&target);
    if (target.root < 0)
        target.root = open("/", O_PATH | O_CLOEXEC);
    return target;
}

void target_process_refresh(TargetProcess *target) {
    Buffer status = {0};
    if (file_read(target->directory, "status", STATUS_MAX, &status) == 0)
        parse_status(buffer_text(&status), target);
    buffer_free(&status);
    find_root(target);
}

void target_process_read_all_maps(const TargetProcess *target, Buffer *out) {
    char *path =
        alloc_format("task/%d/maps", target->live_thread ? target->live_thread : target->pid);
    file_read(target->directory, path, MAPS_MAX, out);
    free(path);
}

void target_process_read_maps(const TargetProcess *target, Buffer *out) {
    Buffer maps = {0};
    target_process_read_all_maps(target, &maps);
    buffer_truncate(out, 0);
    Mapping mapping;
    for (const char *text = buffer_text(&maps); mapping_next(&text, &mapping);) {
        const char *line = mapping.path;
        while (line > maps.data && line[-1] != '\n')
            line--;
        buffer_append(out, line, (size_t)(text - line));
    }
    buffer_free(&maps);
}

bool target_process_read_memory(const TargetProcess *target, uint64_t address, void *out,
                                size_t size) {
    char *path = alloc_format("task/%d/mem", target->live_thread);
    const int memory = openat(target->directory, path, O_RDONLY | O_CLOEXEC);
    free(path);
    if (memory < 0)
        return false;
    const bool whole = pread(memory, out, size, (off_t)address) == (ssize_t)size;
    close(memory);
    return whole;
}

void target_process_close(TargetProcess *target) {
    if (target->directory >= 0)
        close(target->directory);
    if (target->root >= 0)
        close(target->root);
}
