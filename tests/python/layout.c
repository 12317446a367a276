/* Prints the row of linux/runtimes/python/versions.c that a Python's own headers call for. */
#if __has_include(<Python.h>)
#define Py_BUILD_CORE 1
#include <Python.h>
#include <frameobject.h>
#include <internal/pycore_interp.h>
#include <internal/pycore_runtime.h>
#include <stddef.h>

#if PY_MINOR_VERSION >= 14
#include <internal/pycore_interpframe_structs.h>
#elif PY_MINOR_VERSION >= 11
#include <internal/pycore_frame.h>
#endif

#define PRINT(type, member) printf(", %zu", offsetof(type, member))
#define NONE() printf(", 0")

int main(void) {
    printf("{%d", PY_MINOR_VERSION);
    PRINT(_PyRuntimeState, interpreters.main);
#if PY_MINOR_VERSION >= 11
    PRINT(PyInterpreterState, threads.head);
#else
    PRINT(PyInterpreterState, tstate_head);
#endif
    PRINT(PyThreadState, next);
    PRINT(PyThreadState, thread_id);
#if PY_MINOR_VERSION >= 13
    PRINT(PyThreadState, current_frame);
    NONE();
#elif PY_MINOR_VERSION >= 11
    PRINT(PyThreadState, cframe);
    PRINT(_PyCFrame, current_frame);
#else
    PRINT(PyThreadState, frame);
    NONE();
#endif
#if PY_MINOR_VERSION >= 13
    PRINT(_PyInterpreterFrame, previous);
    PRINT(_PyInterpreterFrame, f_executable);
    PRINT(_PyInterpreterFrame, instr_ptr);
#elif PY_MINOR_VERSION >= 11
    PRINT(_PyInterpreterFrame, previous);
    PRINT(_PyInterpreterFrame, f_code);
    PRINT(_PyInterpreterFrame, prev_instr);
#else
    PRINT(PyFrameObject, f_back);
    PRINT(PyFrameObject, f_code);
    PRINT(PyFrameObject, f_lasti);
#endif
#if PY_MINOR_VERSION >= 12
    PRINT(_PyInterpreterFrame, owner);
#elif PY_MINOR_VERSION == 11
    PRINT(_PyInterpreterFrame, is_entry);
#else
    NONE();
#endif
    PRINT(PyCodeObject, co_firstlineno);
    PRINT(PyCodeObject, co_filename);
#if PY_MINOR_VERSION >= 11
    PRINT(PyCodeObject, co_qualname);
    PRINT(PyCodeObject, co_linetable);
    PRINT(PyCodeObject, co_code_adaptive);
#else
    PRINT(PyCodeObject, co_name);
#if PY_MINOR_VERSION == 10
    PRINT(PyCodeObject, co_linetable);
#else
    PRINT(PyCodeObject, co_lnotab);
#endif
    NONE();
#endif
    printf(", %zu, %zu},\n", sizeof(PyASCIIObject), sizeof(PyCompactUnicodeObject));
    return 0;
}
#else
int main(void) {
    return 1;
}
#endif
