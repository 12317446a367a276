#include "symbols/target_files.h"

#include "base/alloc.h"
#include "base/clock.h"
#include "base/file.h"
#include "base/text.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <linux/openat2.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <sys/sysmacros.h>
#include <unistd.h>

enum { OWN_MAPS_MAX = 16 << 20 };

static int keep_if_regular(int handle, struct stat *status) {
    if (handle < 0 || (fstat(handle, status) == 0 && S_ISREG(status->st_mode)))
        return handle;
    close(handle);
    return -EPERM;
}

/* Returns an O_PATH handle on a regular file, which opens nothing. It follows no symbolic link and
 * no "..", since either could lead out of `root`. */
static int locate(int root, const char *path, struct stat *status) {
    char *names = alloc_string(path);
    char *rest = NULL;
    int handle = openat(root, ".", O_PATH | O_CLOEXEC);
    int result = handle < 0 ? -errno : handle;
    for (const char *name = strtok_r(names, "/", &rest); name && result >= 0;
         name = strtok_r(NULL, "/", &rest)) {
        handle = result;
        result = -EPERM;
        if (strcmp(name, "..") != 0) {
            const int next = openat(handle, name, O_PATH | O_NOFOLLOW | O_CLOEXEC);
            result = next < 0 ? -errno : next;
        }
        close(handle);
    }
    free(names);
    return keep_if_regular(result, status);
}

/* The same, but links are followed as if `root` were the root. Before Linux 5.6 none is. */
static int locate_through_links(int root, const char *path, unsigned flags, struct stat *status) {
    const struct open_how how = {.flags = O_PATH | O_CLOEXEC | flags,
                                 .resolve = RESOLVE_IN_ROOT | RESOLVE_NO_MAGICLINKS};
    const long handle = syscall(SYS_openat2, root, path, &how, sizeof how);
    if (handle < 0 && errno == ENOENT)
        return -ENOENT;
    return handle < 0 ? locate(root, path, status) : keep_if_regular((int)handle, status);
}

/* Goes through the handle, so that the file cannot be swapped after it was inspected. */
static int open_if(bool allowed, int handle) {
    int result = -EPERM;
    if (allowed) {
        char *path = alloc_format("/proc/self/fd/%d", handle);
        /* Without O_NONBLOCK, a lease on the file holds the call up for 45 s. */
        const int descriptor = open(path, O_RDONLY | O_NONBLOCK | O_CLOEXEC);
        result = descriptor < 0 ? -errno : descriptor;
        free(path);
    }
    close(handle);
    return result;
}

/* On btrfs and overlayfs, stat() and the memory map give one file different numbers. Mapping it
 * here shows which ones the memory map gives. */
static bool maps_as(int descriptor, FileIdentity identity) {
    void *page = mmap(NULL, 1, PROT_READ | PROT_EXEC, MAP_PRIVATE, descriptor, 0);
    if (page == MAP_FAILED)
        return false;
    Buffer maps = {0};
    file_read(AT_FDCWD, "/proc/self/maps", OWN_MAPS_MAX, &maps);
    bool same = false;
    Mapping mapping;
    for (const char *text = buffer_text(&maps); mapping_next(&text, &mapping);)
        if (mapping.start == (uintptr_t)page)
            same = file_identity_equal(mapping.identity, identity);
    buffer_free(&maps);
    munmap(page, 1);
    return same;
}

static int open_if_mapped(int handle, FileIdentity identity, uid_t user) {
    struct stat status = {0};
    handle = keep_if_regular(handle, &status);
    if (handle < 0)
        return handle;
    const FileIdentity found = {major(status.st_dev), minor(status.st_dev), status.st_ino};
    if (file_identity_equal(found, identity))
        return open_if(true, handle);
    /* overlayfs may keep the layer's number in the high bits. */
    const bool likely = (uint32_t)found.inode == (uint32_t)identity.inode;
    const int descriptor =
        open_if(likely && (status.st_uid == user || (status.st_mode & S_IROTH)), handle);
    if (descriptor < 0 || maps_as(descriptor, identity))
        return descriptor;
    close(descriptor);
    return -ESTALE;
}

static int open_own_root(void) {
    return open("/", O_PATH | O_CLOEXEC);
}

static int open_mapped_under(int root, const char *path, FileIdentity identity, uid_t user) {
    struct stat status;
    return open_if_mapped(locate(root, path, &status), identity, user);
}

static int open_proc_link(const TargetProcess *target, char *link, FileIdentity identity) {
    const int handle = openat(target->directory, link, O_PATH | O_CLOEXEC);
    free(link);
    return open_if_mapped(handle, identity, target->user);
}

