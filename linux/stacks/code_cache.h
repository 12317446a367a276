/* What is known of the sampled code: the objects that processes have mapped, and the names and
 * unwind rule of each address that was seen in them. What it lacks, it queues a request for. */
#pragma once

#include "model/samples.h"
#include "stacks/request_queue.h"
#include "stacks/runtimes.h"
#include "symbols/elf/bytes.h"

enum { CODE_OBJECTS_MAX = 16384, CODE_ADDRESSES_MAX = 400000 };

typedef struct CodeObject CodeObject;

typedef enum {
    ROLE_INNER,
    ROLE_ENTRY,     /* The C library calls it to run a program or a thread. */
    ROLE_OUTERMOST, /* Nothing calls it. */
    ROLE_SCHEDULER, /* Every sleep ends in it, so it is left out of a sleep's stack. */
} FunctionRole;

typedef struct {
    const Location *location; /* In one of its object's tables. */
    const Location *copy;     /* In the table of set number `copied_for`. */
    uint64_t copied_for;
} CodeFrame;

typedef struct CodeAddress {
    CodeObject *object;
    uint64_t offset;
    bool known;             /* Otherwise a request for it is pending. */
    bool outside_functions; /* Its file knows of no function here, so a perf map may. */
    FunctionRole role;
    uint32_t map_version; /* Of the perf map that named it. */
    UnwindRule rule;
    uint32_t frame_count;
    CodeFrame *frames;       /* The function, and then what is inlined in it. */
    const Location *unnamed; /* What JIT code is shown as until it has a name. */
} CodeAddress;

typedef enum { DESCRIPTION_UNASKED, DESCRIPTION_ASKED, DESCRIPTION_READ } DescriptionState;

struct CodeObject {
    ObjectKind kind;
    uint32_t number;
    const char *path;
    FileIdentity identity;
    Runtime runtime;
    StackTable table;      /* What lasts as long as it does. */
    StackTable names;      /* Of its addresses. The table's arena also holds those. */
    Map addresses;         /* By offset. */
    CodeAddress catch_all; /* Stands for the addresses that cannot be told apart. */
    ProfileNotices notices;
    bool shown; /* Some sample shows its code, so its notices matter. */
    SymbolDetail detail;
    size_t references; /* Stacks and requests that point to it. */
    uint32_t used_in;  /* The last sweep in which it was held or mapped. */

    /* A file can be overwritten and keep its path and inode. Times are as in a Mapping. */
    uint64_t written_at, last_mapped_at;
    uint64_t checked_until;  /* Mappings up to this time are known not to show a later version. */
    uint64_t checking_until; /* The same for a pending check, if this is later. */
    CodeObject *successor;   /* The next version; or NULL. */

    /* What the reader of its runtime found in the file, which may be nothing. */
    DescriptionState description_state;
    Bytes description;
    uint64_t link_shift; /* A link-time address of its code, less the offset in the file. */

    /* Each process that has JIT code or a runtime has an object for that. */
    ProgramKey process;
    Ancestry ancestry;
    struct RuntimeProcess *reading; /* NULL unless a reader has tried to open the process. */
    bool searched;                  /* For its runtime's file, in this round. */
    uint32_t map_version;
    /* What to tell the user while it has no perf map. That depends on where its code is. */
    ProfileNotices unnamed_notices;
    bool sampled; /* Since its perf map was last checked. */
    bool checking, ended;
};

typedef struct {
    CodeObject **objects;
    size_t object_count, object_capacity;
    Map mapped_objects; /* By path and identity. */
    Map jit_objects;    /* By the program's serial number. */
    CodeObject *kernel, *unknown;
    CodeObject *anonymous; /* Stands for all memory that has no file. */
    CodeObject *gap;       /* Stands for frames that a walk has passed over. */
    size_t address_count;
    uint32_t last_number, sweep;
    uint64_t last_jit_id;
    RequestQueue wanted;
    RuntimeStatus runtimes[RUNTIME_COUNT];
    ProfileNotices notices; /* Besides those of its objects. */
} CodeCache;

void code_init(CodeCache *code);
void code_free(CodeCache *code);

/* The object that a mapping shows. */
CodeObject *code_object(CodeCache *code, const Mapping *mapping);
/* The version of it that a mapping made at `mapped_at` shows; NULL until that has been checked. */
CodeObject *code_version(CodeCache *code, CodeObject *object, uint64_t mapped_at,
                         ProgramKey process);
/* Gives a file that has been overwritten its `successor`. */
void code_add_version(CodeCache *code, CodeObject *file);
/* The JIT code of one process. NULL past the limit. */
CodeObject *code_jit_object(CodeCache *code, ProgramKey process);
/* Requests the address if it is new or out of date. `process` has the object mapped. */
CodeAddress *code_address(CodeCache *code, CodeObject *object, uint64_t offset, ProgramKey process);

/* Interns a location in an object. With no name it is called after the file, with `suffix`. */
const Location *code_add_location(CodeObject *object, Location location, const char *suffix);

/* Requests the description of a runtime's file, which has code at `offset`. Returns whether it has
 * arrived. */
bool code_describe(CodeCache *code, CodeObject *file, uint64_t offset, ProgramKey process);
/* NULL unless a reader has the process open. */
struct RuntimeProcess *code_runtime_process(const CodeCache *code, ProgramKey process);

/* Asks whether perf maps have changed: those of code that was sampled since the last call and, with
 * `all`, those of every process that may still write one. */
void code_check_perf_maps(CodeCache *code, bool all);

/* Keeps an object, and its later versions, through the next sweep. */
void code_mark(const CodeCache *code, CodeObject *object);
/* Evicts the objects that were neither marked nor held for three sweeps, and has the symbolizer
 * forget them. The delay spares a build from reading its compiler again for each file. */
void code_sweep(CodeCache *code);
/* Forgets addresses, from the objects that have most, until at most `limit` are left. It spares the
 * objects that a stack or a request holds. An address that is met again is requested again. */
void code_trim(CodeCache *code, size_t limit);

/* Returns the notices of the cache and its objects, and appends how to get missing perf maps. */
ProfileNotices code_notices(const CodeCache *code, Buffer *advice);
