/* The BPF program that copies Python's frames at the very time of each sample. */
#pragma once

#include "runtimes/python/python_maps.h"
#include "runtimes/reader.h"

typedef struct PythonProgram PythonProgram;

/* NULL where BPF cannot be used. */
PythonProgram *python_program_open(void);
/* It accepts NULL. */
void python_program_close(PythonProgram *program);
int python_program_descriptor(const PythonProgram *program);

/* Has the program follow a process, or stop doing so. The first is false if there are too many. */
bool python_program_add(PythonProgram *program, int32_t pid, const PythonTarget *target);
void python_program_remove(PythonProgram *program, int32_t pid, const PythonTarget *target);

/* False if it has no stack for that sample. */
bool python_program_find(PythonProgram *program, const SampleMoment *moment, PythonStack *stack);
