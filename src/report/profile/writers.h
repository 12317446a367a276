/* A profile in each batch format. Each appends to `out`. */
#pragma once

#include "base/buffer.h"
#include "table/profile/diff.h"

/* The first `top` functions, or all of them if `top` is 0. */
void profile_text(const Profile *profile, size_t top, Buffer *out);
void profile_json(const Profile *profile, size_t top, Buffer *out);

/* Every stack, whatever `top` is. */
void profile_folded(const Profile *profile, size_t top, Buffer *out);
void profile_svg(const Profile *profile, size_t top, Buffer *out);
/* gzip_load() must have succeeded. */
void profile_pprof(const Profile *profile, size_t top, Buffer *out);

/* `notice` is a paragraph for the top of the page, or NULL. */
void profile_diff_svg(const ProfileDiff *diff, const char *notice, Buffer *out);

/* One line with no newline: what was sampled, on what, and how often. It is not cleaned. */
void profile_headline(const Profile *profile, Buffer *out);
