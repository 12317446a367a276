#include "config/settings_text.h"

#include "base/alloc.h"

#include <stdio.h>
#include <string.h>

typedef struct {
    Ini *ini;
    const Settings *before, *after;
    Settings stored; /* What the document said, which another pmutop may have changed. */
} Writer;

typedef struct {
    char name[sizeof "screen " + SCREEN_NAME_MAX];
} SettingsSection;

static SettingsSection screen_section(const char *screen_name) {
    SettingsSection section;
    snprintf(section.name, sizeof section.name, "screen %s", screen_name);
    return section;
}

/* A name for use while renaming. No screen can have it. */
static SettingsSection temporary_section(size_t index) {
    SettingsSection section;
    snprintf(section.name, sizeof section.name, "screen #%zu", index);
    return section;
}

static void add_item(Buffer *list, const char *separator, const char *item) {
    buffer_format(list, "%s%s", list->length > 0 ? separator : "", item);
}

/* Frees `value`. */
static void set_main_key(Ini *ini, const char *key, Buffer *value) {
    ini_set(ini, SETTINGS_SECTION, key, buffer_text(value));
    buffer_free(value);
}

static void write_options(Writer *writer) {
    for (OptionId id = 0; id < OPTION_COUNT; id++) {
        if (writer->before->options[id] == writer->after->options[id])
            continue;
        Buffer value = {0};
        option_format(id, writer->after->options[id], &value);
        set_main_key(writer->ini, option_table[id].key, &value);
    }
}

static void write_meters(Ini *ini, const char *key, const MeterList *meters) {
    Buffer value = {0};
    for (size_t i = 0; i < meters->count; i++) {
        add_item(&value, " ", meter_table[meters->items[i].kind].key);
        add_item(&value, ":", meter_style_names[meters->items[i].style]);
    }
    const IniLine *old = ini_find(ini, SETTINGS_SECTION, key);
    StringList words = {0};
    string_list_split(&words, old ? old->value : "");
    for (size_t i = 0; i < words.count; i++) {
        Meter meter;
        if (!settings_parse_meter(words.items[i], &meter))
            add_item(&value, " ", words.items[i]);
    }
    string_list_free(&words);
    set_main_key(ini, key, &value);
}

static void write_header(Writer *writer) {
    const MeterList *third = &writer->stored.meters[SETTINGS_THIRD_COLUMN];
    bool third_lost = false;
    for (size_t column = 0; column < HEADER_COLUMNS_MAX; column++) {
        const char *key = settings_meter_keys[column];
        if (!meter_list_equal(&writer->before->meters[column], &writer->after->meters[column])) {
            write_meters(writer->ini, key, &writer->after->meters[column]);
            third_lost = third->count > 0;
        } else if (column == SETTINGS_THIRD_COLUMN && third_lost &&
                   !ini_find(writer->ini, SETTINGS_SECTION, key)) {
            write_meters(writer->ini, key, third);
        }
    }
}

static const Screen *find_saved(const Settings *settings, const char *saved_name) {
    for (size_t i = 0; saved_name && i < settings->screen_count; i++) {
        const Screen *screen = &settings->screens[i];
        if (screen->saved_name && strcmp(screen->saved_name, saved_name) == 0)
            return screen;
    }
    return NULL;
}

static bool was_renamed(const Screen *screen) {
    return screen->saved_name && strcmp(screen->saved_name, screen->name) != 0;
}

static void remove_and_rename_screens(Writer *writer) {
    for (size_t i = 0; i < writer->before->screen_count; i++) {
        const Screen *old = &writer->before->screens[i];
        if (old->saved_name && !find_saved(writer->after, old->saved_name))
            ini_remove_section(writer->ini, screen_section(old->saved_name).name);
    }
    /* In two steps, since two screens may have swapped names. */
    const Screen *screens = writer->after->screens;
    for (size_t i = 0; i < writer->after->screen_count; i++)
        if (was_renamed(&screens[i]))
            ini_rename_section(writer->ini, screen_section(screens[i].saved_name).name,
                               temporary_section(i).name);
    for (size_t i = 0; i < writer->after->screen_count; i++)
        if (was_renamed(&screens[i]))
            ini_rename_section(writer->ini, temporary_section(i).name,
                               screen_section(screens[i].name).name);
}

