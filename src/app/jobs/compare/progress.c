#include "app/jobs/compare/progress.h"

#include "base/clock.h"
#include "table/format.h"

#include <stdio.h>
#include <unistd.h>

enum { BAR_WIDTH = 20, LINE_WIDTH = 74 };

static const double redraw_seconds = 0.1;

/* A job in the background must not write over what the user is doing. */
static bool is_watched(void) {
    return tcgetpgrp(STDERR_FILENO) == getpgrp();
}

ProgressLine progress_start(const char *phase, size_t total) {
    return (ProgressLine){.phase = phase, .total = total, .started = clock_steady()};
}

void progress_show(ProgressLine *progress, size_t done) {
    const double now = clock_steady();
    if (now - progress->shown_at < redraw_seconds)
        return;
    progress->shown_at = now;
    if (!is_watched())
        return;
    Buffer line = {0};
    buffer_add(&line, progress->phase);
    if (progress->total) {
        const size_t filled = BAR_WIDTH * done / progress->total;
        buffer_add(&line, " [");
        buffer_repeat(&line, '#', filled);
        buffer_repeat(&line, '.', BAR_WIDTH - filled);
        buffer_format(&line, "] %zu of %zu", done, progress->total);
    }
    if (progress->total && done)
        buffer_format(
            &line, ", %s left",
            format_span((now - progress->started) * (double)(progress->total - done) / (double)done)
                .text);
    fprintf(stderr, "\r%-*s", LINE_WIDTH, line.data);
    buffer_free(&line);
}

void progress_clear(void) {
    /* The terminal may have echoed ^C after the line. */
    if (is_watched())
        fprintf(stderr, "\r%*s\r", LINE_WIDTH + 4, "");
}
