#include "base/alloc.h"
#include "model/request.h"
#include "table/column.h"
#include "table/verdict/rules.h"

#include <math.h>

const SectionInfo section_table[SECTION_COUNT] = {
    [SECTION_PROCESS] = {"Process", false, false},
    [SECTION_IO] = {"I/O", false, true},
    [SECTION_NETWORK] = {"Network", false, false},
    [SECTION_CORE] = {"Core", true, true},
    [SECTION_L1D] = {"L1 data cache", true, true},
    [SECTION_OUTER] = {"Outer caches", true, true},
    [SECTION_KERNEL] = {"Kernel", true, true},
    [SECTION_BOTTLENECK] = {"Bottleneck", true, true},
    [SECTION_LIMITS] = {"Limits and endings", false, false},
    [SECTION_THREADS] = {"Threads and groups", false, false},
    [SECTION_ACCOUNTS] = {"Accounts", false, false},
    [SECTION_ADDED] = {"Added", true, true},
};

/* What a column takes from its field's row. It needs no source for `stat`, which is always read. */
enum { GROUP_OWN, GROUP_SUM };
#define AS_CONSTANTS(c_type, member, type, source, merge, group)                                   \
    SOURCE_OF_##member = SOURCE_##source & ~SOURCE_STAT, SUMMED_##member = GROUP_##group,
enum { ALL_FIELDS(AS_CONSTANTS) };

#define NUMBER(function, expression)                                                               \
    static double function(const Task *task, const Snapshot *snapshot) {                           \
        (void)task;                                                                                \
        (void)snapshot;                                                                            \
        return (double)(expression);                                                               \
    }

#define TEXT(function, expression)                                                                 \
    static const char *function(const Task *task) {                                                \
        return (expression);                                                                       \
    }

NUMBER(pid, task->key.pid)
NUMBER(ppid, task->process->ppid)
NUMBER(tgid, task->process->key.pid)
NUMBER(thread_count, task->process->thread_count)
NUMBER(processor, task->processor < 0 ? NAN : (double)task->processor)
NUMBER(private_bytes, count_gain(task->process->shared_bytes, task->process->resident_bytes))
NUMBER(elapsed, task->summary ? task->usage.seconds : snapshot_age_of(snapshot, task))
NUMBER(one, 1)
TEXT(tty, task->process->tty)
NUMBER(held_up_percent, task_held_up_percent(task))
TEXT(sleeps_on, sleep_kind_names[sleep_kind_known(task->extras->sleeps_on)])

static double memory_percent(const Task *task, const Snapshot *snapshot) {
    const uint64_t total = snapshot->system.memory.total;
    return total ? 100 * (double)task->process->resident_bytes / (double)total : NAN;
}

static double effective_bytes(const Task *task, const Snapshot *snapshot) {
    (void)snapshot;
    const Extras *extras = task->process->extras;
    return (double)extras->proportional_bytes + (double)extras->proportional_swap_bytes;
}

static const char *policy(const Task *task) {
    const int64_t number = task->extras->policy;
    return number >= 0 && number < POLICY_COUNT && policy_names[number] ? policy_names[number]
                                                                        : "?";
}

static double start_time(const Task *task, const Snapshot *snapshot) {
    const System *system = &snapshot->system;
    return system->boot_time > 0 ? system->boot_time + system_start_of(system, task->key) : NAN;
}

#define AS_NUMBER(function, format_, width_)                                                       \
    .number = (function), .format = (format_), .width = (width_)
#define AS_TEXT(function, width_)                                                                  \
    .text = (function), .format = FORMAT_TEXT, .width = (width_), .ascending = true
#define AS_MEMORY(function, source_)                                                               \
    AS_NUMBER(function, FORMAT_BYTES, 5), .source = (source_), .summed = true
#define AS_FIELD(member, format_, width_)                                                          \
    .field = TASK_FIELD_##member, .source = SOURCE_OF_##member, .summed = SUMMED_##member,         \
    .format = (format_), .width = (width_)
#define AS_TEXT_FIELD(member, width_) AS_FIELD(member, FORMAT_TEXT, width_), .ascending = true
#define AS_TICKS(member) AS_FIELD(member, FORMAT_CPU_TIME, 8), .in_ticks = true
#define AS_COUNT(metric_)                                                                          \
    .kind = COLUMN_COUNT, .metric = (metric_), .format = FORMAT_COUNT, .width = 6
