/* Where samples fell: a table of functions and a tree of calls, as table/profile/builder.h makes
 * them. Every string may have been chosen by a sampled process. */
#pragma once

#include "model/data_profile.h"
#include "model/profile_time.h"
#include "model/samples.h"
#include "model/wait_profile.h"

enum { HOT_LINES_MAX = 16 };
/* With fewer than this, a share can be off by 20 points. */
enum { PROFILE_TOO_FEW_SAMPLES = 25 };

/* What a profile keeps beyond the sums of its stacks. */
typedef struct {
    bool threads;     /* Each thread has its own child of the root, even if another has its name. */
    bool times;       /* For its timeline, and for ranges. */
    bool interpreter; /* Python's own native frames are shown, and not charged to its functions. */
} ProfileDetail;

/* `own` is the weight of the samples that fell there, and `total` adds those that fell in what it
 * called. A recursive stack counts once. Off the CPU, a function's `own` includes the sleep in the
 * libraries and the kernel that it called. */
typedef struct {
    const char *source; /* FILE:LINE */
    uint64_t own, total;
    uint64_t waited; /* The part of `total` that waited for memory, as an estimate. */
} HotLine;

typedef struct HotFunction {
    const char *name; /* Demangled; OBJECT+0xOFFSET where there is no symbol. */
    const char *object;
    const char *source; /* FILE:LINE with the most weight of its own, or empty. */
    uint64_t samples;   /* That fell in the function itself. */
    double percent;     /* `own`, of the profile's weight. */
    double total_percent;
    uint64_t own, total;
    uint32_t id; /* The same in each later profile from the same builder. */
    FunctionKind kind;
    bool inlined;         /* Only with a call graph. Otherwise its host has its samples. */
    const HotLine *lines; /* The largest total first. */
    size_t line_count;
    /* The rest needs samples that have accesses. */
    uint64_t waited, total_waited;      /* The parts of `own` and `total` that waited for memory. */
    const HotInstruction *instructions; /* The sampled ones, inlined code included, by address. */
    size_t instruction_count;
    const char *listing; /* As in a SampleAccess; or NULL. */
} HotFunction;

/* One frame of the stacks that agree from the outermost frame down to it. Nodes refer to each other
 * by index. Node 0 is the root, which is nobody's child, so 0 also stands for "none". The root's
 * children are the threads' names, and theirs are the outermost frames. */
typedef struct {
    const char *name;
    const HotFunction *function; /* In the profile's `functions`. NULL for the root and threads. */
    /* Of a child of the root. With the detail of threads, its object is the process's name, and its
     * start has the PID above the 32 bits of the thread's ID. */
    const Location *thread;
    uint32_t parent;                    /* Less than the node's own index. */
    uint32_t first_child, next_sibling; /* In order of name. */
    uint32_t depth;                     /* 0 for the root. */
    uint64_t own, total;                /* `total` is `own` and the children's totals. */
    uint64_t waited;                    /* The part of `total` that waited for memory. */
} StackNode;

typedef struct {
    int32_t pid;          /* The one process or thread that was asked for; otherwise 0. */
    const char *target;   /* In words: "PID 42", "3 processes", "the whole machine". */
    const char *event;    /* What is really sampled; "off-cpu" for that. */
    const char *scope;    /* "user", "kernel" or "user+kernel". */
    const char *fallback; /* Why that is not the event asked for, as a sentence; NULL if it is. */
    const char *notices;  /* What else limits the result, in sentences; NULL if nothing does. */
    uint8_t precise;      /* The precise_ip that was granted. */
    CallGraph call_graph; /* With none, each stack is a thread's name and one function. */
    bool off_cpu;
    WeightUnit unit;
    uint64_t samples, lost;
    /* What the target's events counted, and the part of that which the samples stand for. Both are
     * 0 if this is unknown, as it is off the CPU. */
    double counted, sampled;
    uint64_t weight;                            /* Of all samples: the root's total. */
    uint64_t kind_weights[FUNCTION_KIND_COUNT]; /* The sum of `own` for each kind. */
    const HotFunction *functions;               /* By `own`, then by `total`: largest first. */
    size_t function_count;
    const StackNode *nodes;
    size_t node_count; /* At least 1. It can be some hundred thousand. */
    DataProfile data;
    WaitProfile waits; /* Only off the CPU. A range has no items. */
    /* What a report adds to the functions: the data, and the code of the function of this name. */
    bool reports_data;
    const char *annotated;
    ProfileTimeline timeline; /* Empty without the detail of times. */
} Profile;
