/* Imports the meters of an htoprc. */
#pragma once

#include "config/ini.h"
#include "config/settings.h"

/* Whether htoprc_apply_header() deals with this key. */
bool htoprc_is_header_key(const char *key);
void htoprc_apply_header(const Ini *ini, Settings *settings, StringList *left_out);
