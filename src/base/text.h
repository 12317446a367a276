/* UTF-8 text that another process chose: decoding it, measuring it and making it harmless. */
#pragma once

#include "base/buffer.h"

#include <stdbool.h>
#include <stdint.h>

enum { TEXT_REPLACEMENT = 0xFFFD };

/* Takes one character off the front of a non-empty string. A byte that is not UTF-8 gives U+FFFD.
 */
uint32_t text_next(const char **text);
void text_append(Buffer *out, uint32_t character);

/* C0, DEL, C1, line separators and the marks that reorder the text around them. */
bool text_is_control(uint32_t character);

/* Appends `text` as valid UTF-8, with U+FFFD for each control character. */
void text_clean(Buffer *out, const char *text);

/* Whether LC_CTYPE is a UTF-8 locale. */
bool text_locale_is_utf8(void);

/* Replaces a character that a terminal cannot show safely, and returns its width: 0, 1 or 2. */
int text_glyph(uint32_t *character, bool unicode);

/* The width of `text` after text_glyph(). */
int text_width(const char *text, bool unicode);

/* Appends `text` as text_glyph() shows it, and returns its width. */
int text_show(Buffer *out, const char *text, bool unicode);

/* Returns how many bytes fit in `room` cells: up to the last space if there is one, and at least
 * one character. */
size_t text_wrap(const char *text, int room, bool unicode);

bool text_starts_with(const char *text, const char *prefix);
bool text_ends_with(const char *text, const char *suffix);

/* The part of `path` after its last slash. musl lacks the GNU basename() that does this. */
const char *text_base_name(const char *path);
