#include "history/store/writer.h"

#if HAVE_SQLITE && HAVE_ZSTD

#include "base/alloc.h"
#include "history/compression.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* A limit holds at least so many stretches, since they are dropped one at a time. */
enum { KEEP_STRETCHES = 4 };

static const double commit_seconds = 1;

/* What begins afresh with each file. Times are on the steady clock. */
typedef struct {
    Database *database; /* NULL after a failure. */
    RecordingEnd end;   /* Its `start` is 0 until this run has added a frame. */
    double added_at, committed_at, stretch_began_at;
    uint64_t stretch_bytes;
    bool warned_of_rename;
} OpenRecording;

struct RecordingWriter {
    const char *path;
    KeepLimit keep;
    Compression *compression;
    Buffer compressed;
    PackedSummaries summaries; /* Of the newest stretch. */
    Buffer compressed_summaries;
    OpenRecording file;
};

static void close_file(OpenRecording *file) {
    database_close(file->database);
    *file = (OpenRecording){0};
}

/* Gives a damaged file a new name, so that all that it holds can still be replayed. */
static bool rename_damaged(const OpenRecording *file, const char *path, Error *error) {
    const char *real_path = database_file(file->database)->real_path;
    char *name = alloc_format("%s.damaged-XXXXXX", real_path);
    const int placeholder = mkstemp(name);
    const bool moved = placeholder >= 0 && rename(real_path, name) == 0;
    if (moved) {
        Error notice;
        error_set(&notice, "%s is damaged: it is kept as %s, and a new file is begun", path, name);
        error_print(notice.message);
    } else {
        error_set(error, "%s is damaged, and cannot be renamed: %s", path, strerror(errno));
    }
    if (placeholder >= 0)
        close(placeholder);
    if (placeholder >= 0 && !moved)
        unlink(name);
    free(name);
    return moved;
}

/* It trims before anything is added, since that may be the only way to find room. */
static SqlResult try_to_open(const RecordingWriter *writer, OpenRecording *file, Error *error) {
    *file = (OpenRecording){.database = database_open(writer->path, STORE_RECORD, error),
                            .committed_at = -INFINITY};
    if (!file->database)
        return SQL_FAILED;
    if (page_file_status(database_file(file->database), writer->path) == FILE_TRUNCATED)
        return SQL_DAMAGED;
    SqlResult result = tables_prepare(file->database, &file->end);
    if (result == SQL_DONE)
        result = tables_trim_and_commit(file->database, file->end, writer->keep);
    if (result != SQL_DONE)
        database_explain(file->database, "write to", error);
    return result;
}

static bool open_file(const RecordingWriter *writer, OpenRecording *file, Error *error) {
    SqlResult result = try_to_open(writer, file, error);
    if (result == SQL_DAMAGED && rename_damaged(file, writer->path, error)) {
        close_file(file);
        result = try_to_open(writer, file, error);
    }
    if (result != SQL_DONE)
        close_file(file);
    return result == SQL_DONE;
}

static bool fail(RecordingWriter *writer, Error *error) {
    database_explain(writer->file.database, "write to", error);
    close_file(&writer->file);
    return false;
}

/* Leaves a file in which damage has shown, with all that was added to it, and begins a new one. */
static bool replace_damaged(RecordingWriter *writer, Error *error) {
    OpenRecording *file = &writer->file;
    if (database_commit(file->database) != SQL_DONE)
        return fail(writer, error);
    const bool has_the_name =
        page_file_status(database_file(file->database), writer->path) == FILE_IN_PLACE;
    const bool vacated = !has_the_name || rename_damaged(file, writer->path, error);
    close_file(file);
    return vacated && open_file(writer, file, error);
}

/* Log rotation expects a new file under the old name. Until one can be had, the old one will do. */
static bool reopen_after_rename(RecordingWriter *writer, Error *error) {
    OpenRecording next;
    Error failure;
    if (open_file(writer, &next, &failure)) {
        const bool committed =
            database_commit(writer->file.database) == SQL_DONE || fail(writer, error);
        close_file(&writer->file);
        writer->file = next;
        return committed;
    }
    if (!writer->file.warned_of_rename) {
        error_set(&failure, "%s; the recording goes on in the file that was renamed",
                  failure.message);
        error_print(failure.message);
    }
    writer->file.warned_of_rename = true;
    return true;
}

