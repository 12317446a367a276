#include "history/compression.h"

#if HAVE_ZSTD

#include "base/alloc.h"
#include "base/library.h"
#include "history/schema.h"

#include <stdlib.h>
#include <zstd.h>

/* clang-format off */
#define ZSTD_CALLS(CALL) \
    CALL(ZSTD_createCCtx) CALL(ZSTD_freeCCtx) CALL(ZSTD_CCtx_setParameter) \
    CALL(ZSTD_compress2) CALL(ZSTD_compressBound) CALL(ZSTD_createDCtx) \
    CALL(ZSTD_freeDCtx) CALL(ZSTD_decompressDCtx) CALL(ZSTD_getFrameContentSize) \
    CALL(ZSTD_isError)
/* clang-format on */

enum { SMALL_WINDOW_LOG = 14 };

struct Compression {
    ZSTD_CALLS(LIBRARY_MEMBER)
    ZSTD_CCtx *compressor;
    ZSTD_DCtx *decompressor;
};

Compression *compression_open(CompressionUse use, Error *error) {
    Compression *calls = alloc_array(1, sizeof *calls);
    void *library = dlopen("libzstd.so.1", RTLD_NOW | RTLD_LOCAL);
    const bool bound = library ZSTD_CALLS(LIBRARY_BIND);
    if (!bound) {
        free(calls);
        error_set(error,
                  "recordings need zstd: install libzstd1 (Debian, Ubuntu) or libzstd (Fedora)");
        return NULL;
    }
    calls->compressor = calls->ZSTD_createCCtx();
    calls->decompressor = calls->ZSTD_createDCtx();
    if (use == COMPRESS_FOR_FILE) {
        calls->ZSTD_CCtx_setParameter(calls->compressor, ZSTD_c_checksumFlag, 1);
    } else {
        calls->ZSTD_CCtx_setParameter(calls->compressor, ZSTD_c_compressionLevel, 1);
        calls->ZSTD_CCtx_setParameter(calls->compressor, ZSTD_c_windowLog, SMALL_WINDOW_LOG);
    }
    return calls;
}

void compression_close(Compression *zstd) {
    if (!zstd)
        return;
    zstd->ZSTD_freeCCtx(zstd->compressor);
    zstd->ZSTD_freeDCtx(zstd->decompressor);
    free(zstd);
}

static bool take_result(const Compression *zstd, size_t result, Buffer *out) {
    const bool failed = zstd->ZSTD_isError(result);
    buffer_truncate(out, failed ? 0 : result);
    return !failed;
}

bool compression_compress(Compression *zstd, const Buffer *frame, Buffer *out) {
    const size_t room = zstd->ZSTD_compressBound(frame->length);
    buffer_truncate(out, 0);
    return frame->length <= FRAME_BYTES_MAX &&
           take_result(zstd,
                       zstd->ZSTD_compress2(zstd->compressor, buffer_room(out, room), room,
                                            frame->data, frame->length),
                       out);
}

bool compression_decompress(Compression *zstd, const void *bytes, size_t size, Buffer *out) {
    const unsigned long long length = zstd->ZSTD_getFrameContentSize(bytes, size);
    buffer_truncate(out, 0);
    return length <= FRAME_BYTES_MAX &&
           take_result(zstd,
                       zstd->ZSTD_decompressDCtx(zstd->decompressor,
                                                 buffer_room(out, (size_t)length), (size_t)length,
                                                 bytes, size),
                       out);
}

#else

Compression *compression_open(CompressionUse use, Error *error) {
    (void)use;
    error_set(error, "this build has no zstd");
    return NULL;
}

void compression_close(Compression *zstd) {
    (void)zstd;
}

bool compression_compress(Compression *zstd, const Buffer *frame, Buffer *out) {
    (void)zstd;
    (void)frame;
    (void)out;
    return false;
}

bool compression_decompress(Compression *zstd, const void *bytes, size_t size, Buffer *out) {
    (void)zstd;
    (void)bytes;
    (void)size;
    (void)out;
    return false;
}

#endif
