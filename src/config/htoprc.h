/* Imports htop 3's settings. The htoprc is never written. */
#pragma once

#include "config/ini.h"
#include "config/settings.h"

/* `given`, else $HTOPRC, else where htop keeps it. NULL if there is no home. */
char *htoprc_path(const char *given);

/* Changes `settings`, and adds a line to `left_out` for each thing that it could not import. */
bool htoprc_import(const char *path, Settings *settings, StringList *left_out, Error *error);

/* The same without I/O. Fails, and changes nothing, if the document is no htoprc. */
bool htoprc_apply(const Ini *ini, Settings *settings, StringList *left_out, Error *error);
