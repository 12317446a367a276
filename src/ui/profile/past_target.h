/* Starts the profiles of a target in history: at the shown time, and at the table's baseline. */
#pragma once

#include "ui/profile/comparison.h"
#include "ui/profile/target.h"

/* The shown interval as the range, with some time around it as the window. */
ProfileFocus past_target_focus(Ui *ui);

/* It cuts the window to what history has. It fails with a message on the screen. */
bool past_target_start(Ui *ui, const ProfileTarget *target, ProfileFocus *focus);

/* Begins a comparison with the table's baseline, or says on the screen why it cannot. `shown` is
 * the profile that it must be like. */
void past_target_compare(Ui *ui, const ProfileTarget *target, const Profile *shown,
                         ProfileComparison *comparison);
