/* Where reports go. */
#pragma once

#include "base/buffer.h"
#include "base/error.h"

typedef struct {
    int descriptor; /* -1 if the file is replaced each time. */
    const char *name;
    char *replaced;
    bool owned, has_old_contents;
} Output;

/* With `path` NULL it is the descriptor `standard`. With `replace`, each write takes the place of a
 * regular file in one step. A file that exists keeps its contents for now. */
bool output_open(Output *output, const char *path, int standard, bool replace, Error *error);

/* Empties the file. Call it before the first write. */
bool output_discard_old_contents(Output *output, Error *error);

/* Writes from `*done` on. Where the reader is slow it returns early, with `*done` short of the
 * length, as soon as the descriptor `interrupt` is readable. */
bool output_write(const Output *output, const Buffer *text, size_t *done, int interrupt,
                  Error *error);

bool output_close(Output *output, Error *error);

/* Describes an errno value of writing. Returns false. */
bool output_fail(const Output *output, int cause, Error *error);
