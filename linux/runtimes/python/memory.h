/* Reads a Python's frames and objects from outside, while it runs. */
#pragma once

#include "runtimes/python/python_maps.h"
#include "runtimes/reader.h"

/* Reads a thread's frames twice, and keeps what both readings agree on. The thread is the one whose
 * stack holds `stack_pointer`; or, if none does and `is_first`, the process's first. */
void python_read_stack(const RuntimeProcess *process, const PythonTarget *target,
                       uint64_t stack_pointer, bool is_first, PythonStack *stack);

/* Zero-initialise it. */
typedef struct {
    uint32_t fingerprint;
    int32_t first_line;
    Buffer name, file, lines;
} PythonCode;

/* False if the frame's code object has been freed, or cannot be read. Free `code` either way. */
bool python_read_code(const RuntimeProcess *process, const PythonTarget *target,
                      const PythonFrame *frame, PythonCode *code);
void python_code_free(PythonCode *code);

/* The line of the instruction at a byte offset. */
int32_t python_code_line(const PythonCode *code, uint32_t minor, int32_t offset);
