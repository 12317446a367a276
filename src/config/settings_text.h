/* The settings as the text of their file, with no I/O. docs/settings.md gives the format. */
#pragma once

#include "config/ini.h"
#include "config/settings.h"

#define SETTINGS_SECTION "pmutop"

enum { SETTINGS_VERSION = 1, SETTINGS_WARNINGS_MAX = 20 };

extern const char *const settings_meter_keys[HEADER_COLUMNS_MAX];

/* The built-in third column applies only if the file sets neither of the first two. */
enum { SETTINGS_THIRD_COLUMN = 2 };

/* Reads `NAME` or `NAME:STYLE`. */
bool settings_parse_meter(const char *word, Meter *meter);

/* Replaces `settings` with the built-in ones as the document changes them, or fails and leaves them
 * alone. Messages start with `origin` and the line. `warnings` may be NULL. */
bool settings_read(const Ini *ini, const char *origin, Settings *settings, StringList *warnings,
                   Error *error);

/* Edits the document by what differs between `before` and `after`, which hold no transient screen.
 * Fails for a broken document, and where the result would be one. */
bool settings_write(Ini *ini, const char *origin, const Settings *before, const Settings *after,
                    Error *error);
