/* Off the CPU every stack ends in a library and the kernel, which say little of why it waits. So
 * its time is charged to the innermost frame of the highest rank. */
#pragma once

#include "model/stack_table.h"

typedef enum { RANK_KERNEL, RANK_MARKER, RANK_LIBRARY, RANK_PROGRAM } FrameRank;

FrameRank frame_rank(const Location *location);

/* Writes the name of a numbered thread's pool, as "worker-*" for "worker-12". Returns false if the
 * name does not end in a number. */
bool thread_pool_name(const char *thread, char *pool, size_t size);
