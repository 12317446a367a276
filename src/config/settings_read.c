#include "config/settings_text.h"

#include "base/alloc.h"
#include "base/number.h"
#include "table/catalog.h"

#include <stdlib.h>
#include <string.h>
#include <strings.h>

const char *const settings_meter_keys[HEADER_COLUMNS_MAX] = {"left_meters", "right_meters",
                                                             "third_meters", "fourth_meters"};

typedef enum { IN_NOTHING, IN_OPTIONS, IN_SCREEN, IN_COLUMN, IN_UNKNOWN } SectionKind;

typedef struct {
    const Ini *ini;
    const char *origin;
    Settings settings;
    Settings builtin;
    bool newer; /* A later release wrote the file, so errors in it are only warnings. */
    StringList warnings;
    const IniLine *line;
    SectionKind section_kind;
    const char *section_subject; /* The screen or column that the current section is about. */
    Error problem;
} Reader;

bool settings_parse_meter(const char *word, Meter *meter) {
    const size_t length = strcspn(word, ":");
    for (MeterKind kind = 0; kind < meter_table_count; kind++) {
        const MeterClass *info = &meter_table[kind];
        if (strlen(info->key) != length || strncasecmp(word, info->key, length) != 0)
            continue;
        const char *style =
            word[length] ? word + length + 1 : meter_style_names[info->initial_style];
        for (MeterStyle i = 0; i < METER_STYLE_COUNT; i++) {
            *meter = (Meter){kind, i};
            if (strcasecmp(style, meter_style_names[i]) == 0)
                return meter_has_style(kind, i);
        }
    }
    return false;
}

static void locate_problem(Reader *reader) {
    error_set(&reader->problem, "%.400s:%td: %s", reader->origin,
              reader->line - reader->ini->lines + 1, reader->problem.message);
}

static void warn_of_problem(Reader *reader) {
    if (reader->warnings.count == SETTINGS_WARNINGS_MAX)
        error_set(&reader->problem, "further warnings are not shown");
    locate_problem(reader);
    if (reader->warnings.count <= SETTINGS_WARNINGS_MAX)
        string_list_add(&reader->warnings, reader->problem.message);
}

static bool warn_unknown(Reader *reader, const char *what, const char *name) {
    error_set(&reader->problem, "unknown %s '%.80s' is kept but not used", what, name);
    warn_of_problem(reader);
    return true;
}

/* Reports a failed step. Returns whether reading can continue. */
static bool continue_after(Reader *reader, bool succeeded) {
    if (!succeeded && reader->newer)
        warn_of_problem(reader);
    else if (!succeeded)
        locate_problem(reader);
    return succeeded || reader->newer;
}

static bool read_version(Reader *reader) {
    reader->line = ini_find(reader->ini, SETTINGS_SECTION, "version");
    int64_t version = SETTINGS_VERSION;
    if (reader->line &&
        !number_parse(reader->line->value, 1, INT32_MAX, &version, &reader->problem))
        return error_set(&reader->problem, "version: %s", reader->problem.message);
    reader->newer = version > SETTINGS_VERSION;
    return !reader->newer ||
           error_set(&reader->problem,
                     "version %d is newer than this pmutop, which uses what it knows of it",
                     (int)version);
}

/* A screen that is not built in starts with the columns of the first that is. */
static bool open_screen(Reader *reader, const char *name) {
    if (settings_find_screen(&reader->settings, name))
        return true;
    Screen *screen = settings_add_screen(&reader->settings, name, &reader->problem);
    if (!screen)
        return false;
    const Screen *source = settings_find_screen(&reader->builtin, name);
    if (!source)
        source = &reader->builtin.screens[0];
    screen->columns = string_list_copy(&source->columns);
    alloc_assign(&screen->sort, source->sort);
    screen->saved_name = alloc_string(name);
    return true;
}

