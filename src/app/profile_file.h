/* Saving the profile that is on the screen. */
#pragma once

#include "ui/profile/saver.h"

/* Saves in the format that the extension names, such as ".svg", or else as folded stacks. It never
 * replaces a file, and leaves none behind if it fails. */
extern const ProfileSaver profile_file_saver;
