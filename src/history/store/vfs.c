#include "history/store/vfs.h"

#if HAVE_SQLITE && HAVE_ZSTD

#include <errno.h>
#include <stdio.h>

typedef struct {
    sqlite3_file base;
    PageVfs *vfs;
} VfsHandle;

static PageFile *file_of(sqlite3_file *handle) {
    return ((VfsHandle *)handle)->vfs->file;
}

static int to_sqlite(sqlite3_file *handle, int result) {
    if (result == 0)
        return SQLITE_OK;
    ((VfsHandle *)handle)->vfs->failure = result;
    return SQLITE_IOERR;
}

static int close_file(sqlite3_file *handle) {
    (void)handle;
    return SQLITE_OK;
}

static int read_file(sqlite3_file *handle, void *bytes, int length, sqlite3_int64 offset) {
    return to_sqlite(handle, page_file_read(file_of(handle), bytes, (size_t)length, offset));
}

static int write_file(sqlite3_file *handle, const void *bytes, int length, sqlite3_int64 offset) {
    if (length != STORE_PAGE_BYTES)
        return to_sqlite(handle, -ENOTSUP);
    page_file_write(file_of(handle), (uint32_t)(offset / STORE_PAGE_BYTES), bytes);
    return SQLITE_OK;
}

static int truncate_file(sqlite3_file *handle, sqlite3_int64 size) {
    page_file_truncate(file_of(handle), size);
    return SQLITE_OK;
}

static int get_size(sqlite3_file *handle, sqlite3_int64 *size) {
    *size = file_of(handle)->size;
    return SQLITE_OK;
}

/* SQLite asks for a lock as each query begins, which is when a reader moves to the last commit. */
static int lock_file(sqlite3_file *handle, int level) {
    (void)level;
    PageFile *file = file_of(handle);
    return to_sqlite(handle, file->mode == STORE_READ ? page_file_refresh(file) : 0);
}

static int sync_or_unlock(sqlite3_file *handle, int how) {
    (void)handle;
    (void)how;
    return SQLITE_OK;
}

static int check_reserved_lock(sqlite3_file *handle, int *held) {
    (void)handle;
    *held = 0;
    return SQLITE_OK;
}

static int control_file(sqlite3_file *handle, int operation, void *argument) {
    (void)handle;
    (void)operation;
    (void)argument;
    return SQLITE_NOTFOUND;
}

static int get_sector_size(sqlite3_file *handle) {
    (void)handle;
    return STORE_PAGE_BYTES;
}

static int get_characteristics(sqlite3_file *handle) {
    (void)handle;
    return 0;
}

static int open_file(sqlite3_vfs *vfs, const char *name, sqlite3_file *handle, int flags,
                     int *granted) {
    static const sqlite3_io_methods methods = {
        .iVersion = 1,
        .xClose = close_file,
        .xRead = read_file,
        .xWrite = write_file,
        .xTruncate = truncate_file,
        .xSync = sync_or_unlock,
        .xFileSize = get_size,
        .xLock = lock_file,
        .xUnlock = sync_or_unlock,
        .xCheckReservedLock = check_reserved_lock,
        .xFileControl = control_file,
        .xSectorSize = get_sector_size,
        .xDeviceCharacteristics = get_characteristics,
    };
    (void)name;
    const bool is_database = flags & SQLITE_OPEN_MAIN_DB;
    *(VfsHandle *)handle = (VfsHandle){{is_database ? &methods : NULL}, (PageVfs *)vfs};
    if (granted)
        *granted = flags;
    return is_database ? SQLITE_OK : SQLITE_CANTOPEN;
}

static int delete_file(sqlite3_vfs *vfs, const char *name, int sync_folder) {
    (void)vfs;
    (void)name;
    (void)sync_folder;
    return SQLITE_OK;
}

static int check_access(sqlite3_vfs *vfs, const char *name, int flags, int *exists) {
    (void)vfs;
    (void)name;
    (void)flags;
    *exists = 0;
    return SQLITE_OK;
}

static int get_full_path(sqlite3_vfs *vfs, const char *name, int size, char *path) {
    (void)vfs;
    snprintf(path, (size_t)size, "%s", name);
    return SQLITE_OK;
}

void page_vfs_register(PageVfs *vfs, PageFile *file, const SqliteCalls *calls) {
    /* The default one supplies randomness and the time. */
    *vfs = (PageVfs){.vfs = *calls->sqlite3_vfs_find(NULL), .file = file};
    snprintf(vfs->name, sizeof vfs->name, "pmutop-%p", (void *)vfs);
    vfs->vfs.zName = vfs->name;
    vfs->vfs.szOsFile = sizeof(VfsHandle);
    vfs->vfs.xOpen = open_file;
    vfs->vfs.xDelete = delete_file;
    vfs->vfs.xAccess = check_access;
    vfs->vfs.xFullPathname = get_full_path;
    calls->sqlite3_vfs_register(&vfs->vfs, false);
}

void page_vfs_unregister(PageVfs *vfs, const SqliteCalls *calls) {
    calls->sqlite3_vfs_unregister(&vfs->vfs);
}

#endif
