/* Where reports go. */
#pragma once

#include "base/buffer.h"
#include "base/error.h"

typedef struct {
    int descriptor;      /* -1 if the file is replaced each time. */
    const char *name;    /* For messages. */
    char *replaced_path; /* The file that each write replaces; or NULL. */
    bool owned;          /* The descriptor was opened here, and is to be closed. */
    bool has_old_contents;
} Output;

/* With `path` NULL it is the descriptor `standard`. With `replace`, each write takes the place of a
 * regular file in one step. A file that exists keeps its contents for now. */
bool output_open(Output *output, const char *path, int standard, bool replace, Error *error);

/* Empties the file. Call it before the first write. */
bool output_discard_old_contents(Output *output, Error *error);

/* Writes `text` from the offset `*done`, and advances that. If the descriptor `interrupt` becomes
 * readable while the output is blocked, it returns true with the rest still unwritten. */
bool output_write(const Output *output, const Buffer *text, size_t *done, int interrupt,
                  Error *error);

bool output_close(Output *output, Error *error);

/* Sets `error` for a write that failed with the errno value `cause`. Returns false. */
bool output_fail(const Output *output, int cause, Error *error);
