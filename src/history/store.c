#include "history/store.h"

#include "base/number.h"
#include "history/store/sqlite.h"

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
#include "history/store/reader.h"
#include "history/store/writer.h"

#include <stdlib.h>

enum { STORE_STRETCH_FRAMES = 120 };

/* It has either a reader, or a writer and its encoder. */
struct Store {
    FrameSource *reader;
    RecordingWriter *writer;
    FrameEncoder *encoder;
};

Store *store_open(const char *path, StoreMode mode, KeepLimit keep, Error *error) {
    Store *store = alloc_array(1, sizeof *store);
    if (mode == STORE_READ) {
        store->reader = recording_reader_open(path, error);
    } else {
        store->writer = recording_writer_open(path, keep, error);
        store->encoder = encoder_open(STORE_STRETCH_FRAMES);
    }
    if (store->reader || store->writer)
        return store;
    store_close(store, error);
    return NULL;
}

FrameSource *store_frames(Store *store) {
    return store->reader;
}

typedef struct {
    FrameEncoder *encoder;
    const FrameInput *input;
} InputToEncode;

static const Buffer *encode_input(const void *context, bool *whole) {
    const InputToEncode *job = context;
    const Encoded encoded = encoder_encode(job->encoder, job->input, *whole);
    *whole = encoded.whole;
    return encoded.bytes;
}

bool store_add(Store *store, const FrameInput *input, Error *error) {
    FrameSummary summary = frame_summary_of(input->snapshot, &input->needs->selection);
    summary.role = (uint8_t)input->role;
    const NewFrame frame = {.summary = summary,
                            .steady_time = input->snapshot->now,
                            .calendar_time = input->snapshot->timestamp,
                            .encode = encode_input,
                            .context = &(InputToEncode){store->encoder, input}};
    return recording_writer_add(store->writer, &frame, error);
}

bool store_close(Store *store, Error *error) {
    if (!store)
        return true;
    const bool committed = recording_writer_close(store->writer, error);
    recording_reader_close(store->reader);
    encoder_close(store->encoder);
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

bool store_add(Store *store, const FrameInput *input, Error *error) {
    (void)store;
    (void)input;
    return sqlite_load(error) != NULL;
}

bool store_close(Store *store, Error *error) {
    (void)error;
    return store == NULL;
}

#endif
