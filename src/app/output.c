#include "app/output.h"

#include "base/alloc.h"
#include "base/file.h"
#include "platform/privileges.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <poll.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

bool output_fail(const Output *output, int cause, Error *error) {
    /* A reader such as head exits when it has enough, which needs no message. */
    if (cause == EPIPE && output->descriptor == STDOUT_FILENO)
        return error_set(error, "%s", "");
    return error_set(error, "cannot write to %s: %s", output->name, strerror(cause));
}

static bool open_path(Output *output, const char *path, bool replace, Error *error) {
    struct stat status;
    /* Renaming onto a device or a symbolic link would destroy it, so a device is written to
     * directly, and a link is followed. */
    if (replace && (stat(path, &status) != 0 || S_ISREG(status.st_mode))) {
        output->replaced_path = file_link_target(path);
        return output->replaced_path || output_fail(output, ELOOP, error);
    }
    output->descriptor = open(path, O_WRONLY | O_CREAT | O_CLOEXEC | O_NOCTTY, 0666);
    output->owned = output->descriptor >= 0;
    if (!output->owned || fstat(output->descriptor, &status) != 0)
        return output_fail(output, errno, error);
    output->has_old_contents = S_ISREG(status.st_mode) && status.st_size > 0;
    return true;
}

bool output_discard_old_contents(Output *output, Error *error) {
    if (output->has_old_contents && ftruncate(output->descriptor, 0) != 0)
        return output_fail(output, errno, error);
    output->has_old_contents = false;
    return true;
}

bool output_open(Output *output, const char *path, int standard, bool replace, Error *error) {
    *output = (Output){.descriptor = standard,
                       .name = standard == STDOUT_FILENO ? "standard output" : "standard error"};
    if (!path)
        return true;
    *output = (Output){.descriptor = -1, .name = path};
    privileges_suspend();
    const bool opened = open_path(output, path, replace, error);
    privileges_resume();
    return opened;
}

bool output_write(const Output *output, const Buffer *text, size_t *done, int interrupt,
                  Error *error) {
    if (output->replaced_path) {
        privileges_suspend();
        const int result = file_replace(output->replaced_path, text, 0644, FILE_VOLATILE);
        privileges_resume();
        *done = text->length;
        return result == 0 ||
               error_set(error, "cannot write to %s: %s", output->name, file_draft_cause(result));
    }
    while (*done < text->length) {
        struct pollfd ready[] = {{output->descriptor, POLLOUT, 0}, {interrupt, POLLIN, 0}};
        if (poll(ready, LENGTH(ready), -1) <= 0)
            continue;
        if (!ready[0].revents)
            return true;
        /* A pipe that poll() calls writable takes PIPE_BUF bytes without blocking. */
        struct stat status;
        const bool regular = fstat(output->descriptor, &status) == 0 && S_ISREG(status.st_mode);
        const size_t left = text->length - *done;
        const ssize_t written = write(output->descriptor, text->data + *done,
                                      regular || left < PIPE_BUF ? left : PIPE_BUF);
        if (written < 0 && errno != EINTR && errno != EAGAIN)
            return output_fail(output, errno, error);
        *done += written > 0 ? (size_t)written : 0;
    }
    return true;
}

bool output_close(Output *output, Error *error) {
    const bool closed =
        !output->owned || close(output->descriptor) == 0 || output_fail(output, errno, error);
    free(output->replaced_path);
    *output = (Output){.descriptor = -1};
    return closed;
}
