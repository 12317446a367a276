#include "history/store.h"

#include "base/number.h"
#include "history/sqlite.h"

bool keep_limit_parse(const char *text, KeepLimit *keep, Error *error) {
    static const double seconds_min = 1;
    static const double bytes_min = 64 * 1024;
    double amount;
    const char *rest = number_read_duration(text, &amount);
    if (rest && !*rest && amount >= seconds_min) {
        keep->seconds = amount;
        return true;
    }
    rest = number_read_size(text, &amount);
    if (!rest || *rest || amount < bytes_min)
        return error_set(
            error, "'%.80s' is not a time from 1s, as in 7d, or a size from 64K, as in 500M", text);
    keep->bytes = (uint64_t)amount;
    return true;
}

#if HAVE_SQLITE && HAVE_ZSTD

#include "base/alloc.h"
#include "history/compression.h"

#include <endian.h>
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#define APPLICATION_ID "1886221684" /* "pmut" */

enum {
    LOCK_PATIENCE_MS = 2000,
    STORE_STRETCH_FRAMES = 120,
    PAGE_BYTES = 4096,
    KEEP_STRETCHES = 4, /* A limit holds at least so many, since they go one at a time. */
    UNREADABLE_MAX =
        100000, /* Numbers in a row that are tried where the file's index is damaged. */
};

static const double commit_seconds = 1;

static const char creation[] =
    "PRAGMA page_size = 4096; PRAGMA auto_vacuum = FULL; BEGIN;"
    "PRAGMA application_id = " APPLICATION_ID "; PRAGMA user_version = 1;"
    "CREATE TABLE frames (number INTEGER PRIMARY KEY, start INTEGER NOT NULL,"
    " time INTEGER NOT NULL, data BLOB NOT NULL);"
    "CREATE INDEX frames_by_time ON frames (time); COMMIT";

/* Recorded time passes only while a recorder runs, and by its steady clock. Stretches that an
 * earlier release wrote have only calendar times, so each is given its median step for every
 * frame, which leaves out a step of the clock. */
static const char dating[] =
    "CREATE TABLE IF NOT EXISTS stretches (start INTEGER PRIMARY KEY, recorded INTEGER NOT NULL);"
    "WITH known AS (SELECT coalesce(max(start), 0) AS start, coalesce(recorded, 0) AS recorded"
    "  FROM stretches),"
    " steps AS (SELECT start, time - lag(time) OVER (PARTITION BY start ORDER BY number) AS step"
    "  FROM frames WHERE number > (SELECT start FROM known) AND start > (SELECT start FROM known)),"
    " ranked AS (SELECT start, step, row_number() OVER (PARTITION BY start ORDER BY step) AS place,"
    "  count(*) OVER (PARTITION BY start) AS size FROM steps)"
    "INSERT INTO stretches SELECT start, (SELECT recorded FROM known) +"
    " total((size > 2) * max(step, 0) * (size - 1)) OVER (ORDER BY start)"
    " FROM ranked WHERE place = size / 2 + 1";

typedef enum {
    QUERY_FROM,
    QUERY_UP_TO,
    QUERY_FROM_TIME,
    QUERY_UP_TO_TIME,
    QUERY_SPAN,
    QUERY_RECORDED,
    QUERY_OLDEST,
    QUERY_DATE,
    QUERY_DROP_DATES,
    QUERY_PAGES,
    QUERY_ADD,
    QUERY_DROP,
    QUERY_COUNT,
} QueryId;

#define LABELS "SELECT number, start, time, data FROM frames "

