/* A profile with its timeline, of all its samples or of a range of them. */
#pragma once

#include "table/profile/builder.h"

/* As profile_build(). The builder must keep its samples' times, unless the focus is empty. The
 * profile of a range has no source lines, data or coverage, which are summed only for the whole. */
Profile *profile_build_focus(const ProfileBuilder *builder, ProfileFocus focus);
