#include "base/gzip.h"

#include <stdlib.h>

#if HAVE_ZLIB

#include "base/library.h"

#include <zlib.h>

#define ZLIB_CALLS(CALL) CALL(deflateInit2_) CALL(deflateBound) CALL(deflate) CALL(deflateEnd)

enum { GZIP_WINDOW_BITS = 15 + 16, MEMORY_LEVEL = 8 }; /* The 16 asks for gzip's header. */

static struct { ZLIB_CALLS(LIBRARY_MEMBER) } zlib, *const calls = &zlib;

bool gzip_load(Error *error) {
    void *library = dlopen("libz.so.1", RTLD_NOW | RTLD_LOCAL);
    const bool bound = library ZLIB_CALLS(LIBRARY_BIND);
    return bound ||
           error_set(error,
                     "pprof files need zlib: install zlib1g (Debian, Ubuntu) or zlib (Fedora)");
}

/* With room for deflateBound() bytes, zlib can fail only for lack of memory. */
void gzip_add(Buffer *out, const Buffer *plain) {
    z_stream stream = {.next_in = (Bytef *)plain->data, .avail_in = (uInt)plain->length};
    if (calls->deflateInit2_(&stream, Z_DEFAULT_COMPRESSION, Z_DEFLATED, GZIP_WINDOW_BITS,
                             MEMORY_LEVEL, Z_DEFAULT_STRATEGY, ZLIB_VERSION,
                             (int)sizeof stream) != Z_OK)
        abort();
    stream.avail_out = (uInt)calls->deflateBound(&stream, stream.avail_in);
    stream.next_out = (Bytef *)buffer_room(out, stream.avail_out);
    calls->deflate(&stream, Z_FINISH);
    buffer_truncate(out, out->length + stream.total_out);
    calls->deflateEnd(&stream);
}

#else

bool gzip_load(Error *error) {
    return error_set(error, "this build has no zlib, which pprof files need: install its headers "
                            "(zlib1g-dev or zlib-devel) and build again");
}

void gzip_add(Buffer *out, const Buffer *plain) {
    (void)out;
    (void)plain;
    abort();
}

#endif