static const char *const query_table[QUERY_COUNT] = {
    [QUERY_FROM] = LABELS "WHERE number >= ? ORDER BY number LIMIT 1",
    [QUERY_UP_TO] = LABELS "WHERE number <= ? ORDER BY number DESC LIMIT 1",
    [QUERY_FROM_TIME] = LABELS "WHERE time >= ? ORDER BY time LIMIT 1",
    [QUERY_UP_TO_TIME] = LABELS "WHERE time <= ? ORDER BY time DESC LIMIT 1",
    [QUERY_SPAN] = "SELECT min(number), max(number) FROM frames WHERE time BETWEEN ? AND ?",
    [QUERY_RECORDED] = "SELECT max(start), recorded FROM stretches",
    [QUERY_OLDEST] = "SELECT old.recorded, next.start FROM stretches old, stretches next"
                     " WHERE next.start > old.start ORDER BY old.start, next.start LIMIT 1",
    [QUERY_DATE] = "REPLACE INTO stretches VALUES (?, ?)",
    [QUERY_DROP_DATES] = "DELETE FROM stretches WHERE start < ?",
    [QUERY_PAGES] =
        "SELECT page_count - freelist_count FROM pragma_page_count, pragma_freelist_count",
    [QUERY_ADD] = "INSERT INTO frames VALUES (?, ?, ?, ?)",
    [QUERY_DROP] = "DELETE FROM frames WHERE number < ?",
};

struct Store {
    FrameSource source;
    const SqliteCalls *calls;
    const char *path;
    int descriptor; /* Closing it would drop SQLite's locks too, so it stays open. */
    sqlite3 *database;
    sqlite3_stmt *queries[QUERY_COUNT];
    Compression *compression;
    int unreadable;

    /* For recording. */
    FrameEncoder *encoder;
    Buffer compressed;
    KeepLimit keep;
    FrameLabel last;
    double started_at, committed_at; /* This stretch, and the last commit, on the steady clock. */
    double added_at;                 /* The last frame, on that clock; NAN before the first. */
    double recorded;                 /* Seconds of recorded time at the last frame. */
    uint64_t stretch_bytes;
};

static bool fail(const Store *store, const char *verb, Error *error) {
    const SqliteCalls *calls = store->calls;
    const int code = calls->sqlite3_errcode(store->database) & 0xFF;
    const int cause = calls->sqlite3_system_errno(store->database);
    const bool from_system = (code == SQLITE_IOERR || code == SQLITE_CANTOPEN) && cause != 0;
    return error_set(error, "cannot %s %s: %s", verb, store->path,
                     code == SQLITE_FULL ? strerror(ENOSPC)
                     : from_system       ? strerror(cause)
                                         : calls->sqlite3_errmsg(store->database));
}

static bool execute(const Store *store, const char *statements) {
    return store->calls->sqlite3_exec(store->database, statements, NULL, NULL, NULL) == SQLITE_OK;
}

/* Returns SQLite's code for the first step. Call finish() after taking the row. */
static int ask(Store *store, QueryId id, const int64_t *numbers, int count) {
    const SqliteCalls *calls = store->calls;
    sqlite3_stmt **query = &store->queries[id];
    const int result =
        *query ? SQLITE_OK
               : calls->sqlite3_prepare_v2(store->database, query_table[id], -1, query, NULL);
    if (result != SQLITE_OK)
        return result;
    for (int i = 0; i < count; i++)
        calls->sqlite3_bind_int64(*query, i + 1, numbers[i]);
    if (id == QUERY_ADD)
        calls->sqlite3_bind_blob(*query, count + 1, store->compressed.data,
                                 (int)store->compressed.length, SQLITE_STATIC);
    return calls->sqlite3_step(*query);
}

static int64_t answer(const Store *store, QueryId id, int column) {
    return store->calls->sqlite3_column_int64(store->queries[id], column);
}

static void finish(Store *store, QueryId id) {
    store->calls->sqlite3_reset(store->queries[id]);
}

static void decompress(Store *store, sqlite3_stmt *query, Buffer *bytes) {
    const SqliteCalls *calls = store->calls;
    const void *data = calls->sqlite3_column_blob(query, 3);
    const size_t size = (size_t)calls->sqlite3_column_bytes(query, 3);
    compression_expand(store->compression, data, size, bytes);
}

