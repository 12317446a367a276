/* The pieces of JSON that several reports write. */
#pragma once

#include "base/buffer.h"
#include "model/value.h"

/* Quoted, with control characters escaped and U+FFFD for bytes that are not UTF-8. */
void json_string(Buffer *out, const char *text);

/* These append a comma and a member of an object, or nothing if there is no text or no note. */
void json_text_member(Buffer *out, const char *key, const char *text);
void json_notes_member(Buffer *out, Notes notes);
