/* The profile of a period, from the samples that a recording has kept. */
#pragma once

#include "history/sample_player.h"
#include "model/feed.h"
#include "table/profile/focus.h"
#include "table/profile/sample_filter.h"

typedef struct {
    SamplePlayer player;
    SampleFilter filter;
    ProfileBuilder builder;
    bool has_other_events; /* Their samples are left out. */
    bool is_selective;     /* Some interval lists only a part of the machine's processes. */
    /* Set it before reading, if the samples are this feed's Needs.leaf_samples. */
    Feed *leaf_source;
    struct LeafNaming *naming;
} PastProfile;

/* The period is in seconds since 1970. The source must outlast it. */
PastProfile *past_profile_open(FrameSource *source, Period period, const SampleQuery *query);
/* It accepts NULL. */
void past_profile_close(PastProfile *past);

/* Reads on until `deadline`, on the steady clock. Returns whether more is left. */
bool past_profile_read(PastProfile *past, double deadline);

/* Fails, and says why, unless samples were being kept in what has been read. */
bool past_profile_check(const PastProfile *past, Error *error);
/* The profile of what has been read, as profile_build_focus() gives it. */
Profile *past_profile_build(PastProfile *past, ProfileFocus focus);
