#include "history/store/database.h"

#if HAVE_SQLITE && HAVE_ZSTD

#include "base/alloc.h"
#include "history/schema.h"
#include "history/store/vfs.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

/* How often a reader starts a statement again because the writer has begun a commit. */
enum { ATTEMPTS_MAX = 100 };

typedef struct {
    const char *text;
    sqlite3_stmt *compiled;
} SqlStatement;

struct Database {
    const SqliteCalls *calls;
    const char *path;
    PageFile file;
    PageVfs vfs;
    sqlite3 *connection;
    SqlStatement *statements;
    size_t statement_count, statement_capacity;
    Error cause; /* Of the last failure. */
};

static SqlResult classify(Database *database, int code) {
    switch (code) {
    case SQLITE_ROW:
        return SQL_ROW;
    case SQLITE_OK:
    case SQLITE_DONE:
        return SQL_DONE;
    case SQLITE_CORRUPT:
    case SQLITE_NOTADB:
        error_set(&database->cause, "the file is damaged");
        return SQL_DAMAGED;
    case SQLITE_IOERR:
        error_set(&database->cause, "%s", strerror(-database->vfs.failure));
        return SQL_FAILED;
    default:
        error_set(&database->cause, "%s", database->calls->sqlite3_errmsg(database->connection));
        return SQL_FAILED;
    }
}

static bool must_retry(const Database *database, int code, int attempt) {
    return code != SQLITE_OK && code != SQLITE_ROW && code != SQLITE_DONE &&
           database->vfs.failure == -EAGAIN && attempt < ATTEMPTS_MAX;
}

static sqlite3_stmt **find_compiled(Database *database, const char *text) {
    for (size_t i = 0; i < database->statement_count; i++)
        if (database->statements[i].text == text)
            return &database->statements[i].compiled;
    RESERVE(database->statements, database->statement_capacity, database->statement_count + 1);
    SqlStatement *added = &database->statements[database->statement_count++];
    *added = (SqlStatement){text, NULL};
    return &added->compiled;
}

/* SQLite ignores a parameter that the statement lacks, and gives 0 for a column that it lacks. */
static int step(const SqliteCalls *calls, sqlite3_stmt *compiled, SqlRow parameters, SqlRow *row) {
    for (int i = 0; i < SQL_NUMBERS; i++)
        calls->sqlite3_bind_int64(compiled, i + 1, parameters.numbers[i]);
    if (parameters.blob)
        calls->sqlite3_bind_blob(compiled, SQL_NUMBERS + 1, parameters.blob->data,
                                 (int)parameters.blob->length, SQLITE_STATIC);
    const int code = calls->sqlite3_step(compiled);
    for (int i = 0; code == SQLITE_ROW && row && i < SQL_NUMBERS; i++)
        row->numbers[i] = calls->sqlite3_column_int64(compiled, i);
    if (code == SQLITE_ROW && row && row->blob) {
        const char *bytes = calls->sqlite3_column_blob(compiled, SQL_NUMBERS);
        const int length = calls->sqlite3_column_bytes(compiled, SQL_NUMBERS);
        buffer_truncate(row->blob, 0);
        if (bytes)
            buffer_append(row->blob, bytes, (size_t)length);
    }
    calls->sqlite3_reset(compiled);
    return code;
}

SqlResult database_query(Database *database, const char *statement, SqlRow parameters,
                         SqlRow *row) {
    const SqliteCalls *calls = database->calls;
    sqlite3_stmt **compiled = find_compiled(database, statement);
    for (int attempt = 1;; attempt++) {
        int code = SQLITE_OK;
        database->vfs.failure = 0;
        if (!*compiled)
            code = calls->sqlite3_prepare_v2(database->connection, statement, -1, compiled, NULL);
        if (code == SQLITE_OK)
            code = step(calls, *compiled, parameters, row);
        if (!must_retry(database, code, attempt))
            return classify(database, code);
    }
}

SqlResult database_execute(Database *database, const char *statements) {
    for (int attempt = 1;; attempt++) {
        database->vfs.failure = 0;
        const int code =
            database->calls->sqlite3_exec(database->connection, statements, NULL, NULL, NULL);
        if (!must_retry(database, code, attempt))
            return classify(database, code);
    }
}

SqlResult database_change(Database *database, const char *const *statements, size_t count,
                          SqlRow parameters) {
    SqlResult result = database_execute(database, "BEGIN");
    for (size_t i = 0; result == SQL_DONE && i < count; i++)
        result = database_query(database, statements[i], parameters, NULL);
    if (result == SQL_DONE)
        result = database_execute(database, "COMMIT");
    if (result != SQL_DONE)
        database->calls->sqlite3_exec(database->connection, "ROLLBACK", NULL, NULL, NULL);
    return result;
}

SqlResult database_commit(Database *database) {
    database->vfs.failure = page_file_commit(&database->file);
    return classify(database, database->vfs.failure == 0 ? SQLITE_OK : SQLITE_IOERR);
}

/* The file is untrusted, so whatever would run code from its schema is turned off. */
static bool connect_to_file(Database *database, Error *error) {
    static const int settings[][2] = {
        {SQLITE_DBCONFIG_DEFENSIVE, 1},
        {SQLITE_DBCONFIG_TRUSTED_SCHEMA, 0},
        {SQLITE_DBCONFIG_ENABLE_VIEW, 0},
        {SQLITE_DBCONFIG_ENABLE_TRIGGER, 0},
    };
    const SqliteCalls *calls = database->calls;
    const int flags =
        database->file.mode == STORE_READ ? SQLITE_OPEN_READONLY : SQLITE_OPEN_READWRITE;
    const int code =
        calls->sqlite3_open_v2("recording", &database->connection, flags, database->vfs.name);
    if (classify(database, code) != SQL_DONE)
        return database_explain(database, "open", error);
    for (size_t i = 0; i < LENGTH(settings); i++)
        calls->sqlite3_db_config(database->connection, settings[i][0], settings[i][1], NULL);
    calls->sqlite3_limit(database->connection, SQLITE_LIMIT_LENGTH, FRAME_BYTES_MAX);
    /* Damage will show again in the first query, whose caller knows what to do about it. */
    return database_execute(database, "PRAGMA cell_size_check = ON; PRAGMA temp_store = MEMORY;"
                                      "PRAGMA cache_size = 64") != SQL_FAILED ||
           database_explain(database, "read", error);
}

Database *database_open(const char *path, StoreMode mode, Error *error) {
    const SqliteCalls *calls = sqlite_load(error);
    if (!calls)
        return NULL;
    Database *database = alloc_array(1, sizeof *database);
    database->calls = calls;
    database->path = path;
    page_vfs_register(&database->vfs, &database->file, calls);
    if (page_file_open(&database->file, path, mode, error) && connect_to_file(database, error))
        return database;
    database_close(database);
    return NULL;
}

void database_close(Database *database) {
    if (!database)
        return;
    const SqliteCalls *calls = database->calls;
    for (size_t i = 0; i < database->statement_count; i++)
        calls->sqlite3_finalize(database->statements[i].compiled);
    calls->sqlite3_close(database->connection);
    page_vfs_unregister(&database->vfs, calls);
    page_file_close(&database->file);
    free(database->statements);
    free(database);
}

const PageFile *database_file(const Database *database) {
    return &database->file;
}

bool database_explain(const Database *database, const char *verb, Error *error) {
    return error_set(error, "cannot %s %s: %s", verb, database->path, database->cause.message);
}

#endif
