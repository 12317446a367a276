/* The one definition of what is known of a task. The members of Task and Extras, the Source bits
 * and their masks, copying, freeing, recording, joining and the columns' values all follow from the
 * tables here.
 *
 *   SOURCE(ID, name, traits)
 *       A file under /proc/PID, or whatever else is read as one unit. Recordings use `name`.
 *   FIELD(C type, member, FieldType, source ID, MergeRule, over a group)
 *       Recordings use the member's name. The last item is SUM for a field that adds up over the
 *       members of a group, and otherwise OWN.
 */
#pragma once

#include "model/field.h"
#include "model/sleep.h"
#include "model/value.h"

typedef enum {
    /* All threads of a process have the same values, so only the process holds them. */
    PER_PROCESS = 1 << 0,
    /* It is read for each thread, and the process gets the sum of their deltas. */
    SUMMED_OVER_THREADS = 1 << 1,
    /* Its values are unknown from when the task runs until it is read again. */
    EXPIRES_ON_RUN = 1 << 2,
    /* A read can block, so a helper thread makes it. */
    MAY_BLOCK = 1 << 3,
    /* A kernel can be built without it. When any other file is missing, the task has gone. */
    KERNEL_OPTION = 1 << 4,

    /* What can change its values while the task sleeps. A source with none of these traits may
     * change at any time, so its values are marked in each refresh that does not read them. */
    STEADY_ASLEEP = 1 << 5,      /* Nothing can, or the scanner has a check of its own. */
    CHANGES_ON_RECLAIM = 1 << 6, /* The kernel takes pages from the process. */
    CHANGES_ON_SWAP = 1 << 7,
    CHANGES_ON_MOVE = 1 << 8, /* To another cgroup. */
    /* A BPF probe measures it, so a run that needs it keeps CAP_BPF. */
    NEEDS_BPF = 1 << 9,
} SourceTrait;

enum { COMM_MAX = 64 };

typedef char CommText[COMM_MAX];
typedef char StateText[2];
typedef char IoPriorityText[4];

/* Whether code that a process runs has since been deleted from the disk, as an upgrade does. */
typedef enum { REPLACED_NOTHING, REPLACED_LIBRARY, REPLACED_PROGRAM } Replaced;

/* clang-format off */

