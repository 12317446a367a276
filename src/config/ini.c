#include "config/ini.h"

#include "base/alloc.h"
#include "base/text.h"

#include <stdlib.h>
#include <string.h>
#include <strings.h>

static const char byte_order_mark[] = "\xEF\xBB\xBF";
static const char no_break_space[] = "\xC2\xA0";

/* Text pasted from a web page brings no-break spaces with it. */
static size_t space_length(const char *text) {
    if (*text && strchr(" \t\r\n\f\v", *text))
        return 1;
    return text_starts_with(text, no_break_space) ? strlen(no_break_space) : 0;
}

static const char *skip_spaces(const char *text) {
    while (space_length(text) > 0)
        text += space_length(text);
    return text;
}

static bool ends_line(const char *text) {
    return !*text || *text == '#' || *text == ';';
}

static char *copy_words(const char *text, const char *end) {
    char *words = alloc_array((size_t)(end - text) + 1, 1);
    size_t length = 0;
    while (text < end) {
        const char *next = skip_spaces(text);
        if (next == text)
            words[length++] = *next++;
        else if (length > 0 && next < end)
            words[length++] = ' ';
        text = next;
    }
    return words;
}

/* A comment starts only after a space, so `a;b` is one value. */
static const char *bare_value_end(const char *text) {
    for (;;) {
        while (*text && space_length(text) == 0)
            text++;
        const char *next = skip_spaces(text);
        if (ends_line(next))
            return text;
        text = next;
    }
}

static void set_edit_range(IniLine *line, const char *start, const char *end) {
    line->edit_start = (size_t)(start - line->text);
    line->edit_end = (size_t)(end - line->text);
}

static void parse_value(IniLine *line, const char *after_sign) {
    const char *start = skip_spaces(after_sign);
    if (ends_line(start) && (start > after_sign || !*start)) {
        line->value = alloc_string("");
        set_edit_range(line, after_sign, after_sign);
        return;
    }
    const char *closing = *start == '"' || *start == '\'' ? strchr(start + 1, *start) : NULL;
    const bool quoted = closing && ends_line(skip_spaces(closing + 1));
    const char *end = quoted ? closing + 1 : bare_value_end(start);
    line->value = copy_words(start + quoted, end - quoted);
    set_edit_range(line, start, end);
}

/* The line takes ownership of `text`. */
static IniLine parse_line(char *text) {
    IniLine line = {.kind = INI_BROKEN};
    line.text = text;
    const char *start = skip_spaces(text);
    const char *mark = strchr(start, *start == '[' ? ']' : '=');
    if (ends_line(start)) {
        line.kind = INI_COMMENT;
    } else if (*start == '[' && mark && ends_line(skip_spaces(mark + 1))) {
        line.kind = INI_SECTION;
        line.name = copy_words(start + 1, mark);
        set_edit_range(&line, start + 1, mark);
    } else if (*start == '[') {
        /* A broken header is a section with no name, so that the keys below it do not join the
         * section above. */
        line.kind = INI_SECTION;
        line.name = alloc_string("");
    } else if (mark && mark > start) {
        line.kind = INI_ENTRY;
        line.name = copy_words(start, mark);
        parse_value(&line, mark + 1);
    }
    return line;
}

static void free_line(IniLine *line) {
    free(line->text);
    free(line->name);
    free(line->value);
}

static void replace_line(IniLine *line, char *text) {
    free_line(line);
    *line = parse_line(text);
}

static void insert_line(Ini *ini, size_t index, char *text) {
    RESERVE(ini->lines, ini->capacity, ini->count + 1);
    memmove(ini->lines + index + 1, ini->lines + index, (ini->count - index) * sizeof(IniLine));
    ini->lines[index] = parse_line(text);
    ini->count++;
}

static const char *line_ending(const char *text) {
    text += strcspn(text, "\r\n");
    return text_starts_with(text, "\r\n") ? "\r\n" : *text == '\r' ? "\r" : *text ? "\n" : "";
}

bool ini_parse(Ini *ini, const char *text, size_t length, Error *error) {
    *ini = (Ini){.newline = "\n"};
    if (length == 0)
        return true;
    if (memchr(text, '\0', length))
        return error_set(error, "it holds NUL bytes, as UTF-16 does: save it as UTF-8 text");
    char *copy = alloc_substring(text, length);
    ini->byte_order_mark = text_starts_with(copy, byte_order_mark);
    const char *rest = copy + (ini->byte_order_mark ? strlen(byte_order_mark) : 0);
    if (*line_ending(rest))
        ini->newline = line_ending(rest);
    while (*rest) {
        const size_t size = strcspn(rest, "\r\n") + strlen(line_ending(rest));
        insert_line(ini, ini->count, alloc_substring(rest, size));
        rest += size;
    }
    free(copy);
    return true;
}

