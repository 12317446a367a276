#include "events/sysfs.h"

#include "base/file.h"

#include <ctype.h>
#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

typedef struct {
    char text[PATH_MAX];
} Path;

__attribute__((format(printf, 2, 0))) static Path path_under(const char *root, const char *format,
                                                             va_list arguments) {
    Path path;
    snprintf(path.text, sizeof path.text, "%s", root);
    const size_t length = strlen(path.text);
    vsnprintf(path.text + length, sizeof path.text - length, format, arguments);
    return path;
}

bool sysfs_line(Line *line, const char *root, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    const Path path = path_under(root, format, arguments);
    va_end(arguments);
    Buffer contents = {0};
    const int result = file_read(AT_FDCWD, path.text, sizeof line->text - 1, &contents);
    const char *text = buffer_text(&contents);
    snprintf(line->text, sizeof line->text, "%.*s", (int)strcspn(text, "\n"), text);
    buffer_free(&contents);
    return result == 0 || result == -EFBIG;
}

bool sysfs_exists(const char *root, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    const Path path = path_under(root, format, arguments);
    va_end(arguments);
    return access(path.text, F_OK) == 0;
}

static int compare_names(const void *a, const void *b) {
    return strcmp(*(const char *const *)a, *(const char *const *)b);
}

StringList sysfs_list(const char *root, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    const Path path = path_under(root, format, arguments);
    va_end(arguments);
    StringList names = {0};
    DIR *directory = opendir(path.text);
    if (!directory)
        return names;
    for (const struct dirent *entry = readdir(directory); entry; entry = readdir(directory))
        if (entry->d_name[0] != '.')
            string_list_add(&names, entry->d_name);
    closedir(directory);
    if (names.count > 0)
        qsort((void *)names.items, names.count, sizeof *names.items, compare_names);
    return names;
}

StringList sysfs_events(const char *root, const char *pmu) {
    StringList names = sysfs_list(root, SYSFS_PMUS "/%s/events", pmu);
    for (size_t i = names.count; i-- > 0;)
        if (strchr(names.items[i], '.'))
            string_list_remove(&names, i);
    return names;
}

bool sysfs_type(const char *root, const char *pmu, uint32_t *type) {
    Line line;
    if (!sysfs_line(&line, root, SYSFS_PMUS "/%s/type", pmu))
        return false;
    *type = (uint32_t)strtoul(line.text, NULL, 10);
    return isdigit((unsigned char)line.text[0]);
}

bool sysfs_is_uncore(const char *root, const char *pmu) {
    return sysfs_exists(root, SYSFS_PMUS "/%s/cpumask", pmu);
}

bool sysfs_next_range(const char **list, unsigned long *first, unsigned long *last) {
    if (!isdigit((unsigned char)**list))
        return false;
    char *end = NULL;
    *first = strtoul(*list, &end, 10);
    *last = *end == '-' ? strtoul(end + 1, &end, 10) : *first;
    *list = end + (*end == ',');
    return true;
}
