#include "app/files.h"

#include "app/recording.h"
#include "base/alloc.h"
#include "base/file.h"
#include "config/htoprc.h"
#include "config/settings_file.h"
#include "platform/privileges.h"

#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

typedef struct {
    const char *purpose;
    PathIdentity identity;
} FileUse;

static PathIdentity identify(const char *path, const char *suffix) {
    if (!path)
        return (PathIdentity){0};
    char *target = *suffix ? file_link_target(path) : NULL;
    char *full = alloc_format("%s%s", target ? target : path, suffix);
    const PathIdentity identity = file_identify(full);
    free(full);
    free(target);
    return identity;
}

static bool check_distinct(const FileUse *uses, size_t count, Error *error) {
    for (size_t i = 0; i < count; i++)
        for (size_t j = i + 1; j < count; j++)
            if (file_is_same(&uses[i].identity, &uses[j].identity))
                return error_set(error, "%s and %s are the same file", uses[i].purpose,
                                 uses[j].purpose);
    return true;
}

static bool check_purposes(App *app) {
    const int standard = app->report_stream;
    const Options *options = &app->options;
    const char *recording = options->record ? options->record : options->replay;
    char *settings = settings_file_path(options->config);
    char *htoprc = options->job == JOB_IMPORT_HTOPRC ? htoprc_path(options->job_argument) : NULL;
    const FileUse stream = {standard == STDOUT_FILENO ? "standard output" : "standard error",
                            file_identify_descriptor(standard)};
    const FileUse uses[] = {
        options->output ? (FileUse){"--output", identify(options->output, "")} : stream,
        {"the recording", identify(recording, "")},
        {"the recording's journal", identify(recording, "-journal")},
        {"the recording's journal", identify(recording, "-wal")},
        {"the recording's journal", identify(recording, "-shm")},
        {"the settings", identify(settings, "")},
        {"the htoprc", identify(htoprc, "")},
    };
    free(settings);
    free(htoprc);
    /* Warnings and a command's output go to these, wherever the reports go. */
    const FileUse out[] = {{"standard output", file_identify_descriptor(STDOUT_FILENO)}, uses[1]};
    const FileUse errors[] = {{"standard error", file_identify_descriptor(STDERR_FILENO)}, uses[1]};
    return check_distinct(uses, LENGTH(uses), &app->error) &&
           check_distinct(out, LENGTH(out), &app->error) &&
           check_distinct(errors, LENGTH(errors), &app->error);
}

/* This also protects a recording that the run does not use, such as another recorder's. */
static bool check_output_is_no_recording(App *app) {
    static const char magic[] = "SQLite format 3";
    Buffer start = {0};
    if (app->options.output)
        file_read(AT_FDCWD, app->options.output, sizeof magic, &start);
    const bool found = start.length == sizeof magic && memcmp(start.data, magic, sizeof magic) == 0;
    buffer_free(&start);
    return !found || error_set(&app->error, "--output would overwrite %s, a recording or database",
                               app->options.output);
}

static char *path_if_new(const char *path) {
    return path && file_identify(path).kind == FILE_MISSING ? file_link_target(path) : NULL;
}

bool files_check(App *app) {
    privileges_suspend();
    const bool safe = check_purposes(app) && check_output_is_no_recording(app);
    app->new_output = path_if_new(app->options.output);
    app->new_recording = path_if_new(app->options.record);
    privileges_resume();
    return safe;
}

bool files_commit(App *app) {
    app->started = true;
    return output_discard_old_contents(&app->output, &app->error);
}

static void remove_file(const char *path) {
    privileges_suspend();
    unlink(path);
    privileges_resume();
}

void files_remove_unused(App *app) {
    if (!app->started && app->new_output && app->output.owned)
        remove_file(app->new_output);
    /* Without an open store, the file may be that of a recorder that started at the same time. */
    if (!app->started && app->new_recording && app->store && recording_close(app))
        remove_file(app->new_recording);
    free(app->new_output);
    free(app->new_recording);
}
