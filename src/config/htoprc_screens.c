#include "config/htoprc_screens.h"

#include "base/alloc.h"
#include "base/number.h"
#include "base/text.h"
#include "table/column.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

enum { LEFT_OUT_MAX = 200 };

static const char screen_prefix[] = "screen:";
static const char clash_suffix[] = " (htop)";
static const char *const counter_screens[] = {"Bottleneck", "Waits",  "Counters",
                                              "L1D",        "Kernel", "Limits"};

/* Before 3.2 htop had one screen, and wrote its columns as these numbers. */
/* clang-format off */
static const char *const numbered_fields[] = {
    [0] = "PID", [1] = "COMMAND", [2] = "STATE", [3] = "PPID", [4] = "PGRP", [5] = "SESSION",
    [6] = "TTY", [7] = "TPGID", [9] = "MINFLT", [10] = "CMINFLT", [11] = "MAJFLT",
    [12] = "CMAJFLT", [13] = "UTIME", [14] = "STIME", [15] = "CUTIME", [16] = "CSTIME",
    [17] = "PRIORITY", [18] = "NICE", [20] = "STARTTIME", [37] = "PROCESSOR", [38] = "M_VIRT",
    [39] = "M_RESIDENT", [40] = "M_SHARE", [41] = "M_TRS", [42] = "M_DRS", [45] = "ST_UID",
    [46] = "PERCENT_CPU", [47] = "PERCENT_MEM", [48] = "USER", [49] = "TIME", [50] = "NLWP",
    [51] = "TGID", [52] = "PERCENT_NORM_CPU", [53] = "ELAPSED", [54] = "SCHEDULERPOLICY",
    [102] = "RCHAR", [103] = "WCHAR", [104] = "SYSCR", [105] = "SYSCW", [106] = "RBYTES",
    [107] = "WBYTES", [108] = "CNCLWB", [109] = "IO_READ_RATE", [110] = "IO_WRITE_RATE",
    [111] = "IO_RATE", [112] = "CGROUP", [113] = "OOM", [114] = "IO_PRIORITY", [118] = "M_PSS",
    [119] = "M_SWAP", [120] = "M_PSSWP", [121] = "CTXT", [122] = "SECATTR", [123] = "COMM",
    [124] = "EXE", [125] = "CWD", [128] = "CCGROUP", [129] = "CONTAINER", [130] = "M_PRIV",
};
/* clang-format on */

static const struct {
    const char *htop, *ours;
} renamed_fields[] = {
    {"CCGROUP", "CGROUP"},
    {"TTY_NR", "TTY"},
    {"M_SIZE", "M_VIRT"},
    /* From the builds of htop that have hardware counters. */
    {"MCYCLE", "CYCLES"},
    {"MINSTR", "INSTRUCTIONS"},
    {"PERCENT_MISS", "CACHE_MISS_PERCENT"},
    {"PERCENT_BMISS", "BRANCH_MISS_PERCENT"},
    {"L1DREADS", "L1D_READS"},
    {"L1DRMISSES", "L1D_READ_MISSES"},
    {"L1DWRITES", "L1D_WRITES"},
    {"L1DWMISSES", "L1D_WRITE_MISSES"},
};

typedef enum { FIELDS, TREE, SORT, DIRECTION, TREE_SORT, TREE_DIRECTION, BY_PID, KEY_COUNT } Key;

/* With a leading dot these keys belong to the screen above them. Without one they belong to the
 * single screen of htop before 3.2. */
static const char *const keys[KEY_COUNT] = {
    [FIELDS] = "fields",
    [TREE] = "tree_view",
    [SORT] = "sort_key",
    [DIRECTION] = "sort_direction",
    [TREE_SORT] = "tree_sort_key",
    [TREE_DIRECTION] = "tree_sort_direction",
    [BY_PID] = "tree_view_always_by_pid",
};

typedef struct {
    const char *name;
    const char *values[KEY_COUNT]; /* NULL where the file has none. */
    bool early;                    /* From before 3.0.4, which gave the tree an order of its own. */
} HtopScreen;

typedef struct {
    Settings *settings;
    StringList *left_out;
    size_t imported; /* The number of screens imported so far. They are at the front of the list. */
} Import;

void htoprc_leave_out(StringList *left_out, const char *format, ...) {
    char line[256];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(line, sizeof line, format, arguments);
    va_end(arguments);
    if (left_out->count <= LEFT_OUT_MAX && string_list_find(left_out, line) == left_out->count)
        string_list_add(left_out, left_out->count < LEFT_OUT_MAX ? line : "and more");
}

static Key find_key(const char *name) {
    Key key = 0;
    while (key < KEY_COUNT && strcasecmp(name + (*name == '.'), keys[key]) != 0)
        key++;
    return key;
}

static bool starts_screen(const char *key) {
    return strncasecmp(key, screen_prefix, strlen(screen_prefix)) == 0;
}

bool htoprc_is_screen_key(const char *key) {
    return starts_screen(key) || find_key(key) < KEY_COUNT;
}

static const char *field_name(const char *field) {
    int64_t number;
    Error ignored;
    const bool numbered = number_parse(field, 0, LENGTH(numbered_fields) - 1, &number, &ignored);
    return numbered && numbered_fields[number] ? numbered_fields[number] : field;
}

static const Column *find_column(const char *name) {
    for (size_t i = 0; i < LENGTH(renamed_fields); i++)
        if (strcasecmp(name, renamed_fields[i].htop) == 0)
            return column_find_builtin(renamed_fields[i].ours);
    return column_find_builtin(name);
}

