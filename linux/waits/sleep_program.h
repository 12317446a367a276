/* The user-space side of kernel/sleep.bpf.c. */
#pragma once

#include "model/value.h"
#include "waits/sleeps.h"

typedef struct SleepProgram SleepProgram;

/* Loading and unloading each take tens of milliseconds, so a thread does them if `in_background`. A
 * program that fails to load is returned all the same. */
SleepProgram *sleep_program_open(bool in_background);
/* It accepts NULL. */
void sleep_program_close(SleepProgram *program, bool in_background);

/* Why it does not run: it is still loading, or could not be loaded. Empty if it runs. */
Notes sleep_program_notes(const SleepProgram *program);

/* The descriptors that it holds, or will hold once it is loaded. */
size_t sleep_program_descriptors(const SleepProgram *program);

/* For a program that runs: ends its interval, and adds that interval's sleeps to `sleeps`. Returns
 * the interval's length in seconds, which is `partial` if some sleeps were lost. The wakers' names
 * last until the next call. */
Value sleep_program_read(SleepProgram *program, SleepList *sleeps);