static bool open_listed_screen(Reader *reader, const char *name) {
    char *section = alloc_format("screen %s", name);
    const bool known =
        settings_find_screen(&reader->builtin, name) || ini_has_section(reader->ini, section);
    free(section);
    return known ? open_screen(reader, name) : warn_unknown(reader, "screen", name);
}

static bool read_screen_list(Reader *reader) {
    reader->line = ini_find(reader->ini, SETTINGS_SECTION, "screens");
    if (!reader->line)
        return true;
    while (reader->settings.screen_count > 0)
        settings_remove_screen(&reader->settings, 0);
    const char *rest = reader->line->value;
    bool succeeded = true;
    for (size_t count = 0; succeeded && *(rest += strspn(rest, ", ")); count++) {
        if (count == SCREENS_MAX)
            return error_set(&reader->problem, "there can be at most %d screens", SCREENS_MAX);
        const size_t length = strcspn(rest, ",");
        char *name = alloc_substring(rest, length - (rest[length - 1] == ' '));
        succeeded = open_listed_screen(reader, name);
        free(name);
        rest += length;
    }
    return succeeded;
}

static bool read_meters(Reader *reader, MeterList *meters) {
    StringList words = {0};
    string_list_split(&words, reader->line->value);
    meters->count = 0;
    bool fits = true;
    for (size_t i = 0; fits && i < words.count; i++) {
        Meter meter;
        if (!settings_parse_meter(words.items[i], &meter))
            warn_unknown(reader, "meter", words.items[i]);
        else if (meters->count < METERS_MAX)
            meters->items[meters->count++] = meter;
        else
            fits = error_set(&reader->problem, "a side holds at most %d meters", METERS_MAX);
    }
    string_list_free(&words);
    return fits;
}

static bool key_is(const Reader *reader, const char *key) {
    return strcasecmp(reader->line->name, key) == 0;
}

static bool read_option(Reader *reader) {
    for (OptionId id = 0; id < OPTION_COUNT; id++)
        if (key_is(reader, option_table[id].key))
            return option_parse(id, reader->line->value, &reader->settings.options[id],
                                &reader->problem);
    for (size_t side = 0; side < LENGTH(settings_meter_keys); side++)
        if (key_is(reader, settings_meter_keys[side]))
            return read_meters(reader, &reader->settings.meters[side]);
    return key_is(reader, "version") || key_is(reader, "screens") ||
           warn_unknown(reader, "key", reader->line->name);
}

static bool read_columns(Reader *reader, Screen *screen) {
    StringList columns = {0};
    string_list_split(&columns, reader->line->value);
    if (columns.count > COLUMNS_MAX) {
        string_list_free(&columns);
        return error_set(&reader->problem, "a screen holds at most %d columns", COLUMNS_MAX);
    }
    string_list_free(&screen->columns);
    screen->columns = columns;
    return true;
}

static bool read_screen_key(Reader *reader) {
    Screen *screen = settings_find_screen(&reader->settings, reader->section_subject);
    const char *value = reader->line->value;
    if (key_is(reader, "columns"))
        return read_columns(reader, screen);
    if (key_is(reader, "reverse"))
        return option_parse_flag(value, &screen->reverse, &reader->problem);
    if (!key_is(reader, "sort"))
        return warn_unknown(reader, "key", reader->line->name);
    if (!*value)
        return error_set(&reader->problem, "the name of a column is missing");
    alloc_assign(&screen->sort, value);
    return true;
}

static bool read_column_key(Reader *reader) {
    if (!key_is(reader, "formula"))
        return warn_unknown(reader, "key", reader->line->name);
    StringList *formulas = &reader->settings.formulas;
    char *formula = alloc_format("%s=%s", reader->section_subject, reader->line->value);
    size_t index = 0;
    while (index < formulas->count &&
           strncasecmp(formulas->items[index], formula, strlen(reader->section_subject) + 1) != 0)
        index++;
    if (index < formulas->count)
        alloc_assign(&formulas->items[index], formula);
    else if (index < COLUMNS_MAX)
        string_list_add(formulas, formula);
    free(formula);
    return index < COLUMNS_MAX ||
           error_set(&reader->problem, "there can be at most %d formulas", COLUMNS_MAX);
}

