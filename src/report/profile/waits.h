/* The part of an off-CPU report that lists the waits by object. */
#pragma once

#include "base/buffer.h"
#include "model/profile.h"

/* `top` limits the objects, unless it is 0. */
void profile_waits_text(const Profile *profile, size_t top, Buffer *out);
/* Appends a comma and the member "waits". */
void profile_waits_json(const Profile *profile, size_t top, Buffer *out);
