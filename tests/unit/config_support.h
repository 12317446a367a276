/* What the tests of the settings file and the htoprc import share. */
#pragma once

#include "config/settings_text.h"

#include <setjmp.h>
#include <stdarg.h>
#include <string.h>

#include <cmocka.h>

static inline Ini parsed(const char *text) {
    Ini ini;
    Error error;
    assert_true(ini_parse(&ini, text, strlen(text), &error));
    return ini;
}

static inline void assert_list(const StringList *list, const char *divider, const char *expected) {
    Buffer text = {0};
    for (size_t i = 0; i < list->count; i++)
        buffer_format(&text, "%s%s", i > 0 ? divider : "", list->items[i]);
    assert_string_equal(buffer_text(&text), expected);
    buffer_free(&text);
}

static inline void assert_screens(const Settings *settings, const char *expected) {
    StringList names = {0};
    for (size_t i = 0; i < settings->screen_count; i++)
        string_list_add(&names, settings->screens[i].name);
    assert_list(&names, ",", expected);
    string_list_free(&names);
}

static inline void assert_meters(const MeterList *meters, const char *expected) {
    Buffer text = {0};
    for (size_t i = 0; i < meters->count; i++)
        buffer_format(&text, "%s%s:%s", i > 0 ? " " : "", meter_table[meters->items[i].kind].key,
                      meter_style_names[meters->items[i].style]);
    assert_string_equal(buffer_text(&text), expected);
    buffer_free(&text);
}
