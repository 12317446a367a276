#include "config/settings.h"

#include "base/alloc.h"
#include "base/text.h"

#include <stdlib.h>
#include <string.h>
#include <strings.h>

enum { NO_BREAK_SPACE = 0xA0 };

static const struct {
    const char *name, *sort, *columns;
    bool offered; /* Settings with their own list of screens may be older than this one. */
} builtin_screens[] = {
    {"Main", "PERCENT_CPU",
     "PID USER PRIORITY NICE M_VIRT M_RESIDENT M_SHARE STATE PERCENT_CPU PERCENT_MEM TIME IPC "
     "L1D_READ_MISSES COMMAND",
     false},
    {"Bottleneck", "PERCENT_CPU",
     "PID USER BOUND PERCENT_CPU PERCENT_USER PERCENT_SYSTEM PERCENT_WAIT RETIRING_PERCENT "
     "BAD_SPECULATION_PERCENT FRONTEND_BOUND_PERCENT BACKEND_BOUND_PERCENT MEMORY_BOUND_PERCENT "
     "COMMAND",
     true},
    {"Waits", "PERCENT_BLOCKED",
     "PID USER BOUND PERCENT_CPU PERCENT_WAIT PERCENT_SLEEP PERCENT_BLOCKED SLEEPS_ON WOKEN_BY "
     "WOKEN_BY_PID COMMAND",
     true},
    {"Counters", "CYCLES",
     "PID USER PERCENT_CPU CYCLES INSTRUCTIONS IPC CACHE_MISSES CACHE_MISS_PERCENT BRANCH_MISSES "
     "BRANCH_MISS_PERCENT COMMAND",
     false},
    {"L1D", "L1D_READ_MISSES",
     "PID USER PERCENT_CPU IPC L1D_READS L1D_READ_MISSES L1D_READ_MISS_PERCENT L1D_READ_MPKI "
     "L1D_WRITES L1D_WRITE_MISSES COMMAND",
     false},
    {"Kernel", "PAGE_FAULTS",
     "PID USER STATE PERCENT_CPU PERCENT_WAIT PAGE_FAULTS MAJOR_FAULTS CONTEXT_SWITCHES "
     "MIGRATIONS COMMAND",
     false},
    {"I/O", "IO_RATE",
     "PID USER STATE PERCENT_CPU IO_RATE IO_READ_RATE IO_WRITE_RATE NET_IN_RATE NET_OUT_RATE "
     "MAJOR_FAULTS COMMAND",
     false},
    {"Limits", "CGROUP_MEMORY_PERCENT",
     "PID STATE M_RESIDENT CGROUP_MEMORY CGROUP_MEMORY_LIMIT CGROUP_MEMORY_PERCENT "
     "CGROUP_OOM_KILLS "
     "CGROUP_MEMORY_PRESSURE PERCENT_CPU CGROUP_CPU_LIMIT PERCENT_THROTTLED OPEN_FILES "
     "OPEN_FILES_LIMIT EXIT EXIT_SENDER COMMAND",
     true},
};

static const MeterList builtin_meters[HEADER_COLUMNS_MAX] = {
    {{{METER_CPUS, METER_BAR}, {METER_MEMORY, METER_BAR}, {METER_SWAP, METER_BAR}}, 3},
    {{{METER_TASKS, METER_TEXT},
      {METER_LOAD, METER_TEXT},
      {METER_UPTIME, METER_TEXT},
      {METER_COUNTERS, METER_TEXT}},
     4},
    {{{METER_PRESSURE, METER_TEXT}, {METER_DISK, METER_TEXT}, {METER_NETWORK, METER_TEXT}}, 3},
};

void settings_init(Settings *settings) {
    *settings = (Settings){.screen_count = LENGTH(builtin_screens)};
    memcpy(settings->meters, builtin_meters, sizeof builtin_meters);
    for (size_t i = 0; i < OPTION_COUNT; i++)
        settings->options[i] = option_table[i].initial;
    for (size_t i = 0; i < LENGTH(builtin_screens); i++) {
        Screen *screen = &settings->screens[i];
        screen->name = alloc_string(builtin_screens[i].name);
        screen->saved_name = alloc_string(screen->name);
        screen->sort = alloc_string(builtin_screens[i].sort);
        string_list_split(&screen->columns, builtin_screens[i].columns);
    }
}

void settings_copy(Settings *copy, const Settings *settings) {
    *copy = *settings;
    copy->formulas = string_list_copy(&settings->formulas);
    for (size_t i = 0; i < copy->screen_count; i++) {
        Screen *screen = &copy->screens[i];
        screen->name = alloc_string(screen->name);
        screen->columns = string_list_copy(&screen->columns);
        screen->sort = alloc_string(screen->sort);
        if (screen->saved_name)
            screen->saved_name = alloc_string(screen->saved_name);
    }
}

static bool screens_equal(const Screen *a, const Screen *b) {
    return strcmp(a->name, b->name) == 0 && string_list_equal(&a->columns, &b->columns) &&
           strcmp(a->sort, b->sort) == 0 && a->reverse == b->reverse &&
           a->transient == b->transient;
}

