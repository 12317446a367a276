/* Brings htop 3's settings over. The htoprc is only ever read. */
#pragma once

#include "config/settings.h"

/* `given`, else $HTOPRC, else where htop keeps it. NULL if there is no home. */
char *htoprc_path(const char *given);

/* Changes `settings`, and adds a line to `left_out` for each thing that it could not bring. */
bool htoprc_import(const char *path, Settings *settings, StringList *left_out, Error *error);