/* Moves to the file that the path names now, if ours has been taken away. */
static bool follow_path(RecordingWriter *writer, Error *error) {
    const PageFileStatus status =
        page_file_status(database_file(writer->file.database), writer->path);
    if (status == FILE_IN_PLACE)
        return true;
    if (status == FILE_RENAMED)
        return reopen_after_rename(writer, error);
    close_file(&writer->file);
    return open_file(writer, &writer->file, error);
}

static bool stretch_is_full(const OpenRecording *file, KeepLimit keep, double now) {
    return (keep.seconds > 0 && now - file->stretch_began_at > keep.seconds / KEEP_STRETCHES) ||
           (keep.bytes > 0 && file->stretch_bytes > keep.bytes / KEEP_STRETCHES);
}

static SqlResult append(RecordingWriter *writer, const NewFrame *frame, Error *error) {
    OpenRecording *file = &writer->file;
    const double now = frame->steady_time;
    const bool is_first = file->end.start == 0;
    bool whole = is_first || stretch_is_full(file, writer->keep, now);
    const Buffer *bytes = frame->encode(frame->context, &whole);
    if (!compression_compress(writer->compression, bytes, &writer->compressed)) {
        error_set(error, "cannot write to %s: a frame of %zu bytes is too large", writer->path,
                  bytes->length);
        return SQL_FAILED;
    }
    file->end.number++;
    file->end.recorded += is_first ? 0 : now - file->added_at;
    file->added_at = now;
    file->stretch_bytes += writer->compressed.length;
    if (whole) {
        file->end.start = file->end.number;
        file->stretch_began_at = now;
        file->stretch_bytes = 0;
    }
    frame_summary_pack(&writer->summaries, &frame->summary, whole);
    SqlResult result = SQL_DONE;
    /* A reader decodes the frames that have no summary, so a failure to compress loses nothing. */
    if (compression_compress(writer->compression, &writer->summaries.bytes,
                             &writer->compressed_summaries))
        result =
            tables_set_summaries(file->database, file->end.start, &writer->compressed_summaries);
    if (result == SQL_DONE)
        result = tables_add(file->database, file->end, frame->calendar_time, &writer->compressed);
    if (result != SQL_DONE)
        database_explain(file->database, "write to", error);
    return result;
}

static bool commit(RecordingWriter *writer, Error *error) {
    OpenRecording *file = &writer->file;
    file->committed_at = file->added_at;
    const SqlResult result = tables_trim_and_commit(file->database, file->end, writer->keep);
    if (result == SQL_DAMAGED)
        return replace_damaged(writer, error);
    return result == SQL_DONE || fail(writer, error);
}

RecordingWriter *recording_writer_open(const char *path, KeepLimit keep, Error *error) {
    RecordingWriter *writer = alloc_array(1, sizeof *writer);
    writer->path = path;
    writer->keep = keep;
    writer->compression = compression_open(COMPRESS_FOR_FILE, error);
    if (writer->compression && open_file(writer, &writer->file, error))
        return writer;
    recording_writer_close(writer, error);
    return NULL;
}

bool recording_writer_add(RecordingWriter *writer, const NewFrame *frame, Error *error) {
    if (!follow_path(writer, error))
        return false;
    SqlResult result = append(writer, frame, error);
    if (result == SQL_DAMAGED && replace_damaged(writer, error))
        result = append(writer, frame, error);
    if (result != SQL_DONE)
        return false;
    return frame->steady_time - writer->file.committed_at < commit_seconds || commit(writer, error);
}

bool recording_writer_close(RecordingWriter *writer, Error *error) {
    if (!writer)
        return true;
    const PageFile *file = writer->file.database ? database_file(writer->file.database) : NULL;
    /* A file that was cut must not be written to. */
    const bool has_changes =
        file && file->changes.count > 0 && page_file_status(file, writer->path) != FILE_TRUNCATED;
    const bool committed = !has_changes || commit(writer, error);
    close_file(&writer->file);
    compression_close(writer->compression);
    buffer_free(&writer->compressed);
    buffer_free(&writer->summaries.bytes);
    buffer_free(&writer->compressed_summaries);
    free(writer);
    return committed;
}

#endif
