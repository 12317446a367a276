#include "runtimes/jvm/interpreter.h"

#include "base/alloc.h"
#include "base/text.h"

#include <stdlib.h>

enum { CODELETS_MAX = 1024, CODELET_SIZE_MAX = 1 << 16, READINGS_MAX = 64, INT = sizeof(int32_t) };

/* By the start of the codelet's name. The first row that matches counts. */
static const struct {
    const char *prefix;
    JvmCodeletKind kind;
} kinds[] = {
    {"method entry point", JVM_CODELET_ENTRY},
    {"native method entry point", JVM_CODELET_ENTRY},
    {"return entry points", JVM_CODELET_RETURN},
    {"invoke return entry points", JVM_CODELET_RETURN},
    {"deoptimization entry points", JVM_CODELET_RESUME},
    {"throw exception", JVM_CODELET_THROW},
    {"invoke", JVM_CODELET_CALL},
    {"fast_invoke", JVM_CODELET_CALL},
};

static JvmCodeletKind kind_of(const char *name) {
    for (size_t i = 0; i < LENGTH(kinds); i++)
        if (text_starts_with(name, kinds[i].prefix))
            return kinds[i].kind;
    return JVM_CODELET_BYTECODE;
}

static uint64_t find_link(const JvmTarget *target, const JvmCodelet *entry) {
    static const char builds_frame[] =
        "\x50\x55\x48\x8B\xEC"; /* push rax, push rbp, mov rbp, rsp */
    char code[1024];
    const size_t size =
        entry->end - entry->start < sizeof code ? entry->end - entry->start : sizeof code;
    const char *found = runtime_read(target->process, entry->start, code, size)
                            ? memmem(code, size, builds_frame, strlen(builds_frame))
                            : NULL;
    return found ? entry->start + (uint64_t)(found - code) + 1 : 0;
}

void jvm_read_interpreter(const JvmTarget *target, JvmInterpreter *interpreter) {
    const uint64_t queue = jvm_pointer(target, 0, JVM_INTERPRETER);
    const uint64_t end = jvm_pointer(target, queue, JVM_QUEUE_BUFFER) +
                         jvm_member(target, queue, JVM_QUEUE_END, INT);
    uint64_t at = jvm_pointer(target, queue, JVM_QUEUE_BUFFER);
    interpreter->complete = ++interpreter->readings == READINGS_MAX;
    for (interpreter->count = 0; at < end && interpreter->count < CODELETS_MAX;) {
        const uint64_t size = jvm_member(target, at, JVM_CODELET_SIZE, INT);
        if (!size || size > end - at)
            return;
        char name[32];
        jvm_read_string(target->process, jvm_pointer(target, at, JVM_CODELET_NAME), name,
                        sizeof name);
        JvmCodelet codelet = {at, at + size, .kind = kind_of(name)};
        if (codelet.kind == JVM_CODELET_ENTRY)
            codelet.link = find_link(target, &codelet);
        /* This one is generated last. Until it is finished, it has all the spare room. */
        interpreter->complete |= codelet.kind == JVM_CODELET_RESUME && size < CODELET_SIZE_MAX;
        RESERVE(interpreter->codelets, interpreter->capacity, interpreter->count + 1);
        interpreter->codelets[interpreter->count++] = codelet;
        at += size;
    }
}

void jvm_interpreter_free(JvmInterpreter *interpreter) {
    free(interpreter->codelets);
    *interpreter = (JvmInterpreter){0};
}

static int compare_address(const void *key, const void *item) {
    const uint64_t address = *(const uint64_t *)key;
    const JvmCodelet *codelet = item;
    return (address >= codelet->end) - (address < codelet->start);
}

const JvmCodelet *jvm_find_codelet(const JvmInterpreter *interpreter, uint64_t address) {
    if (!interpreter->count)
        return NULL;
    return bsearch(&address, interpreter->codelets, interpreter->count, sizeof(JvmCodelet),
                   compare_address);
}
