/* The two records of an unfinished commit: our own redo log at the end of the file, and the
 * rollback journal that earlier releases left beside it. docs/file-format.md gives the log's
 * layout. */
#pragma once

#include "base/buffer.h"
#include "history/store/page_set.h"

#include <stdbool.h>
#include <sys/types.h>

/* The log of these pages. It begins with their contents, in order. */
Buffer redo_log_encode(const PageSet *pages);

/* Adds the log's pages to `pages`, if a file of `length` bytes ends with a whole log. */
bool redo_log_read(int descriptor, off_t length, PageSet *pages);

/* If `path` is an SQLite rollback journal that belongs to `owner` or to root, adds the pages as
 * they were before the commit, and gives the size that the database had. */
bool rollback_journal_read(const char *path, uid_t owner, PageSet *pages, off_t *size);
