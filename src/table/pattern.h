/* The regular expressions of conditions: POSIX extended ones, of a bounded size. */
#pragma once

#include "base/error.h"

typedef struct Pattern Pattern;

/* NULL if the text is not valid, or would take too much memory or time. */
Pattern *pattern_compile(const char *text, Error *error);
/* Whether it matches anywhere in `text`. */
bool pattern_matches(const Pattern *pattern, const char *text);
/* It accepts NULL. */
void pattern_free(Pattern *pattern);
