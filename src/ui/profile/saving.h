/* Saving the shown profile to a file. */
#pragma once

#include "ui/profile/state.h"

void saving_ask_for_name(Ui *ui, const Profile *profile);

/* Waits for the file that is being written, if any. Returns false if that has failed, which is told
 * on leaving too, since there may be no other frame. */
bool saving_finish(Ui *ui, ProfileView *view);
