/* Turns what the kernel copied into named stacks, and adds them to the open set as samples. A stack
 * that reaches an address which has no name yet waits for the symbolizer, with its bytes. */
#pragma once

#include "stacks/memory_map.h"
#include "stacks/open_set.h"
#include "stacks/sleep_objects.h"

/* Past this many bytes of stacks that wait for names, new samples are lost. */
enum { UNWINDER_BACKLOG_MAX = 48 << 20 };

typedef enum { CPU_MODE_USER, CPU_MODE_KERNEL, CPU_MODE_OTHER } CpuMode;

/* A sample as the kernel wrote it. */
typedef struct {
    uint64_t address;
    CpuMode mode;
    Bytes kernel_chain; /* From the innermost frame. */
    UserState user;
    uint64_t data_address; /* 0 unless the event asks for it. */
    SampleMoment moment;
} RawSample;

/* Whose sample it is. */
typedef struct {
    SampledTask task;
    ProgramKey process;
    MemoryMap *map;
    bool kernel_thread;
    uint16_t cpu;   /* The number of its ring. */
    SleepCall call; /* Only off the CPU. */
    Ancestry ancestry;
} SampleOwner;

typedef struct PendingStack PendingStack;

typedef struct {
    CallGraph call_graph;
    bool off_cpu;
    AccessSource accesses;
    bool listings;
    CodeCache code;
    SleepObjects sleep_objects;
    OpenSet output;
    PendingStack *waiting;
    size_t waiting_bytes;
} Unwinder;

void unwinder_init(Unwinder *unwinder, CallGraph call_graph, bool off_cpu);
/* Release every stack first. */
void unwinder_free(Unwinder *unwinder);

/* Starts on a stack, which has no weight yet. The caller holds it. */
PendingStack *unwinder_begin(Unwinder *unwinder, const SampleOwner *owner, const RawSample *raw);
/* Adds a sample with that stack: now, or once it is known. Times are in nanoseconds. */
void unwinder_charge(Unwinder *unwinder, PendingStack *stack, Weight weight, uint64_t time);
/* The same for the stack of another call. It adds nothing if the stack is not known yet. */
void unwinder_charge_as(Unwinder *unwinder, PendingStack *stack, const SleepCall *call,
                        Weight weight, uint64_t time);
/* Adds a sample whose stack is a marker, and then the kernel functions in `calls` that are not
 * NULL. */
void unwinder_charge_marker(Unwinder *unwinder, const SampledTask *task, const char *marker,
                            const char *const calls[2], const SleepCall *call, Weight weight,
                            uint64_t time);

/* Ends a request from `code.wanted`. With a NULL reply, what it was about stays without a name. */
void unwinder_take_reply(Unwinder *unwinder, const PendingRequest *request,
                         const SymbolReply *reply);
/* Goes on with the stacks whose replies have come. */
void unwinder_resume(Unwinder *unwinder);
/* Calls code_sweep(), sparing what the waiting stacks may need. */
void unwinder_sweep(Unwinder *unwinder);

PendingStack *pending_stack_hold(PendingStack *stack);
/* It accepts NULL. */
void pending_stack_release(PendingStack *stack);
