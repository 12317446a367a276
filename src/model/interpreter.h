/* How a stack shows the frames of an interpreted language, and those of its interpreter. */
#pragma once

#include "model/stack_table.h"

#define OBJECT_PYTHON "[python]" /* The object of every Python function. */

/* Removes the interpreter's own frames from a stack that has Python functions, so that their weight
 * goes to those. `frames` go from the innermost. Returns how many are left. */
size_t interpreter_hide(const Location **frames, size_t count);
