#include "proc/cgroups/hierarchy.h"

#include "base/alloc.h"
#include "base/file.h"
#include "base/text.h"
#include "proc/parse/parse.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>

enum { FILE_MAX = 65536, MOUNTS_BYTES_MAX = 16 << 20 };

static const char *const controllers[HIERARCHY_COUNT] = {
    [HIERARCHY_CPUACCT] = "cpuacct", [HIERARCHY_CPU] = "cpu", [HIERARCHY_MEMORY] = "memory"};

/* The kernel writes a blank or a backslash in a path as an octal escape. */
static char *unescape(const char *field) {
    char *path = alloc_string(field);
    char *out = path;
    for (; *field; field++) {
        if (*field == '\\' && strspn(field + 1, "01234567") >= 3) {
            *out++ = (char)((field[1] - '0') << 6 | (field[2] - '0') << 3 | (field[3] - '0'));
            field += 3;
        } else {
            *out++ = *field;
        }
    }
    *out = '\0';
    return path;
}

static void forget_mount(Hierarchy *hierarchy) {
    free(hierarchy->directory);
    free(hierarchy->root);
    *hierarchy = (Hierarchy){0};
}

/* Takes a line of mountinfo. Of several mounts of a hierarchy, the widest is kept. */
static void take_mount(Hierarchies *all, char *line) {
    enum { ROOT = 3, DIRECTORY, FIELDS };
    const char *type = strstr(line, " - cgroup");
    if (!type)
        return;
    const bool unified = text_starts_with(type, " - cgroup2 ");
    const char *options = strrchr(type, ' ') + 1;
    const char *fields[FIELDS];
    for (size_t i = 0; i < FIELDS; i++)
        fields[i] = line ? strsep(&line, " ") : "";
    for (HierarchyId id = 0; id < HIERARCHY_COUNT; id++) {
        Hierarchy *found = &all->items[id];
        const bool serves =
            unified ? !found->directory || found->unified
                    : controllers[id] && parse_list_has(options, strlen(options), controllers[id]);
        const bool has_wider = found->directory && found->unified == unified &&
                               strlen(found->root) <= strlen(fields[ROOT]);
        if (!serves || has_wider)
            continue;
        forget_mount(found);
        *found = (Hierarchy){unescape(fields[DIRECTORY]), unescape(fields[ROOT]), unified};
    }
}

/* The unified hierarchy says nothing of a controller that belongs to a version 1 hierarchy, even if
 * that one is not mounted here. `text` is that of /proc/PID/cgroup. */
static void forget_version_1(Hierarchies *all, const char *text) {
    for (HierarchyId id = 0; id < HIERARCHY_COUNT; id++)
        if (controllers[id] && all->items[id].unified && parse_has_version_1(text, controllers[id]))
            forget_mount(&all->items[id]);
}

void hierarchies_find(Hierarchies *all) {
    Buffer text = {0};
    file_read(AT_FDCWD, "/proc/self/mountinfo", MOUNTS_BYTES_MAX, &text);
    for (char *rest = text.data; rest;)
        take_mount(all, strsep(&rest, "\n"));
    if (file_read(AT_FDCWD, "/proc/self/cgroup", FILE_MAX, &text) == 0)
        forget_version_1(all, buffer_text(&text));
    buffer_free(&text);
}

void hierarchies_free(Hierarchies *all) {
    for (HierarchyId id = 0; id < HIERARCHY_COUNT; id++)
        forget_mount(&all->items[id]);
    buffer_free(&all->text);
    *all = (Hierarchies){0};
}

/* The part of `path` below the mounted cgroup; or NULL if it is outside that. */
static const char *path_in_mount(const Hierarchy *hierarchy, const char *path) {
    /* A cgroup outside this namespace has a path that climbs out of the mount. */
    if (!hierarchy->directory || strstr(path, "/../") || text_ends_with(path, "/..") ||
        !text_starts_with(path, hierarchy->root))
        return NULL;
    const char *below = path + (hierarchy->root[1] ? strlen(hierarchy->root) : 0);
    return !*below || *below == '/' ? below : NULL;
}

bool hierarchies_cover(const Hierarchies *all, HierarchyId id, const char *path) {
    return path_in_mount(&all->items[id], path) != NULL;
}

int hierarchies_read(Hierarchies *all, HierarchyId id, const char *path, const char *name) {
    const char *below = path_in_mount(&all->items[id], path);
    if (!below)
        return -ENXIO;
    char *file = alloc_format("%s%s/%s", all->items[id].directory, below, name);
    const int result = file_read(AT_FDCWD, file, FILE_MAX, &all->text);
    free(file);
    return result;
}
