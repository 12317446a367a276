/* Finds the frames of a PendingStack. For each address it looks up the mapping and the code there,
 * and then chooses how to reach the caller: by a runtime's reader, or by stack_walk.h. */
#pragma once

#include "stacks/pending_stack.h"

/* Adds the kernel's frames, and finds where the walk of the user's starts. */
StackState frame_finder_start(Unwinder *unwinder, PendingStack *stack, const RawSample *raw);
/* Adds the user's frames. Returns false if it must wait for the symbolizer. */
bool frame_finder_continue(Unwinder *unwinder, PendingStack *stack);
