/* Has a helper process describe the objects that the focus's chain sleeps on, and keeps the
 * answers. */
#pragma once

#include "model/task.h"
#include "waits/wait_object.h"

#include <sys/types.h>

typedef struct {
    TaskKey process;
    SleepKey sleep;
    WaitObject object;
    double asked_at, used_at;
    bool ran_since; /* The process has run since the question. */
    pid_t helper;   /* 0 unless an answer is awaited. */
    int pipe;
} ObjectName;

/* Zero-initialise it. */
typedef struct {
    ObjectName slots[SLEEP_CHAIN_MAX];
} ObjectNames;

/* It waits a few milliseconds for a new answer, which is empty until it has come. The result lasts
 * until the next call. */
const WaitObject *object_names_get(ObjectNames *names, const Task *process, const SleepKey *sleep);

void object_names_free(ObjectNames *names);