static StringList import_columns(Import *import, const HtopScreen *htop) {
    StringList fields = {0}, columns = {0};
    string_list_split(&fields, htop->values[FIELDS]);
    for (size_t i = 0; i < fields.count; i++) {
        const char *name = field_name(fields.items[i]);
        const Column *column = find_column(name);
        if (!column)
            htoprc_leave_out(import->left_out, "column %.80s of screen %.80s", name, htop->name);
        else
            string_list_add_once(&columns, column->name);
    }
    string_list_free(&fields);
    return columns;
}

static bool is_set(const char *value) {
    return value && strtol(value, NULL, 10) > 0;
}

/* Up to htop 3.0.3, a direction of 1 meant the column's own order. That was ascending for these
 * columns, and the same as pmutop's for the others. */
static bool ascended_before_3_0_4(const Column *column) {
    static const char *const names[] = {"PRIORITY", "NICE", "NLWP", "PROCESSOR", "STARTTIME"};
    for (size_t i = 0; i < LENGTH(names); i++)
        if (strcmp(column->name, names[i]) == 0)
            return true;
    return column->ascending;
}

/* htop keeps one order for the list and one for the tree. The one in use is imported. */
static void import_sort(Import *import, const HtopScreen *htop, Screen *screen) {
    const char *const *values = htop->values;
    const bool tree = is_set(values[TREE]) && values[TREE_SORT];
    const bool by_pid = is_set(values[TREE]) && (is_set(values[BY_PID]) || !values[TREE_SORT]);
    const char *field = by_pid ? "PID" : values[tree ? TREE_SORT : SORT];
    const char *direction = by_pid ? "1" : values[tree ? TREE_DIRECTION : DIRECTION];
    if (!field)
        return;
    const Column *column = find_column(field_name(field));
    if (!column) {
        htoprc_leave_out(import->left_out, "sorting screen %.80s by %.80s", htop->name,
                         field_name(field));
        return;
    }
    alloc_assign(&screen->sort, column->name);
    const bool rises = htop->early && !by_pid ? is_set(direction) == ascended_before_3_0_4(column)
                                              : is_set(direction);
    screen->reverse = direction && rises != column->ascending;
    if ((tree || by_pid) && values[SORT] && find_column(field_name(values[SORT])) != column)
        htoprc_leave_out(import->left_out, "sorting screen %.80s by %.80s outside the tree",
                         htop->name, field_name(values[SORT]));
}

/* Makes htop's name valid for pmutop, and different from the names of the counter screens. */
static void choose_name(const char *htop, Buffer *name) {
    for (const char *rest = htop + strspn(htop, " "); *rest;) {
        const size_t length = name->length;
        const bool forbidden = strchr(SCREEN_NAME_FORBIDDEN, *rest) != NULL;
        const uint32_t character = text_next(&rest);
        text_append(name, forbidden || text_is_control(character) ? '_' : character);
        if (name->length > SCREEN_NAME_MAX) {
            buffer_truncate(name, length - (name->data[length - 1] == ' '));
            break;
        }
    }
    for (size_t i = 0; i < LENGTH(counter_screens); i++)
        if (strcasecmp(buffer_text(name), counter_screens[i]) == 0)
            buffer_add(name, clash_suffix);
}

static Screen *place_screen(Import *import, const char *htop_name, Error *error) {
    Settings *settings = import->settings;
    Buffer name = {0};
    choose_name(htop_name, &name);
    Screen *screen = settings_find_screen(settings, buffer_text(&name));
    /* If an earlier imported screen has the name, adding fails with the right message. */
    if (!screen || screen < settings->screens + import->imported)
        screen = settings_add_screen(settings, buffer_text(&name), error);
    buffer_free(&name);
    if (!screen)
        return NULL;
    settings_move_screen(settings, (size_t)(screen - settings->screens), import->imported);
    return &settings->screens[import->imported++];
}

static void import_screen(Import *import, const HtopScreen *htop) {
    StringList columns = import_columns(import, htop);
    Error error = {"pmutop has none of its columns"};
    Screen *screen = columns.count > 0 ? place_screen(import, htop->name, &error) : NULL;
    if (!screen) {
        htoprc_leave_out(import->left_out, "screen %.80s: %s", htop->name, error.message);
        string_list_free(&columns);
        return;
    }
    string_list_free(&screen->columns);
    screen->columns = columns;
    import_sort(import, htop, screen);
    int32_t *tree = &import->settings->options[OPTION_TREE];
    if (import->imported == 1)
        *tree = is_set(htop->values[TREE]);
    else if (*tree != is_set(htop->values[TREE]))
        htoprc_leave_out(import->left_out,
                         "the %s view of screen %.80s: here all screens share the first one's",
                         *tree ? "list" : "tree", htop->name);
}

void htoprc_apply_screens(const Ini *ini, Settings *settings, StringList *left_out) {
    Import import = {settings, left_out, 0};
    HtopScreen old = {.name = "Main"}, current = {0};
    for (size_t i = 0; i < ini->count; i++) {
        const IniLine *line = &ini->lines[i];
        if (line->kind != INI_ENTRY)
            continue;
        if (starts_screen(line->name)) {
            if (current.name)
                import_screen(&import, &current);
            current =
                (HtopScreen){line->name + strlen(screen_prefix), {[FIELDS] = line->value}, false};
        } else if (find_key(line->name) < KEY_COUNT) {
            HtopScreen *screen = *line->name == '.' ? &current : &old;
            screen->values[find_key(line->name)] = line->value;
        }
    }
    old.early = !old.values[TREE_SORT];
    if (current.name || old.values[FIELDS])
        import_screen(&import, current.name ? &current : &old);
}
