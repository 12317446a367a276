/* Where configuration files live, and reading and replacing one with care for its owner. */
#pragma once

#include "config/ini.h"

enum { CONFIG_FILE_BYTES_MAX = 1 << 20 };

/* Returns `given`, else the value of `variable`, else `relative` in the XDG configuration
 * directory, or NULL if there is no home. The caller frees it. */
char *config_file_path(const char *given, const char *variable, const char *relative);

typedef enum { CONFIG_REQUIRED, CONFIG_OPTIONAL } ConfigPresence;

/* An optional file that is missing reads as empty, and so does /dev/null. */
bool config_file_read(const char *path, ConfigPresence presence, Ini *ini, Error *error);

typedef bool ConfigEdit(Ini *ini, const void *context, Error *error);

/* Reads the file, edits it and atomically replaces it, or the target of its link. Other pmutop
 * processes wait meanwhile. Missing directories are created. */
bool config_file_update(const char *path, ConfigEdit *edit, const void *context, Error *error);
