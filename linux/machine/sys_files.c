#include "machine/sys_files.h"

#include "base/text.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#define BESIDE_PROC "../sys/"

typedef struct {
    char text[512];
} SysPath;

/* Declares `path`, from the arguments that follow the function's parameter `format`. */
#define DECLARE_PATH(format)                                                                       \
    SysPath path = {BESIDE_PROC};                                                                  \
    va_list arguments;                                                                             \
    va_start(arguments, format);                                                                   \
    vsnprintf(path.text + strlen(BESIDE_PROC), sizeof path.text - strlen(BESIDE_PROC), format,     \
              arguments);                                                                          \
    va_end(arguments)

int sys_read(Procfs *procfs, const char *format, ...) {
    DECLARE_PATH(format);
    return procfs_read_short(procfs, path.text, NULL);
}

int sys_read_link(Procfs *procfs, const char *format, ...) {
    DECLARE_PATH(format);
    return procfs_read_link(procfs, path.text);
}

int sys_number(Procfs *procfs, uint64_t *number, const char *format, ...) {
    DECLARE_PATH(format);
    const int result = procfs_read_short(procfs, path.text, NULL);
    if (result != 0)
        return result;
    return parse_numbers(buffer_text(&procfs->text), number, 1) ? 0 : -ENODATA;
}

bool sys_exists(const Procfs *procfs, const char *format, ...) {
    DECLARE_PATH(format);
    return faccessat(procfs->root, path.text, F_OK, 0) == 0;
}

int sys_list(const Procfs *procfs, const char *directory, const char *prefix, StringList *names) {
    SysPath path;
    snprintf(path.text, sizeof path.text, BESIDE_PROC "%s", directory);
    const int descriptor = openat(procfs->root, path.text, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    DIR *entries = descriptor < 0 ? NULL : fdopendir(descriptor);
    if (!entries)
        return -errno;
    for (const struct dirent *entry; (entry = readdir(entries));)
        if (entry->d_name[0] != '.' && text_starts_with(entry->d_name, prefix))
            string_list_add(names, entry->d_name);
    closedir(entries);
    return 0;
}