bool settings_equal(const Settings *a, const Settings *b) {
    bool equal = memcmp(a->options, b->options, sizeof a->options) == 0 &&
                 string_list_equal(&a->formulas, &b->formulas) &&
                 a->screen_count == b->screen_count;
    for (size_t i = 0; equal && i < HEADER_COLUMNS_MAX; i++)
        equal = meter_list_equal(&a->meters[i], &b->meters[i]);
    for (size_t i = 0; equal && i < a->screen_count; i++)
        equal = screens_equal(&a->screens[i], &b->screens[i]);
    return equal;
}

void settings_free(Settings *settings) {
    while (settings->screen_count > 0)
        settings_remove_screen(settings, settings->screen_count - 1);
    string_list_free(&settings->formulas);
}

bool settings_is_builtin_column(const Screen *screen, const char *column) {
    StringList names = {0};
    for (size_t i = 0; i < LENGTH(builtin_screens); i++)
        if (strcmp(builtin_screens[i].name, screen->name) == 0)
            string_list_split(&names, builtin_screens[i].columns);
    const bool found = string_list_find(&names, column) < names.count;
    string_list_free(&names);
    return found;
}

Screen *settings_find_screen(Settings *settings, const char *name) {
    for (size_t i = 0; i < settings->screen_count; i++)
        if (strcasecmp(settings->screens[i].name, name) == 0)
            return &settings->screens[i];
    return NULL;
}

/* A name must read back from the file as it was written. */
static bool check_name(Settings *settings, const Screen *own, const char *name, Error *error) {
    if (!*name || strlen(name) > SCREEN_NAME_MAX)
        return error_set(error, "a screen's name has 1 to %d bytes", SCREEN_NAME_MAX);
    if (strpbrk(name, SCREEN_NAME_FORBIDDEN))
        return error_set(error, "a screen's name cannot hold any of %s", SCREEN_NAME_FORBIDDEN);
    if (*name == ' ' || text_ends_with(name, " ") || strstr(name, "  "))
        return error_set(error, "a screen's name has only single spaces, between its words");
    for (const char *rest = name; *rest;) {
        const uint32_t character = text_next(&rest);
        if (text_is_control(character) || character == NO_BREAK_SPACE)
            return error_set(error, "a screen's name cannot hold invisible characters");
    }
    const Screen *other = settings_find_screen(settings, name);
    if (other && other != own)
        return error_set(error, "there is already a screen named '%s'", other->name);
    return true;
}

Screen *settings_add_screen(Settings *settings, const char *name, Error *error) {
    size_t persistent = 0;
    for (size_t i = 0; i < settings->screen_count; i++)
        persistent += !settings->screens[i].transient;
    if (persistent >= SCREENS_MAX || settings->screen_count == LENGTH(settings->screens)) {
        error_set(error, "there can be at most %d screens", SCREENS_MAX);
        return NULL;
    }
    if (!check_name(settings, NULL, name, error))
        return NULL;
    Screen *screen = &settings->screens[settings->screen_count++];
    *screen = (Screen){.name = alloc_string(name), .sort = alloc_string("PERCENT_CPU")};
    return screen;
}

const char *settings_offered_screen(Settings *settings, size_t index) {
    for (size_t i = 0; i < LENGTH(builtin_screens); i++)
        if (builtin_screens[i].offered &&
            !settings_find_screen(settings, builtin_screens[i].name) && index-- == 0)
            return builtin_screens[i].name;
    return NULL;
}

Screen *settings_add_offered_screen(Settings *settings, const char *name, Error *error) {
    Screen *screen = settings_add_screen(settings, name, error);
    for (size_t i = 0; screen && i < LENGTH(builtin_screens); i++) {
        if (strcmp(builtin_screens[i].name, name) != 0)
            continue;
        alloc_assign(&screen->sort, builtin_screens[i].sort);
        string_list_split(&screen->columns, builtin_screens[i].columns);
    }
    return screen;
}

void settings_drop_terminal_columns(Settings *settings) {
    static const char *const names[] = {"NET_IN_RATE", "NET_OUT_RATE"};
    Settings builtin;
    settings_init(&builtin);
    Screen *screen = settings_find_screen(settings, "I/O");
    if (screen &&
        string_list_equal(&screen->columns, &settings_find_screen(&builtin, "I/O")->columns))
        for (size_t i = 0; i < LENGTH(names); i++)
            string_list_remove(&screen->columns, string_list_find(&screen->columns, names[i]));
    settings_free(&builtin);
}

bool settings_rename_screen(Settings *settings, size_t index, const char *name, Error *error) {
    if (!check_name(settings, &settings->screens[index], name, error))
        return false;
    alloc_assign(&settings->screens[index].name, name);
    return true;
}

void settings_remove_screen(Settings *settings, size_t index) {
    settings_move_screen(settings, index, settings->screen_count - 1);
    Screen *screen = &settings->screens[--settings->screen_count];
    free(screen->name);
    string_list_free(&screen->columns);
    free(screen->sort);
    free(screen->saved_name);
    *screen = (Screen){0};
}

void settings_move_screen(Settings *settings, size_t from, size_t to) {
    const Screen moved = settings->screens[from];
    for (; from < to; from++)
        settings->screens[from] = settings->screens[from + 1];
    for (; from > to; from--)
        settings->screens[from] = settings->screens[from - 1];
    settings->screens[to] = moved;
}
