/* A kind of meter is one row of meter_table. The settings file, Setup, the import from htop and the
 * header all read that row. */
#pragma once

#include "table/meters/gauge.h"

/* An index into meter_table. Only the rows that other code refers to have a name. */
typedef uint32_t MeterKind;
enum {
    METER_CPUS,
    METER_CPU_AVERAGE,
    METER_MEMORY,
    METER_SWAP,
    METER_MEMORY_SWAP,
    METER_TASKS,
    METER_LOAD,
    METER_UPTIME,
    METER_COUNTERS,
    METER_DISK,
    METER_NETWORK,
    METER_PRESSURE,
};

/* Text comes first, so that it is the default in meter_table. Setup cycles in this order. */
typedef enum { METER_TEXT, METER_GRAPH, METER_LED, METER_BAR, METER_STYLE_COUNT } MeterStyle;

typedef struct MeterClass MeterClass;

struct MeterClass {
    const char *key;                /* Its name in the settings file. */
    const char *title;              /* Its name in Setup. */
    const char *label, *long_label; /* As in Gauge. */
    /* Sets the rest of the gauge. NULL for a blank line, and for a meter that is made of others. */
    void (*fill)(const MeterClass *meter, const GaugeContext *context, Gauge *gauge);
    Facets facets; /* What must be read for it. */
    /* For a `fill` that several meters share: the first figure, and a word or colour to show. */
    FigureId figure;
    const char *word;
    GaugeColor color;
    MeterStyle initial_style;
    unsigned lacking_styles; /* Bit i stands for style i. */
    const char *htop_names;  /* The meters of htop that it replaces, separated by spaces. */
};

extern const MeterClass meter_table[];
extern const MeterKind meter_table_count;
extern const char *const meter_style_names[METER_STYLE_COUNT];

static inline bool meter_has_style(MeterKind kind, MeterStyle style) {
    return !(meter_table[kind].lacking_styles >> style & 1);
}

Gauge meter_gauge(MeterKind kind, const GaugeContext *context);