/* The members of Task. Those that a walk over all processes reads come first. */
#define TASK_FIELDS(SOURCE, FIELD)                                                                 \
    /* The sources that have been read, that may not be read, and that do not exist. */           \
    FIELD(Sources,      known,          SOURCES,  NONE,    LAST,  OWN)                             \
    FIELD(Sources,      denied,         SOURCES,  NONE,    LAST,  OWN)                             \
    FIELD(Sources,      absent,         SOURCES,  NONE,    LAST,  OWN)                             \
    /* Those of `known` that may have changed since they were read. */                             \
    FIELD(Sources,      unconfirmed,    SOURCES,  NONE,    LAST,  OWN)                             \
    /* What happened in the interval. A task that has ended stays for at least one. */            \
    FIELD(bool,         ran,            FLAG,     NONE,    ANY,   OWN)                             \
    FIELD(bool,         born,           FLAG,     NONE,    ANY,   OWN)                             \
    FIELD(bool,         execed,         FLAG,     NONE,    ANY,   OWN)                             \
    FIELD(bool,         ended,          FLAG,     NONE,    LAST,  OWN)                             \
    /* It became known in the interval that the OOM killer has killed it. */                       \
    FIELD(bool,         oom_killed,     FLAG,     NONE,    ANY,   OWN)                             \
    /* It reaped a child whose last work no refresh saw: in the interval, or since totals began. */\
    FIELD(bool,         lost_children,  FLAG,     NONE,    ANY,   OWN)                             \
    FIELD(bool,         ever_lost_children, FLAG, NONE,    APART, OWN)                             \
    /* The record stands for a command and all its descendants, after the command has ended. */   \
    FIELD(bool,         summary,        FLAG,     NONE,    LAST,  OWN)                             \
    /* For a summary: pmutop was stopped when the command ended, so its duration is too long. */  \
    FIELD(bool,         ended_unseen,   FLAG,     NONE,    LAST,  OWN)                             \
                                                                                                   \
    SOURCE(STAT, "stat", STEADY_ASLEEP)                                                            \
    FIELD(bool,         kernel,         FLAG,     STAT,    LAST,  OWN)                             \
    /* It has begun to exit, and may take a while to free its memory. */                          \
    FIELD(bool,         exiting,        FLAG,     STAT,    LAST,  OWN)                             \
    FIELD(StateText,    state,          CHARS,    STAT,    LAST,  OWN)                             \
    FIELD(int32_t,      thread_count,   SIGNED,   STAT,    LAST,  SUM)                             \
    FIELD(int32_t,      ppid,           SIGNED,   STAT,    LAST,  OWN)                             \
    FIELD(int32_t,      priority,       SIGNED,   STAT,    LAST,  OWN)                             \
    FIELD(int32_t,      nice,           SIGNED,   STAT,    LAST,  OWN)                             \
    /* Negative if the kernel does not say. */                                                    \
    FIELD(int32_t,      processor,      SIGNED,   STAT,    LAST,  OWN)                             \
    FIELD(double,       cpu_seconds,    SECONDS,  STAT,    LAST,  SUM)                             \
    FIELD(CommText,     comm,           CHARS,    STAT,    LAST,  OWN)                             \
    FIELD(const char *, tty,            TEXT,     STAT,    LAST,  OWN)                             \
    /* When its totals began, on the steady clock. */                                             \
    FIELD(double,       counted_since,  SECONDS,  NONE,    APART, OWN)                             \
                                                                                                   \
    SOURCE(OWNER, "owner", PER_PROCESS | STEADY_ASLEEP)                                            \
    FIELD(const char *, user,           TEXT,     OWNER,   LAST,  OWN)                             \
    FIELD(uint32_t,     uid,            UNSIGNED, OWNER,   LAST,  OWN)                             \
    SOURCE(OOM, "oom", PER_PROCESS | EXPIRES_ON_RUN)                                               \
    FIELD(int32_t,      oom_score,      SIGNED,   OOM,     LAST,  OWN)                             \
    SOURCE(OOM_ADJ, "oom_score_adj", PER_PROCESS)                                                  \
    FIELD(int32_t,      oom_score_adj,  SIGNED,   OOM_ADJ, LAST,  OWN)                             \
    SOURCE(STATM, "statm", PER_PROCESS | EXPIRES_ON_RUN | CHANGES_ON_RECLAIM)                      \
    FIELD(uint64_t,     virtual_bytes,  UNSIGNED, STATM,   LAST,  SUM)                             \
    FIELD(uint64_t,     resident_bytes, UNSIGNED, STATM,   LAST,  SUM)                             \
    FIELD(uint64_t,     shared_bytes,   UNSIGNED, STATM,   LAST,  SUM)                             \
    SOURCE(SWAP, "swap", PER_PROCESS | EXPIRES_ON_RUN | CHANGES_ON_SWAP)                           \
    FIELD(uint64_t,     swapped_bytes,  UNSIGNED, SWAP,    LAST,  SUM)                             \
    SOURCE(CGROUP, "cgroup", PER_PROCESS | KERNEL_OPTION | CHANGES_ON_MOVE)                        \
    FIELD(const char *, cgroup,         TEXT,     CGROUP,  LAST,  OWN)                             \
    SOURCE(EXE, "exe", PER_PROCESS | STEADY_ASLEEP)                                                \
    FIELD(const char *, exe,            TEXT,     EXE,     LAST,  OWN)                             \
    SOURCE(COMMAND, "command", PER_PROCESS | MAY_BLOCK | STEADY_ASLEEP)                            \
    FIELD(const char *, command,        TEXT,     COMMAND, LAST,  OWN)                             \
    /* Where the program's own name is in `command`. */                                           \
    FIELD(uint32_t,     program_start,  UNSIGNED, COMMAND, LAST,  OWN)                             \
    FIELD(uint32_t,     program_end,    UNSIGNED, COMMAND, LAST,  OWN)                             \
    SOURCE(WCHAN, "wchan", EXPIRES_ON_RUN | KERNEL_OPTION | STEADY_ASLEEP)                         \
    FIELD(const char *, wchan,          TEXT,     WCHAN,   LAST,  OWN)                             \
    SOURCE(SYSCALL, "syscall", EXPIRES_ON_RUN | KERNEL_OPTION | STEADY_ASLEEP)                     \
    FIELD(const char *, syscall,        TEXT,     SYSCALL, LAST,  OWN)                             \
    /* From system-wide counting: who most had the CPU while the task waited for it. */           \
    SOURCE(WAITS_FOR, "rivals", STEADY_ASLEEP)                                                     \
    FIELD(const char *, waits_for,      TEXT,   WAITS_FOR, APART, OWN)                             \
    SOURCE(REPLACED, "replaced", PER_PROCESS | MAY_BLOCK | STEADY_ASLEEP)                          \
    FIELD(Replaced,     replaced,       UNSIGNED, REPLACED, LAST, OWN)                             \
                                                                                                   \
    /* These give activities, which are in model/usage.h. */                                      \
    SOURCE(MEMORY_WAIT, "memory_wait", STEADY_ASLEEP)                                              \
    SOURCE(WAIT, "wait", SUMMED_OVER_THREADS)                                                      \
    SOURCE(SWITCHES, "switches", SUMMED_OVER_THREADS)                                              \
    SOURCE(MIGRATIONS, "migrations", SUMMED_OVER_THREADS)                                          \
    SOURCE(NETWORK, "network", STEADY_ASLEEP | NEEDS_BPF)                                          \
    SOURCE(IO, "io", SUMMED_OVER_THREADS)

