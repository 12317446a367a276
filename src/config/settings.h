/* What the user can choose and keep: options, meters, screens and formulas. */
#pragma once

#include "base/buffer.h"
#include "base/error.h"
#include "base/string_list.h"
#include "config/header.h"

#include <stdint.h>

/* Screen names are listed in the file, where these have a meaning. */
#define SCREEN_NAME_FORBIDDEN "[],#;\""

/* SCREENS_MAX grows with the built-in screens, so that a file with 27 of its own always opens. */
enum { SCREENS_MAX = 35, SCREEN_NAME_MAX = 32, COLUMNS_MAX = 256 };

typedef enum {
    OPTION_DELAY, /* Milliseconds. */
    OPTION_IDLE_RATE,
    OPTION_COUNTS, /* CountMode: rate, delta, total. */
    OPTION_TREE,
    OPTION_KERNEL_THREADS, /* Shown. */
    OPTION_USER_THREADS,   /* Shown. */
    OPTION_FULL_PATHS,
    OPTION_MERGED_COMMAND,
    OPTION_CONTAINERS, /* Shown. */
    OPTION_HIGHLIGHT_REPLACED,
    OPTION_HIGHLIGHT_PROGRAM,
    OPTION_HIGHLIGHT_CHANGES,
    OPTION_DIM_OTHER_USERS,
    OPTION_CPUS_FROM_ONE,
    OPTION_CPU_FREQUENCY, /* Shown in each CPU's meter. */
    OPTION_SHOW_METERS,
    OPTION_HEADER_LAYOUT,
    OPTION_HISTORY_MINUTES,
    OPTION_HISTORY_MEMORY, /* MiB. */
    OPTION_HISTORY_SAMPLES,
    OPTION_MOUSE,
    OPTION_COLORS, /* ColorScheme. */
    OPTION_SYSTEM_WIDE,
    OPTION_CPU_IPC,
    OPTION_MEMORY_WAIT,
    OPTION_COUNT,
} OptionId;

typedef enum { COLORS_DARK, COLORS_LIGHT, COLORS_MONOCHROME } ColorScheme;

typedef enum { OPTION_IS_FLAG, OPTION_IS_NUMBER, OPTION_IS_DELAY, OPTION_IS_CHOICE } OptionType;

typedef struct {
    const char *key;
    const char *label; /* For Setup. */
    OptionType type;
    int32_t initial, least, most;
    const char *const *choices; /* For OPTION_IS_CHOICE: the names of 0 to `most`. */
} Option;

extern const Option option_table[OPTION_COUNT];

bool option_parse(OptionId id, const char *text, int32_t *value, Error *error);
bool option_parse_flag(const char *text, bool *flag, Error *error);
void option_format(OptionId id, int32_t value, Buffer *out);

typedef struct {
    char *name;
    StringList columns; /* As written: names that this release does not know stay in the list. */
    char *sort;
    bool reverse;     /* Against the sort column's natural order. */
    bool transient;   /* Created by --columns, and never saved. */
    char *saved_name; /* Its name when it was last loaded or saved; NULL if it was added since. */
} Screen;

typedef struct {
    int32_t options[OPTION_COUNT];
    MeterList meters[HEADER_COLUMNS_MAX]; /* From the left. */
    Screen screens[SCREENS_MAX + 1]; /* At least one; the extra place is for a transient one. */
    size_t screen_count;
    StringList formulas; /* NAME=EXPR. Only the file sets them. */
} Settings;

/* The built-in settings, with their screens. */
void settings_init(Settings *settings);
void settings_copy(Settings *copy, const Settings *settings);
bool settings_equal(const Settings *a, const Settings *b);
void settings_free(Settings *settings);

/* Without regard to case; NULL if there is none. */
Screen *settings_find_screen(Settings *settings, const char *name);
/* Whether the built-in screen of that name has the column. */
bool settings_is_builtin_column(const Screen *screen, const char *column);
/* Appends a screen with no columns, sorted by PERCENT_CPU. Fails for a bad or used name, or when
 * full. */
Screen *settings_add_screen(Settings *settings, const char *name, Error *error);
/* The names of the newer built-in screens that the settings lack; NULL past the last. */
const char *settings_offered_screen(Settings *settings, size_t index);
Screen *settings_add_offered_screen(Settings *settings, const char *name, Error *error);
/* Scripts read CSV by position, so in reports the built-in I/O screen keeps its first columns. */
void settings_drop_terminal_columns(Settings *settings);
bool settings_rename_screen(Settings *settings, size_t index, const char *name, Error *error);
void settings_remove_screen(Settings *settings, size_t index);
/* Shifts the screens between the two places. */
void settings_move_screen(Settings *settings, size_t from, size_t to);
