#include "model/cgroup_name.h"

#include "base/alloc.h"
#include "base/text.h"

#include <stdlib.h>
#include <string.h>

enum { ID_LENGTH = 64, SHORT_ID_LENGTH = 12 };

/* The first row whose marker is in the cgroup's path gives the container runtime. */
static const struct {
    const char *mark, *runtime;
} runtimes[] = {
    {"-conmon-", "conmon"}, {"kubepods", "k8s"}, {"libpod", "podman"},
    {"docker", "docker"},   {"", "container"},
};

static const char *const unit_suffixes[] = {".service", ".scope", ".socket", ".mount", ".swap"};

/* A container's directory is its ID, bare or as in "docker-ID.scope". */
static const char *container_id(const char *component) {
    const char *dash = strrchr(component, '-');
    const char *colon = strrchr(component, ':');
    const char *id = colon ? colon + 1 : dash ? dash + 1 : component;
    const bool whole = strspn(id, "0123456789abcdef") == ID_LENGTH;
    return whole && (id[ID_LENGTH] == '\0' || id[ID_LENGTH] == '.') ? id : NULL;
}

static bool is_unit(const char *component) {
    for (size_t i = 0; i < LENGTH(unit_suffixes); i++)
        if (text_ends_with(component, unit_suffixes[i]))
            return true;
    return false;
}

static const char *runtime_of(const char *path) {
    size_t i = 0;
    while (!strstr(path, runtimes[i].mark))
        i++;
    return runtimes[i].runtime;
}

char *cgroup_name(const char *path) {
    Buffer unsliced = {0}; /* The path's components so far, without systemd's slices. */
    char *name = NULL;
    for (const char *start = path; *start;) {
        start += strspn(start, "/");
        const size_t length = strcspn(start, "/");
        char *component = alloc_substring(start, length);
        const char *id = container_id(component);
        start += length;
        if (id || is_unit(component)) {
            free(name);
            name = id ? alloc_format("%s:%.*s%s", runtime_of(path), SHORT_ID_LENGTH, id, start)
                      : alloc_format("%s%s%s", buffer_text(&unsliced), component, start);
        }
        if (!text_ends_with(component, ".slice"))
            buffer_format(&unsliced, "%s/", component);
        start = id ? "" : start;
        free(component);
    }
    buffer_free(&unsliced);
    return name ? name : alloc_string(path);
}

char *cgroup_container(const char *path) {
    static const char *const lxc_marks[] = {"/lxc.payload.", "/lxc.payload/", "/lxc/"};
    for (size_t i = 0; i < LENGTH(lxc_marks); i++) {
        const char *name = path + (text_starts_with(path, lxc_marks[i]) ? strlen(lxc_marks[i]) : 0);
        if (name != path)
            return alloc_format("lxc:%.*s", (int)strcspn(name, "/"), name);
    }
    char *name = cgroup_name(path);
    char *prefix = alloc_format("%s:", runtime_of(path));
    const bool contained = text_starts_with(name, prefix);
    char *container = contained ? alloc_substring(name, strcspn(name, "/")) : NULL;
    free(prefix);
    free(name);
    return container;
}
