#include "proc/parse/parse.h"

#include <string.h>

/* A line of /proc/PID/cgroup: "NUMBER:CONTROLLERS:PATH". The unified hierarchy's has no
 * controllers. */
typedef struct {
    const char *controllers, *path;
    size_t controllers_length, path_length;
} Membership;

/* Finds the next line that is well formed, and moves past it. */
static bool next_membership(const char **text, Membership *line) {
    for (const char *end; (end = strchr(*text, '\n'));) {
        const char *first = memchr(*text, ':', (size_t)(end - *text));
        const char *second = first ? memchr(first + 1, ':', (size_t)(end - first - 1)) : NULL;
        *text = end + 1;
        if (second && second[1] == '/') {
            *line = (Membership){first + 1, second + 1, (size_t)(second - first - 1),
                                 (size_t)(end - second - 1)};
            return true;
        }
    }
    return false;
}

static bool has_controller(const Membership *line, const char *controller) {
    return parse_list_has(line->controllers, line->controllers_length, controller);
}

static void copy_path(const Membership *line, Buffer *path) {
    buffer_truncate(path, 0);
    buffer_append(path, line->path, line->path_length);
}

/* Higher is better. The unified hierarchy is best, then the one that accounts for CPU time, then
 * systemd's. One in which the process is at the root says nothing. */
static int rank_of(const Membership *line) {
    if (line->path_length == 1)
        return 0;
    if (line->controllers_length == 0)
        return 4;
    if (has_controller(line, "cpuacct"))
        return 3;
    return has_controller(line, "name=systemd") ? 2 : 1;
}

bool parse_cgroup(const char *text, Buffer *path) {
    int best = -1;
    for (Membership line; next_membership(&text, &line);) {
        const int rank = rank_of(&line);
        if (rank > best) {
            best = rank;
            copy_path(&line, path);
        }
    }
    return best >= 0;
}

bool parse_controller_path(const char *text, const char *controller, Buffer *path) {
    bool found = false;
    for (Membership line; next_membership(&text, &line);) {
        if (has_controller(&line, controller)) {
            copy_path(&line, path);
            return true;
        }
        if (line.controllers_length == 0) {
            copy_path(&line, path);
            found = true;
        }
    }
    return found;
}

bool parse_has_version_1(const char *text, const char *controller) {
    for (Membership line; next_membership(&text, &line);)
        if (has_controller(&line, controller))
            return true;
    return false;
}
