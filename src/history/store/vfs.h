/* An SQLite virtual file system whose only file is a PageFile. Through it SQLite takes no lock, and
 * never opens, creates or deletes a name. */
#pragma once

#include "history/store/page_file.h"
#include "history/store/sqlite.h"

#if HAVE_SQLITE && HAVE_ZSTD

typedef struct {
    sqlite3_vfs vfs;
    char name[32]; /* For sqlite3_open_v2(). */
    PageFile *file;
    int failure; /* Why the last call that gave SQLITE_IOERR failed, as a negative errno value. */
} PageVfs;

void page_vfs_register(PageVfs *vfs, PageFile *file, const SqliteCalls *calls);
void page_vfs_unregister(PageVfs *vfs, const SqliteCalls *calls);

#endif
