#include "runtimes/python/placement.h"

#include "base/text.h"
#include "model/interpreter.h"

/* The two stacks, and how far each has been copied to the result. */
typedef struct {
    RuntimeProcess *process;
    uint64_t cold_interpreter;
    const FrameList *native;
    const NamedStack *python;
    size_t native_at, python_at;
    FrameList merged;
} Merge;

static const Location *native_location(const Merge *merge, size_t index) {
    return merge->native->items[index]->frames[0].location;
}

static bool is_interpreter_call(const Merge *merge, size_t index) {
    const CodeObject *object = merge->native->items[index]->object;
    const Location *location = native_location(merge, index);
    return object == merge->process->file &&
           (text_starts_with(location->name, "_PyEval_EvalFrameDefault") ||
            location->start + object->link_shift == merge->cold_interpreter);
}

/* The index of the first call of the interpreter from `index` on; or the number of frames. */
static size_t next_call(const Merge *merge, size_t index) {
    while (index < merge->native->count && !is_interpreter_call(merge, index))
        index++;
    return index;
}

/* The frames that `python -X perf` adds would show each function twice. */
static void copy_native(Merge *merge, size_t end) {
    for (; merge->native_at < end; merge->native_at++)
        if (!text_starts_with(native_location(merge, merge->native_at)->name, "py::"))
            frame_list_add(&merge->merged, merge->native->items[merge->native_at]);
}

static void copy_group(Merge *merge) {
    for (bool ended = false; !ended && merge->python_at < merge->python->count;) {
        const NamedFrame *frame = &merge->python->frames[merge->python_at++];
        if (frame->address)
            frame_list_add(&merge->merged, frame->address);
        ended = frame->entry;
    }
}

static void add_own(Merge *merge, Location location) {
    frame_list_add(&merge->merged, runtime_frame(merge->process, &location));
}

/* Pairs groups with calls from the inside, until the groups run out. */
static void interleave(Merge *merge) {
    while (merge->python_at < merge->python->count) {
        const size_t call = next_call(merge, merge->native_at);
        copy_native(merge, call);
        copy_group(merge);
        copy_native(merge, call + (call < merge->native->count));
    }
}

/* A call links its frame a little after it starts, and unlinks it a little before it ends. It runs
 * only the interpreter's own code meanwhile. */
static bool may_lack_frame(const Merge *merge, size_t innermost_call) {
    for (size_t i = 0; i < innermost_call; i++)
        if (native_location(merge, i)->kind != FUNCTION_KERNEL &&
            merge->native->items[i]->object != merge->process->file)
            return false;
    return true;
}

/* Without callers, the interpreter's function gets only the Python function that it works for. */
static bool merge_leaf(Merge *merge) {
    copy_native(merge, merge->native->count);
    if (merge->python->outcome == PYTHON_CHANGING)
        return false;
    for (size_t i = 0; i < merge->python->count; i++)
        if (merge->python->frames[i].address) {
            frame_list_add(&merge->merged, merge->python->frames[i].address);
            break;
        }
    return true;
}

/* False if the two stacks cannot be of one moment. */
static bool merge_stacks(Merge *merge, size_t calls, StackExtent extent) {
    const NamedStack *python = merge->python;
    const size_t end = merge->native->count;
    const size_t innermost = next_call(merge, 0);
    size_t groups = 0;
    for (size_t i = 0; i < python->count; i++)
        groups += python->frames[i].entry || i + 1 == python->count;
    bool whole = extent == EXTENT_WHOLE && python->outcome != PYTHON_TOO_DEEP;
    if (extent == EXTENT_WHOLE && calls < groups)
        return false;

    if (python->outcome == PYTHON_CHANGING) {
        add_own(merge, (Location){"[calls in progress]", OBJECT_PYTHON, .source = ""});
        merge->native_at = whole ? innermost : end;
        for (size_t i = groups; whole && i < calls; i++)
            merge->native_at = next_call(merge, merge->native_at + 1);
    } else if (whole && calls == groups + 1 && may_lack_frame(merge, innermost)) {
        copy_native(merge, innermost + 1);
    } else if (whole && calls > groups) {
        /* A greenlet runs on top of the native frames of another. */
        if (!python->exact || !groups)
            return false;
        whole = false;
    }
    if (!whole && python->outcome != PYTHON_CHANGING && may_lack_frame(merge, innermost)) {
        /* The calls cannot be counted, so the native frames between them could be misplaced. */
        copy_native(merge, innermost);
        merge->native_at = end;
    }
    interleave(merge);
    if (whole)
        copy_native(merge, end);
    else if (extent == EXTENT_WHOLE)
        add_own(merge, location_marker(MARKER_CUT));
    return true;
}

/* One frame stands for all of Python's. Like them, it takes the weight of the interpreter's. */
static void mark_unread(Merge *merge) {
    frame_list_free(&merge->merged);
    merge->native_at = 0;
    copy_native(merge, next_call(merge, 0));
    add_own(merge, (Location){"[unread Python frames]", OBJECT_PYTHON, .source = ""});
    copy_native(merge, merge->native->count);
}

void python_place(RuntimeProcess *process, uint64_t cold_interpreter, const NamedStack *stack,
                  FrameList *frames, StackExtent extent) {
    Merge merge = {process, cold_interpreter, frames, .python = stack};
    size_t calls = 0;
    for (size_t i = 0; i < frames->count; i++)
        calls += is_interpreter_call(&merge, i);
    const bool has_frames = stack && stack->count;
    const bool in_python = extent == EXTENT_LEAF
                               ? frames->count && frames->items[0]->object == process->file
                               : calls || (extent == EXTENT_CUT && has_frames && stack->exact);
    if (!in_python || (stack && stack->exact && !has_frames && !calls))
        return;
    const bool merged = has_frames && (extent == EXTENT_LEAF ? merge_leaf(&merge)
                                                             : merge_stacks(&merge, calls, extent));
    if (merged && stack->outcome != PYTHON_CHANGING)
        process->status->placed++;
    else
        process->status->dropped++;
    if (!merged)
        mark_unread(&merge);
    frame_list_free(frames);
    *frames = merge.merged;
}