/* The members of Extras: what few columns need. A task has no room for them until one is read. */
#define EXTRAS_FIELDS(SOURCE, FIELD)                                                               \
    SOURCE(ACCOUNTS, "accounts", EXPIRES_ON_RUN)                                                   \
    FIELD(int64_t,        group,                   OPTIONAL,  ACCOUNTS,     LAST, OWN)             \
    FIELD(int64_t,        session,                 OPTIONAL,  ACCOUNTS,     LAST, OWN)             \
    FIELD(int64_t,        foreground_group,        SIGNED_64, ACCOUNTS,     LAST, OWN)             \
    FIELD(int64_t,        minor_faults,            OPTIONAL,  ACCOUNTS,     LAST, SUM)             \
    FIELD(int64_t,        major_faults,            OPTIONAL,  ACCOUNTS,     LAST, SUM)             \
    FIELD(int64_t,        child_minor_faults,      OPTIONAL,  ACCOUNTS,     LAST, SUM)             \
    FIELD(int64_t,        child_major_faults,      OPTIONAL,  ACCOUNTS,     LAST, SUM)             \
    FIELD(int64_t,        user_ticks,              OPTIONAL,  ACCOUNTS,     LAST, SUM)             \
    FIELD(int64_t,        system_ticks,            OPTIONAL,  ACCOUNTS,     LAST, SUM)             \
    FIELD(int64_t,        child_user_ticks,        OPTIONAL,  ACCOUNTS,     LAST, SUM)             \
    FIELD(int64_t,        child_system_ticks,      OPTIONAL,  ACCOUNTS,     LAST, SUM)             \
    FIELD(int64_t,        policy,                  OPTIONAL,  ACCOUNTS,     LAST, OWN)             \
    SOURCE(SEGMENTS, "segments", PER_PROCESS | EXPIRES_ON_RUN | STEADY_ASLEEP)                     \
    FIELD(int64_t,        text_bytes,              OPTIONAL,  SEGMENTS,     LAST, SUM)             \
    FIELD(int64_t,        data_bytes,              OPTIONAL,  SEGMENTS,     LAST, SUM)             \
    SOURCE(PROPORTIONAL, "proportional", PER_PROCESS | MAY_BLOCK | KERNEL_OPTION)                  \
    FIELD(int64_t,        proportional_bytes,      OPTIONAL,  PROPORTIONAL, LAST, SUM)             \
    FIELD(int64_t,        proportional_swap_bytes, OPTIONAL,  PROPORTIONAL, LAST, SUM)             \
    SOURCE(IO_TOTALS, "io_totals", EXPIRES_ON_RUN | KERNEL_OPTION | STEADY_ASLEEP)                 \
    FIELD(int64_t,        bytes_read,              OPTIONAL,  IO_TOTALS,    LAST, SUM)             \
    FIELD(int64_t,        bytes_written,           OPTIONAL,  IO_TOTALS,    LAST, SUM)             \
    FIELD(int64_t,        read_calls,              OPTIONAL,  IO_TOTALS,    LAST, SUM)             \
    FIELD(int64_t,        write_calls,             OPTIONAL,  IO_TOTALS,    LAST, SUM)             \
    FIELD(int64_t,        storage_read,            OPTIONAL,  IO_TOTALS,    LAST, SUM)             \
    FIELD(int64_t,        storage_written,         OPTIONAL,  IO_TOTALS,    LAST, SUM)             \
    FIELD(int64_t,        storage_cancelled,       OPTIONAL,  IO_TOTALS,    LAST, SUM)             \
    SOURCE(IO_PRIORITY, "io_priority", KERNEL_OPTION)                                              \
    FIELD(IoPriorityText, io_priority,             CHARS,     IO_PRIORITY,  LAST, OWN)             \
    SOURCE(CONTAINER, "container", PER_PROCESS | CHANGES_ON_MOVE)                                  \
    /* It is in a PID namespace below that of /proc. */                                           \
    FIELD(bool,           in_namespace,            FLAG,      CONTAINER,    LAST, OWN)             \
    FIELD(const char *,   container,               TEXT,      CONTAINER,    LAST, OWN)             \
    /* Percentages are of the interval, with 100 for each thread. */                               \
    SOURCE(SLEEP, "sleep", STEADY_ASLEEP | NEEDS_BPF)                                              \
    FIELD(Notes,          sleep_notes,             NOTES,     SLEEP,       APART, OWN)             \
    FIELD(double,         sleep_percent,           AMOUNT,    SLEEP,       APART, SUM)             \
    FIELD(double,         disk_percent,            AMOUNT,    SLEEP,       APART, SUM)             \
    FIELD(double,         lock_percent,            AMOUNT,    SLEEP,       APART, SUM)             \
    /* Behind a process that is itself held up, or on a full pipe or socket. */                    \
    FIELD(double,         behind_percent,          AMOUNT,    SLEEP,       APART, SUM)             \
    /* Why BPF did not measure it, so that no waker is known; or empty. */                         \
    FIELD(Notes,          waker_notes,             NOTES,     SLEEP,       APART, OWN)             \
    FIELD(SleepKind,      sleeps_on,               UNSIGNED,  SLEEP,       APART, OWN)             \
    FIELD(double,         sleeps_on_percent,       AMOUNT,    SLEEP,       APART, OWN)             \
    FIELD(const char *,   woken_by,                TEXT,      SLEEP,       APART, OWN)             \
    FIELD(int32_t,        woken_by_pid,            SIGNED,    SLEEP,       APART, OWN)             \
    /* The sleep that holds it up most or, if none does, the one of `sleeps_on`. */                \
    FIELD(SleepKind,      cause,                   UNSIGNED,  SLEEP,       APART, OWN)             \
    FIELD(double,         cause_percent,           AMOUNT,    SLEEP,       APART, OWN)             \
    FIELD(bool,           cause_writes,            FLAG,      SLEEP,       APART, OWN)             \
    FIELD(int32_t,        cause_pid,               SIGNED,    SLEEP,       APART, OWN)             \
    FIELD(const char *,   cause_name,              TEXT,      SLEEP,       APART, OWN)             \
    FIELD(const char *,   cause_call,              TEXT,      SLEEP,       APART, OWN)             \
    /* These two are looked up only for the focus, and for those that it waits for. */             \
    FIELD(const char *,   cause_object,            TEXT,      SLEEP,       APART, OWN)             \
    FIELD(const char *,   deadlock,                TEXT,      SLEEP,       APART, OWN)             \
    /* Its longest sleep that is not behind another process. */                                    \
    FIELD(SleepKind,      own_sleep,               UNSIGNED,  SLEEP,       APART, OWN)             \
    FIELD(double,         own_sleep_percent,       AMOUNT,    SLEEP,       APART, OWN)             \
    FIELD(const char *,   own_sleep_call,          TEXT,      SLEEP,       APART, OWN)             \
    SOURCE(DIRECTORY, "directory", PER_PROCESS | STEADY_ASLEEP)                                    \
    FIELD(const char *,   directory,               TEXT,      DIRECTORY,    LAST, OWN)             \
    SOURCE(DESCRIPTORS, "descriptors", PER_PROCESS | EXPIRES_ON_RUN)                               \
    FIELD(int64_t,        open_files,              OPTIONAL,  DESCRIPTORS,  LAST, SUM)             \
    FIELD(int64_t,        open_files_limit,        OPTIONAL,  DESCRIPTORS,  LAST, OWN)             \
    /* The paths of its cgroups in the snapshot. They differ only under cgroup v1. */              \
    SOURCE(CONTROLLERS, "controllers", PER_PROCESS | KERNEL_OPTION | CHANGES_ON_MOVE)              \
    FIELD(const char *,   memory_cgroup,           TEXT,      CONTROLLERS,  LAST, OWN)             \
    FIELD(const char *,   cpu_cgroup,              TEXT,      CONTROLLERS,  LAST, OWN)             \
    FIELD(const char *,   unified_cgroup,          TEXT,      CONTROLLERS,  LAST, OWN)             \
    /* How it ended, in the words of model/ending.h. It is never known while it lives. */          \
    SOURCE(EXIT, "exit", PER_PROCESS | STEADY_ASLEEP | NEEDS_BPF)                                  \
    FIELD(const char *,   ending,                  TEXT,      EXIT,         LAST, OWN)             \
    FIELD(const char *,   ending_sender,           TEXT,      EXIT,         LAST, OWN)             \
    FIELD(bool,           ending_inferred,         FLAG,      EXIT,         LAST, OWN)             \
    SOURCE(SECURITY, "security", PER_PROCESS | KERNEL_OPTION | STEADY_ASLEEP)                      \
    FIELD(const char *,   security,                TEXT,      SECURITY,     LAST, OWN)

