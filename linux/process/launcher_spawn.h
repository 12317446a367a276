#pragma once

#include "platform/launcher.h"

#include <sys/types.h>

/* Starts a child that calls held_child_run() with a copy of `channel`. Returns its PID, or -1 with
 * errno set. */
pid_t launcher_spawn(Launcher *launcher, char *const *arguments, int channel);