void ini_format(const Ini *ini, Buffer *out) {
    if (ini->byte_order_mark)
        buffer_add(out, byte_order_mark);
    for (size_t i = 0; i < ini->count; i++) {
        buffer_add(out, ini->lines[i].text);
        if (i + 1 < ini->count && !*line_ending(ini->lines[i].text))
            buffer_add(out, ini->newline);
    }
}

void ini_free(Ini *ini) {
    for (size_t i = 0; i < ini->count; i++)
        free_line(&ini->lines[i]);
    free(ini->lines);
    *ini = (Ini){0};
}

static bool line_is(const IniLine *line, IniKind kind, const char *name) {
    return line->kind == kind && strcasecmp(line->name, name) == 0;
}

/* The index of the last line of `key`, or with NULL of the section's last header or entry. The
 * count of lines if there is none. */
static size_t find_last(const Ini *ini, const char *section, const char *key) {
    size_t found = ini->count;
    bool inside = false;
    for (size_t i = 0; i < ini->count; i++) {
        const IniLine *line = &ini->lines[i];
        if (line->kind == INI_SECTION)
            inside = line_is(line, INI_SECTION, section);
        if (inside && (key ? line_is(line, INI_ENTRY, key) : line->kind != INI_COMMENT))
            found = i;
    }
    return found;
}

bool ini_has_section(const Ini *ini, const char *section) {
    return find_last(ini, section, NULL) < ini->count;
}

const IniLine *ini_find(const Ini *ini, const char *section, const char *key) {
    const size_t index = find_last(ini, section, key);
    return index < ini->count ? &ini->lines[index] : NULL;
}

static void edit_line(IniLine *line, const char *replacement) {
    const char *gap = line->edit_start == line->edit_end && *replacement ? " " : "";
    replace_line(line, alloc_format("%.*s%s%s%s", (int)line->edit_start, line->text, gap,
                                    replacement, line->text + line->edit_end));
}

static size_t append_section(Ini *ini, const char *section) {
    if (ini->count > 0 && *skip_spaces(ini->lines[ini->count - 1].text))
        insert_line(ini, ini->count, alloc_string(ini->newline));
    insert_line(ini, ini->count, alloc_format("[%s]%s", section, ini->newline));
    return ini->count - 1;
}

/* Uses the first quoting that reads back as `value`. If none does, the line is marked broken, which
 * prevents saving. */
static void set_value(IniLine *line, const char *value) {
    static const char *const quotes[] = {"", "\"", "'"};
    for (size_t i = 0; i < LENGTH(quotes); i++) {
        IniLine trial = parse_line(alloc_string(line->text));
        char *written = alloc_format("%s%s%s", quotes[i], value, quotes[i]);
        edit_line(&trial, written);
        free(written);
        if (trial.value && strcmp(trial.value, value) == 0) {
            free_line(line);
            *line = trial;
            return;
        }
        free_line(&trial);
    }
    line->kind = INI_BROKEN;
}

void ini_set(Ini *ini, const char *section, const char *key, const char *value) {
    size_t index = find_last(ini, section, key);
    if (index == ini->count) {
        const size_t last = find_last(ini, section, NULL);
        index = (last < ini->count ? last : append_section(ini, section)) + 1;
        insert_line(ini, index, alloc_format("%s =%s", key, ini->newline));
    }
    set_value(&ini->lines[index], value);
}

void ini_rename_section(Ini *ini, const char *section, const char *name) {
    for (size_t i = 0; i < ini->count; i++)
        if (line_is(&ini->lines[i], INI_SECTION, section))
            edit_line(&ini->lines[i], name);
}

void ini_remove_section(Ini *ini, const char *section) {
    size_t kept = 0;
    bool inside = false;
    for (size_t i = 0; i < ini->count; i++) {
        IniLine *line = &ini->lines[i];
        if (line->kind == INI_SECTION)
            inside = line_is(line, INI_SECTION, section);
        if (inside && (line->kind != INI_COMMENT || !*skip_spaces(line->text)))
            free_line(line);
        else
            ini->lines[kept++] = *line;
    }
    ini->count = kept;
}
