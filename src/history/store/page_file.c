#include "history/store/page_file.h"

#include "base/alloc.h"
#include "history/store/commit_log.h"

#include <endian.h>
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <libgen.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

/* The start of an SQLite file. Numbers are big-endian. */
typedef struct {
    char magic[16];
    uint16_t page_bytes;
    uint8_t settings[6];
    uint32_t counter, pages, unused[7], version, vacuum, application;
} DatabaseHeader;

/* The bytes that SQLite locks. By locking the same ones we keep out every other writer, and need no
 * flock(), which NFS and CIFS turn into a lock on the whole file. */
static const struct flock writer_bytes = {.l_start = 0x40000001, .l_len = 1};
static const struct flock reader_bytes = {.l_start = 0x40000002, .l_len = 510};

static int checked(ssize_t result) {
    return result < 0 ? -errno : 0;
}

static int set_lock(const PageFile *file, struct flock range, short type) {
    range.l_type = type;
    return checked(fcntl(file->descriptor, F_OFD_SETLK, &range));
}

/* What is past the end of the file is left as zeros. */
static int read_header(const PageFile *file, DatabaseHeader *header) {
    *header = (DatabaseHeader){0};
    return checked(pread(file->descriptor, header, sizeof *header, 0));
}

static bool check_header(const PageFile *file, const char *path, Error *error) {
    DatabaseHeader header;
    const int result = read_header(file, &header);
    if (result < 0)
        return error_set(error, "cannot read %s: %s", path, strerror(-result));
    if (memcmp(header.magic, "SQLite format 3", sizeof header.magic) != 0 ||
        be32toh(header.application) != RECORDING_APPLICATION_ID)
        return error_set(error, "%s is not a recording", path);
    return be32toh(header.version) <= RECORDING_VERSION ||
           error_set(error, "%s has format version %" PRIu32 ", and this pmutop reads up to %d",
                     path, be32toh(header.version), RECORDING_VERSION);
}

static int write_at(const PageFile *file, const char *bytes, size_t length, off_t offset) {
    for (size_t done = 0; done < length;) {
        const ssize_t count =
            pwrite(file->descriptor, bytes + done, length - done, offset + (off_t)done);
        if (count < 0)
            return -errno;
        done += (size_t)count;
    }
    return 0;
}

static off_t offset_of(const StorePage *page) {
    return (off_t)page->number * STORE_PAGE_BYTES;
}

/* Writes the changed pages from offset `from` on to their places, adjacent ones together. `log` is
 * their redo log. */
static int write_changes(const PageFile *file, const Buffer *log, off_t from) {
    const StorePage *pages = file->changes.items;
    int result = 0;
    for (size_t first = 0, end; result == 0 && first < file->changes.count; first = end) {
        end = first + 1;
        if (offset_of(&pages[first]) < from)
            continue;
        while (end < file->changes.count && pages[end].number == pages[end - 1].number + 1)
            end++;
        result = write_at(file, log->data + first * STORE_PAGE_BYTES,
                          (end - first) * STORE_PAGE_BYTES, offset_of(&pages[first]));
    }
    return result;
}

/* Other programs, such as sqlite3, lock the file while they read. They get a moment to finish, but
 * one that is paused must not hold up the recording. */
static void wait_for_foreign_readers(PageFile *file) {
    enum { TRIES = 50, PAUSE_MICROSECONDS = 2000 };
    int result = set_lock(file, reader_bytes, F_WRLCK);
    for (int i = 0; result < 0 && !file->foreign_reader_stuck && i < TRIES; i++) {
        usleep(PAUSE_MICROSECONDS);
        result = set_lock(file, reader_bytes, F_WRLCK);
    }
    file->foreign_reader_stuck = result < 0;
}

/* The second half of a commit. */
static int apply_changes(PageFile *file, const Buffer *log) {
    wait_for_foreign_readers(file);
    int result = write_changes(file, log, 0);
    if (result == 0)
        result = checked(fdatasync(file->descriptor));
    if (result == 0)
        result = checked(ftruncate(file->descriptor, file->size));
    set_lock(file, reader_bytes, F_UNLCK);
    page_set_free(&file->changes);
    file->committed_size = file->size;
    return result;
}

