#include "runtimes/python/python.h"

#include "base/alloc.h"
#include "base/clock.h"
#include "base/text.h"
#include "model/interpreter.h"
#include "runtimes/python/at_sample.h"
#include "runtimes/python/memory.h"
#include "runtimes/python/placement.h"
#include "runtimes/python/versions.h"

#include <errno.h>
#include <stdlib.h>

enum { CACHE_BYTES_MAX = 16 << 20, BYTES_PER_OFFSET = 64 };

/* Frames that are read later than this after their sample are dropped. */
static const double delay_max_seconds = 0.001;

/* A code object, and the frames that have been made of it. */
typedef struct {
    PythonCode code;
    Map frames; /* By offset. */
} KnownCode;

typedef struct {
    PythonTarget target;
    uint64_t cold_interpreter;
    PythonProgram *program; /* NULL if the frames are read after each sample. */
    Map codes;              /* By address and fingerprint. */
    size_t cache_bytes;
} PythonProcess;

/* BPF is tried once, for all processes. */
typedef struct {
    PythonProgram *program;
} PythonShared;

static void free_code(KnownCode *known) {
    python_code_free(&known->code);
    map_free(&known->frames);
    free(known);
}

static void forget_codes(PythonProcess *python) {
    for (size_t i = 0; i < python->codes.capacity; i++)
        if (python->codes.slots[i].value)
            free_code(python->codes.slots[i].value);
    map_free(&python->codes);
    python->cache_bytes = 0;
}

static KnownCode *find_code(const RuntimeProcess *process, const PythonFrame *frame) {
    PythonProcess *python = process->state;
    const uint64_t key = frame->code ^ (uint64_t)frame->fingerprint << 32;
    KnownCode *known = map_get(&python->codes, key);
    if (known)
        return known->code.fingerprint == frame->fingerprint ? known : NULL;
    known = alloc_array(1, sizeof *known);
    const PythonCode *code = &known->code;
    if (!python_read_code(process, &python->target, frame, &known->code)) {
        free_code(known);
        return NULL;
    }
    python->cache_bytes +=
        sizeof *known + code->name.capacity + code->file.capacity + code->lines.capacity;
    map_put(&python->codes, key, known);
    return known;
}

static CodeAddress *name_frame(RuntimeProcess *process, KnownCode *known, int32_t offset) {
    PythonProcess *python = process->state;
    CodeAddress *address = map_get(&known->frames, (uint32_t)offset);
    if (address)
        return address;
    const PythonCode *code = &known->code;
    const char *path = buffer_text(&code->file);
    char *name = alloc_format("%s (%s)", buffer_text(&code->name), text_base_name(path));
    char *source = alloc_format("%s:%d", text_base_name(path),
                                python_code_line(code, python->target.layout.minor, offset));
    const uint32_t identity = (uint32_t)map_hash_text(path) + (uint32_t)code->first_line;
    address = runtime_frame(process, &(Location){name, OBJECT_PYTHON, source, .start = identity});
    map_put(&known->frames, (uint32_t)offset, address);
    python->cache_bytes += BYTES_PER_OFFSET;
    free(name);
    free(source);
    return address;
}

/* A module's code is freed once it has been imported, which can be before it is named. */
static NamedStack *name_stack(RuntimeProcess *process, const PythonStack *stack, bool exact) {
    PythonProcess *python = process->state;
    NamedStack *named = alloc_array(1, sizeof *named + stack->count * sizeof *named->frames);
    *named = (NamedStack){stack->outcome, exact, stack->count};
    for (size_t i = 0; i < stack->count; i++) {
        const PythonFrame *frame = &stack->frames[i];
        if (python->cache_bytes > CACHE_BYTES_MAX)
            forget_codes(python);
        KnownCode *known = frame->code ? find_code(process, frame) : NULL;
        named->frames[i].entry = frame->entry;
        /* From 3.13 a frame with this for a file lies under each __init__(), to check its result.
         */
        if (known && strcmp(buffer_text(&known->code.file), "__init__") != 0)
            named->frames[i].address = name_frame(process, known, frame->offset);
        else if (!known && frame->code)
            named->frames[i].address =
                runtime_frame(process, &(Location){"[freed code]", OBJECT_PYTHON, .source = ""});
    }
    return named;
}

