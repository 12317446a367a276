#include "base/file.h"

#include "base/alloc.h"
#include "base/clock.h"
#include "base/text.h"

#include <errno.h>
#include <fcntl.h>
#include <libgen.h>
#include <poll.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

enum { CHUNK = 8192, DRAFT_TIMEOUT_SECONDS = 3, DRAFT_RETRY_MILLISECONDS = 2 };

int file_read_descriptor(int descriptor, size_t limit, Buffer *out) {
    buffer_truncate(out, 0);
    while (out->length <= limit) {
        const ssize_t got = pread(descriptor, buffer_room(out, CHUNK), CHUNK, (off_t)out->length);
        if (got == 0)
            return 0;
        if (got > 0)
            buffer_truncate(out, out->length + (size_t)got);
        else if (errno != EINTR)
            return -errno;
    }
    buffer_truncate(out, limit);
    return -EFBIG;
}

int file_read(int directory, const char *path, size_t limit, Buffer *out) {
    buffer_truncate(out, 0);
    struct stat status;
    if (fstatat(directory, path, &status, 0) != 0)
        return -errno;
    if (!S_ISREG(status.st_mode))
        return S_ISDIR(status.st_mode) ? -EISDIR : -EINVAL;
    const int descriptor = openat(directory, path, O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOCTTY);
    if (descriptor < 0)
        return -errno;
    const int result = file_read_descriptor(descriptor, limit, out);
    close(descriptor);
    return result;
}

int file_write_all(int descriptor, const char *bytes, size_t length) {
    while (length > 0) {
        const ssize_t written = write(descriptor, bytes, length);
        if (written < 0 && errno != EINTR)
            return -errno;
        if (written > 0) {
            bytes += written;
            length -= (size_t)written;
        }
    }
    return 0;
}

bool file_follow_link(char **path) {
    char target[PATH_MAX];
    const ssize_t length = readlink(*path, target, sizeof target);
    if (length <= 0)
        return false;
    const char *slash = *target == '/' ? NULL : strrchr(*path, '/');
    char *next =
        alloc_format("%.*s%.*s", slash ? (int)(slash - *path) + 1 : 0, *path, (int)length, target);
    free(*path);
    *path = next;
    return true;
}

char *file_link_target(const char *path) {
    char *target = alloc_string(path);
    for (int depth = 0; depth < FILE_LINKS_MAX; depth++)
        if (!file_follow_link(&target))
            return target;
    free(target);
    return NULL;
}

static PathIdentity identity_of(const struct stat *status) {
    return (PathIdentity){S_ISREG(status->st_mode) ? FILE_REGULAR : FILE_OTHER, status->st_dev,
                          status->st_ino, ""};
}

PathIdentity file_identify_descriptor(int descriptor) {
    struct stat status;
    return fstat(descriptor, &status) == 0 ? identity_of(&status) : (PathIdentity){0};
}

PathIdentity file_identify(const char *path) {
    struct stat status;
    if (stat(path, &status) == 0)
        return identity_of(&status);
    PathIdentity identity = {0};
    char *target = errno == ENOENT ? file_link_target(path) : NULL;
    if (!target)
        return identity;
    snprintf(identity.name, sizeof identity.name, "%s", text_base_name(target));
    if (stat(dirname(target), &status) == 0) {
        identity.kind = FILE_MISSING;
        identity.device = status.st_dev;
        identity.inode = status.st_ino;
    }
    free(target);
    return identity;
}

bool file_is_same(const PathIdentity *one, const PathIdentity *other) {
    return one->kind != FILE_OTHER && one->kind == other->kind && one->device == other->device &&
           one->inode == other->inode && strcmp(one->name, other->name) == 0;
}

static bool is_still_named(int descriptor, const char *name) {
    struct stat held, named;
    return fstat(descriptor, &held) == 0 && lstat(name, &named) == 0 &&
           held.st_dev == named.st_dev && held.st_ino == named.st_ino;
}

/* Only the holder of a draft's lock may rename or remove it. The previous holder may have done so,
 * which is why the name is checked too. On a file system without locks, writers go ahead. */
static bool take_lock(int descriptor, const char *name) {
    return (flock(descriptor, LOCK_EX | LOCK_NB) == 0 || errno != EWOULDBLOCK) &&
           is_still_named(descriptor, name);
}

/* A leftover draft is never reused, since another user may have planted it. Returns false if it is
 * abandoned but cannot be removed. */
static bool remove_if_abandoned(const char *name) {
    const int descriptor = open(name, O_RDWR | O_NOFOLLOW | O_NONBLOCK | O_NOCTTY | O_CLOEXEC);
    const bool abandoned = descriptor >= 0 ? take_lock(descriptor, name) : errno != ENOENT;
    const bool stuck = abandoned && unlink(name) != 0 && errno != ENOENT;
    if (descriptor >= 0)
        close(descriptor);
    return !stuck;
}

/* Returns the descriptor, or -EAGAIN if it is worth trying again. */
static int create_locked(const char *name) {
    const int descriptor = open(name, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, S_IRUSR | S_IWUSR);
    if (descriptor < 0 && errno == EEXIST)
        return remove_if_abandoned(name) ? -EAGAIN : -EEXIST;
    if (descriptor < 0)
        return -errno;
    if (take_lock(descriptor, name))
        return descriptor;
    close(descriptor);
    return -EAGAIN;
}

int file_draft_open(FileDraft *draft, const char *path) {
    char *name = alloc_format("%s.pmutop-new", path);
    const double deadline = clock_steady() + DRAFT_TIMEOUT_SECONDS;
    int descriptor;
    while ((descriptor = create_locked(name)) == -EAGAIN && clock_steady() < deadline)
        poll(NULL, 0, DRAFT_RETRY_MILLISECONDS);
    if (descriptor < 0) {
        free(name);
        return descriptor;
    }
    *draft = (FileDraft){descriptor, name, path};
    return 0;
}

static void close_draft(FileDraft *draft) {
    close(draft->descriptor);
    free(draft->name);
    *draft = (FileDraft){.descriptor = -1};
}

void file_draft_discard(FileDraft *draft) {
    unlink(draft->name);
    close_draft(draft);
}

/* NFS reports a failed write on closing. Closing a copy asks for that, and keeps the lock. */
static bool flush(int descriptor, FileDurability durability) {
    if (durability == FILE_DURABLE)
        return fsync(descriptor) == 0;
    const int copy = fcntl(descriptor, F_DUPFD_CLOEXEC, 0);
    return copy >= 0 && close(copy) == 0;
}

int file_draft_commit(FileDraft *draft, const Buffer *contents, mode_t mode,
                      FileDurability durability) {
    int result = file_write_all(draft->descriptor, contents->data, contents->length);
    if (result == 0 &&
        (fchmod(draft->descriptor, mode) != 0 || !flush(draft->descriptor, durability) ||
         rename(draft->name, draft->path) != 0))
        result = -errno;
    if (result == 0)
        close_draft(draft);
    else
        file_draft_discard(draft);
    return result;
}

int file_replace(const char *path, const Buffer *contents, mode_t mode, FileDurability durability) {
    FileDraft draft;
    const int result = file_draft_open(&draft, path);
    return result == 0 ? file_draft_commit(&draft, contents, mode, durability) : result;
}

const char *file_draft_cause(int result) {
    if (result == -EEXIST)
        return "a file of that name with .pmutop-new added is in the way, and cannot be removed";
    return result == -EAGAIN ? "another pmutop is writing it" : strerror(-result);
}