/* The first half of a commit. It also writes the pages by which the database grows, which nothing
 * refers to yet, so that a full disk cannot stop the second half. */
static int append_log(const PageFile *file, const Buffer *log) {
    const off_t start = file->size > file->committed_size ? file->size : file->committed_size;
    int result = write_changes(file, log, file->committed_size);
    if (result == 0)
        result = write_at(file, log->data, log->length, start);
    /* The partial log of a killed recorder may have been longer. */
    if (result == 0)
        result = checked(ftruncate(file->descriptor, start + (off_t)log->length));
    if (result == 0)
        result = checked(fdatasync(file->descriptor));
    if (result < 0 && ftruncate(file->descriptor, file->committed_size) != 0)
        return -errno;
    return result;
}

/* Writes back what the changed pages hold now. That fails where even overwriting needs room, as on
 * a copy-on-write file system. */
static bool can_overwrite(const PageFile *file) {
    for (size_t i = 0; i < file->changes.count; i++) {
        char bytes[STORE_PAGE_BYTES];
        const off_t offset = offset_of(&file->changes.items[i]);
        if (pread(file->descriptor, bytes, sizeof bytes, offset) != (ssize_t)sizeof bytes ||
            write_at(file, bytes, sizeof bytes, offset) < 0)
            return false;
    }
    return fdatasync(file->descriptor) == 0;
}

int page_file_commit(PageFile *file) {
    if (file->changes.count == 0)
        return 0;
    Buffer log = redo_log_encode(&file->changes);
    int result = append_log(file, &log);
    /* With no room for its log, a commit that frees room goes ahead without one. */
    if ((result == -ENOSPC || result == -EDQUOT) && file->size < file->committed_size &&
        can_overwrite(file))
        result = 0;
    if (result == 0)
        result = apply_changes(file, &log);
    buffer_free(&log);
    return result;
}

/* Makes the creation or removal of a name durable. A folder that cannot be read cannot be synced.
 */
