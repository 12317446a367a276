#include "proc/mounts.h"

#include <mntent.h>
#include <string.h>

bool procfs_hides_pids(void) {
    FILE *mounts = setmntent("/proc/self/mounts", "re");
    if (!mounts)
        return true;
    bool hides = false;
    for (const struct mntent *mount; !hides && (mount = getmntent(mounts));)
        hides = strcmp(mount->mnt_type, "proc") == 0 && strcmp(mount->mnt_dir, "/proc") == 0 &&
                hasmntopt(mount, "hidepid");
    endmntent(mounts);
    return hides;
}
