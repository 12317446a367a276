/* Checks a task's nice value and priority with a system call, which costs far less than `stat`. */
#pragma once

#include "model/task.h"

/* False if another process has changed them since the record was written, or if the kernel does
 * not say. */
bool scheduling_is_unchanged(const Task *task);
