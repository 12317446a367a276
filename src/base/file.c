#include "base/file.h"

#include "base/alloc.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

enum { CHUNK = 8192 };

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

int file_replace(const char *path, const Buffer *contents, mode_t mode, FileDurability durability) {
    char *temporary = alloc_format("%s.XXXXXX", path);
    const int descriptor = mkostemp(temporary, O_CLOEXEC);
    int result =
        descriptor < 0 ? -errno : file_write_all(descriptor, contents->data, contents->length);
    if (result == 0 &&
        (fchmod(descriptor, mode) != 0 || (durability == FILE_DURABLE && fsync(descriptor) != 0)))
        result = -errno;
    if (descriptor >= 0 && close(descriptor) != 0 && result == 0)
        result = -errno;
    if (result == 0 && rename(temporary, path) != 0)
        result = -errno;
    if (result != 0 && descriptor >= 0)
        unlink(temporary);
    free(temporary);
    return result;
}
