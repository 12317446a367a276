/* What the profile view samples, and which of the engine's profiles it shows. */
#pragma once

#include "ui/profile/state.h"

/* Starts sampling, or reading the past; or says on the screen why it cannot. A live profile starts
 * with no range. */
bool session_start(Ui *ui, const ProfileTarget *target, const Event *event, SamplingMode mode,
                   RangeBar *range);
/* Call it after session_start(). */
void session_show_new(Ui *ui, ProfileView *view, SamplingMode mode);
/* Both of those. What has been sampled stays if it could not be saved, or the new sampling cannot
 * start. */
bool session_restart(Ui *ui, ProfileView *view, SamplingMode mode, RangeBar range);

/* Shows another range or other threads of the same samples. */
void session_set_range(Ui *ui, ProfileView *view, RangeBar range);

/* The `update` of the view: takes a newer profile when one is due. */
bool session_update(Ui *ui, View *base);

void session_toggle_baseline(Ui *ui, ProfileView *view);
/* Sets the shown profile against the baseline, if there is one. */
void session_compare(ProfileView *view);
/* Whether the differential flame graph is on the screen. */
bool session_shows_changes(const ProfileView *view);
/* The user's place in what is on the screen. */
ProfileBrowser *session_browser(ProfileView *view);
