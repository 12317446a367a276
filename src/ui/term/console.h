/* The Linux console takes UTF-8, but its fonts have little more than code page 437. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

/* Whether this value of TERM, which may be NULL, names the console. */
bool console_is_named(const char *terminal);

/* A character that the console has, in place of one that pmutop draws with and the console lacks.
 * Any other character is returned as it is. */
uint32_t console_character(uint32_t character);
