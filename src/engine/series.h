/* Numbers over time for the header's graphs, computed from the history of intervals.
 *
 * A SeriesCache holds what the caller's function returned for each interval, so that a refresh adds
 * one point and a step in time moves a cursor. It reads the history only for points that it lacks.
 * With history turned off, it has the intervals that it has seen. */
#pragma once

#include "base/map.h"
#include "engine/engine.h"

enum { SERIES_POINTS = 720, SERIES_DRAWN_MAX = 512, SERIES_VALUES = 2 };

/* NAN where a value is missing. */
typedef struct {
    float values[SERIES_VALUES];
} SeriesPoint;

/* Consecutive points of several series. Point n is at index n % SERIES_POINTS of each array. */
typedef struct {
    Map series;        /* From the caller's key to an array of SeriesPoint. */
    double *positions; /* Where each point is in time: the steady clock, or a frame's number. */
    uint64_t count;    /* The points that were ever added. */
    uint64_t end;      /* The shown interval is point `end - 1`. */
} SeriesWindow;

/* Zero-initialise it. */
typedef struct {
    SeriesWindow live;     /* Up to the present. */
    SeriesWindow past;     /* Around the shown time, if `live` does not cover that. */
    struct Replay *reader; /* It stands at the last point of `past`. */
    bool past_is_whole;    /* `past` starts where the history does. */
    uint64_t subject;
} SeriesCache;

typedef struct {
    /* Calls series_put() for each series, with its values in one interval. */
    void (*measure)(const void *argument, const Context *interval, SeriesWindow *window);
    const void *argument;
    uint64_t subject;     /* Not 0. It must change whenever `measure` puts other series. */
    size_t points;        /* How many are drawn; at most SERIES_DRAWN_MAX. */
    bool reads_processes; /* If not, intervals from history come without them, which is faster. */
} SeriesRequest;

/* Brings the cache up to the shown interval. Call it after each refresh and each move in time. */
void engine_series(Engine *engine, SeriesCache *cache, const SeriesRequest *request);
/* Call it before closing the engine. The cache can be used again. */
void series_free(SeriesCache *cache);

void series_put(SeriesWindow *window, uint64_t key, SeriesPoint point);

/* One series, up to the shown interval. */
typedef struct {
    const SeriesPoint *points;
    uint64_t end;
    size_t count;
} Series;

/* It is empty for an unknown key. */
Series series_get(const SeriesCache *cache, uint64_t key);

/* The point `age` intervals before the shown one. `age` must be less than the count. */
static inline SeriesPoint series_point(Series series, size_t age) {
    return series.points[(series.end - 1 - age) % SERIES_POINTS];
}
