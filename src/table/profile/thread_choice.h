/* Applies a builder's choice of threads. */
#pragma once

#include "table/profile/builder.h"

/* Fills in `waits`. Returns for each of the builder's stacks whether it is shown, and the caller
 * frees that. */
bool *thread_choice_apply(const ProfileBuilder *builder, Arena *arena, WaitProfile *waits);
