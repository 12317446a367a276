/* Loads and saves the settings, keeping the user's comments and whatever this release does not
 * know. */
#pragma once

#include "config/settings.h"

/* `given` (from --config, or NULL), else $PMUTOPRC, else the XDG place. NULL if there is no home.
 */
char *settings_file_path(const char *given);

/* Applies the file to built-in settings. A missing file is no error. For a broken one the error
 * gives its name and line, and `settings` is left as it was. */
bool settings_file_load(const char *path, Settings *settings, StringList *warnings, Error *error);

/* Writes only what differs between `before` and `after` into the file as it is now, so that values
 * from the command line, which are in both, are never saved. It does not touch a file that is
 * broken, read-only or another user's. On success it updates each `saved_name` in `after`. */
bool settings_file_save(const char *path, const Settings *before, Settings *after, Error *error);
