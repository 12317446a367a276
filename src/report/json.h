/* JSON's scalar values. */
#pragma once

#include "base/buffer.h"

/* Quoted, with control characters escaped and U+FFFD for bytes that are not UTF-8. */
void json_string(Buffer *out, const char *text);
