/* A message for the user, filled in by the function that failed. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

typedef struct {
    char message[1024]; /* Lower case, with no program name and no final newline. */
} Error;

/* Returns false, so that a failing function can `return error_set(...)`. The arguments may include
 * the old message. */
bool error_set(Error *error, const char *format, ...) __attribute__((format(printf, 2, 3)));

/* Describes a fault at a byte offset of `input`, as "at position N of 'INPUT': PROBLEM". Returns
 * false. */
bool error_at(Error *error, const char *input, size_t offset, const char *format, ...)
    __attribute__((format(printf, 4, 5)));

/* Writes "pmutop: MESSAGE" to standard error, with control characters replaced. An empty message
 * prints nothing. */
void error_print(const char *message);
