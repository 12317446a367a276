/* What must hold of any settings that were read. */
#pragma once

#include "fuzz.h"

#include "config/settings_text.h"

static inline void require_sound_settings(const Settings *settings) {
    REQUIRE(settings->screen_count >= 1 && settings->screen_count <= SCREENS_MAX);
    for (size_t i = 0; i < settings->screen_count; i++)
        REQUIRE(settings->screens[i].columns.count <= COLUMNS_MAX);
    for (size_t i = 0; i < OPTION_COUNT; i++)
        REQUIRE(settings->options[i] >= option_table[i].least &&
                settings->options[i] <= option_table[i].most);
}

/* If the change can be saved into the document at all, reading its text gives `after`. */
static inline void require_saved_faithfully(Ini *ini, const Settings *before,
                                            const Settings *after) {
    Error error = {0};
    const bool written = settings_write(ini, "file", before, after, &error);
    REQUIRE_EXPLAINED(written, error);
    if (!written)
        return;
    Buffer text = {0};
    ini_format(ini, &text);
    Ini saved;
    REQUIRE(ini_parse(&saved, buffer_text(&text), text.length, &error));
    Settings again;
    settings_init(&again);
    REQUIRE(settings_read(&saved, "file", &again, NULL, &error));
    REQUIRE(settings_equal(&again, after));
    settings_free(&again);
    ini_free(&saved);
    buffer_free(&text);
}
