/* Reading and replacing whole files. Errors are negative errno values. */
#pragma once

#include "base/buffer.h"

#include <limits.h>
#include <stdbool.h>
#include <sys/types.h>

/* Replaces `out` with the file's contents from its start. Past `limit` bytes it keeps that many and
 * returns -EFBIG. */
int file_read_descriptor(int descriptor, size_t limit, Buffer *out);

/* The same by path, relative to `directory` or AT_FDCWD. Anything but a regular file gives -EINVAL
 * (-EISDIR for a directory) and is not opened, so a FIFO cannot block. */
int file_read(int directory, const char *path, size_t limit, Buffer *out);

int file_write_all(int descriptor, const char *bytes, size_t length);

enum { FILE_LINKS_MAX = 40 };

/* If the allocated `*path` is a symbolic link, replaces it by what that points to, which need not
 * exist. */
bool file_follow_link(char **path);

/* Follows a chain of such links to its end. Returns an allocated path, or NULL for a loop. */
char *file_link_target(const char *path);

/* Tells files apart whatever paths lead to them. A file that does not exist yet is known by its
 * directory and its name. */
typedef struct {
    enum { FILE_OTHER, FILE_REGULAR, FILE_MISSING } kind;
    dev_t device;
    ino_t inode;
    char name[NAME_MAX + 1]; /* Empty unless it is missing. */
} PathIdentity;

PathIdentity file_identify(const char *path);
PathIdentity file_identify_descriptor(int descriptor);

/* Always false for devices and pipes, which hold no data that a second writer could destroy. */
bool file_is_same(const PathIdentity *one, const PathIdentity *other);

typedef enum { FILE_VOLATILE, FILE_DURABLE } FileDurability;

/* The next version of a file, written beside it as PATH.pmutop-new. That is also the writers' lock,
 * so what is read from the file while the draft is open stays current. A writer that is killed
 * leaves this one file, which the next removes. */
typedef struct {
    int descriptor;
    char *name;
    const char *path; /* Borrowed. */
} FileDraft;

/* Waits a few seconds for another writer, and then gives -EAGAIN. */
int file_draft_open(FileDraft *draft, const char *path);

/* Renames it into place, so readers see all of the old file or all of the new one. The draft is
 * closed whatever the result. */
int file_draft_commit(FileDraft *draft, const Buffer *contents, mode_t mode,
                      FileDurability durability);

void file_draft_discard(FileDraft *draft);

/* Opens a draft and commits it. */
int file_replace(const char *path, const Buffer *contents, mode_t mode, FileDurability durability);

/* The cause, for a negative result of those above. */
const char *file_draft_cause(int result);
