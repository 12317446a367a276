/* A gauge is what a meter shows for one interval, in a form that every style can draw. */
#pragma once

#include "table/row.h"

#include <stdio.h>

enum { SEGMENTS_MAX = TIME_IDLE, CURVES_MAX = 2, GAUGE_TEXT_MAX = 128 };

/* Formats into one of a gauge's texts. */
#define GAUGE_PRINT(text, ...) snprintf((text), GAUGE_TEXT_MAX, __VA_ARGS__)

/* Each colour is named after its main use. */
typedef enum {
    GAUGE_MAIN,
    GAUGE_LOW,
    GAUGE_SYSTEM,
    GAUGE_INTERRUPT,
    GAUGE_CACHE,
    GAUGE_STEAL
} GaugeColor;

typedef enum {
    SCALE_SHARE, /* From 0 to 1. The other scales go up to the highest value in sight. */
    SCALE_NUMBER,
    SCALE_BYTE_RATE,
} GaugeScale;

typedef struct {
    double share;
    GaugeColor color;
} GaugeSegment;

typedef struct {
    Value value;
    char caption[GAUGE_TEXT_MAX]; /* If it is empty, gauge_brief() is used. */
} GaugeCurve;

typedef struct {
    char label[16];         /* For the bar and the graph. */
    const char *long_label; /* For text. If it is NULL, `label` is used. */
    GaugeSegment segments[SEGMENTS_MAX];
    double iowait;              /* A share that the bar draws as dots, after the segments. */
    char brief[GAUGE_TEXT_MAX]; /* For the bar. If it is empty, `text` is used. */
    char text[GAUGE_TEXT_MAX];
    GaugeCurve curves[CURVES_MAX]; /* For the graph, which draws the second one downwards. */
    size_t curve_count;
    GaugeScale scale;
} Gauge;

/* What gauges are computed from. */
typedef struct {
    Context values;
    EventSet counted; /* The events that the table's columns asked for. */
    Scope scope;
    const Selection *selection; /* The processes that are watched; NULL if all are. */
    bool no_hardware_events;
    bool kernel_threads, cpus_from_one, cpu_frequency, cpu_ipc; /* The settings of those names. */
} GaugeContext;

static inline double share_of(double part, double whole) {
    return whole > 0 ? part / whole : 0;
}

/* Returns the place for the curve's caption. */
static inline char *gauge_add_curve(Gauge *gauge, Value value) {
    gauge->curves[gauge->curve_count].value = value;
    return gauge->curves[gauge->curve_count++].caption;
}

static inline const char *gauge_brief(const Gauge *gauge) {
    return *gauge->brief ? gauge->brief : gauge->text;
}
