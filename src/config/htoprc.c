#include "config/htoprc.h"

#include "base/alloc.h"
#include "base/number.h"
#include "config/config_file.h"
#include "config/htoprc_header.h"
#include "config/htoprc_screens.h"

#include <string.h>
#include <strings.h>

static const struct {
    const char *key;
    OptionId option;
    bool inverted;
} flags[] = {
    {"hide_kernel_threads", OPTION_KERNEL_THREADS, true},
    {"hide_userland_threads", OPTION_USER_THREADS, true},
    {"shadow_other_users", OPTION_DIM_OTHER_USERS, false},
    {"show_program_path", OPTION_FULL_PATHS, false},
    {"highlight_base_name", OPTION_HIGHLIGHT_PROGRAM, false},
    {"highlight_changes", OPTION_HIGHLIGHT_CHANGES, false},
    {"cpu_count_from_one", OPTION_CPUS_FROM_ONE, false},
    {"cpu_count_from_zero", OPTION_CPUS_FROM_ONE, true},
    {"show_cpu_frequency", OPTION_CPU_FREQUENCY, false},
    {"show_merged_command", OPTION_MERGED_COMMAND, false},
    {"hide_running_in_container", OPTION_CONTAINERS, true},
    {"highlight_deleted_exe", OPTION_HIGHLIGHT_REPLACED, false},
    {"enable_mouse", OPTION_MOUSE, false},
};

/* An option that pmutop lacks is reported only if the user changed it. These are htop's defaults
 * other than 0. NULL marks a key that is never reported. */
static const struct {
    const char *key, *value;
} defaults[] = {
    {"htop_version", NULL},
    {"config_reader_min_version", NULL},
    {"highlight_megabytes", "1"},
    {"highlight_threads", "1"},
    {"highlight_changes_delay_secs", "5"},
    {"find_comm_in_cmdline", "1"},
    {"strip_exe_from_cmdline", "1"},
    {"header_margin", "1"},
    {"screen_tabs", "1"},
    {"show_cpu_usage", "1"},
    {"sticky_follow", "1"},
    {"show_cached_memory", "1"},
};

/* In the order of htop's numbers. Its later schemes are all for a dark background. */
static const ColorScheme schemes[] = {COLORS_DARK, COLORS_MONOCHROME, COLORS_LIGHT, COLORS_LIGHT};

char *htoprc_path(const char *given) {
    return config_file_path(given, "HTOPRC", "htop/htoprc");
}

static bool is_default(const IniLine *line) {
    for (size_t i = 0; i < LENGTH(defaults); i++)
        if (strcasecmp(line->name, defaults[i].key) == 0)
            return !defaults[i].value || strcasecmp(line->value, defaults[i].value) == 0;
    return strcmp(line->value, "0") == 0;
}

/* Returns false if some of the line could not be imported. */
static bool import_option(const IniLine *line, int32_t options[OPTION_COUNT]) {
    Error ignored;
    for (size_t i = 0; i < LENGTH(flags); i++) {
        if (strcasecmp(line->name, flags[i].key) != 0)
            continue;
        bool flag;
        if (!option_parse_flag(line->value, &flag, &ignored))
            return false;
        options[flags[i].option] = flag != flags[i].inverted;
        return true;
    }
    static const OptionId same_keys[] = {OPTION_DELAY, OPTION_HEADER_LAYOUT};
    for (size_t i = 0; i < LENGTH(same_keys); i++)
        if (strcasecmp(line->name, option_table[same_keys[i]].key) == 0)
            return option_parse(same_keys[i], line->value, &options[same_keys[i]], &ignored);
    if (strcasecmp(line->name, "color_scheme") != 0)
        return htoprc_is_screen_key(line->name) || htoprc_is_header_key(line->name) ||
               is_default(line);
    int64_t scheme = 0;
    const bool known = number_parse(line->value, 0, LENGTH(schemes) - 1, &scheme, &ignored);
    options[OPTION_COLORS] = (int32_t)schemes[scheme];
    return known;
}

static bool is_htoprc(const Ini *ini) {
    for (size_t i = 0; i < ini->count; i++)
        if (ini->lines[i].kind == INI_ENTRY &&
            (htoprc_is_screen_key(ini->lines[i].name) ||
             strcasecmp(ini->lines[i].name, "htop_version") == 0))
            return true;
    return false;
}

bool htoprc_apply(const Ini *ini, Settings *settings, StringList *left_out, Error *error) {
    if (!is_htoprc(ini))
        return error_set(error, "it is not an htoprc: it has no htop_version, fields or screen");
    htoprc_apply_screens(ini, settings, left_out);
    for (size_t i = 0; i < ini->count; i++) {
        const IniLine *line = &ini->lines[i];
        if (line->kind == INI_ENTRY && !import_option(line, settings->options))
            htoprc_leave_out(left_out, "option %.80s=%.80s", line->name, line->value);
        else if (line->kind != INI_ENTRY && line->kind != INI_COMMENT)
            htoprc_leave_out(left_out, "line %zu, which is not KEY=VALUE", i + 1);
    }
    htoprc_apply_header(ini, settings, left_out);
    return true;
}

bool htoprc_import(const char *path, Settings *settings, StringList *left_out, Error *error) {
    Ini ini = {0};
    const bool succeeded = config_file_read(path, CONFIG_REQUIRED, &ini, error) &&
                           (htoprc_apply(&ini, settings, left_out, error) ||
                            error_set(error, "cannot import %.400s: %s", path, error->message));
    ini_free(&ini);
    return succeeded;
}
