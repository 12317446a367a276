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

static Settings without_transient(const Settings *settings) {
    Settings persistent;
    settings_copy(&persistent, settings);
    for (size_t i = persistent.screen_count; i-- > 0;)
        if (persistent.screens[i].transient)
            settings_remove_screen(&persistent, i);
    return persistent;
}

typedef struct {
    const char *path;
    const Settings *before, *after;
} SettingsChange;

static bool write_change(Ini *ini, const void *context, Error *error) {
    const SettingsChange *change = context;
    return settings_write(ini, change->path, change->before, change->after, error);
}

bool settings_file_save(const char *path, const Settings *before, Settings *after, Error *error) {
    Settings old = without_transient(before);
    Settings new = without_transient(after);
    const SettingsChange change = {path, &old, &new};
    const bool succeeded =
        settings_equal(&old, &new) || config_file_update(path, write_change, &change, error);
    settings_free(&old);
    settings_free(&new);
    for (size_t i = 0; succeeded && i < after->screen_count; i++)
        if (!after->screens[i].transient)
            alloc_assign(&after->screens[i].saved_name, after->screens[i].name);
    return succeeded;
}
