/* The parts of a profile's report that --data and --annotate add. Each appends to `out`. */
#pragma once

#include "base/buffer.h"
#include "model/profile.h"

/* The first `top` rows, or all of them if `top` is 0. */
void profile_data_text(const Profile *profile, size_t top, Buffer *out);
void profile_annotation_text(const Profile *profile, const HotFunction *function, Buffer *out);

/* These give members of an object, each with a comma before it. `function` may be NULL. */
void profile_data_json(const Profile *profile, size_t top, Buffer *out);
void profile_annotation_json(const Profile *profile, const HotFunction *function, Buffer *out);
