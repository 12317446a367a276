/* The walk of a thread's Python frames. It is compiled both into the BPF program and into the
 * reader that does without BPF. */
#pragma once

#include "runtimes/python/python_maps.h"

#define WALK_INLINE static inline __attribute__((always_inline))

/* Reads an aligned number of at most 8 bytes. It gives 0 if that fails. */
typedef uint64_t NumberReader(void *source, uint64_t address, uint32_t size);

/* The innermost frame of the thread whose pthread_t is the lowest from `low` to `high`. Failing
 * that, and with `or_oldest`, that of the first thread. 0 if it runs no Python. */
WALK_INLINE uint64_t python_find_frame(NumberReader *read, void *source, const PythonTarget *target,
                                       uint64_t low, uint64_t high, bool or_oldest) {
    const PythonLayout *layout = &target->layout;
    const uint64_t interpreter = read(source, target->runtime + layout->runtime_interpreter, 8);
    uint64_t thread = read(source, interpreter + layout->interpreter_threads, 8);
    uint64_t found = 0;
    /* A thread that has yet to start has its creator's ID, so the oldest with an ID is taken. */
    for (int i = 0; thread && i < PYTHON_THREADS_MAX; i++) {
        const uint64_t id = read(source, thread + layout->thread_id, 8);
        const uint64_t next = read(source, thread + layout->thread_next, 8);
        if ((id >= low && id <= high) || (or_oldest && !next && !found)) {
            found = thread;
            high = id;
        }
        thread = next;
    }
    if (!found || thread)
        return 0;
    const uint64_t frame = read(source, found + layout->thread_frame, 8);
    const bool through_cframe = layout->minor == 11 || layout->minor == 12;
    return through_cframe ? read(source, frame + layout->cframe_frame, 8) : frame;
}

/* 0 unless it is a code object. */
WALK_INLINE uint32_t python_fingerprint(NumberReader *read, void *source,
                                        const PythonTarget *target, uint64_t code) {
    const PythonLayout *layout = &target->layout;
    const uint64_t prime = 0x9E3779B97F4A7C15ULL;
    if (read(source, code + PYTHON_TYPE_OFFSET, 8) != target->code_type)
        return 0;
    uint64_t hash = read(source, code + layout->code_first_line, 4) * prime;
    hash = (hash + read(source, code + layout->code_file, 8)) * prime;
    hash = (hash + read(source, code + layout->code_name, 8)) * prime;
    hash = (hash + read(source, code + layout->code_lines, 8)) * prime;
    return (uint32_t)(hash >> 32) | 1;
}

/* False if it is no frame. */
WALK_INLINE bool python_read_frame(NumberReader *read, void *source, const PythonTarget *target,
                                   uint64_t address, PythonFrame *frame) {
    enum { FIRST_OWNER_IN_C = 3, REFERENCE_TAGS = 3, OFFSET_MAX = (1 << 30) - 1 };
    const PythonLayout *layout = &target->layout;
    const uint64_t mark = layout->frame_entry ? read(source, address + layout->frame_entry, 1) : 1;
    if (layout->minor >= 12 && mark >= FIRST_OWNER_IN_C) {
        *frame = (PythonFrame){.entry = true};
        return mark <= FIRST_OWNER_IN_C + 1;
    }
    const uint64_t code = read(source, address + layout->frame_code, 8) & ~(uint64_t)REFERENCE_TAGS;
    const uint64_t at = address + layout->frame_instruction;
    const uint64_t place = layout->minor >= 11 ? read(source, at, 8) : read(source, at, 4);
    const int64_t offset = layout->minor >= 11
                               ? (int64_t)(place - code - layout->code_instructions)
                               : (int64_t)(int32_t)place * (layout->minor == 10 ? 2 : 1);
    *frame = (PythonFrame){code, python_fingerprint(read, source, target, code), -1,
                           layout->minor < 12 && mark};
    if (offset >= 0)
        frame->offset = offset & OFFSET_MAX;
    return frame->fingerprint != 0;
}

WALK_INLINE void python_walk(NumberReader *read, void *source, const PythonTarget *target,
                             uint64_t frame, PythonStack *stack) {
    stack->outcome = PYTHON_UNREADABLE;
    stack->count = 0;
    for (uint32_t i = 0; frame && i < PYTHON_DEPTH_MAX; i++) {
        if (!python_read_frame(read, source, target, frame, &stack->frames[i]))
            return;
        stack->count = (uint16_t)(i + 1);
        frame = read(source, frame + target->layout.frame_previous, 8);
    }
    stack->outcome = frame ? PYTHON_TOO_DEEP : PYTHON_WHOLE;
}
