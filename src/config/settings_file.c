#include "config/settings_file.h"

#include "base/alloc.h"
#include "config/config_file.h"
#include "config/settings_text.h"

char *settings_file_path(const char *given) {
    return config_file_path(given, "PMUTOPRC", "pmutop/pmutop.ini");
}

bool settings_file_load(const char *path, Settings *settings, StringList *warnings, Error *error) {
    Ini ini = {0};
    const bool succeeded = config_file_read(path, CONFIG_OPTIONAL, &ini, error) &&
                           settings_read(&ini, path, settings, warnings, error);
    ini_free(&ini);
    return succeeded;
}

static Settings lasting_part(const Settings *settings) {
    Settings lasting;
    settings_copy(&lasting, settings);
    for (size_t i = lasting.screen_count; i-- > 0;)
        if (lasting.screens[i].transient)
            settings_remove_screen(&lasting, i);
    return lasting;
}

static bool save_changes(const char *path, const Settings *before, const Settings *after,
                         Error *error) {
    Ini ini = {0};
    const bool succeeded = config_file_read(path, CONFIG_OPTIONAL, &ini, error) &&
                           settings_write(&ini, path, before, after, error) &&
                           config_file_write(path, &ini, error);
    ini_free(&ini);
    return succeeded;
}

bool settings_file_save(const char *path, const Settings *before, Settings *after, Error *error) {
    Settings old = lasting_part(before);
    Settings new = lasting_part(after);
    const bool changed = !settings_equal(&old, &new);
    const bool succeeded = !changed || save_changes(path, &old, &new, error);
    settings_free(&old);
    settings_free(&new);
    for (size_t i = 0; succeeded && i < after->screen_count; i++)
        if (!after->screens[i].transient)
            alloc_assign(&after->screens[i].saved_name, after->screens[i].name);
    return succeeded;
}