static void *capture(RuntimeProcess *process, const SampleMoment *moment) {
    const PythonProcess *python = process->state;
    const double deadline = (double)moment->time / 1e9 + delay_max_seconds;
    PythonStack stack;
    if (python->program) {
        if (!python_program_find(python->program, moment, &stack))
            return NULL;
    } else {
        if (clock_steady() > deadline)
            return NULL;
        python_read_stack(process, &python->target, moment->stack_pointer,
                          moment->thread == process->jit->process.pid, &stack);
        if (clock_steady() > deadline)
            return NULL;
    }
    if (stack.outcome == PYTHON_UNREADABLE || stack.count > PYTHON_DEPTH_MAX)
        return NULL;
    return name_stack(process, &stack, python->program != NULL);
}

static void place(RuntimeProcess *process, const void *captured, FrameList *frames,
                  StackExtent extent) {
    const PythonProcess *python = process->state;
    python_place(process, python->cold_interpreter, captured, frames, extent);
}

static void choose_method(RuntimeProcess *process, PythonProcess *python) {
    RuntimeStatus *status = process->status;
    if (!status->shared)
        status->shared =
            alloc_copy(&(PythonShared){python_program_open()}, 1, sizeof(PythonShared));
    PythonProgram *program = ((PythonShared *)status->shared)->program;
    if (program && python_program_add(program, process->jit->process.pid, &python->target)) {
        python->program = program;
        status->sample_program = python_program_descriptor(program);
        return;
    }
    status->wants_wakeups = true;
    status->caveat = "Without BPF, Python's frames are read up to 1 ms after each sample, so a "
                     "sample may be charged to the Python code that ran next.";
}

static void *open_process(RuntimeProcess *process, Bytes description, uint64_t bias) {
    const int32_t pid = process->jit->process.pid;
    PythonFile file;
    uint32_t version = 0;
    if (!bytes_item(description, 0, 0, &file, sizeof file))
        return NULL;
    errno = 0;
    if (!runtime_read(process, bias + (file.version ? file.version : file.runtime), &version,
                      sizeof version))
        return runtime_refuse(process, "PID %d has no Python frames: %s.", pid,
                              errno == EPERM ? "reading its memory takes the right to trace it"
                                             : "it ended before they could be read");
    const uint32_t minor = file.version ? version >> 16 & 0xFF : file.minor;
    const PythonLayout *layout = python_layout(minor);
    const char *build = file.free_threaded ? "free-threaded " : "";
    if (!minor)
        return runtime_refuse(process, "PID %d has no Python frames: it is older than 3.9.", pid);
    if (!layout || file.free_threaded || !file.wide)
        return runtime_refuse(process,
                              "PID %d has no Python frames: %sPython 3.%u is not supported.", pid,
                              file.wide ? build : "32-bit ", minor);
    PythonProcess *python = alloc_array(1, sizeof *python);
    python->target = (PythonTarget){bias + file.runtime, bias + file.code_type, *layout};
    python->cold_interpreter = file.cold_interpreter;
    choose_method(process, python);
    return python;
}

static void close_process(RuntimeProcess *process) {
    PythonProcess *python = process->state;
    if (python->program)
        python_program_remove(python->program, process->jit->process.pid, &python->target);
    forget_codes(python);
    free(python);
}

static void end(RuntimeStatus *status) {
    python_program_close(((PythonShared *)status->shared)->program);
    free(status->shared);
}

const RuntimeReader python_reader = {
    .describe = python_describe,
    .open = open_process,
    .close = close_process,
    .end = end,
    .capture = capture,
    .place = place,
};
