#include "stacks/runtimes.h"

#include "base/text.h"
#include "runtimes/jvm/jvm.h"
#include "runtimes/python/python.h"

#include <fnmatch.h>
#include <inttypes.h>

static const struct {
    const char *files[6]; /* Patterns, up to a NULL. */
    const char *advice_before_pid, *advice_after_pid;
    const char *language; /* With a reader. */
    const RuntimeReader *reader;
    const char *frame_pointer_option; /* NULL if its code keeps frame pointers anyway. */
} runtimes[RUNTIME_COUNT] = {
    [RUNTIME_JVM] = {{"libjvm.so*"},
                     "To name Java methods, run `jcmd ",
                     " Compiler.perfmap` (JDK 17 or later).",
                     .language = "Java",
                     .reader = &jvm_reader,
                     .frame_pointer_option = "-XX:+PreserveFramePointer"},
    [RUNTIME_NODE] =
        {{"node", "nodejs", "node *", "nodejs *", "libnode.so*"},
         "To name the JavaScript functions of PID ",
         .advice_after_pid =
             ", start it with `node --perf-basic-prof --interpreted-frames-native-stack`."},
    [RUNTIME_DOTNET] = {{"libcoreclr.so*"},
                        "To name the .NET methods of PID ",
                        .advice_after_pid = ", start it with DOTNET_PerfMapEnabled=1."},
    [RUNTIME_PYTHON] = {{"python3*", "libpython3*"},
                        "To see the Python functions of PID ",
                        ", start it with `python3 -X perf` (3.12 or later).",
                        .language = "Python",
                        .reader = &python_reader},
};

const RuntimeReader *runtime_reader(Runtime runtime) {
    return runtimes[runtime].reader;
}

bool runtime_lacks_frame_pointers(Runtime runtime) {
    return runtimes[runtime].frame_pointer_option != NULL;
}

void runtime_describe_status(Runtime runtime, const RuntimeStatus *status, Buffer *out) {
    if (*status->refusal)
        buffer_format(out, " %s", status->refusal);
    if (status->cut_in_code)
        buffer_format(out,
                      " The callers of %s code are unknown. --call-graph=fp finds them only if it "
                      "was started with %s.",
                      runtimes[runtime].language, runtimes[runtime].frame_pointer_option);
    if (status->dropped)
        buffer_format(
            out,
            " %" PRIu64 " of %" PRIu64 " samples in %s lack some or all of its frames, which "
            "could not be read for sure.",
            status->dropped, status->dropped + status->placed, runtimes[runtime].language);
    if (status->caveat)
        buffer_format(out, " %s", status->caveat);
}

Runtime runtime_of_file(const char *path) {
    for (Runtime runtime = 0; runtime < RUNTIME_COUNT; runtime++)
        for (const char *const *pattern = runtimes[runtime].files; *pattern; pattern++)
            if (fnmatch(*pattern, text_base_name(path), 0) == 0)
                return runtime;
    return RUNTIME_NONE;
}

void runtime_advise(Runtime runtime, int32_t pid, Buffer *out) {
    buffer_format(out, " %s%d%s", runtimes[runtime].advice_before_pid, pid,
                  runtimes[runtime].advice_after_pid);
}
