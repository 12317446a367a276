#include "stacks/runtimes.h"

#include "base/alloc.h"
#include "base/text.h"

#include <fnmatch.h>
#include <string.h>

static const struct {
    const char *pattern;
    Runtime runtime;
} files[] = {
    {"libjvm.so*", RUNTIME_JVM},        {"node", RUNTIME_NODE},
    {"nodejs", RUNTIME_NODE},           {"node *", RUNTIME_NODE},
    {"nodejs *", RUNTIME_NODE},         {"libnode.so*", RUNTIME_NODE},
    {"libcoreclr.so*", RUNTIME_DOTNET}, {"python3*", RUNTIME_PYTHON},
    {"libpython3*", RUNTIME_PYTHON},
};

/* The PID goes between the two parts. */
static const char *const advice[RUNTIME_COUNT][2] = {
    [RUNTIME_JVM] = {"To name Java methods, run `jcmd ",
                     " Compiler.perfmap` (JDK 17 or later); their callers need a JVM started with "
                     "-XX:+PreserveFramePointer."},
    [RUNTIME_NODE] =
        {"To name the JavaScript functions of PID ",
         ", start it with `node --perf-basic-prof --interpreted-frames-native-stack`."},
    [RUNTIME_DOTNET] = {"To name the .NET methods of PID ",
                        ", start it with DOTNET_PerfMapEnabled=1."},
    [RUNTIME_PYTHON] = {"To see the Python functions of PID ",
                        ", start it with `python3 -X perf` (3.12 or later)."},
};

Runtime runtime_of_file(const char *path) {
    for (size_t i = 0; i < LENGTH(files); i++)
        if (fnmatch(files[i].pattern, text_base_name(path), 0) == 0)
            return files[i].runtime;
    return RUNTIME_NONE;
}

void runtime_advise(Runtime runtime, int32_t pid, Buffer *out) {
    if (runtime != RUNTIME_NONE)
        buffer_format(out, "%s%s%d%s", out->length ? " " : "", advice[runtime][0], pid,
                      advice[runtime][1]);
}