/* Returns NAME if the section is `KIND NAME`, or else NULL. */
static const char *section_subject_of(const char *section, const char *kind) {
    const size_t length = strcspn(section, " ");
    if (length != strlen(kind) || strncasecmp(section, kind, length) != 0)
        return NULL;
    return section + length + (section[length] == ' ');
}

static bool check_column_name(const char *name, Error *error) {
    const size_t length = formula_name_length(name);
    if (length > 0 && length <= FORMULA_NAME_MAX && !name[length])
        return true;
    return error_set(error, "a column's name is a letter and up to %d more letters, digits or _",
                     FORMULA_NAME_MAX - 1);
}

static bool read_section(Reader *reader) {
    const char *name = reader->line->name;
    const char *screen = section_subject_of(name, "screen");
    const char *column = section_subject_of(name, "column");
    reader->section_kind = IN_UNKNOWN;
    if (!*name)
        return error_set(&reader->problem, "a section starts with [NAME] on a line of its own");
    if ((screen && !open_screen(reader, screen)) ||
        (column && !check_column_name(column, &reader->problem)))
        return false;
    if (!screen && !column && strcasecmp(name, SETTINGS_SECTION) != 0)
        return warn_unknown(reader, "section", name);
    reader->section_kind = screen ? IN_SCREEN : column ? IN_COLUMN : IN_OPTIONS;
    reader->section_subject = screen ? screen : column;
    return true;
}

static bool read_entry(Reader *reader) {
    static bool (*const read_key[])(Reader *) = {
        [IN_OPTIONS] = read_option, [IN_SCREEN] = read_screen_key, [IN_COLUMN] = read_column_key};
    if (reader->section_kind == IN_NOTHING)
        return error_set(&reader->problem, "'%.80s' is in no section: put [%s] above it",
                         reader->line->name, SETTINGS_SECTION);
    if (reader->section_kind == IN_UNKNOWN || read_key[reader->section_kind](reader))
        return true;
    return error_set(&reader->problem, "%s: %s", reader->line->name, reader->problem.message);
}

static bool read_line(Reader *reader) {
    if (reader->line->kind == INI_BROKEN)
        return error_set(&reader->problem, "expected KEY = VALUE, [SECTION] or a # comment");
    if (reader->line->kind == INI_SECTION)
        return read_section(reader);
    return reader->line->kind == INI_COMMENT || read_entry(reader);
}

static bool read_document(Reader *reader) {
    for (size_t column = 0; column < SETTINGS_THIRD_COLUMN; column++)
        if (ini_find(reader->ini, SETTINGS_SECTION, settings_meter_keys[column]))
            reader->settings.meters[SETTINGS_THIRD_COLUMN].count = 0;
    if (!continue_after(reader, read_version(reader)) ||
        !continue_after(reader, read_screen_list(reader)))
        return false;
    for (size_t i = 0; i < reader->ini->count; i++) {
        reader->line = &reader->ini->lines[i];
        if (!continue_after(reader, read_line(reader)))
            return false;
    }
    return reader->settings.screen_count > 0 ||
           open_screen(reader, reader->builtin.screens[0].name);
}

bool settings_read(const Ini *ini, const char *origin, Settings *settings, StringList *warnings,
                   Error *error) {
    Reader reader = {.ini = ini, .origin = origin};
    settings_init(&reader.settings);
    settings_init(&reader.builtin);
    const bool succeeded = read_document(&reader);
    if (succeeded) {
        settings_free(settings);
        settings_copy(settings, &reader.settings);
        for (size_t i = 0; warnings && i < reader.warnings.count; i++)
            string_list_add(warnings, reader.warnings.items[i]);
    } else {
        *error = reader.problem;
    }
    settings_free(&reader.settings);
    settings_free(&reader.builtin);
    string_list_free(&reader.warnings);
    return succeeded;
}
