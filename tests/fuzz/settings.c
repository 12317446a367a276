/* The settings file: reading it, and saving a change into it. */
#include "settings.h"

static void change_and_save(Ini *ini, const Settings *before) {
    Settings after;
    settings_copy(&after, before);
    after.options[OPTION_TREE] = !after.options[OPTION_TREE];
    alloc_assign(&after.screens[0].sort, "PID");
    Error error;
    settings_rename_screen(&after, 0, "Renamed", &error);
    if (after.screen_count > 2)
        settings_remove_screen(&after, 1);
    require_saved_faithfully(ini, before, &after);
    settings_free(&after);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    Ini ini;
    Error error = {0};
    if (!ini_parse(&ini, (const char *)data, size, &error)) {
        REQUIRE_EXPLAINED(false, error);
        return 0;
    }
    Buffer text = {0};
    ini_format(&ini, &text);
    REQUIRE(text.length == size && memcmp(buffer_text(&text), data, size) == 0);
    buffer_free(&text);

    Settings settings;
    settings_init(&settings);
    StringList warnings = {0};
    const bool read = settings_read(&ini, "file", &settings, &warnings, &error);
    REQUIRE_EXPLAINED(read, error);
    require_sound_settings(&settings);
    if (read)
        change_and_save(&ini, &settings);
    string_list_free(&warnings);
    settings_free(&settings);
    ini_free(&ini);
    return 0;
}
