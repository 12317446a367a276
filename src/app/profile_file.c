#include "app/profile_file.h"

#include "base/alloc.h"
#include "base/file.h"
#include "base/text.h"
#include "base/thread.h"
#include "platform/privileges.h"
#include "report/formats.h"
#include "report/profile/writers.h"

#include <errno.h>
#include <fcntl.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

struct ProfileSaving {
    const Profile *profile;
    const ProfileDiff *diff;
    const OutputFormat *format;
    char *path;
    int descriptor, result;
    pthread_t thread;
    atomic_bool done;
};

static const OutputFormat *choose_format(const char *path, Error *error) {
    static const OutputFormat folded = {.write_profile = profile_folded};
    if (text_ends_with(path, ".pmu") || text_ends_with(path, ".pmutop")) {
        error_set(error, "for a recording, run pmutop --record=FILE --hotspots=PID");
        return NULL;
    }
    const OutputFormat *format = format_for_path(path, &folded, error);
    if (!format || format->write_profile)
        return format && (!format->load || format->load(error)) ? format : NULL;
    error_set(error, "a profile cannot be saved as %s; try .svg, .json, .pprof or .folded",
              format->name);
    return NULL;
}

static void *write_file(void *argument) {
    ProfileSaving *saving = argument;
    Buffer text = {0};
    if (saving->diff && saving->format->write_profile == profile_svg)
        profile_diff_svg(saving->diff, saving->profile->notices, &text);
    else
        saving->format->write_profile(saving->profile, 0, &text);
    saving->result = file_write_all(saving->descriptor, buffer_text(&text), text.length);
    buffer_free(&text);
    saving->done = true;
    return NULL;
}

/* Closes the file, removes it if it is incomplete, and frees `saving`. */
static bool finish_saving(ProfileSaving *saving, Error *error) {
    int result = saving->result;
    if (saving->descriptor >= 0 && close(saving->descriptor) != 0 && result == 0)
        result = -errno;
    if (saving->descriptor >= 0 && result != 0) {
        privileges_suspend();
        unlink(saving->path);
        privileges_resume();
    }
    if (result == -EEXIST)
        error_set(error, "%s exists; choose another name", saving->path);
    else if (result != 0)
        error_set(error, "cannot write to %s: %s", saving->path, strerror(-result));
    free(saving->path);
    free(saving);
    return result == 0;
}

static ProfileSaving *begin(const Profile *profile, const ProfileDiff *diff, const char *path,
                            Error *error) {
    const OutputFormat *format = choose_format(path, error);
    if (!format)
        return NULL;
    ProfileSaving *saving = alloc_array(1, sizeof *saving);
    saving->format = format;
    saving->profile = profile;
    saving->diff = diff;
    saving->path = alloc_string(path);
    privileges_suspend();
    saving->descriptor = open(path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
    const int result =
        saving->descriptor < 0 ? -errno : thread_start(&saving->thread, write_file, saving);
    privileges_resume();
    if (result == 0)
        return saving;
    saving->result = result;
    finish_saving(saving, error);
    return NULL;
}

static bool is_done(const ProfileSaving *saving) {
    return saving->done;
}

static bool end(ProfileSaving *saving, Error *error) {
    pthread_join(saving->thread, NULL);
    return finish_saving(saving, error);
}

const ProfileSaver profile_file_saver = {begin, is_done, end};
