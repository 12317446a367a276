/* A line on standard error that says how far a comparison is, if that is a terminal. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

typedef struct {
    const char *phase;
    size_t total; /* Rounds; 0 if that is not known. */
    double started, shown_at;
} ProgressLine;

ProgressLine progress_start(const char *phase, size_t total);
/* Call it between runs. It writes at most ten times a second. */
void progress_show(ProgressLine *progress, size_t done);
void progress_clear(void);