static void write_columns(Ini *ini, const char *section, const StringList *columns) {
    Buffer value = {0};
    for (size_t i = 0; i < columns->count; i++)
        add_item(&value, " ", columns->items[i]);
    ini_set(ini, section, "columns", buffer_text(&value));
    buffer_free(&value);
}

static void write_screen(Writer *writer, const Screen *screen) {
    const Screen *old = find_saved(writer->before, screen->saved_name);
    const bool columns_changed = !old || !string_list_equal(&old->columns, &screen->columns);
    /* The sort column and direction are saved together, since a direction chosen under -s would be
     * wrong for the saved column. */
    const bool order_changed =
        !old || strcmp(old->sort, screen->sort) != 0 || old->reverse != screen->reverse;
    /* A renamed screen no longer has built-in defaults, so all of it is written. The parts that the
     * user did not change come from the file, not from the command line. */
    const Screen *stored = old ? settings_find_screen(&writer->stored, old->saved_name) : NULL;
    const bool whole = was_renamed(screen) || (!stored && (columns_changed || order_changed));
    if (!stored)
        stored = screen;
    const SettingsSection section = screen_section(screen->name);
    if (whole || columns_changed)
        write_columns(writer->ini, section.name,
                      columns_changed ? &screen->columns : &stored->columns);
    const Screen *ordered = order_changed ? screen : stored;
    if (whole || strcmp(ordered->sort, stored->sort) != 0)
        ini_set(writer->ini, section.name, "sort", ordered->sort);
    if (whole || ordered->reverse != stored->reverse)
        ini_set(writer->ini, section.name, "reverse", ordered->reverse ? "yes" : "no");
}

static Buffer list_screens(const Settings *settings) {
    Buffer list = {0};
    for (size_t i = 0; i < settings->screen_count; i++)
        add_item(&list, ", ", settings->screens[i].name);
    return list;
}

static bool same_screens(const Settings *settings, const Buffer *list) {
    Buffer own = list_screens(settings);
    const bool same = strcmp(buffer_text(&own), buffer_text(list)) == 0;
    buffer_free(&own);
    return same;
}

/* The `screens` key is written only if the sections alone would give other screens. */
static void write_screen_list(Writer *writer) {
    Buffer list = list_screens(writer->after);
    Error ignored;
    const bool listed = ini_find(writer->ini, SETTINGS_SECTION, "screens") != NULL;
    if (!same_screens(writer->before, &list) &&
        (listed || !settings_read(writer->ini, "", &writer->stored, NULL, &ignored) ||
         !same_screens(&writer->stored, &list)))
        set_main_key(writer->ini, "screens", &list);
    buffer_free(&list);
}

static void write_changes(Writer *writer) {
    if (!ini_find(writer->ini, SETTINGS_SECTION, "version")) {
        Buffer version = {0};
        buffer_format(&version, "%d", SETTINGS_VERSION);
        set_main_key(writer->ini, "version", &version);
    }
    write_options(writer);
    write_header(writer);
    remove_and_rename_screens(writer);
    for (size_t i = 0; i < writer->after->screen_count; i++)
        write_screen(writer, &writer->after->screens[i]);
    write_screen_list(writer);
}

bool settings_write(Ini *ini, const char *origin, const Settings *before, const Settings *after,
                    Error *error) {
    Writer writer = {.ini = ini, .before = before, .after = after};
    bool succeeded = settings_read(ini, origin, &writer.stored, NULL, error);
    if (succeeded) {
        write_changes(&writer);
        succeeded = settings_read(ini, origin, &writer.stored, NULL, error);
    }
    settings_free(&writer.stored);
    return succeeded;
}
