/* The interface of a module that finds a language's own frames in the memory of its runtime. Each
 * module is one RuntimeReader, which the table in stacks/runtimes.c names.
 *
 * A process is never stopped, and its memory is untrusted: a reader bounds every walk, and gives no
 * frame rather than one that may be false. */
#pragma once

#include "stacks/code_cache.h"
#include "stacks/stack_walk.h"
#include "symbols/elf/elf_image.h"

enum { RUNTIME_FRAMES_MAX = 100000 }; /* Different frames of one process. */

/* Frames from the innermost. Each holds its object. */
typedef struct {
    CodeAddress **items;
    size_t count, capacity;
} FrameList;

/* Copies a process's memory. False unless all of it could be read. */
typedef bool MemoryReader(const void *source, uint64_t address, void *out, size_t size);

typedef enum { FRAME_POINTERS_UNASKED, FRAME_POINTERS_KEPT, FRAME_POINTERS_UNSAFE } FramePointers;

/* A process whose runtime has a reader. */
typedef struct RuntimeProcess {
    const RuntimeReader *reader;
    RuntimeStatus *status;  /* Of all the processes of this runtime. */
    CodeObject *jit;        /* The process's own object. Its table holds the frames. */
    const CodeObject *file; /* The runtime's program or library. Only compare it. */
    Bytes description;      /* These two were given to open(). */
    uint64_t bias;
    FramePointers frame_pointers; /* What keeps_frame_pointers() has answered. */
    MemoryReader *read;
    const void *source; /* For `read`. */
    Map frames;         /* By their location's index. */
    void *state;        /* The reader's own. NULL if it refused the process. */
} RuntimeProcess;

/* When and where a sample was taken. */
typedef struct {
    int32_t thread;
    uint32_t cpu;
    uint64_t time;          /* Nanoseconds on the steady clock. */
    uint64_t kernel_time;   /* The same outside any time namespace, as BPF has it. */
    uint64_t stack_pointer; /* 0 if unknown. */
} SampleMoment;

typedef enum {
    EXTENT_WHOLE,
    EXTENT_CUT,  /* The outer native frames are unknown. */
    EXTENT_LEAF, /* No callers were asked for. */
} StackExtent;

typedef enum {
    STEP_FOREIGN, /* It is not the runtime's code. The perf map and frame pointers are tried. */
    STEP_MOVED,   /* The walk is at the caller. */
    STEP_LOST,    /* The caller is unknown, so the stack is cut short here. */
} RuntimeStep;

/* The first three functions are required. */
struct RuntimeReader {
    /* Runs in the symbolizer, once for each file that is named like the runtime's. Appends what
     * open() needs of the file; or nothing, if the runtime is not in it. */
    void (*describe)(const ElfImage *image, Buffer *out);
    /* Returns the `state`, or what runtime_refuse() returns. A link-time address of the file plus
     * `bias` is an address in the process. */
    void *(*open)(RuntimeProcess *process, Bytes description, uint64_t bias);
    void (*close)(RuntimeProcess *process);
    /* Frees `status->shared` after the last process is closed. */
    void (*end)(RuntimeStatus *status);

    /* For a runtime whose frames are on the native stack. The walk is at code that has no file.
     * This adds the frames of that code and of any callers of its kind, and moves the walk on. It
     * may still refuse the process, by closing it and clearing `state`. `time` is the sample's. */
    RuntimeStep (*step)(RuntimeProcess *process, StackWalk *walk, uint64_t time, bool wants_callers,
                        FrameList *frames);

    /* For a runtime that keeps frame pointers only on request: whether this process is known to.
     * It is asked once the process has generated code, even if it was refused. */
    bool (*keeps_frame_pointers)(const RuntimeProcess *process);

    /* For a runtime whose frames are elsewhere. capture() runs as soon as a sample is seen, and
     * returns a block for free(), or NULL. place() runs when the native frames have their names,
     * and puts the captured ones among them. */
    void *(*capture)(RuntimeProcess *process, const SampleMoment *moment);
    void (*place)(RuntimeProcess *process, const void *captured, FrameList *frames,
                  StackExtent extent);
};

void frame_list_add(FrameList *frames, CodeAddress *address);
/* Keeps the first `count` frames. */
void frame_list_truncate(FrameList *frames, size_t count);
void frame_list_free(FrameList *frames);

RuntimeProcess *runtime_process_new(const RuntimeReader *reader, RuntimeStatus *status,
                                    CodeObject *jit);
/* It accepts NULL. */
void runtime_process_free(RuntimeProcess *process);

/* False unless its generated code is known to keep frame pointers. It accepts NULL. */
bool runtime_keeps_frame_pointers(RuntimeProcess *process);

static inline bool runtime_read(const RuntimeProcess *process, uint64_t address, void *out,
                                size_t size) {
    return process->read(process->source, address, out, size);
}

/* The frame that shows a location, whose texts are copied. It lasts as long as the process. */
CodeAddress *runtime_frame(RuntimeProcess *process, const Location *location);

/* Sets the sentence that says why a process has only native frames, and returns NULL. */
__attribute__((format(printf, 2, 3))) void *runtime_refuse(RuntimeProcess *process,
                                                           const char *format, ...);

/* For describe(): the link-time address of each function or variable; 0 if the file lacks it. */
void runtime_find_symbols(const ElfImage *image, const char *const *names, size_t count,
                          uint64_t *addresses);
