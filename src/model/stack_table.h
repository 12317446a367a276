/* Interned stacks: each distinct text, location and stack is stored once, so equal ones have equal
 * pointers. They are made of names, not addresses, and so outlast the programs that they came from.
 * Every string may have been chosen by a sampled process. */
#pragma once

#include "base/arena.h"
#include "base/map.h"

typedef enum {
    FUNCTION_USER,
    FUNCTION_KERNEL,
    FUNCTION_MARKER, /* Not code, but one of the names below. Its object is empty. */
    FUNCTION_KIND_COUNT,
} FunctionKind;

/* Each is the outermost frame of its stacks. */
#define MARKER_CUT "[cut short]"              /* The true outer frames are unknown. */
#define MARKER_CPU_WAIT "[waiting for a CPU]" /* Off-CPU time that is not sleep. */
#define MARKER_ASLEEP "[asleep]"              /* Sleep for which there is no stack. */

enum { STACK_DEPTH_MAX = 1024 }; /* The frames of a stack, and one more for its thread's name. */

/* A source line of a function. */
typedef struct {
    const char *name;   /* Demangled; OBJECT+0xOFFSET where there is no symbol. */
    const char *object; /* A path, or a name such as [kernel]. */
    const char *source; /* FILE:LINE, or empty. */
    uint64_t start;     /* Tells apart two functions of one object that have the same name. */
    uint64_t jit_id;    /* Not 0 for JIT code that a later JitName may still name. */
    FunctionKind kind;
    bool inlined;
    bool catch_all; /* It stands for all the code of its object that has no name. */
    uint32_t index; /* In the table's `locations`. */
} Location;

/* The innermost frame of a stack. */
typedef struct Stack {
    const struct Stack *caller; /* NULL in the outermost frame. */
    const Location *location;
    uint32_t index; /* In the table's `stacks`. A caller's is lower. */
} Stack;

/* Zero-initialise it. What it returns stays in place until it is freed. */
typedef struct {
    Arena arena;
    Map text_index, location_index, stack_index;
    const Location **locations;
    size_t location_count, location_capacity;
    const Stack **stacks;
    size_t stack_count, stack_capacity;
} StackTable;

/* NULL for NULL. */
const char *stack_table_text(StackTable *table, const char *text);
/* The table's own copy of a location from anywhere. */
const Location *stack_table_location(StackTable *table, const Location *location);
/* The same, but NULL if it would be new. */
const Location *stack_table_find_location(const StackTable *table, const Location *location);
/* The stack in which `caller` calls `location`. All locations must be of one table. */
const Stack *stack_table_push(StackTable *table, const Stack *caller, const Location *location);
/* The same, but NULL if that stack would be new. */
const Stack *stack_table_find(const StackTable *table, const Stack *caller,
                              const Location *location);
void stack_table_free(StackTable *table);

static inline Location location_marker(const char *name) {
    return (Location){.name = name, .object = "", .source = "", .kind = FUNCTION_MARKER};
}
