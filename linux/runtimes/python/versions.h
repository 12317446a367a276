/* Tells which Python a file is, and how that version lays out its memory. */
#pragma once

#include "runtimes/python/python_maps.h"
#include "runtimes/reader.h"

/* Its addresses are link-time ones, and 0 for what the file lacks. */
typedef struct {
    uint64_t runtime, code_type;
    uint64_t version; /* Of the variable Py_Version. */
    uint64_t
        cold_interpreter; /* The part of _PyEval_EvalFrameDefault that the compiler split off. */
    uint32_t minor;       /* Without Py_Version. It is 0 before 3.9. */
    bool free_threaded, wide;
} PythonFile;

/* Appends a PythonFile, if the file is an interpreter. */
void python_describe(const ElfImage *image, Buffer *out);

/* NULL for an unknown version. */
const PythonLayout *python_layout(uint32_t minor);
