/* The words for how a process ended. */
#pragma once

#include "model/task.h"

#define ENDING_OOM_KILL "oom-kill"
#define ENDING_CLEAN "exit 0"

typedef struct {
    char text[24];
} EndingText;

/* "exit 3" or "SIGKILL", for a status as wait() gives it. */
EndingText ending_describe(int32_t status);

/* It is gone, or is a zombie. */
static inline bool task_has_exited(const Task *task) {
    return task->ended || task->state[0] == 'Z';
}
