/* The moments that --from and --to mean in one recording. */
#pragma once

#include "app/cli.h"
#include "history/frame_source.h"

/* Sets `*from` and `*to`, each only if its option was given. */
bool replay_times_choose(const Options *options, FrameSource *source, double *from, double *to,
                         Error *error);
