#include "proc/procfs.h"

#include "base/alloc.h"
#include "base/file.h"
#include "proc/parse/parse.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <linux/magic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/vfs.h>
#include <unistd.h>

enum { FILE_MAX = 16 << 20, SHORT_MAX = 8192 };

/* By chance a PID can be the same in two namespaces. NSpid has one for each from that of /proc
 * down. */
static bool names_own_pid(Procfs *procfs) {
    if (procfs_read_link(procfs, "self") != 0 || strtol(procfs->text.data, NULL, 10) != getpid())
        return false;
    const char *pids = procfs_read(procfs, "self/status") == 0
                           ? parse_find_field(procfs->text.data, "NSpid")
                           : NULL;
    uint64_t numbers[2];
    return !pids || !parse_numbers(pids, numbers, LENGTH(numbers));
}

int procfs_open(Procfs *procfs, const char *root) {
    *procfs = (Procfs){.root = open(root ? root : "/proc", O_RDONLY | O_DIRECTORY | O_CLOEXEC)};
    struct statfs system;
    if (procfs->root < 0 || fstatfs(procfs->root, &system) != 0)
        return -errno;
    procfs->copy = system.f_type != PROC_SUPER_MAGIC;
    procfs->foreign = root || procfs->copy || !names_own_pid(procfs);
    return 0;
}

bool procfs_is_contained(const Procfs *procfs) {
    struct stat status;
    return !procfs->foreign && fstatat(procfs->root, "self/ns/pid", &status, 0) == 0 &&
           status.st_ino != FIRST_PID_NAMESPACE;
}

bool procfs_hides_others(const Procfs *procfs) {
    struct stat status;
    return fstatat(procfs->root, "1/stat", &status, 0) != 0;
}

void procfs_close(Procfs *procfs) {
    if (procfs->root >= 0)
        close(procfs->root);
    buffer_free(&procfs->text);
}

static char *put_number(char *out, pid_t number) {
    size_t length = 1;
    for (pid_t rest = number; rest >= 10; rest /= 10)
        length++;
    for (size_t i = length; i-- > 0; number /= 10)
        out[i] = (char)('0' + number % 10);
    out[length] = '/';
    return out + length + 1;
}

ProcPath procfs_path(pid_t pid, pid_t tid, const char *name) {
    ProcPath path = {{0}};
    char *end = put_number(path.text, pid);
    if (tid)
        end = put_number(stpcpy(end, "task/"), tid);
    memcpy(end, name, strnlen(name, (size_t)(path.text + sizeof path.text - 1 - end)));
    return path;
}

ProcPath procfs_descriptor_path(pid_t pid, pid_t tid, const char *directory, int descriptor) {
    char name[32];
    snprintf(name, sizeof name, "%s/%d", directory, descriptor);
    return procfs_path(pid, tid, name);
}

int procfs_read(Procfs *procfs, const char *path) {
    return file_read(procfs->root, path, FILE_MAX, &procfs->text);
}

int procfs_read_short(Procfs *procfs, const char *path, int *kept) {
    if (procfs->copy)
        return procfs_read(procfs, path);
    buffer_truncate(&procfs->text, 0);
    const int descriptor =
        kept && *kept >= 0 ? *kept : openat(procfs->root, path, O_RDONLY | O_CLOEXEC);
    if (descriptor < 0)
        return -errno;
    const ssize_t got = pread(descriptor, buffer_room(&procfs->text, SHORT_MAX), SHORT_MAX, 0);
    int result = got < 0 ? -errno : 0;
    buffer_truncate(&procfs->text, got < 0 ? 0 : (size_t)got);
    /* Only `status` can be longer, for a process in thousands of groups. */
    if (got == SHORT_MAX)
        result = file_read_descriptor(descriptor, FILE_MAX, &procfs->text);
    if (kept)
        *kept = descriptor;
    else
        close(descriptor);
    return result;
}