/* A process's own user can open its deleted program. A library takes CAP_CHECKPOINT_RESTORE. */
static int open_deleted(const TargetProcess *target, FileIdentity identity) {
    int descriptor =
        open_proc_link(target, alloc_format("task/%d/exe", target->live_thread), identity);
    Buffer maps = {0};
    if (descriptor < 0)
        target_process_read_maps(target, &maps);
    Mapping mapping;
    for (const char *text = buffer_text(&maps); descriptor < 0 && mapping_next(&text, &mapping);)
        if (file_identity_equal(mapping.identity, identity))
            descriptor = open_proc_link(
                target, alloc_format("map_files/%" PRIx64 "-%" PRIx64, mapping.start, mapping.end),
                identity);
    buffer_free(&maps);
    return descriptor;
}

int target_open_mapped(const TargetProcess *target, const char *path, FileIdentity identity) {
    int descriptor = open_mapped_under(target->root, path, identity, target->user);
    /* After a chroot, /proc/PID/maps gives paths from the reader's root. */
    const int root = descriptor < 0 ? open_own_root() : -1;
    if (root >= 0) {
        descriptor = open_mapped_under(root, path, identity, target->user);
        close(root);
    }
    return descriptor < 0 ? open_deleted(target, identity) : descriptor;
}

static int open_debug_file_under(int root, const char *path, bool through_links, uid_t user,
                                 uid_t owner) {
    struct stat status = {0};
    const int handle =
        through_links ? locate_through_links(root, path, 0, &status) : locate(root, path, &status);
    if (handle < 0)
        return handle;
    const bool public = (status.st_uid == 0 || status.st_uid == owner) && status.st_mode & S_IROTH;
    /* The files of /proc and /sys, where opening can have effects, take up no blocks. */
    return open_if(status.st_blocks > 0 && (status.st_uid == user || public), handle);
}

int target_open_debug_file(const TargetProcess *target, const char *path, uid_t owner) {
    int descriptor = open_debug_file_under(target->root, path, true, target->user, owner);
    const int root = descriptor < 0 ? open_own_root() : -1;
    if (root >= 0) {
        /* Outside its own root, the process chooses no link: only the administrator's count. */
        const bool installed = text_starts_with(path, DEBUG_ROOT "/") && !strstr(path, "/../");
        descriptor = open_debug_file_under(root, path, installed, target->user, owner);
        close(root);
    }
    return descriptor;
}

/* Empty if it is unknown. The caller frees it. */
static char *path_of(int descriptor) {
    char path[PATH_MAX];
    char *link = alloc_format("/proc/self/fd/%d", descriptor);
    const ssize_t length = readlink(link, path, sizeof path);
    free(link);
    return alloc_substring(length > 0 ? path : "", length > 0 ? (size_t)length : 0);
}

char *target_directory_of(const TargetProcess *target, int descriptor) {
    char *root = path_of(target->root);
    char *path = path_of(descriptor);
    const bool within = text_starts_with(path, root) && path[strlen(root)] == '/';
    const char *first = within ? path + strlen(root) : path;
    const char *last = strrchr(first, '/');
    char *directory = alloc_substring(first, last ? (size_t)(last - first) : 0);
    free(root);
    free(path);
    return directory;
}

/* A server may write its map as root, and then become another user. In a container with its own
 * user IDs, root is the owner of the root directory. An older file is that of an earlier process
 * with this PID, and one without blocks may be of /proc. */
static bool is_map_of_root(const TargetProcess *target, const struct stat *map) {
    struct stat root;
    const bool of_root =
        map->st_uid == 0 || (fstat(target->root, &root) == 0 && map->st_uid == root.st_uid);
    return of_root && (map->st_mode & S_IROTH || geteuid() == 0) && map->st_blocks > 0 &&
           target_time_written(map) > target->started - 1;
}

int target_open_perf_map(const TargetProcess *target) {
    char *path = alloc_format("/tmp/perf-%d.map", target->inner_pid);
    struct stat status = {0};
    /* /tmp may be a link, but the map itself may not. */
    const int handle = locate_through_links(target->root, path, O_NOFOLLOW, &status);
    free(path);
    if (handle < 0)
        return handle;
    /* A second link may be one that someone else made to this user's file. */
    return open_if(status.st_nlink == 1 &&
                       (status.st_uid == target->user || is_map_of_root(target, &status)),
                   handle);
}

double target_time_written(const struct stat *file) {
    const double written = (double)file->st_mtim.tv_sec + (double)file->st_mtim.tv_nsec / 1e9;
    return clock_steady() - (clock_calendar() - written);
}