/* The rest is derived from the two tables. */

#define SKIP_ROW(...)
#define ALL_SOURCES(SOURCE) TASK_FIELDS(SOURCE, SKIP_ROW) EXTRAS_FIELDS(SOURCE, SKIP_ROW)
#define ALL_FIELDS(FIELD) TASK_FIELDS(SKIP_ROW, FIELD) EXTRAS_FIELDS(SKIP_ROW, FIELD)

#define AS_SOURCE_NUMBER(id, name, traits) SOURCE_NUMBER_##id,
#define AS_SOURCE_BIT(id, name, traits) SOURCE_##id = (Sources)1 << SOURCE_NUMBER_##id,
#define OR_SOURCE(id, name, traits) | SOURCE_##id
#define OR_SOURCE_IF(trait, id, traits) | ((traits) & (trait) ? SOURCE_##id : 0)
#define OR_PER_PROCESS(id, name, traits) OR_SOURCE_IF(PER_PROCESS, id, traits)
#define OR_SUMMED(id, name, traits) OR_SOURCE_IF(SUMMED_OVER_THREADS, id, traits)
#define OR_EXPIRING(id, name, traits) OR_SOURCE_IF(EXPIRES_ON_RUN, id, traits)
#define OR_STEADY(id, name, traits) OR_SOURCE_IF(STEADY_ASLEEP | SUMMED_OVER_THREADS, id, traits)
#define OR_ON_RECLAIM(id, name, traits) OR_SOURCE_IF(CHANGES_ON_RECLAIM, id, traits)
#define OR_ON_SWAP(id, name, traits) OR_SOURCE_IF(CHANGES_ON_SWAP, id, traits)
#define OR_ON_MOVE(id, name, traits) OR_SOURCE_IF(CHANGES_ON_MOVE, id, traits)
#define OR_BLOCKING(id, name, traits) OR_SOURCE_IF(MAY_BLOCK, id, traits)
#define OR_BPF(id, name, traits) OR_SOURCE_IF(NEEDS_BPF, id, traits)
#define OR_OPTIONAL(id, name, traits) OR_SOURCE_IF(KERNEL_OPTION, id, traits)

