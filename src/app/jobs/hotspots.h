/* What --hotspots shares with the profile of a recording. */
#pragma once

#include "app/app.h"

/* The writers of profiles choose their characters by the locale. */
void hotspots_choose_characters(const Options *options);
/* For a format that has no place for them. */
void hotspots_print_notices(const Profile *profile);
