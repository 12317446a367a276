/* Puts a thread's Python frames among its native ones. Each call of the C interpreter runs a group
 * of Python frames, which goes just inside it. */
#pragma once

#include "runtimes/python/python_maps.h"
#include "runtimes/reader.h"

typedef struct {
    CodeAddress *address; /* NULL if it is not shown. */
    bool entry;           /* The outermost of its group. */
} NamedFrame;

typedef struct {
    PythonOutcome outcome;
    bool exact; /* It was read at the time of the sample. */
    size_t count;
    NamedFrame frames[]; /* From the innermost. */
} NamedStack;

/* Also counts the sample in the process's status. `stack` is NULL if it could not be read.
 * `cold_interpreter` is as in a PythonFile. */
void python_place(RuntimeProcess *process, uint64_t cold_interpreter, const NamedStack *stack,
                  FrameList *frames, StackExtent extent);
