/* What is known of the sampled code: its objects, the addresses that were seen in them, and the
 * functions and lines that those belong to. All of it lasts until code_free(). */
#pragma once

#include "base/map.h"
#include "model/profile.h"
#include "stacks/errand.h"
#include "stacks/runtimes.h"

enum { CODE_OBJECTS_MAX = 16384, CODE_SITES_MAX = 400000, CODE_FUNCTIONS_MAX = 400000 };

typedef struct Function Function;
typedef struct CodeLine CodeLine;

typedef enum {
    ROLE_INNER,
    ROLE_ENTRY,     /* The C library calls it to run a program or a thread. */
    ROLE_OUTERMOST, /* Nothing calls it. */
    ROLE_SCHEDULER, /* Every sleep ends in it, so it says nothing. */
    ROLE_CATCH_ALL, /* It stands for all the code of an object that has no name. */
} Role;

struct CodeLine {
    char *source;
    uint64_t own, total;
    uint64_t stamp; /* The stack that last added to `total`. */
    CodeLine *next; /* Of the same function. */
};

struct Function {
    uint32_t id; /* Its index in `functions`. */
    FunctionKind kind;
    Role role;
    bool inlined;
    char *name;
    const Object *object;
    CodeLine *lines;
    /* JIT code that has no name yet gets a stand-in for each address, which is shown as this. */
    const Function *alias;
};

typedef struct {
    const Function *function;
    CodeLine *line; /* Or NULL. */
} CodeFrame;

typedef enum { SITE_NEW, SITE_ASKED, SITE_KNOWN } SiteState;

/* One address. */
struct Site {
    Object *object;
    uint64_t offset;
    SiteState state;
    bool unclaimed;
    uint32_t map_version;
    UnwindRule rule;
    uint32_t frame_count;
    CodeFrame *frames; /* The function, and then what is inlined in it. */
    Function *stand_in;
    const Function *unnamed; /* What JIT code is shown as until it has a name. */
};

struct Object {
    ObjectKind kind;
    uint32_t number;
    char *path;
    FileIdentity identity;
    Runtime runtime;
    Map sites;     /* By offset. */
    Map functions; /* By start or, for those that are inlined or move, by the hash of the name. */
    Site rest;     /* Stands for the addresses that cannot be told apart. */
    Caveats caveats;
    Effort effort;

    /* Of a file, which can be overwritten and keep its path and inode. Times are as in a Mapping.
     */
    uint64_t written_at;
    uint64_t last_mapped_at;
    uint64_t
        checked_until; /* The mappings up to this time are known not to show a later version. */
    uint64_t checking_until; /* The same for the check that is under way, if this is later. */
    Object *successor;       /* The next version. */

    /* Of JIT code: */
    SubjectKey process;
    uint32_t map_version;
    bool has_anonymous_code;      /* Otherwise the perf map is consulted only on the off chance. */
    bool sampled, watched, ended; /* `sampled` since its map was last looked at. */
};

typedef struct {
    Map objects;
    Map jit_objects; /* By the process's serial number. */
    Object *kernel, *unknown;
    Object *threads, *labels; /* Their functions are the names of threads, and the markers. */
    Object
        *jit; /* Stands for anonymous memory, and has the functions of all processes' JIT code. */
    Function **functions;
    size_t function_count, function_capacity;
    Map lines;
    size_t site_count;
    ErrandQueue wanted;
    Caveats caveats;
} Code;

void code_init(Code *code);
void code_free(Code *code);

/* The object that a mapping shows. */
Object *code_object(Code *code, const Mapping *mapping);
/* The JIT code of one process. NULL past the limit. */
Object *code_jit_object(Code *code, SubjectKey process);

/* The version of a file that a mapping made at `mapped_at` shows; NULL until that has been checked.
 */
Object *code_version(Code *code, Object *object, uint64_t mapped_at, SubjectKey process);
void code_take_file_check(Code *code, Object *object, const Answer *answer);

/* Asks about the site if it is new or out of date. `process` has the object mapped. */
Site *code_site(Code *code, Object *object, uint64_t offset, SubjectKey process);
void code_take_answer(Code *code, Site *site, const Answer *answer);

/* Asks whether perf maps have changed: those of code that was sampled since the last call and, with
 * `all`, those of every process that may still write one. */
void code_watch_perf_maps(Code *code, bool all);
/* If the map has changed, it asks again about each address that has no name. */
void code_take_perf_map(Code *code, Object *jit, const Answer *answer);

/* Something that has a name and no address. */
const Function *code_thread_name(Code *code, const char *name);
const Function *code_marker(Code *code, const char *name);
const Function *code_kernel_name(Code *code, const char *name);