static int read_label(Store *store, QueryId id, int64_t bound, FrameLabel *label, Buffer *bytes) {
    int result = ask(store, id, &bound, 1);
    if (result == SQLITE_ROW) {
        *label = (FrameLabel){answer(store, id, 0), answer(store, id, 1),
                              fmin(fmax((double)answer(store, id, 2) / 1000, 0), 1e12)};
        const bool strays = (id == QUERY_FROM && label->number < bound) ||
                            (id == QUERY_UP_TO && label->number > bound);
        if (strays || label->number < 1 || label->number >= FRAME_NUMBER_MAX)
            result = SQLITE_CORRUPT;
        else if (label->start < 1 || label->start > label->number)
            label->start = label->number;
    }
    if (result == SQLITE_ROW && bytes)
        decompress(store, store->queries[id], bytes);
    if (result != SQLITE_ROW && result != SQLITE_DONE && result != SQLITE_CORRUPT)
        fail(store, "read", &store->source.trouble);
    finish(store, id);
    return result;
}

static bool read_frame(FrameSource *source, int64_t number, FrameDirection way, FrameLabel *label,
                       Buffer *bytes) {
    Store *store = (Store *)source;
    if (bytes)
        buffer_truncate(bytes, 0);
    if (way == FRAMES_FORWARD && number < 1)
        number = 1;
    const int result =
        read_label(store, way == FRAMES_FORWARD ? QUERY_FROM : QUERY_UP_TO, number, label, bytes);
    store->unreadable = result == SQLITE_CORRUPT ? store->unreadable + 1 : 0;
    if (result != SQLITE_CORRUPT)
        return result == SQLITE_ROW;
    /* A damaged page is a run of damaged frames. */
    *label = (FrameLabel){number, number, 0};
    return (number >= 1 && number < FRAME_NUMBER_MAX && store->unreadable < UNREADABLE_MAX) ||
           error_set(&source->trouble, "cannot read all of %s: the file is damaged", store->path);
}

static int64_t milliseconds(double seconds) {
    static const double far = 1e12;
    return (int64_t)floor(1000 * fmin(fmax(seconds, -far), far) + 0.5);
}

static bool find(FrameSource *source, double time, FrameDirection way, FrameLabel *label) {
    return read_label((Store *)source, way == FRAMES_FORWARD ? QUERY_FROM_TIME : QUERY_UP_TO_TIME,
                      milliseconds(time), label, NULL) == SQLITE_ROW;
}

static bool span(FrameSource *source, double from, double to, FrameRange *range) {
    Store *store = (Store *)source;
    const bool found = ask(store, QUERY_SPAN, (int64_t[]){milliseconds(from), milliseconds(to)},
                           2) == SQLITE_ROW ||
                       fail(store, "read", &source->trouble);
    range->first = found ? answer(store, QUERY_SPAN, 0) : 0;
    range->last = found ? answer(store, QUERY_SPAN, 1) : 0;
    finish(store, QUERY_SPAN);
    return range->first > 0 && range->last >= range->first && range->last < FRAME_NUMBER_MAX;
}

/* By the header alone, since SQLite may write to a file that it merely opens. */
static bool check_file(const Store *store, StoreMode mode, Error *error) {
    struct {
        char magic[16];
        uint32_t before[11], version, between, application;
    } header;
    const ssize_t length = pread(store->descriptor, &header, sizeof header, 0);
    if (length < 0)
        return error_set(error, "cannot read %s: %s", store->path, strerror(errno));
    if (length == 0 && mode == STORE_RECORD)
        return true;
    if (length < (ssize_t)sizeof header || memcmp(header.magic, "SQLite format 3", 16) != 0 ||
        be32toh(header.application) != strtoul(APPLICATION_ID, NULL, 10))
        return error_set(error, "%s is not a recording", store->path);
    return be32toh(header.version) <= RECORDING_VERSION ||
           error_set(error, "%s has format version %" PRIu32 ", and this pmutop reads up to %d",
                     store->path, be32toh(header.version), RECORDING_VERSION);
}

