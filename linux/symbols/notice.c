#include "symbols/notice.h"

#include "base/alloc.h"

static const struct {
    ProfileNotice notice;
    const char *sentence;
} sentences[] = {
    {NOTICE_DETACHED,
     "Sampling has stopped, as it does when the process executes a setuid program."},
    {NOTICE_ATTACHING, "Not every thread is sampled yet."},
    {NOTICE_NO_SLEEP_STACKS, "The stacks of sleeping threads need kernel-mode sampling (see pmutop "
                             "--doctor), so sleep is shown by system call and WCHAN."},
    {NOTICE_NO_RUN_DELAY,
     "This kernel has no schedstat, so the wait for a CPU after waking counts as sleep."},
    {NOTICE_APPROXIMATE, "The event is a near substitute for one that this CPU lacks."},
    {NOTICE_PRECISE_STACKS,
     "With :p a stack is copied a little after its sample, so some callers may be wrong."},
    {NOTICE_OVERWRITTEN,
     "A file was overwritten before it could be read, so its old code has no names."},
    {NOTICE_SOME_CPUS, "Some CPUs cannot sample this event, so what ran on them is missing."},
    {NOTICE_THREAD_CHURN, "Threads kept starting while sampling began, so some may be missing."},
    {NOTICE_RING_FULL, "A ring filled up, so more samples may be lost than are counted."},
    {NOTICE_THROTTLED, "The kernel throttled sampling, so bursts are undercounted."},
    {NOTICE_NO_MAPS, "A process's memory map could not be read, so its code is [unknown]."},
    {NOTICE_TOO_MUCH, "There are too many mappings or addresses to name them all."},
    {NOTICE_UNREADABLE, "Code in a deleted or unreadable file is shown by offset."},
    {NOTICE_SYMBOLIZER_FAILED,
     "Reading symbols failed or took too long, so some names or lines are "
     "missing."},
    {NOTICE_NO_PERF_MAP, "Naming [jit] code needs a /tmp/perf-PID.map from the process."},
    {NOTICE_PERF_MAP_REFUSED, "The perf map is ignored: it must be a readable regular file of the "
                              "process's own user or of root."},
    {NOTICE_PERF_MAP_CUT, "Only the first 256 MiB and 4,000,000 lines of the perf map are read."},
    {NOTICE_NO_KALLSYMS, "Kernel functions have no names: /proc/kallsyms hides their addresses."},
    {NOTICE_NO_LIBDW, "Source lines need libdw (elfutils), which is not available."},
    {NOTICE_NO_TABLES, "Only frame pointers are followed, so callers may be missing: unwinding "
                       "needs libdw (elfutils)."},
    {NOTICE_NO_LIBLZMA, "The names in .gnu_debugdata need liblzma (xz), which is not available."},
    {NOTICE_NO_RUST_DEMANGLER, "Demangling Rust names needs a build with libiberty."},
    {NOTICE_NO_DEMANGLER, "Demangling C++ names needs libstdc++, which is not available."},
    {NOTICE_NO_DECODER, "Showing instructions and their data needs Zydis (x86-64) or Capstone "
                        "(arm64), which is not available."},
    {NOTICE_UNCALIBRATED, "Timer samples were not seen to land after a stalled load on this CPU, "
                          "so time is not traced to data."},
    {NOTICE_OVERSIZED, "A file has a huge section of zeros, so its lines or names are not read."},
};

void notices_describe(ProfileNotices notices, Buffer *out) {
    for (size_t i = 0; i < LENGTH(sentences); i++)
        if (notices & sentences[i].notice)
            buffer_format(out, " %s", sentences[i].sentence);
}
