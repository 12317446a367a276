/* Names Java methods and their source lines, from the JVM's record of each method. */
#pragma once

#include "runtimes/jvm/layout.h"

#define OBJECT_JAVA "[java]" /* The object of every Java method, and of the JVM's stubs. */

enum { JVM_NO_INDEX = -1 }; /* The place in the bytecode is unknown. */

/* A hash of a method's name and signature, which a call and every method that it can reach share.
 */
typedef uint32_t JvmSelector;

enum { JVM_ANY_SELECTOR };

/* A place in a method. */
typedef struct {
    CodeAddress *frame;
    JvmSelector
        calls; /* JVM_ANY_SELECTOR unless the bytecode there names the method that it calls. */
} JvmPlace;

typedef struct {
    char *name; /* CLASS.METHOD */
    char *file;
    uint32_t identity; /* It tells overloads apart. */
    JvmSelector selector;
    uint64_t pool;
    uint64_t code, code_size; /* Of its bytecode, which a native method lacks. */
    uint64_t lines_size;      /* The most that its line table, which follows the code, can take. */
    Map places;               /* By bytecode index. */
} JvmMethod;

/* Zero-initialise all but `target`. */
typedef struct {
    const JvmTarget *target;
    Map by_address;
    size_t bytes;
    double checked_at;
} JvmMethods;

/* NULL if there is no method at that address. It lasts until jvm_methods_expire(). */
JvmMethod *jvm_method(JvmMethods *methods, uint64_t address);

/* The place at a bytecode index of the method. Its frame is never marked as inlined: the JVM
 * recompiles as it runs, and the mark would split one call into several. */
JvmPlace jvm_method_place(JvmMethods *methods, JvmMethod *method, int32_t index);

/* A class can be unloaded and its memory reused, so what was read is kept only briefly. */
void jvm_methods_expire(JvmMethods *methods, double now);
void jvm_methods_free(JvmMethods *methods);