#define AS_RATE(metric_, scale_, format_)                                                          \
    .kind = COLUMN_RATE, .metric = (metric_), .scale = (scale_), .format = (format_), .width = 5
#define AS_RATIO(metric_, divisor_, scale_, format_)                                               \
    .kind = COLUMN_RATIO, .metric = (metric_), .divisor = (divisor_), .scale = (scale_),           \
    .format = (format_), .width = 5
#define AS_SHARE(share_, first_event)                                                              \
    AS_RATIO(first_event, EVENT_TOPDOWN, 100, FORMAT_PERCENT), .share = (share_)
#define AS_LIMIT(limit_, source_, format_, width_)                                                 \
    .kind = COLUMN_LIMIT, .limit = (limit_), .source = (source_), .format = (format_),             \
    .width = (width_)
#define AS_CGROUP(figure_, scale_, format_)                                                        \
    AS_LIMIT(LIMIT_CGROUP_FIGURE, SOURCE_CONTROLLERS, format_, 4), .figure = (figure_),            \
                                                                   .scale = (scale_)

/* clang-format off */
const Column column_table[] = {
    {"PID", "PID", "Process or thread ID",
     SECTION_PROCESS, AS_NUMBER(pid, FORMAT_INTEGER, 5), .ascending = true, .summarised = true},
    {"PPID", "PPID", "Parent's process ID",
     SECTION_PROCESS, AS_NUMBER(ppid, FORMAT_INTEGER, 5), .ascending = true},
    {"TGID", "TGID", "ID of the process that a thread belongs to",
     SECTION_PROCESS, AS_NUMBER(tgid, FORMAT_INTEGER, 5), .ascending = true},
    {"USER", "USER", "Effective user's name, or the UID if it has none",
     SECTION_PROCESS, AS_TEXT_FIELD(user, 7), .hue = HUE_OWNER},
    {"STATE", "S", "R running, S asleep, D waiting, T stopped, Z zombie, I idle, X ended",
     SECTION_PROCESS, AS_TEXT_FIELD(state, 1), .hue = HUE_STATE},
    {"PRIORITY", "PRI", "The kernel's priority; negative for real time",
     SECTION_PROCESS, AS_FIELD(priority, FORMAT_INTEGER, 3), .drop_order = 6, .changes_asleep = true},
    {"NICE", "NI", "Nice value, from -20 (favoured) to 19",
     SECTION_PROCESS, AS_FIELD(nice, FORMAT_INTEGER, 3), .hue = HUE_NICE, .drop_order = 3,
     .changes_asleep = true},
    {"NLWP", "NLWP", "Number of threads",
     SECTION_PROCESS, AS_NUMBER(thread_count, FORMAT_INTEGER, 4), .summed = true},
    {"PROCESSOR", "CPU", "The CPU that it last ran on",
     SECTION_PROCESS, AS_NUMBER(processor, FORMAT_INTEGER, 3)},
    {"PERCENT_CPU", "CPU%", "CPU time, 100 for each busy core",
     SECTION_PROCESS, AS_RATE(METRIC_ACTIVITY + ACTIVITY_CPU, 100, FORMAT_PERCENT),
     .detailed = true},
    {"PERCENT_MEM", "MEM%", "Resident memory as a share of the machine's",
     SECTION_PROCESS, AS_NUMBER(memory_percent, FORMAT_PERCENT, 4), .source = SOURCE_STATM,
     .summed = true, .has_fallback = true, .drop_order = 2},
    {"M_VIRT", "VIRT", "Size of the address space",
     SECTION_PROCESS, AS_FIELD(virtual_bytes, FORMAT_BYTES, 5), .has_fallback = true, .drop_order = 5},
    {"M_RESIDENT", "RES", "Resident memory",
     SECTION_PROCESS, AS_FIELD(resident_bytes, FORMAT_BYTES, 5), .has_fallback = true, .summarised = true,
     .detailed = true},
    {"M_SHARE", "SHR", "Resident memory that is backed by files or shared",
     SECTION_PROCESS, AS_FIELD(shared_bytes, FORMAT_BYTES, 5), .drop_order = 4},
    {"M_PRIV", "PRIV", "Resident memory that is not shared",
     SECTION_PROCESS, AS_MEMORY(private_bytes, SOURCE_STATM), .detailed = true},
    {"M_SWAP", "SWAP", "Private memory that is swapped out",
     SECTION_PROCESS, AS_FIELD(swapped_bytes, FORMAT_BYTES, 5), .detailed = true},
    {"TIME", "TIME+", "CPU time since it started",
     SECTION_PROCESS, AS_FIELD(cpu_seconds, FORMAT_CPU_TIME, 8),
     .summarised = true, .drop_order = 1},
    {"STARTTIME", "START", "When it started",
     SECTION_PROCESS, AS_NUMBER(start_time, FORMAT_DATE, 5)},
    {"ELAPSED", "ELAPSED", "Time since it started",
     SECTION_PROCESS, AS_NUMBER(elapsed, FORMAT_DURATION, 8), .summarised = true},
    {"TTY", "TTY", "Controlling terminal",
     SECTION_PROCESS, AS_TEXT(tty, 6)},
    {"CGROUP", "CGROUP", "Control group's path; for a group, its unit or container",
     SECTION_PROCESS, AS_TEXT_FIELD(cgroup, 12)},
    {"OOM", "OOM", "How likely it is to be killed when memory runs out",
     SECTION_PROCESS, AS_FIELD(oom_score, FORMAT_INTEGER, 4)},
    {"OOM_SCORE_ADJ", "OOM ADJ", "Its adjustment to OOM, from -1000 (never killed) to 1000",
     SECTION_PROCESS, AS_FIELD(oom_score_adj, FORMAT_INTEGER, 5)},
    {"COMM", "COMM", "The kernel's short name for it",
     SECTION_PROCESS, AS_TEXT_FIELD(comm, 15), .summarised = true},
    {"EXE", "EXE", "Path of the program",
     SECTION_PROCESS, AS_TEXT_FIELD(exe, 12)},
    {"COMMAND", "Command", "Command line",
     SECTION_PROCESS, AS_TEXT(task_command, 12), .source = SOURCE_COMMAND, .has_fallback = true,
     .summarised = true, .is_command = true},

    {"IO_READ_RATE", "DISK READ", "Bytes read from storage per second",
     SECTION_IO, AS_RATE(METRIC_ACTIVITY + ACTIVITY_READ, 1, FORMAT_BYTES), .source = SOURCE_IO},
    {"IO_WRITE_RATE", "DISK WRITE", "Bytes sent to storage per second",
     SECTION_IO, AS_RATE(METRIC_ACTIVITY + ACTIVITY_WRITE, 1, FORMAT_BYTES), .source = SOURCE_IO},
    {"IO_RATE", "DISK R+W", "Bytes read from and sent to storage per second",
     SECTION_IO, AS_RATE(METRIC_IO, 1, FORMAT_BYTES), .source = SOURCE_IO},

    {"NET_IN_RATE", "NET IN", "Payload bytes received on IP sockets per second; needs BPF",
     SECTION_NETWORK, AS_RATE(METRIC_ACTIVITY + ACTIVITY_NET_IN, 1, FORMAT_BYTES),
     .source = SOURCE_NETWORK},
    {"NET_OUT_RATE", "NET OUT", "Payload bytes sent on IP sockets per second; needs BPF",
     SECTION_NETWORK, AS_RATE(METRIC_ACTIVITY + ACTIVITY_NET_OUT, 1, FORMAT_BYTES),
     .source = SOURCE_NETWORK},

    {"CYCLES", "CYCLES", "CPU cycles",
     SECTION_CORE, AS_COUNT(EVENT_CYCLES)},
    {"INSTRUCTIONS", "INSTR", "Instructions retired",
     SECTION_CORE, AS_COUNT(EVENT_INSTRUCTIONS)},
    {"IPC", "IPC", "Instructions per cycle",
     SECTION_CORE, AS_RATIO(EVENT_INSTRUCTIONS, EVENT_CYCLES, 1, FORMAT_RATIO)},
    {"GHZ", "GHZ", "Cycles per nanosecond on a CPU",
     SECTION_CORE, AS_RATIO(EVENT_CYCLES, METRIC_ON_CPU, 1e-9, FORMAT_RATIO)},
    {"FRONTEND_STALL_PERCENT", "FRONT%", "Cycles stalled waiting for instructions",
     SECTION_CORE, AS_RATIO(EVENT_FRONTEND_STALLS, EVENT_CYCLES, 100, FORMAT_PERCENT)},
    {"BACKEND_STALL_PERCENT", "BACK%", "Cycles stalled waiting for data or execution units",
     SECTION_CORE, AS_RATIO(EVENT_BACKEND_STALLS, EVENT_CYCLES, 100, FORMAT_PERCENT)},
    {"BRANCHES", "BRANCH", "Branch instructions",
     SECTION_CORE, AS_COUNT(EVENT_BRANCHES)},
    {"BRANCH_MISSES", "BR MISS", "Mispredicted branches",
     SECTION_CORE, AS_COUNT(EVENT_BRANCH_MISSES)},
    {"BRANCH_MISS_PERCENT", "BR MISS%", "Share of branches that were mispredicted",
     SECTION_CORE, AS_RATIO(EVENT_BRANCH_MISSES, EVENT_BRANCHES, 100, FORMAT_PERCENT)},
    {"FRONTEND_STALLS", "FRONT STALL", "The cycles that FRONTEND_STALL_PERCENT counts",
     SECTION_CORE, AS_COUNT(EVENT_FRONTEND_STALLS)},
    {"BACKEND_STALLS", "BACK STALL", "The cycles that BACKEND_STALL_PERCENT counts",
     SECTION_CORE, AS_COUNT(EVENT_BACKEND_STALLS)},

    {"L1D_READS", "READS", "L1 data cache reads",
     SECTION_L1D, AS_COUNT(EVENT_L1D_READS)},
    {"L1D_READ_MISSES", "RD MISS", "L1 data cache read misses",
     SECTION_L1D, AS_COUNT(EVENT_L1D_READ_MISSES)},
    {"L1D_READ_MISS_PERCENT", "MISS%", "Share of L1 data cache reads that missed",
     SECTION_L1D, AS_RATIO(EVENT_L1D_READ_MISSES, EVENT_L1D_READS, 100, FORMAT_PERCENT)},
    {"L1D_READ_MPKI", "MPKI", "L1 data cache read misses per thousand instructions",
     SECTION_L1D, AS_RATIO(EVENT_L1D_READ_MISSES, EVENT_INSTRUCTIONS, 1000, FORMAT_RATIO)},
    {"L1D_WRITES", "WRITES", "L1 data cache writes",
     SECTION_L1D, AS_COUNT(EVENT_L1D_WRITES)},
    {"L1D_WRITE_MISSES", "WR MISS", "L1 data cache write misses",
     SECTION_L1D, AS_COUNT(EVENT_L1D_WRITE_MISSES)},
    {"L1D_WRITE_MISS_PERCENT", "WR MISS%", "Share of L1 data cache writes that missed",
     SECTION_L1D, AS_RATIO(EVENT_L1D_WRITE_MISSES, EVENT_L1D_WRITES, 100, FORMAT_PERCENT)},

    {"CACHE_REFS", "CACHE REF", "Cache references; which cache depends on the CPU",
     SECTION_OUTER, AS_COUNT(EVENT_CACHE_REFS)},
    {"CACHE_MISSES", "CACHE MISS", "Cache misses; which cache depends on the CPU",
     SECTION_OUTER, AS_COUNT(EVENT_CACHE_MISSES)},
    {"CACHE_MISS_PERCENT", "CACHE MISS%", "Share of cache references that missed",
     SECTION_OUTER, AS_RATIO(EVENT_CACHE_MISSES, EVENT_CACHE_REFS, 100, FORMAT_PERCENT)},
    {"L2_MISSES", "L2 MISS", "L2 cache misses",
     SECTION_OUTER, AS_COUNT(EVENT_L2_MISSES)},
    {"LLC_READ_MISSES", "LLC MISS", "Last-level cache read misses",
     SECTION_OUTER, AS_COUNT(EVENT_LLC_READ_MISSES)},
    {"LLC_READ_MPKI", "LLC MPKI", "Last-level cache read misses per thousand instructions",
     SECTION_OUTER, AS_RATIO(EVENT_LLC_READ_MISSES, EVENT_INSTRUCTIONS, 1000, FORMAT_RATIO)},
    {"DTLB_READ_MISSES", "DTLB MISS", "Data TLB read misses",
     SECTION_OUTER, AS_COUNT(EVENT_DTLB_READ_MISSES)},
    {"PERCENT_MEMORY_WAIT", "MEMWAIT%", "Estimated CPU time waiting for data from beyond the L2 cache",
     SECTION_OUTER, AS_RATE(METRIC_ACTIVITY + ACTIVITY_MEMORY_WAIT, 100, FORMAT_PERCENT),
     .source = SOURCE_MEMORY_WAIT},

    {"PAGE_FAULTS", "FAULTS", "Page faults, minor and major",
     SECTION_KERNEL, AS_COUNT(METRIC_ACTIVITY + ACTIVITY_FAULTS), .sampled_as = "page-faults"},
    {"MAJOR_FAULTS", "MAJOR", "Page faults that waited for storage",
     SECTION_KERNEL, AS_COUNT(METRIC_ACTIVITY + ACTIVITY_MAJOR_FAULTS),
     .sampled_as = "major-faults"},
    {"CONTEXT_SWITCHES", "SWITCHES", "Context switches, voluntary or not",
     SECTION_KERNEL, AS_COUNT(METRIC_ACTIVITY + ACTIVITY_SWITCHES), .source = SOURCE_SWITCHES,
     .sampled_as = "context-switches"},
    {"MIGRATIONS", "MIGR", "Moves from one CPU to another",
     SECTION_KERNEL, AS_COUNT(METRIC_ACTIVITY + ACTIVITY_MIGRATIONS), .source = SOURCE_MIGRATIONS,
     .sampled_as = "cpu-migrations"},
    {"PERCENT_WAIT", "WAIT%", "Time runnable but not running, 100 for each thread",
     SECTION_KERNEL, AS_RATE(METRIC_ACTIVITY + ACTIVITY_WAIT, 100, FORMAT_PERCENT),
     .source = SOURCE_WAIT},

    {"BOUND", "BOUND", "What holds it back, in one word",
     SECTION_BOTTLENECK, .kind = COLUMN_VERDICT, .format = FORMAT_TEXT, .width = 9,
     .ascending = true, .source = SOURCE_WAIT, .hue = HUE_VERDICT, .words = bound_names,
     .word_count = BOUND_COUNT},
    {"PERCENT_USER", "USR%", "CPU time in user mode, 100 for each core",
     SECTION_BOTTLENECK, AS_RATE(METRIC_USER, 100, FORMAT_PERCENT), .drop_order = 2},
    {"PERCENT_SYSTEM", "SYS%", "CPU time in kernel mode, 100 for each core",
     SECTION_BOTTLENECK, AS_RATE(METRIC_ACTIVITY + ACTIVITY_SYSTEM, 100, FORMAT_PERCENT)},
    {"RETIRING_PERCENT", "RETIRE%", "Pipeline slots that did useful work",
     SECTION_BOTTLENECK, AS_SHARE(SHARE_RETIRING, EVENT_TOPDOWN), .drop_order = 1},
    {"BAD_SPECULATION_PERCENT", "SPEC%", "Pipeline slots lost to wrong guesses",
     SECTION_BOTTLENECK, AS_SHARE(SHARE_BAD_SPECULATION, EVENT_TOPDOWN), .drop_order = 3},
    {"FRONTEND_BOUND_PERCENT", "FETCH%", "Pipeline slots left empty for want of instructions",
     SECTION_BOTTLENECK, AS_SHARE(SHARE_FRONTEND, EVENT_TOPDOWN), .drop_order = 3},
    {"BACKEND_BOUND_PERCENT", "STALL%", "Pipeline slots that waited for data or execution units",
     SECTION_BOTTLENECK, AS_SHARE(SHARE_BACKEND, EVENT_TOPDOWN), .drop_order = 3},
    {"MEMORY_BOUND_PERCENT", "DATA%", "Pipeline slots that waited for memory; part of the backend's",
     SECTION_BOTTLENECK, AS_SHARE(SHARE_MEMORY, EVENT_TOPDOWN_MEMORY), .drop_order = 3},

    {"EXIT", "EXIT", "How it ended: exit 3, SIGKILL or oom-kill; empty while it lives",
     SECTION_LIMITS, AS_LIMIT(LIMIT_ENDING, SOURCE_EXIT, FORMAT_TEXT, 8), .hue = HUE_TROUBLE,
     .summarised = true},
    {"EXIT_SENDER", "KILLED BY", "The process that sent the fatal signal; needs BPF",
     SECTION_LIMITS, AS_LIMIT(LIMIT_ENDING_SENDER, SOURCE_EXIT, FORMAT_TEXT, 9), .drop_order = 4},
    {"OPEN_FILES", "FILES", "Open file descriptors",
     SECTION_LIMITS, AS_FIELD(open_files, FORMAT_INTEGER, 5), .hue = HUE_NEARNESS},
    {"OPEN_FILES_LIMIT", "MAX", "The soft limit on its descriptors; for a group, the lowest",
     SECTION_LIMITS, AS_LIMIT(LIMIT_FILES, SOURCE_DESCRIPTORS, FORMAT_INTEGER, 5), .drop_order = 1},
    {"OPEN_FILES_PERCENT", "FILES%", "Its descriptors against their limit; for a group, the highest",
     SECTION_LIMITS, AS_LIMIT(LIMIT_FILES_PERCENT, SOURCE_DESCRIPTORS, FORMAT_PERCENT, 4),
     .hue = HUE_NEARNESS},
    {"CGROUP_MEMORY", "CG MEM", "Memory charged to its cgroup, with the page cache",
     SECTION_LIMITS, AS_CGROUP(CGROUP_MEMORY_USED, 1, FORMAT_BYTES), .hue = HUE_NEARNESS},
    {"CGROUP_MEMORY_LIMIT", "LIMIT", "The tightest memory limit on its cgroup or above; 0 for none",
     SECTION_LIMITS, AS_CGROUP(CGROUP_MEMORY_LIMIT, 1, FORMAT_BYTES), .zero_is_none = true},
    {"CGROUP_MEMORY_PERCENT", "FULL%", "Memory that cannot be reclaimed, against the nearest limit",
     SECTION_LIMITS, AS_LIMIT(LIMIT_MEMORY_PERCENT, SOURCE_CONTROLLERS, FORMAT_PERCENT, 4),
     .hue = HUE_NEARNESS},
    {"CGROUP_OOM_KILLS", "OOMS", "OOM kills in its cgroup since that was made",
     SECTION_LIMITS, AS_CGROUP(CGROUP_OOM_KILLS, 1, FORMAT_INTEGER), .hue = HUE_TROUBLE,
     .drop_order = 1},
    {"CGROUP_CPU_LIMIT", "QUOTA%", "The tightest CPU quota above it, 100 for each core; 0 for none",
     SECTION_LIMITS, AS_CGROUP(CGROUP_CPU_LIMIT, 100, FORMAT_PERCENT), .zero_is_none = true,
     .drop_order = 2},
    {"PERCENT_THROTTLED", "THROT%", "Time held back by a CPU quota, 100 for each thread",
     SECTION_LIMITS, AS_RATE(METRIC_ACTIVITY + ACTIVITY_THROTTLED, 100, FORMAT_PERCENT),
     .source = SOURCE_WAIT, .attributed = true, .hue = HUE_TROUBLE},
    {"CGROUP_THROTTLED_PERCENT", "CG THROT%", "Share of a quota's periods in which it ran out",
     SECTION_LIMITS, AS_CGROUP(CGROUP_THROTTLED, 100, FORMAT_PERCENT), .hue = HUE_TROUBLE},
    {"CGROUP_CPU_PRESSURE", "CPU PSI", "Time in which some task of its cgroup waited for a CPU",
     SECTION_LIMITS, AS_CGROUP(CGROUP_PRESSURE_CPU, 100, FORMAT_PERCENT), .drop_order = 6},
    {"CGROUP_MEMORY_PRESSURE", "MEM PSI", "Time in which some task of its cgroup waited for memory",
     SECTION_LIMITS, AS_CGROUP(CGROUP_PRESSURE_MEMORY, 100, FORMAT_PERCENT), .drop_order = 5},
    {"CGROUP_IO_PRESSURE", "IO PSI", "Time in which some task of its cgroup waited for storage",
     SECTION_LIMITS, AS_CGROUP(CGROUP_PRESSURE_IO, 100, FORMAT_PERCENT), .drop_order = 6},

    {"WAITS_FOR", "WAITS FOR", "Who most had the CPU while it waited for that; needs -a",
     SECTION_THREADS, AS_TEXT_FIELD(waits_for, 15)},
    {"PERCENT_SLEEP", "SLEEP%", "Time asleep, 100 for each thread",
     SECTION_THREADS, AS_FIELD(sleep_percent, FORMAT_PERCENT, 5), .drop_order = 3},
    {"PERCENT_BLOCKED", "BLOCK%", "The sleep that is for a disk, a lock or a process that is held up",
     SECTION_THREADS, AS_NUMBER(held_up_percent, FORMAT_PERCENT, 5), .source = SOURCE_SLEEP,
     .summed = true},
    {"SLEEPS_ON", "SLEEPS ON", "What most of its sleep is for",
     SECTION_THREADS, AS_TEXT(sleeps_on, 6), .source = SOURCE_SLEEP, .words = sleep_kind_names + 1,
     .word_count = SLEEP_KIND_COUNT - 1},
    {"WOKEN_BY", "WOKEN BY", "The process that ended most of that sleep; needs BPF",
     SECTION_THREADS, AS_TEXT_FIELD(woken_by, 8)},
    {"WOKEN_BY_PID", "WAKER", "That process's ID; 0 for a timer, a device or a remote peer",
     SECTION_THREADS, AS_FIELD(woken_by_pid, FORMAT_INTEGER, 5), .drop_order = 2},
    {"WCHAN", "WCHAN", "The kernel function that it sleeps in",
     SECTION_THREADS, AS_TEXT_FIELD(wchan, 12)},
    {"SYSCALL", "SYSCALL", "The system call that it sleeps in",
     SECTION_THREADS, AS_TEXT_FIELD(syscall, 10)},
    {"PROCESSES", "PROCS", "Number of processes that the row sums",
     SECTION_THREADS, AS_NUMBER(one, FORMAT_INTEGER, 5), .summed = true},

    {"PGRP", "PGRP", "Process group ID",
     SECTION_ACCOUNTS, AS_FIELD(group, FORMAT_INTEGER, 5), .ascending = true},
    {"SESSION", "SID", "Session ID",
     SECTION_ACCOUNTS, AS_FIELD(session, FORMAT_INTEGER, 5), .ascending = true},
    {"TPGID", "TPGID", "Foreground process group of its terminal; -1 if it has none",
     SECTION_ACCOUNTS, AS_FIELD(foreground_group, FORMAT_INTEGER, 5), .ascending = true},
    {"UTIME", "UTIME+", "CPU time in user mode since it started",
     SECTION_ACCOUNTS, AS_TICKS(user_ticks)},
    {"STIME", "STIME+", "CPU time in kernel mode since it started",
     SECTION_ACCOUNTS, AS_TICKS(system_ticks)},
    {"CUTIME", "CUTIME+", "User time of the children that it has reaped",
     SECTION_ACCOUNTS, AS_TICKS(child_user_ticks)},
    {"CSTIME", "CSTIME+", "Kernel time of the children that it has reaped",
     SECTION_ACCOUNTS, AS_TICKS(child_system_ticks)},
    {"MINFLT", "MINFLT", "Minor page faults since it started",
     SECTION_ACCOUNTS, AS_FIELD(minor_faults, FORMAT_COUNT, 6)},
    {"MAJFLT", "MAJFLT", "Major page faults since it started",
     SECTION_ACCOUNTS, AS_FIELD(major_faults, FORMAT_COUNT, 6)},
    {"CMINFLT", "CMINFLT", "Minor faults of the children that it has reaped",
     SECTION_ACCOUNTS, AS_FIELD(child_minor_faults, FORMAT_COUNT, 6)},
    {"CMAJFLT", "CMAJFLT", "Major faults of the children that it has reaped",
     SECTION_ACCOUNTS, AS_FIELD(child_major_faults, FORMAT_COUNT, 6)},
    {"M_TRS", "CODE", "Size of its program's code",
     SECTION_ACCOUNTS, AS_FIELD(text_bytes, FORMAT_BYTES, 5)},
    {"M_DRS", "DATA", "Size of its data and stack",
     SECTION_ACCOUNTS, AS_FIELD(data_bytes, FORMAT_BYTES, 5)},
    {"M_PSS", "PSS", "Resident memory, with each page divided among its users",
     SECTION_ACCOUNTS, AS_FIELD(proportional_bytes, FORMAT_BYTES, 5)},
    {"M_PSSWP", "PSSWP", "Swapped memory, divided in the same way",
     SECTION_ACCOUNTS, AS_FIELD(proportional_swap_bytes, FORMAT_BYTES, 5)},
    {"M_EPSS", "EPSS", "The sum of M_PSS and M_PSSWP",
     SECTION_ACCOUNTS, AS_MEMORY(effective_bytes, SOURCE_PROPORTIONAL)},
    {"RCHAR", "RCHAR", "Bytes read by system calls since it started",
     SECTION_ACCOUNTS, AS_FIELD(bytes_read, FORMAT_BYTES, 5)},
    {"WCHAR", "WCHAR", "Bytes written by system calls since it started",
     SECTION_ACCOUNTS, AS_FIELD(bytes_written, FORMAT_BYTES, 5)},
    {"SYSCR", "READ_SYSC", "System calls that read",
     SECTION_ACCOUNTS, AS_FIELD(read_calls, FORMAT_COUNT, 6)},
    {"SYSCW", "WRITE_SYSC", "System calls that write",
     SECTION_ACCOUNTS, AS_FIELD(write_calls, FORMAT_COUNT, 6)},
    {"RBYTES", "IO_R", "Bytes read from storage since it started",
     SECTION_ACCOUNTS, AS_FIELD(storage_read, FORMAT_BYTES, 5)},
    {"WBYTES", "IO_W", "Bytes sent to storage since it started",
     SECTION_ACCOUNTS, AS_FIELD(storage_written, FORMAT_BYTES, 5)},
    {"CNCLWB", "IO_C", "Bytes of those that were cancelled by truncation",
     SECTION_ACCOUNTS, AS_FIELD(storage_cancelled, FORMAT_BYTES, 5)},
    {"ST_UID", "UID", "Effective user's ID",
     SECTION_ACCOUNTS, AS_FIELD(uid, FORMAT_INTEGER, 5), .ascending = true},
    {"PERCENT_NORM_CPU", "NCPU%", "CPU time, 100 for all cores together",
     SECTION_ACCOUNTS, AS_RATE(METRIC_ACTIVITY + ACTIVITY_CPU, 100, FORMAT_PERCENT),
     .per_cpu = true},
    {"CTXT", "CTXT", "htop's name for CONTEXT_SWITCHES",
     SECTION_ACCOUNTS, AS_COUNT(METRIC_ACTIVITY + ACTIVITY_SWITCHES), .source = SOURCE_SWITCHES,
     .sampled_as = "context-switches"},
    {"SCHEDULERPOLICY", "SCHED", "Scheduling policy",
     SECTION_ACCOUNTS, AS_TEXT(policy, 5), .source = SOURCE_ACCOUNTS},
    {"IO_PRIORITY", "IO", "R for real time or B for best effort, and the level; id for idle",
     SECTION_ACCOUNTS, AS_TEXT_FIELD(io_priority, 2)},
    {"CWD", "CWD", "Working directory",
     SECTION_ACCOUNTS, AS_TEXT_FIELD(directory, 12)},
    {"CONTAINER", "CONTAINER", "The container that it runs in, if any",
     SECTION_ACCOUNTS, AS_TEXT_FIELD(container, 9)},
    {"SECATTR", "SECATTR", "Label from SELinux or AppArmor",
     SECTION_ACCOUNTS, AS_TEXT_FIELD(security, 10)},
};
/* clang-format on */

const size_t column_table_count = LENGTH(column_table);
