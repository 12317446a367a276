/* The parts of HotSpot's interpreter, which it generates when it starts and calls codelets. */
#pragma once

#include "runtimes/jvm/layout.h"

typedef enum {
    JVM_CODELET_BYTECODE, /* And any other that runs in a complete frame. */
    JVM_CODELET_ENTRY,    /* It builds the frame of a method. */
    JVM_CODELET_CALL,     /* It calls a method. */
    JVM_CODELET_RETURN,   /* A called method returns here. */
    JVM_CODELET_RESUME,   /* The same in a frame that was compiled when it made the call. */
    JVM_CODELET_THROW,    /* It may have removed its frame. */
} JvmCodeletKind;

typedef struct {
    uint64_t start, end;
    JvmCodeletKind kind;
    uint64_t link; /* In an entry: the instruction that pushes the frame pointer; or 0. */
} JvmCodelet;

/* Zero-initialise it. */
typedef struct {
    JvmCodelet *codelets; /* In order of address. */
    size_t count, capacity;
    unsigned readings;
    bool complete; /* The JVM has generated all of it, or it has been read too often. */
} JvmInterpreter;

/* A JVM that is starting has yet to generate some of it, so call this until it is complete. */
void jvm_read_interpreter(const JvmTarget *target, JvmInterpreter *interpreter);
void jvm_interpreter_free(JvmInterpreter *interpreter);

/* NULL if the address is not in the interpreter. */
const JvmCodelet *jvm_find_codelet(const JvmInterpreter *interpreter, uint64_t address);
