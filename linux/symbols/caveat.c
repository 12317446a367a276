#include "symbols/caveat.h"

#include "base/alloc.h"

static const struct {
    Caveat caveat;
    const char *sentence;
} sentences[] = {
    {CAVEAT_DETACHED,
     "Sampling has stopped, as it does when the process executes a setuid program."},
    {CAVEAT_ATTACHING, "Not every thread is sampled yet."},
    {CAVEAT_NOT_MACHINE_WIDE, "Sampling the whole machine is not permitted (pmutop --doctor says "
                              "what would grant it), so only your own processes are sampled."},
    {CAVEAT_NO_SLEEP_STACKS, "The stacks of sleeping threads need kernel-mode sampling (see pmutop "
                             "--doctor), so sleep is shown by system call and WCHAN."},
    {CAVEAT_NO_RUN_DELAY,
     "This kernel has no schedstat, so the wait for a CPU after waking counts as sleep."},
    {CAVEAT_TOO_MANY_STACKS, "There are too many different stacks, so new ones are cut short."},
    {CAVEAT_APPROXIMATE, "The event is a near substitute for one that this CPU lacks."},
    {CAVEAT_PRECISE_STACKS,
     "With :p a stack is copied a little after its sample, so some callers may be wrong."},
    {CAVEAT_OVERWRITTEN,
     "A file was overwritten before it could be read, so its old code has no names."},
    {CAVEAT_SOME_CPUS, "Some CPUs cannot sample this event, so what ran on them is missing."},
    {CAVEAT_THREAD_CHURN, "Threads kept starting while sampling began, so some may be missing."},
    {CAVEAT_RING_FULL, "A ring filled up, so more samples may be lost than are counted."},
    {CAVEAT_THROTTLED, "The kernel throttled sampling, so bursts are undercounted."},
    {CAVEAT_NO_MAPS, "A process's memory map could not be read, so its code is [unknown]."},
    {CAVEAT_TOO_MUCH, "There are too many mappings or addresses to name them all."},
    {CAVEAT_UNREADABLE, "Code in a deleted or unreadable file is shown by offset."},
    {CAVEAT_NAMER_FAILED, "Reading symbols failed or took too long, so some names or lines are "
                          "missing."},
    {CAVEAT_NO_PERF_MAP, "Naming [jit] code needs a /tmp/perf-PID.map from the process."},
    {CAVEAT_PERF_MAP_REFUSED, "The perf map is ignored: it must be a readable regular file of the "
                              "process's own user."},
    {CAVEAT_PERF_MAP_CUT, "Only the first 256 MiB and 4,000,000 lines of the perf map are read."},
    {CAVEAT_NO_KALLSYMS, "Kernel functions have no names: /proc/kallsyms hides their addresses."},
    {CAVEAT_NO_LIBDW, "Source lines need libdw (elfutils), which is not available."},
    {CAVEAT_NO_TABLES, "Only frame pointers are followed, so callers may be missing: unwinding "
                       "needs libdw (elfutils)."},
    {CAVEAT_NO_LIBLZMA, "The names in .gnu_debugdata need liblzma (xz), which is not available."},
    {CAVEAT_NO_RUST_DEMANGLER, "Demangling Rust names needs a build with libiberty."},
    {CAVEAT_NO_DEMANGLER, "Demangling C++ names needs libstdc++, which is not available."},
};

void caveats_describe(Caveats caveats, Buffer *out) {
    for (size_t i = 0; i < LENGTH(sentences); i++)
        if (caveats & sentences[i].caveat)
            buffer_format(out, "%s%s", out->length ? " " : "", sentences[i].sentence);
}
