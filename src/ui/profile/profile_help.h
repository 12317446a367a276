#pragma once

#include "model/profile.h"
#include "ui/ui.h"

/* Opens the profile's notices in full, and the keys and titles of its panes. */
void profile_help_open(Ui *ui, const Profile *profile);
