#include "config/config_file.h"

#include "base/alloc.h"
#include "base/file.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

static const char null_device[] = "/dev/null";

char *config_file_path(const char *given, const char *variable, const char *relative) {
    const char *chosen = given ? given : getenv(variable);
    if (given || (chosen && *chosen))
        return alloc_string(chosen);
    /* The XDG specification says to ignore a relative directory. */
    const char *directory = getenv("XDG_CONFIG_HOME");
    if (directory && *directory == '/')
        return alloc_format("%s/%s", directory, relative);
    const char *home = getenv("HOME");
    return home && *home ? alloc_format("%s/.config/%s", home, relative) : NULL;
}

bool config_file_read(const char *path, ConfigPresence presence, Ini *ini, Error *error) {
    Buffer text = {0};
    const int result = strcmp(path, null_device) == 0
                           ? 0
                           : file_read(AT_FDCWD, path, CONFIG_FILE_BYTES_MAX, &text);
    bool succeeded = false;
    if (result == 0 || (presence == CONFIG_OPTIONAL && (result == -ENOENT || result == -ENOTDIR)))
        succeeded = ini_parse(ini, text.data, text.length, error);
    else if (result == -EFBIG)
        error_set(error, "it is larger than the limit of %d MiB", CONFIG_FILE_BYTES_MAX >> 20);
    else
        error_set(error, "%s", result == -EINVAL ? "it is not a regular file" : strerror(-result));
    buffer_free(&text);
    return succeeded || error_set(error, "cannot read %.400s: %s", path, error->message);
}

static bool belongs_to_another_user(const struct stat *status) {
    return status->st_uid != geteuid() && status->st_uid != 0;
}

/* Another user's link would let them choose where root writes. */
static bool check_links(char *path, Error *error) {
    for (char *end = path; *end;) {
        end = strchrnul(end + 1, '/');
        const char separator = *end;
        *end = '\0';
        struct stat status;
        if (lstat(path, &status) == 0 && S_ISLNK(status.st_mode) &&
            belongs_to_another_user(&status))
            return error_set(error, "the link %.400s belongs to another user", path);
        *end = separator;
    }
    return true;
}

static bool follow_links(char **path, Error *error) {
    for (int depth = 0; depth < FILE_LINKS_MAX; depth++) {
        if (!check_links(*path, error))
            return false;
        if (!file_follow_link(path))
            return true;
    }
    return error_set(error, "%s", strerror(ELOOP));
}

/* Under sudo, HOME may still be the user's, and root must not create anything there. */
static bool make_directories(char *path, Error *error) {
    struct stat parent;
    if (stat(*path == '/' ? "/" : ".", &parent) != 0)
        return error_set(error, "%s", strerror(errno));
    for (char *end = path; *end;) {
        end = strchrnul(end + 1, '/');
        const char separator = *end;
        *end = '\0';
        const bool exists = separator && stat(path, &parent) == 0;
        if (!exists && belongs_to_another_user(&parent) && !(parent.st_mode & S_ISVTX))
            return error_set(error, "its directory belongs to another user");
        if (!exists && separator && mkdir(path, S_IRWXU) != 0 && errno != EEXIST)
            return error_set(error, "cannot make %.400s: %s", path, strerror(errno));
        *end = separator;
    }
    return true;
}

/* Sets `mode` to that of the file, or of a new one. */
static bool open_draft(FileDraft *draft, char *path, mode_t *mode, Error *error) {
    struct stat status;
    if (stat(path, &status) != 0)
        status = (struct stat){.st_mode = S_IRUSR | S_IWUSR, .st_uid = geteuid()};
    *mode = status.st_mode & (S_IRWXU | S_IRWXG | S_IRWXO);
    if (status.st_uid != geteuid())
        return error_set(error, "it belongs to another user");
    /* Check the mode here, since a rename ignores it, and so does root. */
    if (!(status.st_mode & S_IWUSR))
        return error_set(error, "it is read-only");
    if (!make_directories(path, error))
        return false;
    const int result = file_draft_open(draft, path);
    return result == 0 || error_set(error, "%s", file_draft_cause(result));
}

static bool cannot_write(const char *path, Error *error) {
    return error_set(error, "cannot write %.400s: %s", path, error->message);
}

static bool edit_into(Buffer *text, const char *path, ConfigEdit *edit, const void *context,
                      Error *error) {
    Ini ini = {0};
    const bool edited =
        config_file_read(path, CONFIG_OPTIONAL, &ini, error) && edit(&ini, context, error);
    buffer_truncate(text, 0);
    if (edited)
        ini_format(&ini, text);
    ini_free(&ini);
    if (text->length <= CONFIG_FILE_BYTES_MAX)
        return edited;
    error_set(error, "it would pass the limit of %d MiB", CONFIG_FILE_BYTES_MAX >> 20);
    return cannot_write(path, error);
}

static bool replace(Buffer *text, const char *path, char **target, ConfigEdit *edit,
                    const void *context, Error *error) {
    FileDraft draft = {0};
    mode_t mode = 0;
    if (!follow_links(target, error) || !open_draft(&draft, *target, &mode, error))
        return cannot_write(path, error);
    if (!edit_into(text, path, edit, context, error)) {
        file_draft_discard(&draft);
        return false;
    }
    const int result = file_draft_commit(&draft, text, mode, FILE_DURABLE);
    if (result != 0)
        error_set(error, "%s", file_draft_cause(result));
    return result == 0 || cannot_write(path, error);
}

bool config_file_update(const char *path, ConfigEdit *edit, const void *context, Error *error) {
    Buffer text = {0};
    char *target = alloc_string(path);
    /* The first edit is a dry run, so that nothing is created beside a file that is not valid. */
    const bool succeeded =
        edit_into(&text, path, edit, context, error) &&
        (strcmp(path, null_device) == 0 || replace(&text, path, &target, edit, context, error));
    free(target);
    buffer_free(&text);
    return succeeded;
}