enum { ALL_SOURCES(AS_SOURCE_NUMBER) SOURCE_COUNT };
typedef uint64_t Sources; /* A set of Source. */
_Static_assert(SOURCE_COUNT <= 8 * sizeof(Sources), "a Sources has a bit for each source");
/* gcc and clang widen an enumeration whose values do not fit an int, as C23 does. */
typedef enum { SOURCE_NONE = 0, ALL_SOURCES(AS_SOURCE_BIT) } Source;

enum {
    SOURCES_ALL = 0 ALL_SOURCES(OR_SOURCE),
    SOURCES_OF_EXTRAS = 0 EXTRAS_FIELDS(OR_SOURCE, SKIP_ROW),
    SOURCES_PER_PROCESS = 0 ALL_SOURCES(OR_PER_PROCESS),
    SOURCES_SUMMED = 0 ALL_SOURCES(OR_SUMMED),
    SOURCES_EXPIRING = 0 ALL_SOURCES(OR_EXPIRING),
    SOURCES_CHANGING_ASLEEP = SOURCES_ALL & ~(0 ALL_SOURCES(OR_STEADY)),
    SOURCES_CHANGING_ON_RECLAIM = 0 ALL_SOURCES(OR_ON_RECLAIM),
    SOURCES_CHANGING_ON_SWAP = 0 ALL_SOURCES(OR_ON_SWAP),
    SOURCES_CHANGING_ON_MOVE = 0 ALL_SOURCES(OR_ON_MOVE),
    SOURCES_CHANGING_ANY_TIME = SOURCES_CHANGING_ASLEEP &
        ~(SOURCES_CHANGING_ON_RECLAIM | SOURCES_CHANGING_ON_SWAP | SOURCES_CHANGING_ON_MOVE),
    SOURCES_BLOCKING = 0 ALL_SOURCES(OR_BLOCKING),
    SOURCES_OF_BPF = 0 ALL_SOURCES(OR_BPF),
    SOURCES_OPTIONAL = 0 ALL_SOURCES(OR_OPTIONAL),
};

