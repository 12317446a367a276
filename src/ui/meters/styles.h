/* Draws a gauge as a bar, as text or in large digits. graph.h has the fourth style. */
#pragma once

#include "table/meters/gauge.h"
#include "ui/term/canvas.h"

typedef struct {
    char text[GAUGE_TEXT_MAX];
    bool whole;
} GaugeWords;

/* Drops parts from the end until the text fits, but keeps the first. Two spaces or an opening
 * bracket start a part. */
GaugeWords gauge_fit(const char *words, int room);

/* Each returns whether all of the gauge's text fitted. */
bool gauge_draw_bar(Pen pen, const Gauge *gauge);
bool gauge_draw_text(Pen pen, const Gauge *gauge);

/* Writes numbers as values and other words as labels. A word that does not fit is left out whole.
 */
bool gauge_write_words(Pen *pen, const char *words);

enum { LED_LINES = 3 };

/* Draws the brief text in large digits, or as plain text if there is no room for them. */
bool gauge_draw_led(Canvas *canvas, Rect area, const Gauge *gauge);
