#include "proc/parse/parse.h"

#include "base/alloc.h"
#include "base/text.h"

#include <stdlib.h>
#include <string.h>

/* Numbered as in proc(5), and in that order. */
static const struct {
    int field;
    size_t offset; /* Of an int64_t in Extras. */
} stat_fields[] = {
    {5, offsetof(Extras, group)},
    {6, offsetof(Extras, session)},
    {8, offsetof(Extras, foreground_group)},
    {10, offsetof(Extras, minor_faults)},
    {11, offsetof(Extras, child_minor_faults)},
    {12, offsetof(Extras, major_faults)},
    {13, offsetof(Extras, child_major_faults)},
    {14, offsetof(Extras, user_ticks)},
    {15, offsetof(Extras, system_ticks)},
    {16, offsetof(Extras, child_user_ticks)},
    {17, offsetof(Extras, child_system_ticks)},
    {41, offsetof(Extras, policy)},
};

bool parse_stat_extras(const char *text, Extras *extras) {
    ProcStat stat;
    if (!parse_stat(text, strlen(text), &stat))
        return false;
    const char *space = strrchr(text, ')') + 1; /* The one before `field`. */
    int field = 3;
    for (size_t i = 0; i < LENGTH(stat_fields); i++) {
        for (; space && field < stat_fields[i].field; field++)
            space = strchr(space + 1, ' ');
        *(int64_t *)((char *)extras + stat_fields[i].offset) =
            space ? strtoll(space, NULL, 10) : -1;
    }
    return true;
}

bool parse_has_deleted_code(const char *text) {
    static const char mark[] = " (deleted)\n";
    /* These were never files on a disk. */
    static const char *const anonymous[] = {"/memfd:", "/SYSV", "/dev/", "/anon_hugepage"};
    for (const char *end; (end = strchr(text, '\n')); text = end + 1) {
        const size_t length = (size_t)(end + 1 - text);
        const char *modes = memchr(text, ' ', length);
        const char *path = memchr(text, '/', length);
        if (!path || length < strlen(mark) || !text_starts_with(end + 1 - strlen(mark), mark) ||
            !modes || end - modes < 4 || modes[3] != 'x')
            continue;
        size_t i = 0;
        while (i < LENGTH(anonymous) && !text_starts_with(path, anonymous[i]))
            i++;
        if (i == LENGTH(anonymous))
            return true;
    }
    return false;
}