static bool open_file(Store *store, StoreMode mode, Error *error) {
    const int flags = mode == STORE_RECORD ? O_RDWR | O_CREAT : O_RDONLY;
    store->descriptor = open(store->path, flags | O_CLOEXEC | O_NOCTTY | O_NONBLOCK, 0600);
    struct stat status;
    if (store->descriptor < 0 || fstat(store->descriptor, &status) != 0)
        return error_set(error, "cannot open %s: %s", store->path, strerror(errno));
    if (!S_ISREG(status.st_mode))
        return error_set(error, "%s is not a recording, nor a regular file", store->path);
    if (mode == STORE_RECORD && flock(store->descriptor, LOCK_EX | LOCK_NB) != 0)
        return error_set(error, "cannot record to %s: %s", store->path,
                         errno == EWOULDBLOCK ? "another recorder is writing to it"
                                              : strerror(errno));
    if (!check_file(store, mode, error))
        return false;
    return mode == STORE_READ || status.st_size > 0 || fchmod(store->descriptor, 0600) == 0 ||
           error_set(error, "cannot make %s private: %s", store->path, strerror(errno));
}

/* A reader too opens it for writing if it may, to undo the commit of a recorder that was killed. */
static bool open_database(Store *store, Error *error) {
    const SqliteCalls *calls = store->calls;
    /* Some names mean more to SQLite than a file. */
    char *path = alloc_format("%s%s", *store->path == '/' ? "" : "./", store->path);
    const int result = calls->sqlite3_open_v2(path, &store->database, SQLITE_OPEN_READWRITE, NULL);
    free(path);
    if (result != SQLITE_OK)
        return fail(store, "open", error);
    static const int settings[][2] = {
        {SQLITE_DBCONFIG_DEFENSIVE, 1},
        {SQLITE_DBCONFIG_TRUSTED_SCHEMA, 0},
        {SQLITE_DBCONFIG_ENABLE_VIEW, 0},
        {SQLITE_DBCONFIG_ENABLE_TRIGGER, 0},
    };
    for (size_t i = 0; i < LENGTH(settings); i++)
        calls->sqlite3_db_config(store->database, settings[i][0], settings[i][1], NULL);
    calls->sqlite3_limit(store->database, SQLITE_LIMIT_LENGTH, FRAME_BYTES_MAX);
    calls->sqlite3_busy_timeout(store->database, LOCK_PATIENCE_MS);
    return execute(store, "PRAGMA cell_size_check = ON; PRAGMA cache_size = 64") ||
           fail(store, "read", error);
}

static bool begin_recording(Store *store, Error *error) {
    store->encoder = encoder_open(STORE_STRETCH_FRAMES);
    store->committed_at = -INFINITY;
    /* Only now, since opening may have undone a creation that was cut short. */
    if (lseek(store->descriptor, 0, SEEK_END) == 0 && !execute(store, creation))
        return fail(store, "write to", error);
    if (!execute(store, dating) || ask(store, QUERY_RECORDED, NULL, 0) != SQLITE_ROW)
        return fail(store, "add to", error);
    store->recorded = (double)answer(store, QUERY_RECORDED, 1) / 1000;
    store->added_at = NAN;
    finish(store, QUERY_RECORDED);
    const int result = read_label(store, QUERY_UP_TO, INT64_MAX, &store->last, NULL);
    return result == SQLITE_ROW || result == SQLITE_DONE ||
           error_set(error, "cannot add to %s: the file is damaged", store->path);
}

Store *store_open(const char *path, StoreMode mode, KeepLimit keep, Error *error) {
    static const FrameSourceKind kind = {read_frame, find, span};
    const SqliteCalls *calls = sqlite_load(error);
    Compression *compression = calls ? compression_open(COMPRESS_FOR_FILE, error) : NULL;
    if (!compression)
        return NULL;
    Store *store = alloc_array(1, sizeof *store);
    *store = (Store){.source.kind = &kind,
                     .calls = calls,
                     .path = path,
                     .compression = compression,
                     .keep = keep};
    if (open_file(store, mode, error) && open_database(store, error) &&
        (mode == STORE_READ || begin_recording(store, error)))
        return store;
    store_close(store, &(Error){0});
    return NULL;
}

FrameSource *store_frames(Store *store) {
    return &store->source;
}

static bool change(Store *store, QueryId id, const int64_t *numbers, int count, Error *error) {
    const bool done =
        ask(store, id, numbers, count) == SQLITE_DONE || fail(store, "write to", error);
    finish(store, id);
    return done;
}

