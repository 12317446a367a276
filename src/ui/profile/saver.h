/* What the screen's owner provides for saving a profile. A large one takes a while, so it is
 * written in the background. */
#pragma once

#include "base/error.h"
#include "table/profile/diff.h"

typedef struct ProfileSaving ProfileSaving;

typedef struct {
    /* NULL if the file cannot be made. The profile must stay as it is until `end`, and so must
     * `diff`, which takes its place in an SVG file unless it is NULL. */
    ProfileSaving *(*begin)(const Profile *profile, const ProfileDiff *diff, const char *path,
                            Error *error);
    bool (*is_done)(const ProfileSaving *saving);
    /* Waits until it is done, and frees it. */
    bool (*end)(ProfileSaving *saving, Error *error);
} ProfileSaver;
