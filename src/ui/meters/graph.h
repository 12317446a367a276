/* A gauge's past, and its picture: in braille, two refreshes to a cell, or else in ASCII. */
#pragma once

#include "ui/meters/styles.h"

enum {
    GRAPH_POINTS_MAX = 512,
    GRAPH_LINES_MAX = 4,
    GRAPH_RATE_TOP_MIN = 10 * 1024, /* So that a trickle does not look like a flood. */
};

typedef struct {
    double time;              /* Seconds since 1970. */
    float values[CURVES_MAX]; /* NAN where one was missing. */
} GraphPoint;

/* Zero-initialise it. */
typedef struct {
    GraphPoint points[GRAPH_POINTS_MAX]; /* A ring. */
    size_t first, count;
} Graph;

/* Adds the interval that ends at `time`, unless it is there, and drops what is later. Time that was
 * not seen leaves a gap. */
void graph_add(Graph *graph, double time, double interval, const Gauge *gauge);

/* The highest sum of the curves. */
double graph_peak(const Graph *graph);

/* Up to `time`, with that at the right. `graph` may be NULL. */
void graph_draw(Canvas *canvas, Rect area, const Gauge *gauge, const Graph *graph, double time);
