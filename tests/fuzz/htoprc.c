/* Importing an htoprc, and saving the result. */
#include "settings.h"

#include "config/htoprc.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    Ini htoprc;
    Error error = {0};
    if (!ini_parse(&htoprc, (const char *)data, size, &error))
        return 0;
    Settings before;
    Settings after;
    settings_init(&before);
    settings_init(&after);
    StringList left_out = {0};
    const bool applied = htoprc_apply(&htoprc, &after, &left_out, &error);
    REQUIRE_EXPLAINED(applied, error);
    REQUIRE(applied || settings_equal(&before, &after));
    require_sound_settings(&after);

    Ini file;
    REQUIRE(ini_parse(&file, "", 0, &error));
    require_saved_faithfully(&file, &before, &after);
    ini_free(&file);
    string_list_free(&left_out);
    settings_free(&before);
    settings_free(&after);
    ini_free(&htoprc);
    return 0;
}
