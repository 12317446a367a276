#include "config/htoprc.h"

#include "base/alloc.h"
#include "base/number.h"
#include "config/config_file.h"
#include "config/htoprc_screens.h"

#include <stdlib.h>
#include <string.h>
#include <strings.h>

static const struct {
    const char *key;
    OptionId option;
    bool inverted;
} flags[] = {
    {"hide_kernel_threads", OPTION_KERNEL_THREADS, true},
    {"hide_userland_threads", OPTION_USER_THREADS, true},
    {"shadow_other_users", OPTION_DIM_OTHER_USERS, false},
    {"show_program_path", OPTION_FULL_PATHS, false},
    {"highlight_base_name", OPTION_HIGHLIGHT_PROGRAM, false},
    {"highlight_changes", OPTION_HIGHLIGHT_CHANGES, false},
    {"cpu_count_from_one", OPTION_CPUS_FROM_ONE, false},
    {"cpu_count_from_zero", OPTION_CPUS_FROM_ONE, true},
    {"enable_mouse", OPTION_MOUSE, false},
};

/* An option that pmutop lacks is only worth a line if the user chose it. These are htop's defaults
 * other than 0; NULL is for a key that is no choice. */
static const struct {
    const char *key, *value;
} defaults[] = {
    {"htop_version", NULL},         {"config_reader_min_version", NULL},
    {"highlight_deleted_exe", "1"}, {"highlight_megabytes", "1"},
    {"highlight_threads", "1"},     {"highlight_changes_delay_secs", "5"},
    {"find_comm_in_cmdline", "1"},  {"strip_exe_from_cmdline", "1"},
    {"header_margin", "1"},         {"screen_tabs", "1"},
    {"show_cpu_usage", "1"},        {"sticky_follow", "1"},
    {"show_cached_memory", "1"},    {"header_layout", "two_50_50"},
};

/* In the order of htop's numbers. Its later schemes are all for a dark background. */
static const ColorScheme schemes[] = {COLORS_DARK, COLORS_MONOCHROME, COLORS_LIGHT, COLORS_LIGHT};

static const struct {
    const char *name;
    MeterKind kind;
} meters[] = {
    {"AllCPUs", METER_CPUS},      {"LeftCPUs", METER_CPUS},   {"RightCPUs", METER_CPUS},
    {"CPU", METER_CPU_AVERAGE},   {"Memory", METER_MEMORY},   {"Swap", METER_SWAP},
    {"MemorySwap", METER_MEMORY}, {"MemorySwap", METER_SWAP}, {"Tasks", METER_TASKS},
    {"LoadAverage", METER_LOAD},  {"Load", METER_LOAD},       {"Uptime", METER_UPTIME},
};

/* The first two rows are from before 3.1. Columns after the first share the right half. */
static const struct {
    const char *names, *modes;
    size_t side;
} header_columns[] = {
    {"left_meters", "left_meter_modes", 0},         {"right_meters", "right_meter_modes", 1},
    {"column_meters_0", "column_meter_modes_0", 0}, {"column_meters_1", "column_meter_modes_1", 1},
    {"column_meters_2", "column_meter_modes_2", 1}, {"column_meters_3", "column_meter_modes_3", 1},
};

typedef enum { MODE_BAR = 1, MODE_TEXT, MODE_GRAPH, MODE_LED } TheirMode;

char *htoprc_path(const char *given) {
    return config_file_path(given, "HTOPRC", "htop/htoprc");
}

static const char *find_value(const Ini *ini, const char *key) {
    for (size_t i = ini->count; i-- > 0;)
        if (ini->lines[i].kind == INI_ENTRY && strcasecmp(ini->lines[i].name, key) == 0)
            return ini->lines[i].value;
    return NULL;
}

static bool has_meter(const MeterList sides[2], MeterKind kind) {
    for (size_t side = 0; side < 2; side++)
        for (size_t i = 0; i < sides[side].count; i++)
            if (sides[side].items[i].kind == kind)
                return true;
    return false;
}

/* One meter of a kind is enough: ours for CPUs stands for both of htop's halves. */
static void add_meter(MeterList sides[2], size_t side, Meter meter) {
    if (!has_meter(sides, meter.kind))
        sides[side].items[sides[side].count++] = meter;
}

