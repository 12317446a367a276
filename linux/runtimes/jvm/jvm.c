#include "runtimes/jvm/jvm.h"

#include "base/alloc.h"
#include "base/clock.h"
#include "base/file.h"
#include "runtimes/jvm/command_line.h"
#include "runtimes/jvm/frames.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>

typedef struct {
    JvmFile file;
    uint64_t bias;
    bool has_layout; /* Otherwise `code` is all zero. */
    JvmCode code;
} JvmProcess;

/* The ways in which Java frames have been less exact than they can be. */
enum { LACKS_INLINED = 1, LACKS_INTERPRETED = 2 };

#define INLINED_CAVEAT                                                                             \
    "Some of the time of inlined Java methods counts for their callers, unless the JVM has "       \
    "-XX:+UnlockDiagnosticVMOptions -XX:+DebugNonSafepoints."
#define INTERPRETED_CAVEAT                                                                         \
    "Some interpreted Java methods have no name; --call-graph=auto names them."

static const char *const caveats[] = {
    [LACKS_INLINED] = INLINED_CAVEAT,
    [LACKS_INTERPRETED] = INTERPRETED_CAVEAT,
    [LACKS_INLINED | LACKS_INTERPRETED] = INLINED_CAVEAT " " INTERPRETED_CAVEAT,
};

static void add_caveat(RuntimeStatus *status, size_t lack) {
    size_t lacks = 0;
    while (caveats[lacks] != status->caveat)
        lacks++;
    status->caveat = caveats[lacks | lack];
}

static void *refuse(RuntimeProcess *process, const char *reason) {
    return runtime_refuse(process, "PID %d has no Java frames: %s.", process->jit->process.pid,
                          reason);
}

static void *open_process(RuntimeProcess *process, Bytes description, uint64_t bias) {
    JvmProcess jvm = {.bias = bias};
    uint64_t word = 0;
    if (!bytes_item(description, 0, 0, &jvm.file, sizeof jvm.file))
        return NULL;
    if (jvm.file.machine != EM_X86_64 || NATIVE_MACHINE != EM_X86_64)
        return refuse(process, "they can be read only on x86-64");
    errno = 0;
    if (!runtime_read(process, bias + jvm.file.symbols[JVM_FIELD_TABLE], &word, sizeof word) &&
        errno == EPERM)
        return refuse(process, "reading its memory takes the right to trace it");
    return alloc_copy(&jvm, 1, sizeof jvm);
}

static void close_process(RuntimeProcess *process) {
    JvmProcess *jvm = process->state;
    jvm_code_free(&jvm->code);
    free(jvm);
}

/* Closes the process if its tables cannot be used. */
static bool read_layout(RuntimeProcess *process, JvmProcess *jvm) {
    JvmLayout layout;
    const JvmLayoutResult result = jvm_read_layout(process, &jvm->file, jvm->bias, &layout);
    if (result == JVM_LAYOUT_READ) {
        jvm_code_init(&jvm->code, process, &layout);
        jvm->has_layout = true;
        return true;
    }
    char *reason = result == JVM_LAYOUT_UNKNOWN_VERSION
                       ? alloc_format("HotSpot %u is not supported", layout.version.major)
                       : alloc_string("it has ended, or its tables lack something");
    close_process(process);
    process->state = refuse(process, reason);
    free(reason);
    return false;
}

static bool has_java_frame(const FrameList *frames) {
    for (size_t i = 0; i < frames->count; i++)
        if (frames->items[i]->known &&
            strcmp(frames->items[i]->frames[0].location->object, OBJECT_JAVA) == 0)
            return true;
    return false;
}

/* Native code can call back into Java, so one sample can take several steps. */
static void count_sample(RuntimeStatus *status, bool is_first_step, JvmWalkResult result) {
    status->placed += is_first_step;
    if (result == JVM_WALK_UNSURE) {
        status->placed--;
        status->dropped++;
    }
}

static RuntimeStep step(RuntimeProcess *process, StackWalk *walk, uint64_t time, bool wants_callers,
                        FrameList *frames) {
    JvmProcess *jvm = process->state;
    if (!jvm->has_layout && !read_layout(process, jvm))
        return STEP_FOREIGN;
    const bool is_first_step = !has_java_frame(frames);
    const bool is_running = !walk->is_return_address;
    const uint64_t pc = walk->pc;
    const JvmWalkResult result =
        jvm_walk(&jvm->code, walk, (double)time / 1e9, clock_steady(), wants_callers, frames);
    if (result == JVM_WALK_FOREIGN)
        return STEP_FOREIGN;
    const bool interpreted = jvm_find_codelet(&jvm->code.interpreter, pc);
    if (wants_callers)
        count_sample(process->status, is_first_step, result);
    /* Only its frame says which method the interpreter is running. */
    if (interpreted && !wants_callers && !walk->stack.size) {
        process->status->wants_stack_top = true;
        add_caveat(process->status, LACKS_INTERPRETED);
    }
    if (!interpreted && is_running && !jvm->code.target.layout.describes_all_code)
        add_caveat(process->status, LACKS_INLINED);
    return result == JVM_WALK_LEFT ? STEP_MOVED : STEP_LOST;
}

static bool keeps_frame_pointers(const RuntimeProcess *process) {
    enum { COMMAND_LINE_BYTES_MAX = 1 << 20 };
    static const char name[] = "PreserveFramePointer";
    JvmFile file;
    JvmFlag flag = JVM_FLAG_UNKNOWN;
    if (bytes_item(process->description, 0, 0, &file, sizeof file) && file.machine != EM_NONE)
        flag = jvm_read_flag(process, &file, process->bias, name);
    if (flag != JVM_FLAG_UNKNOWN)
        return flag == JVM_FLAG_ON;
    char *path = alloc_format("/proc/%d/cmdline", process->jit->process.pid);
    Buffer text = {0};
    const bool is_set = file_read(AT_FDCWD, path, COMMAND_LINE_BYTES_MAX, &text) == 0 &&
                        jvm_command_line_sets((Bytes){text.data, text.length}, name);
    buffer_free(&text);
    free(path);
    return is_set;
}

const RuntimeReader jvm_reader = {
    .describe = jvm_describe,
    .open = open_process,
    .close = close_process,
    .step = step,
    .keeps_frame_pointers = keeps_frame_pointers,
};
