/* Walks the Java frames of a copied x86-64 stack, from where the walk entered generated code to
 * the native function that called into Java.
 *
 * A sample can fall where a frame is half built, and a stack is full of old return addresses. So
 * each return address must be one that its callee can have, and the caller's bytecode must name the
 * callee. A single one that fails discards all the callers that were found before it. */
#pragma once

#include "runtimes/jvm/interpreter.h"
#include "runtimes/jvm/sites.h"

/* What is known of one JVM's generated code. It points into itself, so it must not be moved. */
typedef struct {
    JvmTarget target;
    JvmMethods methods;
    JvmSites sites;
    JvmInterpreter interpreter;
    uint64_t call_stub_return; /* Where Java methods return to when native code has called them. */
} JvmCode;

typedef enum {
    JVM_WALK_FOREIGN, /* It is not in the code cache. */
    JVM_WALK_LEFT,    /* It is at the native caller. */
    JVM_WALK_CUT,     /* The frames are right, but the copy or what can be walked has ended. */
    JVM_WALK_UNSURE,  /* Only the innermost frames were added. */
} JvmWalkResult;

/* What an interpreted method is shown as when its frame cannot be read. */
#define JVM_UNKNOWN_METHOD "[interpreted method]"

void jvm_code_init(JvmCode *code, RuntimeProcess *process, const JvmLayout *layout);
void jvm_code_free(JvmCode *code);

/* Adds at least one frame, unless the code is foreign. Times are seconds on the steady clock. */
JvmWalkResult jvm_walk(JvmCode *code, StackWalk *walk, double sampled_at, double now,
                       bool wants_callers, FrameList *frames);
