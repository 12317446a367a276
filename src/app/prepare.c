#include "app/prepare.h"

#include "base/alloc.h"
#include "base/nearest.h"
#include "config/settings_file.h"
#include "platform/privileges.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* Settings saved from the screen must not change a script's output, unless it asks for them. */
static bool uses_saved_settings(const App *app) {
    return app->interactive || app->options.config || app->options.screen;
}

static bool load_settings(App *app) {
    const Options *options = &app->options;
    settings_init(&app->settings);
    app->settings_path = settings_file_path(options->config);
    if (!app->settings_path)
        return true;
    privileges_suspend();
    bool loaded = !options->config || app->interactive || access(options->config, F_OK) == 0 ||
                  error_set(&app->error, "%s: %s", options->config, strerror(errno));
    loaded = loaded &&
             settings_file_load(app->settings_path, &app->settings, &app->warnings, &app->error);
    privileges_resume();
    if (!loaded && (options->config || options->screen))
        return false;
    if (!loaded)
        app_warn(app, "%s; the whole file is ignored", app->error.message);
    if (!app->interactive && !options->config) {
        app->settings.options[OPTION_COUNTS] = option_table[OPTION_COUNTS].initial;
        app->settings.options[OPTION_SYSTEM_WIDE] = option_table[OPTION_SYSTEM_WIDE].initial;
    }
    if (uses_saved_settings(app))
        return true;
    /* Saved formulas stay available, since they change nothing until one is named. */
    const StringList formulas = string_list_copy(&app->settings.formulas);
    settings_free(&app->settings);
    settings_init(&app->settings);
    app->settings.formulas = formulas;
    return true;
}

static void warn_of_settings(App *app, const char *problem) {
    char *warning = alloc_format("%s: %s", app->settings_path, problem);
    string_list_add_once(&app->warnings, warning);
    free(warning);
}

static bool add_columns(App *app) {
    Catalog *catalog = engine_catalog(app->engine);
    const Options *options = &app->options;
    for (size_t i = 0; i < app->settings.formulas.count; i++)
        if (!catalog_define(catalog, app->settings.formulas.items[i], &app->error))
            warn_of_settings(app, app->error.message);
    for (size_t i = 0; i < options->events.count; i++) {
        char *name = alloc_format("{%s}", options->events.items[i]);
        string_list_add(&app->extras, name);
        free(name);
    }
    for (size_t i = 0; i < options->formulas.count; i++) {
        const char *name = catalog_define(catalog, options->formulas.items[i], &app->error);
        if (!name)
            return error_set(&app->error, "--formula: %s", app->error.message);
        string_list_add(&app->extras, name);
    }
    for (size_t i = 0; i < app->extras.count; i++)
        if (!catalog_find(catalog, app->extras.items[i], &app->error))
            return false;
    return true;
}

/* A script that names a built-in screen must go on working after it was deleted in Setup. A report
 * uses only one screen, so the built-in one can take the place of the first. */
static void restore_builtin_screen(Settings *settings, const char *name) {
    Settings builtin;
    settings_init(&builtin);
    Screen *screen = settings_find_screen(&builtin, name);
    if (screen && !settings_find_screen(settings, name)) {
        const Screen replaced = settings->screens[0];
        settings->screens[0] = *screen;
        *screen = replaced;
    }
    settings_free(&builtin);
}

static bool choose_screen(App *app) {
    Settings *settings = &app->settings;
    const char *name = app->options.screen;
    if (name && !app->interactive)
        restore_builtin_screen(settings, name);
    if (!app->interactive)
        settings_drop_terminal_columns(settings);
    const char *offered;
    for (size_t i = 0; name && (offered = settings_offered_screen(settings, i)); i++)
        if (strcasecmp(offered, name) == 0 &&
            !settings_add_offered_screen(settings, offered, &app->error))
            return false;
    const Screen *screen =
        name || !app->interactive ? settings_find_screen(settings, name ? name : "Main") : NULL;
    app->screen = screen ? (size_t)(screen - settings->screens) : 0;
    if (screen || !name)
        return true;
    Nearest nearest = {.typed = name};
    for (size_t i = 0; i < settings->screen_count; i++)
        nearest_offer(&nearest, settings->screens[i].name);
    return error_set(&app->error, "unknown screen '%.80s'%s", name, nearest_hint(&nearest, ""));
}

/* --columns becomes a screen that is never saved. */
static bool add_transient_screen(App *app) {
    Settings *settings = &app->settings;
    const Screen *base = &settings->screens[app->screen];
    app->screen = settings->screen_count++;
    Screen *screen = &settings->screens[app->screen];
    *screen = (Screen){.name = alloc_string("--columns"),
                       .sort = alloc_string(base->sort),
                       .reverse = base->reverse,
                       .transient = true};
    string_list_split(&screen->columns, app->options.columns);
    if (screen->columns.count == 0 || screen->columns.count > COLUMNS_MAX)
        return error_set(&app->error, "--columns: give from 1 to %d columns", COLUMNS_MAX);
    for (size_t i = 0; i < screen->columns.count; i++)
        if (!catalog_find(engine_catalog(app->engine), screen->columns.items[i], &app->error))
            return error_set(&app->error, "--columns: %s", app->error.message);
    return true;
}

