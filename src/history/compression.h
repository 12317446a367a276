/* Compressing frames with zstd, which is loaded on first use. */
#pragma once

#include "base/buffer.h"
#include "base/error.h"

typedef struct Compression Compression;

typedef enum {
    COMPRESS_FOR_FILE,   /* With a checksum. */
    COMPRESS_FOR_MEMORY, /* With small tables. */
} CompressionUse;

/* NULL if there is no zstd, and then the error says what to install. */
Compression *compression_open(CompressionUse use, Error *error);
void compression_close(Compression *zstd);

/* Both replace what `out` holds. A frame over FRAME_BYTES_MAX fails, and so does a damaged one,
 * which leaves `out` empty. */
bool compression_compress(Compression *zstd, const Buffer *frame, Buffer *out);
bool compression_decompress(Compression *zstd, const void *bytes, size_t size, Buffer *out);
