/* Writing gzip with zlib, which is loaded on first use. */
#pragma once

#include "base/buffer.h"
#include "base/error.h"

/* If there is no zlib, the error says what to install. */
bool gzip_load(Error *error);
/* Appends `plain`, compressed. gzip_load() must have succeeded. */
void gzip_add(Buffer *out, const Buffer *plain);