static int sync_folder(const PageFile *file) {
    char *path = alloc_string(file->real_path);
    const int folder = open(dirname(path), O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    free(path);
    if (folder < 0)
        return 0;
    const int result = checked(fsync(folder));
    close(folder);
    return result == -EINVAL ? 0 : result;
}

/* By the header, since the file may be longer by a log, or have been cut. */
static off_t database_size(const PageFile *file, const DatabaseHeader *on_disk, off_t length) {
    DatabaseHeader header = *on_disk;
    const char *first_page = page_set_get(&file->changes, 0);
    if (first_page)
        memcpy(&header, first_page, sizeof header);
    const off_t size = (off_t)be32toh(header.pages) * be16toh(header.page_bytes);
    return size > 0 ? size : length;
}

/* Finds the size of the database, and the pages that complete or undo an unfinished commit. A
 * reader keeps those in memory, and a writer puts them in place. */
static int load(PageFile *file, const DatabaseHeader *header, const struct stat *status) {
    file->counter = header->counter;
    file->length = status->st_size;
    page_set_free(&file->changes);
    char *journal = alloc_format("%s-journal", file->real_path);
    const bool has_journal =
        rollback_journal_read(journal, status->st_uid, &file->changes, &file->size);
    if (!has_journal) {
        redo_log_read(file->descriptor, file->length, &file->changes);
        file->size = database_size(file, header, file->length);
    }
    /* An empty file is a new one, and the journal was that of an earlier file of its name. */
    page_file_truncate(file, file->length > 0 ? file->size : 0);
    file->committed_size = file->size;
    int result = 0;
    if (file->mode == STORE_RECORD && (has_journal || file->changes.count > 0)) {
        Buffer log = redo_log_encode(&file->changes);
        result = apply_changes(file, &log);
        buffer_free(&log);
    }
    if (file->mode == STORE_RECORD && has_journal && result == 0)
        result = checked(unlink(journal));
    free(journal);
    return result;
}

int page_file_refresh(PageFile *file) {
    DatabaseHeader header;
    struct stat status;
    /* The counter is read first, so that it is never newer than the log that is then found. */
    if (read_header(file, &header) < 0 || fstat(file->descriptor, &status) != 0)
        return -errno;
    if (header.counter == file->counter && status.st_size == file->length)
        return 0;
    return load(file, &header, &status);
}

static bool prepare_to_write(PageFile *file, const char *path, Error *error) {
    int result = set_lock(file, writer_bytes, F_WRLCK);
    if (result == -EAGAIN || result == -EACCES)
        return error_set(error, "cannot record to %s: another recorder is writing to it", path);
    if (result == 0 && lseek(file->descriptor, 0, SEEK_END) != 0) {
        if (!check_header(file, path, error))
            return false;
    } else if (result == 0 && fchmod(file->descriptor, 0600) != 0) {
        return error_set(error, "cannot make %s private: %s", path, strerror(errno));
    }
    if (result == 0)
        result = page_file_refresh(file);
    if (result == 0)
        result = sync_folder(file);
    return result == 0 || error_set(error, "cannot record to %s: %s", path, strerror(-result));
}

bool page_file_open(PageFile *file, const char *path, StoreMode mode, Error *error) {
    const int flags = mode == STORE_RECORD ? O_RDWR | O_CREAT : O_RDONLY;
    *file = (PageFile){.mode = mode, .length = -1};
    file->descriptor = open(path, flags | O_CLOEXEC | O_NOCTTY | O_NONBLOCK, 0600);
    struct stat status;
    if (file->descriptor < 0 || fstat(file->descriptor, &status) != 0)
        return error_set(error, "cannot open %s: %s", path, strerror(errno));
    if (!S_ISREG(status.st_mode))
        return error_set(error, "%s is not a recording, nor a regular file", path);
    file->real_path = realpath(path, NULL);
    if (!file->real_path)
        file->real_path = alloc_string(path);
    return mode == STORE_RECORD ? prepare_to_write(file, path, error)
                                : check_header(file, path, error);
}

void page_file_close(PageFile *file) {
    if (file->descriptor >= 0)
        close(file->descriptor);
    page_set_free(&file->changes);
    free(file->real_path);
    *file = (PageFile){.descriptor = -1};
}

int page_file_read(const PageFile *file, void *bytes, size_t length, off_t offset) {
    const size_t within = (size_t)(offset % STORE_PAGE_BYTES);
    const char *changed = page_set_get(&file->changes, (uint32_t)(offset / STORE_PAGE_BYTES));
    if (changed && within + length <= STORE_PAGE_BYTES) {
        memcpy(bytes, changed + within, length);
        return 0;
    }
    if (offset >= file->size) {
        memset(bytes, 0, length);
        return 0;
    }
    const ssize_t count = pread(file->descriptor, bytes, length, offset);
    if (count < 0)
        return -errno;
    if ((size_t)count < length)
        memset(bytes, 0, length);
    if (file->mode == STORE_RECORD)
        return 0;
    DatabaseHeader header;
    const int result = read_header(file, &header);
    return result == 0 && header.counter != file->counter ? -EAGAIN : result;
}

void page_file_write(PageFile *file, uint32_t number, const void *bytes) {
    const off_t end = ((off_t)number + 1) * STORE_PAGE_BYTES;
    page_set_put(&file->changes, number, bytes);
    if (end > file->size)
        file->size = end;
}

void page_file_truncate(PageFile *file, off_t size) {
    page_set_truncate(&file->changes, (uint32_t)(size / STORE_PAGE_BYTES));
    file->size = size;
}

PageFileStatus page_file_status(const PageFile *file, const char *path) {
    struct stat ours;
    struct stat named;
    if (fstat(file->descriptor, &ours) != 0 || ours.st_nlink == 0)
        return FILE_DELETED;
    if (ours.st_size < file->committed_size)
        return FILE_TRUNCATED;
    const bool same =
        stat(path, &named) == 0 && named.st_dev == ours.st_dev && named.st_ino == ours.st_ino;
    return same ? FILE_IN_PLACE : FILE_RENAMED;
}