/* Places in `task_field_table`, such as TASK_FIELD_nice. */
#define AS_FIELD_NUMBER(type, member, ...) TASK_FIELD_##member,
typedef enum {
    /* These are in Task.key and Task.usage. */
    TASK_FIELD_pid, TASK_FIELD_start_ticks, TASK_FIELD_seconds, TASK_FIELD_gaps, TASK_FIELD_uncounted,
    TASK_FIELDS(SKIP_ROW, AS_FIELD_NUMBER)
    TASK_FIELDS_END,
    TASK_FIELDS_LAST = TASK_FIELDS_END - 1, /* So that the first of Extras is TASK_FIELDS_END. */
    EXTRAS_FIELDS(SKIP_ROW, AS_FIELD_NUMBER)
    EXTRAS_FIELDS_END,
} TaskFieldId;

enum { SLEEP_FIELDS_FIRST = TASK_FIELD_sleep_notes, SLEEP_FIELDS_LAST = TASK_FIELD_own_sleep_call };

/* clang-format on */

/* For declaring the structures. A type cannot be put in parentheses. */
#define AS_MEMBER(type, member, ...) type member; /* NOLINT(bugprone-macro-parentheses) */

extern const Field task_field_table[EXTRAS_FIELDS_END];
extern const char *const source_names[SOURCE_COUNT];

/* The number of the lowest source of a set that is not empty. */
static inline size_t sources_first(Sources sources) {
    return (size_t)__builtin_ctzll(sources);
}
