/* Turns the sleeps of a process or a thread into the fields of its record. It does no I/O. */
#pragma once

#include "model/task.h"
#include "waits/sleeps.h"

typedef struct {
    Extras fields;     /* Those of SOURCE_SLEEP. Its texts are borrowed, and not shared ones. */
    ThreadSleep cause; /* The largest part of the cause. Its percent is 0 if there is none. */
} SleepSummary;

/* It reorders the sleeps. */
SleepSummary sleeps_summarise(ThreadSleep *sleeps, size_t count);

/* Whether a sleep means that the thread has work that it cannot get on with. */
bool sleep_holds_up(const ThreadSleep *sleep);

/* Whether a task's record already has these fields. */
bool sleep_summary_is_in(const SleepSummary *summary, const Task *task);
void sleep_summary_store(const SleepSummary *summary, Task *task);
