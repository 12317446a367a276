#include "proc/cgroup_moves.h"

#include "base/alloc.h"
#include "base/file.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <mntent.h>
#include <stdlib.h>
#include <string.h>
#include <sys/inotify.h>
#include <sys/stat.h>
#include <unistd.h>

enum {
    WATCHES_MAX = 8192, /* All of a user's programs share one limit, so pmutop takes few. */
    MEMBERS_BYTES_MAX = 16 << 20,
};

/* Adds the IDs in a cgroup's list of members. A cgroup that has been removed has none. */
static bool add_members(const char *directory, const char *file, PidList *moved) {
    char *path = alloc_format("%s/%s", directory, file);
    Buffer text = {0};
    const int result = file_read(AT_FDCWD, path, MEMBERS_BYTES_MAX, &text);
    const char *next = buffer_text(&text);
    for (uint64_t id; parse_unsigned(&next, &id); next++)
        pid_list_add(moved, (pid_t)id);
    buffer_free(&text);
    free(path);
    return result == 0 || result == -ENOENT || result == -ENODEV || result == -EOPNOTSUPP;
}

bool cgroup_moves_watch(CgroupMoves *moves, const char *path, PidList *moved) {
    const int watch = inotify_add_watch(moves->inotify, path, IN_MODIFY | IN_CREATE | IN_MOVED_TO);
    DIR *directory = watch < 0 ? NULL : opendir(path);
    if (!directory)
        return errno == ENOENT;
    free(map_get(&moves->directories, (uint64_t)watch));
    map_put(&moves->directories, (uint64_t)watch, alloc_string(path));
    bool complete = moves->directories.count <= WATCHES_MAX &&
                    (!moved || add_members(path, "cgroup.procs", moved));
    for (const struct dirent *child; complete && (child = readdir(directory));) {
        if (child->d_type != DT_DIR || strcmp(child->d_name, ".") == 0 ||
            strcmp(child->d_name, "..") == 0)
            continue;
        char *below = alloc_format("%s/%s", path, child->d_name);
        complete = cgroup_moves_watch(moves, below, moved);
        free(below);
    }
    closedir(directory);
    return complete;
}

/* A container can be given a mount of just its own cgroup. It cannot see moves to the others. */
static bool is_whole_hierarchy(const char *mount_point) {
    struct stat status;
    return stat(mount_point, &status) == 0 && status.st_ino == 1;
}

static bool watch_mounts(CgroupMoves *moves) {
    FILE *mounts = setmntent("/proc/self/mounts", "re");
    if (!mounts)
        return false;
    bool complete = true;
    for (const struct mntent *mount; complete && (mount = getmntent(mounts));)
        if (strcmp(mount->mnt_type, "cgroup") == 0 || strcmp(mount->mnt_type, "cgroup2") == 0)
            complete = is_whole_hierarchy(mount->mnt_dir) &&
                       cgroup_moves_watch(moves, mount->mnt_dir, NULL);
    endmntent(mounts);
    return complete && moves->directories.count > 0;
}

static void give_up(CgroupMoves *moves) {
    cgroup_moves_free(moves);
    *moves = (CgroupMoves){.state = MOVES_UNKNOWABLE};
}

void cgroup_moves_start(CgroupMoves *moves, const Procfs *procfs) {
    moves->inotify = procfs->foreign ? -1 : inotify_init1(IN_NONBLOCK | IN_CLOEXEC);
    moves->state = moves->inotify < 0 ? MOVES_UNKNOWABLE : MOVES_WATCHED;
    if (moves->state == MOVES_WATCHED && !watch_mounts(moves))
        give_up(moves);
}

static bool lists_members(const char *file) {
    return strcmp(file, "cgroup.procs") == 0 || strcmp(file, "cgroup.threads") == 0 ||
           strcmp(file, "tasks") == 0;
}

/* Returns false if the event does not tell which tasks have moved. */
static bool take_event(CgroupMoves *moves, const struct inotify_event *event, PidList *moved) {
    char *directory = map_get(&moves->directories, (uint64_t)event->wd);
    /* Events were lost, or a cgroup has a new name. */
    if (event->mask & (IN_Q_OVERFLOW | IN_MOVED_TO))
        return false;
    if (!directory)
        return true;
    if (event->mask & IN_IGNORED) {
        map_remove(&moves->directories, (uint64_t)event->wd);
        free(directory);
        return true;
    }
    if (event->mask & IN_MODIFY)
        return event->len == 0 || !lists_members(event->name) ||
               add_members(directory, event->name, moved);
    if (!(event->mask & IN_ISDIR))
        return true;
    char *path = alloc_format("%s/%s", directory, event->name);
    const bool watched = cgroup_moves_watch(moves, path, moved);
    free(path);
    return watched;
}

bool cgroup_moves_collect(CgroupMoves *moves, PidList *moved) {
    if (moves->state != MOVES_WATCHED)
        return false;
    _Alignas(struct inotify_event) char events[4096];
    bool complete = true;
    for (ssize_t got; (got = read(moves->inotify, events, sizeof events)) > 0;) {
        for (size_t offset = 0; complete && offset < (size_t)got;) {
            const struct inotify_event *event = (const void *)(events + offset);
            complete = take_event(moves, event, moved);
            offset += sizeof *event + event->len;
        }
    }
    /* The hierarchies are walked again, since a new cgroup may have been missed. */
    if (!complete && !watch_mounts(moves))
        give_up(moves);
    return complete;
}

void cgroup_moves_free(CgroupMoves *moves) {
    if (moves->state == MOVES_WATCHED)
        close(moves->inotify);
    map_free_values(&moves->directories);
}