static bool choose_order(App *app) {
    Screen *screen = &app->settings.screens[app->screen];
    if (app->options.sort) {
        const Column *column =
            catalog_find(engine_catalog(app->engine), app->options.sort, &app->error);
        if (!column)
            return error_set(&app->error, "-s (--sort-key): %s", app->error.message);
        alloc_assign(&screen->sort, column->name);
        screen->reverse = false;
    }
    screen->reverse = screen->reverse != app->options.reverse;
    return true;
}

static bool choose_condition(App *app) {
    if (!app->options.where)
        return true;
    const Column **where = &engine_plan(app->engine)->query.where;
    *where = catalog_condition(engine_catalog(app->engine), app->options.where, &app->error);
    if (!*where)
        return error_set(&app->error, "--where: %s", app->error.message);
    const char *why = column_why_missing(*where, engine_events(app->engine), NULL);
    if (why)
        app_warn(app, "--where names a column that is -1 in every row: %s", why);
    return true;
}

static void override_options(App *app) {
    const Options *options = &app->options;
    const char *no_color = getenv("NO_COLOR");
    const struct {
        OptionId id;
        bool given;
        int32_t value;
    } overrides[] = {
        {OPTION_DELAY, options->delay > 0, options->delay},
        {OPTION_IDLE_RATE, options->idle_rate > 0, options->idle_rate},
        {OPTION_COUNTS, options->counts != UNSET, options->counts},
        {OPTION_SYSTEM_WIDE, cli_wants_system_wide(options), true},
        {OPTION_SYSTEM_WIDE, options->per_process, false},
        {OPTION_TREE, options->tree || !app->interactive, options->tree},
        {OPTION_USER_THREADS, options->threads || !app->interactive, options->threads},
        {OPTION_KERNEL_THREADS, !app->interactive, true},
        {OPTION_HIGHLIGHT_CHANGES, options->highlight_seconds > 0, true},
        {OPTION_MOUSE, options->no_mouse, false},
        {OPTION_SHOW_METERS, options->no_meters, false},
        {OPTION_COLORS, options->no_color || (no_color && *no_color), COLORS_MONOCHROME},
    };
    for (size_t i = 0; i < LENGTH(overrides); i++)
        if (overrides[i].given)
            app->settings.options[overrides[i].id] = overrides[i].value;
}

/* On the terminal Tab can reach every screen, so each is tried once to warn of its unknown columns.
 * The chosen screen comes last, and so stays in the plan. */
static void make_plan(App *app) {
    const Settings *settings = &app->settings;
    StringList problems = {0};
    for (size_t i = 0; app->interactive && i < settings->screen_count; i++)
        plan_use_screen(engine_plan(app->engine), engine_catalog(app->engine),
                        &settings->screens[i], &app->extras, &problems);
    plan_use_screen(engine_plan(app->engine), engine_catalog(app->engine),
                    &settings->screens[app->screen], &app->extras, &problems);
    for (size_t i = 0; i < problems.count; i++)
        warn_of_settings(app, problems.items[i]);
    string_list_free(&problems);
    Plan *plan = engine_plan(app->engine);
    plan->query.selection = app->options.selection;
    plan->query.selection.command = app->command ? command_pid(app->command) : 0;
    /* Reports need these figures of the whole machine. On the screen, the meters ask for theirs. */
    plan->facets = app->interactive ? 0 : FACET_PRESSURE | FACET_ARC;
    if (!app->interactive && strcmp(app->options.format->name, "json") == 0)
        plan->facets |= FACET_DISK | FACET_NETWORK | FACET_LOOPBACK;
    plan->group_by = app->options.group_by;
    plan->query.filter = app->options.filter;
    plan_use_options(engine_plan(app->engine), settings);
}

static bool is_exported(const App *app, const Column *column) {
    return prometheus_exports(column,
                              app->options.group_by ? app->options.group_by : GROUP_BY_COMM);
}

/* A column that the user named must have a series. Those of a chosen screen get a warning. */
static bool check_exported_columns(App *app) {
    const Options *options = &app->options;
    const ColumnList *columns = &engine_plan(app->engine)->columns;
    Buffer left_out = {0};
    for (size_t i = 0; i < columns->count; i++) {
        const Column *column = columns->items[i];
        if (is_exported(app, column))
            continue;
        if (options->columns || string_list_find(&app->extras, column->name) < app->extras.count) {
            buffer_free(&left_out);
            return error_set(&app->error, "--batch=prometheus has no series for %s", column->name);
        }
        buffer_format(&left_out, "%s %s",
                      left_out.length ? "," : "these columns have no series:", column->name);
    }
    if (left_out.length > 0 && (options->screen || options->config))
        string_list_add(&app->warnings, left_out.data);
    buffer_free(&left_out);
    return true;
}

Status prepare(App *app) {
    if (!load_settings(app))
        return STATUS_FAILED;
    if (!add_columns(app) || !choose_screen(app) ||
        (app->options.columns && !add_transient_screen(app)) || !choose_order(app) ||
        !choose_condition(app))
        return STATUS_WRONG_CALL;
    override_options(app);
    make_plan(app);
    if (app->options.format->exports && !check_exported_columns(app))
        return STATUS_WRONG_CALL;
    if (app->interactive || app->options.job == JOB_LIST_COLUMNS ||
        engine_plan(app->engine)->columns.count > 0)
        return STATUS_OK;
    app_print_warnings(app);
    error_set(&app->error, "the screen %s has no columns", app->settings.screens[app->screen].name);
    return STATUS_FAILED;
}
