/* Imports the screens of an htoprc: columns, sort orders and the tree view. */
#pragma once

#include "config/ini.h"
#include "config/settings.h"

/* Whether htoprc_apply_screens() deals with this key. */
bool htoprc_is_screen_key(const char *key);
void htoprc_apply_screens(const Ini *ini, Settings *settings, StringList *left_out);

/* Adds a line to `left_out`, once, and only up to a limit. */
void htoprc_leave_out(StringList *left_out, const char *format, ...)
    __attribute__((format(printf, 2, 3)));
