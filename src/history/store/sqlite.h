/* SQLite, which is loaded when a recording is first opened. */
#pragma once

#include "base/error.h"

#if HAVE_SQLITE && HAVE_ZSTD

#include "base/library.h"

#include <sqlite3.h>

/* clang-format off */
#define SQLITE_CALLS(CALL) \
    CALL(sqlite3_open_v2) CALL(sqlite3_close) CALL(sqlite3_db_config) \
    CALL(sqlite3_limit) CALL(sqlite3_exec) \
    CALL(sqlite3_prepare_v2) CALL(sqlite3_step) CALL(sqlite3_reset) \
    CALL(sqlite3_finalize) CALL(sqlite3_bind_int64) CALL(sqlite3_bind_blob) \
    CALL(sqlite3_column_int64) CALL(sqlite3_column_blob) CALL(sqlite3_column_bytes) \
    CALL(sqlite3_errmsg) CALL(sqlite3_vfs_find) CALL(sqlite3_vfs_register) \
    CALL(sqlite3_vfs_unregister)
/* clang-format on */

typedef struct {
    SQLITE_CALLS(LIBRARY_MEMBER)
} SqliteCalls;

#else

typedef struct SqliteCalls SqliteCalls;

#endif

/* NULL if it is missing, and then the error says what to install. */
const SqliteCalls *sqlite_load(Error *error);
