#include "history/store/tables.h"

#if HAVE_SQLITE && HAVE_ZSTD

#include "base/alloc.h"
#include "history/schema.h"

#include <stdlib.h>

/* SQLite's own journal only has to undo a failed statement, since the page file makes commits
 * atomic. Freed pages leave the file at once, so zeroing them would only lengthen the log. */
static const char settings[] = "PRAGMA journal_mode = MEMORY; PRAGMA secure_delete = OFF";

static const char side_tables[] =
    "CREATE TABLE IF NOT EXISTS extent (first INTEGER, last INTEGER);"
    "CREATE TABLE IF NOT EXISTS stretches (start INTEGER PRIMARY KEY, recorded INTEGER NOT NULL);"
    "CREATE TABLE IF NOT EXISTS summaries (start INTEGER PRIMARY KEY, data BLOB NOT NULL)";

/* Stretches that an earlier release wrote have only calendar times. Each is given its median step
 * for every frame, which leaves out a step of the clock. */
static const char date_old_stretches[] =
    "WITH known AS (SELECT coalesce(max(start), 0) AS start, coalesce(recorded, 0) AS recorded"
    "  FROM stretches),"
    " steps AS (SELECT start, time - lag(time) OVER (PARTITION BY start ORDER BY number) AS step"
    "  FROM frames WHERE number > (SELECT start FROM known) AND start > (SELECT start FROM known)),"
    " ranked AS (SELECT start, step, row_number() OVER (PARTITION BY start ORDER BY step) AS place,"
    "  count(*) OVER (PARTITION BY start) AS size FROM steps)"
    "INSERT INTO stretches SELECT start, (SELECT recorded FROM known) +"
    " total((size > 2) * max(step, 0) * (size - 1)) OVER (ORDER BY start)"
    " FROM ranked WHERE place = size / 2 + 1";

static const char update_extent[] =
    "REPLACE INTO extent (rowid, first, last)"
    " VALUES (1, (SELECT min(number) FROM frames), (SELECT max(number) FROM frames))";

static SqlResult create_frames(Database *database) {
    char *statements =
        alloc_format("PRAGMA page_size = %d; PRAGMA auto_vacuum = FULL;"
                     "PRAGMA application_id = %d; PRAGMA user_version = %d;"
                     "CREATE TABLE frames (number INTEGER PRIMARY KEY, start INTEGER NOT NULL,"
                     " time INTEGER NOT NULL, data BLOB NOT NULL);"
                     "CREATE INDEX frames_by_time ON frames (time)",
                     STORE_PAGE_BYTES, RECORDING_APPLICATION_ID, RECORDING_VERSION);
    const SqlResult result = database_execute(database, statements);
    free(statements);
    return result;
}

SqlResult tables_prepare(Database *database, RecordingEnd *end) {
    static const char find_end[] =
        "SELECT (SELECT max(number) FROM frames),"
        " (SELECT recorded FROM stretches ORDER BY start DESC LIMIT 1),"
        " (SELECT max(time) FROM frames)"; /* This shows damage where the index will grow. */
    SqlResult result = database_execute(database, settings);
    if (result == SQL_DONE && database_file(database)->size == 0)
        result = create_frames(database);
    if (result == SQL_DONE)
        result = database_execute(database, side_tables);
    if (result == SQL_DONE)
        result = database_execute(database, date_old_stretches);
    SqlRow row = {0};
    if (result == SQL_DONE)
        result = database_query(database, find_end, (SqlRow){0}, &row);
    *end = (RecordingEnd){.number = row.numbers[0], .recorded = (double)row.numbers[1] / 1000};
    if (result != SQL_ROW)
        return result;
    return end->number >= 0 && end->number < FRAME_NUMBER_MAX ? SQL_DONE : SQL_DAMAGED;
}

SqlResult tables_add(Database *database, RecordingEnd end, double time, Buffer *data) {
    static const char *const statements[] = {
        "INSERT INTO frames VALUES ((SELECT coalesce(max(number), 0) + 1 FROM frames), ?1, ?2, ?4)",
        "REPLACE INTO stretches (start, recorded) VALUES (?1, ?3)",
        update_extent,
    };
    return database_change(
        database, statements, LENGTH(statements),
        (SqlRow){{end.start, sql_milliseconds(time), sql_milliseconds(end.recorded)}, data});
}

SqlResult tables_set_summaries(Database *database, int64_t start, Buffer *data) {
    static const char *const statements[] = {"REPLACE INTO summaries VALUES (?1, ?4)"};
    return database_change(database, statements, LENGTH(statements), (SqlRow){{start}, data});
}

/* Gives SQL_ROW if it has dropped the oldest stretch, and SQL_DONE if that is to stay. */
static SqlResult drop_oldest(Database *database, RecordingEnd end, KeepLimit keep) {
    static const char find_oldest[] =
        "SELECT (SELECT recorded FROM stretches ORDER BY start LIMIT 1), start,"
        " (SELECT page_count - freelist_count FROM pragma_page_count, pragma_freelist_count)"
        " FROM stretches ORDER BY start LIMIT 1 OFFSET 1";
    static const char *const drop_before[] = {
        "DELETE FROM frames WHERE number < ?1",
        "DELETE FROM stretches WHERE start < ?1",
        "DELETE FROM summaries WHERE start < ?1",
        update_extent,
    };
    if (keep.seconds == 0 && keep.bytes == 0)
        return SQL_DONE;
    SqlRow row = {0};
    SqlResult result = database_query(database, find_oldest, (SqlRow){0}, &row);
    if (result != SQL_ROW)
        return result;
    const double age = end.recorded - (double)row.numbers[0] / 1000;
    const int64_t next_start = row.numbers[1];
    const uint64_t bytes = (uint64_t)row.numbers[2] * STORE_PAGE_BYTES;
    if (!(keep.seconds > 0 && age > keep.seconds) && !(keep.bytes > 0 && bytes > keep.bytes))
        return SQL_DONE;
    result = database_change(database, drop_before, LENGTH(drop_before),
                             (SqlRow){.numbers = {next_start}});
    return result == SQL_DONE ? SQL_ROW : result;
}

/* A commit needs room on the disk for its log. So a long trim commits as soon as it has freed
 * anything, and after that in batches that the room it has freed can hold. */
SqlResult tables_trim_and_commit(Database *database, RecordingEnd end, KeepLimit keep) {
    enum { BATCH_BYTES_MAX = 4 << 20 };
    const PageFile *file = database_file(database);
    const off_t size_before = file->committed_size;
    SqlResult result;
    while ((result = drop_oldest(database, end, keep)) == SQL_ROW) {
        const off_t batch = (off_t)file->changes.count * STORE_PAGE_BYTES;
        const off_t freed = size_before - file->committed_size;
        const bool due =
            file->size < file->committed_size && (2 * batch >= freed || batch >= BATCH_BYTES_MAX);
        if (due && database_commit(database) != SQL_DONE)
            return SQL_FAILED;
    }
    return result == SQL_DONE ? database_commit(database) : result;
}

#endif
