/* The pages of a recording, with atomic commits that need no second file and no reader's lock.
 *
 * A writer's changes stay in memory until it commits. A commit appends them to the file as a redo
 * log, syncs, writes them in place, syncs again, and cuts the log off. Whoever finds a whole log at
 * the end of the file uses its pages, and a partial one is ignored.
 *
 * The first page holds SQLite's change counter, and is the first to be written in place. A reader
 * checks that counter after every read, and starts its query again if a commit has begun.
 *
 * Errors are negative errno values. */
#pragma once

#include "base/error.h"
#include "history/store/page_set.h"

#include <sys/types.h>

enum { RECORDING_VERSION = 1, RECORDING_APPLICATION_ID = 0x706d7574 /* "pmut" */ };

typedef enum { STORE_READ, STORE_RECORD } StoreMode;

typedef struct {
    StoreMode mode;
    int descriptor;
    char *real_path; /* With links resolved, at the time of opening. */
    PageSet changes; /* Pages that replace those on disk. */
    off_t size;      /* Of the database, with those changes. A file that was cut is shorter. */

    /* For a writer. */
    off_t committed_size;
    bool foreign_reader_stuck; /* The last commit waited in vain for another program's lock. */

    /* For a reader: the state of the file when `changes` and `size` were loaded. */
    uint32_t counter;
    off_t length;
} PageFile;

typedef enum {
    FILE_IN_PLACE,
    FILE_RENAMED,
    FILE_DELETED,
    FILE_TRUNCATED, /* It is shorter than the database. */
} PageFileStatus;

/* For a writer it makes the file if need be, locks it, and completes an interrupted commit. It
 * leaves a file that is not a recording untouched. Call page_file_close() whatever the result. */
bool page_file_open(PageFile *file, const char *path, StoreMode mode, Error *error);
void page_file_close(PageFile *file);

/* Brings a reader up to the last commit. */
int page_file_refresh(PageFile *file);

/* Reads within one page. What was cut off the file reads as zeros. A reader gets -EAGAIN if a
 * commit has begun since its last refresh. */
int page_file_read(const PageFile *file, void *bytes, size_t length, off_t offset);

/* These two change only memory. */
void page_file_write(PageFile *file, uint32_t number, const void *bytes);
void page_file_truncate(PageFile *file, off_t size);

/* After a failure the file holds this commit or the one before, and can only be closed. */
int page_file_commit(PageFile *file);

/* What has become of a writer's file, which was opened as `path`. */
PageFileStatus page_file_status(const PageFile *file, const char *path);