static void import_meter(MeterList sides[2], size_t side, const char *name, long mode,
                         StringList *left_out) {
    /* AllCPUs2, AllCPUs4 and so on differ only in their layout. */
    const size_t length = strcspn(name, "248");
    bool known = false;
    for (size_t i = 0; i < LENGTH(meters); i++) {
        if (strlen(meters[i].name) != length || strncasecmp(name, meters[i].name, length) != 0)
            continue;
        known = true;
        Meter meter = {meters[i].kind, meter_table[meters[i].kind].initial_style};
        if (mode >= MODE_BAR && mode <= MODE_LED)
            meter.style = mode == MODE_BAR || mode == MODE_GRAPH ? METER_BAR : METER_TEXT;
        add_meter(sides, side, meter);
    }
    /* "!" stands for an empty column. */
    if (!known && strcmp(name, "!") != 0)
        htoprc_leave_out(left_out, "meter %.80s", name);
    else if (mode == MODE_GRAPH || mode == MODE_LED)
        htoprc_leave_out(left_out, "the %s style of meter %.80s",
                         mode == MODE_GRAPH ? "graph" : "LED", name);
}

static void import_header(const Ini *ini, Settings *settings, StringList *left_out) {
    MeterList sides[2] = {0};
    bool found = false;
    for (size_t column = 0; column < LENGTH(header_columns); column++) {
        const char *names_text = find_value(ini, header_columns[column].names);
        const char *modes_text = find_value(ini, header_columns[column].modes);
        found = found || names_text;
        StringList names = {0}, modes = {0};
        string_list_split(&names, names_text ? names_text : "");
        string_list_split(&modes, modes_text ? modes_text : "");
        for (size_t i = 0; i < names.count; i++)
            import_meter(sides, header_columns[column].side, names.items[i],
                         i < modes.count ? strtol(modes.items[i], NULL, 10) : 0, left_out);
        string_list_free(&names);
        string_list_free(&modes);
    }
    if (!found)
        return;
    if (has_meter(settings->meters, METER_COUNTERS))
        add_meter(sides, 1, (Meter){METER_COUNTERS, METER_TEXT});
    memcpy(settings->meters, sides, sizeof sides);
}

static bool is_header_key(const char *key) {
    for (size_t i = 0; i < LENGTH(header_columns); i++)
        if (strcasecmp(key, header_columns[i].names) == 0 ||
            strcasecmp(key, header_columns[i].modes) == 0)
            return true;
    return false;
}

static bool is_default(const IniLine *line) {
    for (size_t i = 0; i < LENGTH(defaults); i++)
        if (strcasecmp(line->name, defaults[i].key) == 0)
            return !defaults[i].value || strcasecmp(line->value, defaults[i].value) == 0;
    return strcmp(line->value, "0") == 0;
}

/* False if something of the line is lost. */
static bool import_option(const IniLine *line, int32_t options[OPTION_COUNT]) {
    Error ignored;
    for (size_t i = 0; i < LENGTH(flags); i++) {
        if (strcasecmp(line->name, flags[i].key) != 0)
            continue;
        bool flag;
        if (!option_parse_flag(line->value, &flag, &ignored))
            return false;
        options[flags[i].option] = flag != flags[i].inverted;
        return true;
    }
    if (strcasecmp(line->name, "delay") == 0)
        return option_parse(OPTION_DELAY, line->value, &options[OPTION_DELAY], &ignored);
    if (strcasecmp(line->name, "color_scheme") != 0)
        return htoprc_is_screen_key(line->name) || is_header_key(line->name) || is_default(line);
    int64_t scheme = 0;
    const bool known = number_parse(line->value, 0, LENGTH(schemes) - 1, &scheme, &ignored);
    options[OPTION_COLORS] = (int32_t)schemes[scheme];
    return known;
}

static bool is_htoprc(const Ini *ini) {
    for (size_t i = 0; i < ini->count; i++)
        if (ini->lines[i].kind == INI_ENTRY && htoprc_is_screen_key(ini->lines[i].name))
            return true;
    return find_value(ini, "htop_version") != NULL;
}

bool htoprc_apply(const Ini *ini, Settings *settings, StringList *left_out, Error *error) {
    if (!is_htoprc(ini))
        return error_set(error, "it is not an htoprc: it has no htop_version, fields or screen");
    htoprc_apply_screens(ini, settings, left_out);
    import_header(ini, settings, left_out);
    for (size_t i = 0; i < ini->count; i++) {
        const IniLine *line = &ini->lines[i];
        if (line->kind == INI_ENTRY && !import_option(line, settings->options))
            htoprc_leave_out(left_out, "option %.80s=%.80s", line->name, line->value);
        else if (line->kind != INI_ENTRY && line->kind != INI_COMMENT)
            htoprc_leave_out(left_out, "line %zu, which is not KEY=VALUE", i + 1);
    }
    return true;
}

bool htoprc_import(const char *path, Settings *settings, StringList *left_out, Error *error) {
    Ini ini = {0};
    const bool succeeded = config_file_read(path, CONFIG_REQUIRED, &ini, error) &&
                           (htoprc_apply(&ini, settings, left_out, error) ||
                            error_set(error, "cannot import %.400s: %s", path, error->message));
    ini_free(&ini);
    return succeeded;
}
