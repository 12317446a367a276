#include "config/htoprc_header.h"

#include "base/alloc.h"
#include "config/htoprc_screens.h"

#include <stdlib.h>
#include <string.h>
#include <strings.h>

/* htop numbers them from 1. */
static const MeterStyle htop_modes[] = {METER_BAR, METER_TEXT, METER_GRAPH, METER_LED};

/* The first two rows are from before 3.1. */
static const struct {
    const char *names, *modes;
    size_t column;
} htop_columns[] = {
    {"left_meters", "left_meter_modes", 0},         {"right_meters", "right_meter_modes", 1},
    {"column_meters_0", "column_meter_modes_0", 0}, {"column_meters_1", "column_meter_modes_1", 1},
    {"column_meters_2", "column_meter_modes_2", 2}, {"column_meters_3", "column_meter_modes_3", 3},
};

static const IniLine *find_entry(const Ini *ini, const char *key) {
    for (size_t i = ini->count; i-- > 0;)
        if (ini->lines[i].kind == INI_ENTRY && strcasecmp(ini->lines[i].name, key) == 0)
            return &ini->lines[i];
    return NULL;
}

static const Meter *find_meter(const MeterList *columns, MeterKind kind, const MeterStyle *style) {
    for (size_t column = 0; column < HEADER_COLUMNS_MAX; column++) {
        for (size_t i = 0; i < columns[column].count; i++) {
            const Meter *meter = &columns[column].items[i];
            if (meter->kind == kind && (!style || meter->style == *style))
                return meter;
        }
    }
    return NULL;
}

/* Adds the meter unless it is there already, since several of htop's can map to one of ours.
 * Returns false if the column is full. */
static bool add_meter(MeterList *columns, size_t column, Meter meter) {
    if (strcmp(meter_table[meter.kind].key, "blank") != 0 &&
        find_meter(columns, meter.kind, meter.kind == METER_CPUS ? NULL : &meter.style))
        return true;
    if (columns[column].count == METERS_MAX)
        return false;
    columns[column].items[columns[column].count++] = meter;
    return true;
}

/* Returns meter_table_count for a meter that pmutop lacks. The digits at the end of htop's name
 * only pick a CPU or a layout of the CPUs, and are ignored. */
static MeterKind kind_of(const char *name) {
    const size_t length = strcspn(name, "0123456789");
    for (MeterKind kind = 0; kind < meter_table_count; kind++) {
        for (const char *word = meter_table[kind].htop_names; word && *word;) {
            const size_t word_length = strcspn(word, " ");
            if (word_length == length && strncasecmp(name, word, length) == 0)
                return kind;
            word += word_length + strspn(word + word_length, " ");
        }
    }
    return meter_table_count;
}

static void import_meter(MeterList *columns, size_t column, const char *name, long mode,
                         StringList *left_out) {
    const MeterKind kind = kind_of(name);
    if (kind == meter_table_count) {
        /* "!" stands for an empty column. */
        if (strcmp(name, "!") != 0)
            htoprc_leave_out(left_out, "meter %.80s", name);
        return;
    }
    MeterStyle style = mode >= 1 && mode <= (long)LENGTH(htop_modes)
                           ? htop_modes[mode - 1]
                           : meter_table[kind].initial_style;
    if (!meter_has_style(kind, style)) {
        htoprc_leave_out(left_out, "the %s style of meter %.80s", meter_style_names[style], name);
        style = METER_TEXT;
    }
    if (!add_meter(columns, column, (Meter){kind, style}))
        htoprc_leave_out(left_out, "meter %.80s: a column holds at most %d", name, METERS_MAX);
}

void htoprc_apply_header(const Ini *ini, Settings *settings, StringList *left_out) {
    MeterList columns[HEADER_COLUMNS_MAX] = {0};
    bool found = false;
    for (size_t row = 0; row < LENGTH(htop_columns); row++) {
        const IniLine *names_line = find_entry(ini, htop_columns[row].names);
        const IniLine *modes_line = find_entry(ini, htop_columns[row].modes);
        found |= names_line != NULL;
        StringList names = {0}, modes = {0};
        string_list_split(&names, names_line ? names_line->value : "");
        string_list_split(&modes, modes_line ? modes_line->value : "");
        for (size_t i = 0; i < names.count; i++)
            import_meter(columns, htop_columns[row].column, names.items[i],
                         i < modes.count ? strtol(modes.items[i], NULL, 10) : 0, left_out);
        string_list_free(&names);
        string_list_free(&modes);
    }
    if (!found)
        return;
    int percents[HEADER_COLUMNS_MAX];
    const bool single =
        header_layout_widths(settings->options[OPTION_HEADER_LAYOUT], percents) == 1;
    if (find_meter(settings->meters, METER_COUNTERS, NULL))
        add_meter(columns, single ? 0 : 1, (Meter){METER_COUNTERS, METER_TEXT});
    memcpy(settings->meters, columns, sizeof columns);
}

bool htoprc_is_header_key(const char *key) {
    for (size_t i = 0; i < LENGTH(htop_columns); i++)
        if (strcasecmp(key, htop_columns[i].names) == 0 ||
            strcasecmp(key, htop_columns[i].modes) == 0)
            return true;
    return false;
}