int procfs_read_stat(Procfs *procfs, pid_t pid, pid_t tid, ProcStat *stat) {
    const int result = procfs_read_short(procfs, procfs_path(pid, tid, "stat").text, NULL);
    if (result != 0)
        return result;
    return parse_stat(procfs->text.data, procfs->text.length, stat) ? 0 : -ESRCH;
}

pid_t procfs_live_thread(Procfs *procfs, pid_t pid, ProcStat *stat) {
    if (stat->state != 'Z' || stat->threads <= 1)
        return 0;
    PidList threads = {0};
    pid_t found = 0;
    procfs_list_threads(procfs, pid, &threads);
    for (size_t i = 0; i < threads.count && !found; i++)
        if (threads.items[i] != pid && procfs_read_stat(procfs, pid, threads.items[i], stat) == 0)
            found = threads.items[i];
    pid_list_free(&threads);
    return found;
}

int procfs_read_link(Procfs *procfs, const char *path) {
    buffer_truncate(&procfs->text, 0);
    const ssize_t got =
        readlinkat(procfs->root, path, buffer_room(&procfs->text, PATH_MAX), PATH_MAX);
    if (got < 0)
        return -errno;
    buffer_truncate(&procfs->text, (size_t)got);
    return 0;
}

static int compare_pids(const void *a, const void *b) {
    const pid_t left = *(const pid_t *)a;
    const pid_t right = *(const pid_t *)b;
    return (left > right) - (left < right);
}

/* -1 unless the name is a number as the kernel writes it. */
static pid_t number_of(const char *name) {
    if (!*name || (name[0] == '0' && name[1]))
        return -1;
    pid_t number = 0;
    for (; *name; name++) {
        if (*name < '0' || *name > '9' || number >= INT_MAX / 10)
            return -1;
        number = number * 10 + (*name - '0');
    }
    return number;
}

int procfs_list(const Procfs *procfs, const char *path, PidList *numbers) {
    numbers->count = 0;
    const int directory = openat(procfs->root, path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (directory < 0)
        return -errno;
    _Alignas(struct dirent64) char entries[32768];
    bool sorted = true;
    ssize_t got;
    while ((got = getdents64(directory, (void *)entries, sizeof entries)) > 0) {
        for (ssize_t offset = 0; offset < got;) {
            const struct dirent64 *entry = (const void *)(entries + offset);
            const pid_t number = number_of(entries + offset + offsetof(struct dirent64, d_name));
            offset += entry->d_reclen;
            if (number < 0)
                continue;
            sorted = sorted && (numbers->count == 0 || numbers->items[numbers->count - 1] < number);
            pid_list_add(numbers, number);
        }
    }
    const int result = got < 0 ? -errno : 0;
    close(directory);
    if (sorted)
        return result;
    qsort(numbers->items, numbers->count, sizeof(pid_t), compare_pids);
    /* A list of threads that changes while it is read can name one twice. */
    size_t distinct = 1;
    for (size_t i = 1; i < numbers->count; i++)
        if (numbers->items[i] != numbers->items[distinct - 1])
            numbers->items[distinct++] = numbers->items[i];
    numbers->count = distinct;
    return result;
}

int procfs_list_threads(const Procfs *procfs, pid_t pid, PidList *threads) {
    const int result = procfs_list(procfs, procfs_path(pid, 0, "task").text, threads);
    return result == -ENOENT ? -ESRCH : result;
}

void pid_list_add(PidList *list, pid_t pid) {
    RESERVE(list->items, list->capacity, list->count + 1);
    list->items[list->count++] = pid;
}

const pid_t *pid_list_find(const PidList *sorted, pid_t pid) {
    return sorted->count ? bsearch(&pid, sorted->items, sorted->count, sizeof pid, compare_pids)
                         : NULL;
}

bool pid_list_has(const PidList *sorted, pid_t pid) {
    return pid_list_find(sorted, pid) != NULL;
}

void pid_list_free(PidList *list) {
    free(list->items);
    *list = (PidList){0};
}