static bool is_too_big(Store *store) {
    const bool known = store->keep.bytes > 0 && ask(store, QUERY_PAGES, NULL, 0) == SQLITE_ROW;
    const uint64_t bytes = known ? (uint64_t)answer(store, QUERY_PAGES, 0) * PAGE_BYTES : 0;
    finish(store, QUERY_PAGES);
    return bytes > store->keep.bytes;
}

/* The oldest stretch goes once its last frame is too old, and the newest always stays. */
static bool trim(Store *store, Error *error) {
    const KeepLimit keep = store->keep;
    while (ask(store, QUERY_OLDEST, NULL, 0) == SQLITE_ROW) {
        const double age = store->recorded - (double)answer(store, QUERY_OLDEST, 0) / 1000;
        const int64_t next = answer(store, QUERY_OLDEST, 1);
        finish(store, QUERY_OLDEST);
        if (!(keep.seconds > 0 && age > keep.seconds) && !is_too_big(store))
            break;
        if (!change(store, QUERY_DROP, &next, 1, error) ||
            !change(store, QUERY_DROP_DATES, &next, 1, error))
            return false;
    }
    finish(store, QUERY_OLDEST);
    return true;
}

static bool in_transaction(const Store *store) {
    return store->database && !store->calls->sqlite3_get_autocommit(store->database);
}

bool store_add(Store *store, const Scene *scene, Error *error) {
    const double now = scene->snapshot->now;
    const KeepLimit keep = store->keep;
    const Encoded encoded = encoder_encode(
        store->encoder, scene,
        (keep.seconds > 0 && now - store->started_at > keep.seconds / KEEP_STRETCHES) ||
            (keep.bytes > 0 && store->stretch_bytes > keep.bytes / KEEP_STRETCHES));
    if (!compression_shrink(store->compression, encoded.bytes, &store->compressed))
        return error_set(error, "cannot write to %s: a frame of %zu bytes is too large",
                         store->path, encoded.bytes->length);
    FrameLabel *last = &store->last;
    last->number++;
    last->time = scene->snapshot->timestamp;
    store->recorded += isnan(store->added_at) ? 0 : now - store->added_at;
    store->added_at = now;
    store->stretch_bytes += store->compressed.length;
    if (encoded.whole) {
        last->start = last->number;
        store->started_at = now;
        store->stretch_bytes = 0;
    }
    if (!in_transaction(store) && !execute(store, "BEGIN IMMEDIATE"))
        return fail(store, "write to", error);
    if (!change(store, QUERY_ADD, (int64_t[]){last->number, last->start, milliseconds(last->time)},
                3, error) ||
        !change(store, QUERY_DATE, (int64_t[]){last->start, milliseconds(store->recorded)}, 2,
                error))
        return false;
    if (now - store->committed_at < commit_seconds)
        return true;
    store->committed_at = now;
    /* While a reader is stopped with its lock, the frames wait for a later commit. */
    return trim(store, error) && (execute(store, "COMMIT") ||
                                  store->calls->sqlite3_errcode(store->database) == SQLITE_BUSY ||
                                  fail(store, "write to", error));
}

bool store_close(Store *store, Error *error) {
    if (!store)
        return true;
    const SqliteCalls *calls = store->calls;
    const bool committed =
        !in_transaction(store) ||
        (trim(store, error) && (execute(store, "COMMIT") || fail(store, "write to", error)));
    for (size_t i = 0; i < QUERY_COUNT; i++)
        calls->sqlite3_finalize(store->queries[i]);
    calls->sqlite3_close(store->database);
    if (store->descriptor >= 0)
        close(store->descriptor);
    compression_close(store->compression);
    encoder_close(store->encoder);
    buffer_free(&store->compressed);
    free(store);
    return committed;
}

#else

Store *store_open(const char *path, StoreMode mode, KeepLimit keep, Error *error) {
    (void)path;
    (void)mode;
    (void)keep;
    sqlite_load(error);
    return NULL;
}

FrameSource *store_frames(Store *store) {
    (void)store;
    return NULL;
}

bool store_add(Store *store, const Scene *scene, Error *error) {
    (void)store;
    (void)scene;
    return sqlite_load(error) != NULL;
}

bool store_close(Store *store, Error *error) {
    (void)error;
    return store == NULL;
}

#endif
