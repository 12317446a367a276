#include "proc/mounts.h"

#include "base/alloc.h"

#include <mntent.h>
#include <stdlib.h>
#include <string.h>

/* Sets `found` to a copy of the first matching mount's directory, if there is one. A NULL
 * `directory` or `option` matches any. Fails if the mounts cannot be read. */
static bool find_mount(const char *type, const char *directory, const char *option, char **found) {
    FILE *mounts = setmntent("/proc/self/mounts", "re");
    if (!mounts)
        return false;
    for (const struct mntent *mount; !*found && (mount = getmntent(mounts));)
        if (strcmp(mount->mnt_type, type) == 0 &&
            (!directory || strcmp(mount->mnt_dir, directory) == 0) &&
            (!option || hasmntopt(mount, option)))
            *found = alloc_string(mount->mnt_dir);
    endmntent(mounts);
    return true;
}

bool procfs_hides_pids(void) {
    char *found = NULL;
    const bool hides = !find_mount("proc", "/proc", "hidepid", &found) || found;
    free(found);
    return hides;
}

char *cgroup_mount(const char *controller) {
    char *found = NULL;
    find_mount(controller ? "cgroup" : "cgroup2", NULL, controller, &found);
    return found;
}
