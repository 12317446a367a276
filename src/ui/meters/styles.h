/* Draws a gauge as a bar, as text or in large digits. graph.h has the fourth style. */
#pragma once

#include "table/meters/gauge.h"
#include "ui/term/canvas.h"

typedef struct {
    char text[GAUGE_TEXT_MAX];
    bool whole;
} GaugeWords;

/* Drops parts from the end, all but the first, until the rest fits. Two spaces or a bracket start a
 * part. */
GaugeWords gauge_fit(const char *words, int room);

/* Each returns whether all of the figure or text fitted. */
bool gauge_draw_bar(Pen pen, const Gauge *gauge);
bool gauge_draw_text(Pen pen, const Gauge *gauge);

/* Words are labels, and what has a digit is a value. A word that does not fit is left out whole. */
bool gauge_write_words(Pen *pen, const char *words);

enum { LED_LINES = 3 };

/* The figure in large digits; as text if there is no room for that. */
bool gauge_draw_led(Canvas *canvas, Rect area, const Gauge *gauge);
