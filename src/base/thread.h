/* Helper threads. */
#pragma once

#include <pthread.h>

/* Starts a thread that has a small stack and blocks all signals. Returns 0 or a negative errno
 * value. */
int thread_start(pthread_t *thread, void *(*run)(void *), void *argument);
