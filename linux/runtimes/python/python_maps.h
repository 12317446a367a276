/* What the BPF program and the rest of the Python reader share. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

enum {
    PYTHON_DEPTH_MAX = 128,
    PYTHON_THREADS_MAX = 1024,
    PYTHON_PROCESSES_MAX = 4096,
    PYTHON_STACKS_PER_CPU = 512, /* More than a CPU's ring holds samples between two readings. */
};

/* Offsets that are the same in every version. */
enum { PYTHON_TYPE_OFFSET = 8, PYTHON_SIZE_OFFSET = 16 };

/* The offsets of the members that are read, in one minor version. 0 where it has no such member. */
typedef struct {
    uint16_t minor;
    uint16_t runtime_interpreter, interpreter_threads;
    uint16_t thread_next, thread_id, thread_frame, cframe_frame;
    uint16_t frame_previous, frame_code, frame_instruction, frame_entry;
    uint16_t code_first_line, code_file, code_name, code_lines, code_instructions;
    uint16_t ascii_text, wide_text;
} PythonLayout;

typedef struct {
    uint64_t runtime, code_type; /* The addresses of _PyRuntime and PyCode_Type. */
    PythonLayout layout;
} PythonTarget;

typedef struct {
    uint64_t code;        /* 0 for a frame that only marks an entry. */
    uint32_t fingerprint; /* Tells the code object from a later one at its address. */
    int32_t offset : 31;  /* Of the instruction, in bytes. Negative before the first. */
    uint32_t entry : 1;   /* It is the outermost that one call of the C interpreter runs. */
} PythonFrame;

typedef enum {
    PYTHON_UNREADABLE,
    PYTHON_WHOLE,
    PYTHON_TOO_DEEP, /* The outer frames are missing. */
    PYTHON_CHANGING, /* The inner frames are missing. */
} PythonOutcome;

typedef struct {
    uint64_t time;
    int32_t thread;
    uint16_t outcome, count;
    PythonFrame frames[PYTHON_DEPTH_MAX]; /* From the innermost. */
} PythonStack;
