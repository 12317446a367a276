#include "proc/parse/parse.h"

#include <string.h>

/* Higher is better: the unified hierarchy, then the one that accounts for CPU time, then systemd's.
 */
static int hierarchy_rank(const char *controllers, size_t length) {
    if (length == 0)
        return 4;
    if (memmem(controllers, length, "cpuacct", 7))
        return 3;
    return memmem(controllers, length, "name=systemd", 12) ? 2 : 1;
}

bool parse_cgroup(const char *text, Buffer *path) {
    int best = -1;
    for (const char *end; (end = strchr(text, '\n')); text = end + 1) {
        const char *first = memchr(text, ':', (size_t)(end - text));
        const char *second = first ? memchr(first + 1, ':', (size_t)(end - first - 1)) : NULL;
        if (!second || second[1] != '/')
            continue;
        const size_t length = (size_t)(end - second - 1);
        const int found = length == 1 ? 0 : hierarchy_rank(first + 1, (size_t)(second - first - 1));
        if (found > best) {
            best = found;
            buffer_truncate(path, 0);
            buffer_append(path, second + 1, length);
        }
    }
    return best >= 0;
}
