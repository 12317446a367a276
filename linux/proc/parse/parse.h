/* Parsers for the files of /proc. None does any I/O, and each refuses truncated text. */
#pragma once

#include "base/buffer.h"
#include "model/snapshot.h"

/* Reads the next number, which white space must follow, and moves past it. */
bool parse_unsigned(const char **text, uint64_t *number);

/* Reads `count` numbers, as in `statm` and `schedstat`. */
bool parse_numbers(const char *text, uint64_t *numbers, size_t count);

/* The rest of the line that starts with `key` and then a colon or blank; NULL if there is none. */
const char *parse_find_field(const char *text, const char *key);
bool parse_field(const char *text, const char *key, uint64_t *number);

/* Whether `word` is in a list of that length, which commas separate. */
bool parse_list_has(const char *list, size_t length, const char *word);

/* From a file of pressure: the microseconds in which some task has waited. */
bool parse_pressure(const char *text, uint64_t *microseconds);

/* Whether a kernel's release, such as "6.1.0-18-amd64", is older than MAJOR.MINOR. */
bool parse_release_is_before(const char *release, long major, long minor);

typedef struct {
    char comm[COMM_MAX];
    char state;
    bool kernel, exiting;
    bool ignores_children; /* It ignores SIGCHLD, so the kernel keeps no account of them. */
    int32_t ppid, priority, nice, threads, processor;
    uint32_t tty;
    uint32_t reaped; /* Changes when it reaps a child. */
    uint64_t virtual_bytes, resident_pages;
    uint64_t minor_faults, major_faults, cpu_ticks, system_ticks, start_ticks;
    /* The same of the children that it has reaped. */
    uint64_t child_minor_faults, child_major_faults, child_cpu_ticks, child_system_ticks;
    uint64_t image; /* A hash of addresses that changes with an exec, if the reader may see them. 0
                       if there is no program. */
} ProcStat;

bool parse_stat(const char *text, size_t length, ProcStat *stat);

/* The fields of `stat` that are extras. One that the line lacks is -1. */
bool parse_stat_extras(const char *text, Extras *extras);

/* Whether a text of `maps` has code from a file that has been deleted. */
bool parse_has_deleted_code(const char *text);

typedef struct {
    Cpu all;
    Cpu *cpus; /* The caller frees this array. The next call reuses it. */
    size_t cpu_count, cpu_capacity;
    uint64_t forks, boot_time, running;
} KernelStat;

bool parse_kernel_stat(const char *text, KernelStat *stat);
bool parse_meminfo(const char *text, Memory *memory);

/* Replaces `path` with the process's cgroup, in the most informative hierarchy. */
bool parse_cgroup(const char *text, Buffer *path);
/* The same in the hierarchy that serves the controller. */
bool parse_controller_path(const char *text, const char *controller, Buffer *path);
/* Whether the controller belongs to a version 1 hierarchy. */
bool parse_has_version_1(const char *text, const char *controller);

typedef struct {
    char text[40];
} SyscallName;

/* NULL if this architecture has no call of that number. */
const char *syscall_name(uint64_t number);
/* The name is empty for a task that is not in a system call. */
bool parse_syscall(const char *text, SyscallName *name);
/* The first `count` arguments of that call. */
bool parse_syscall_arguments(const char *text, uint64_t *arguments, size_t count);

typedef struct {
    bool waits; /* This line waits for the nearest line above that does not. Set even if parsing
                   fails. */
    int32_t pid;
    uint64_t inode;
} FileLock;

/* A line of /proc/locks. */
bool parse_lock(const char *line, FileLock *lock);

/* Joins the arguments with spaces, in place, and finds the program's name in the first. */
void parse_cmdline(Buffer *text, uint32_t *program_start, uint32_t *program_end);

/* A line of /proc/net/tcp, udp or their IPv6 twins. Replaces `name` with the socket's addresses,
 * and its state if it is TCP's. */
bool parse_inet_socket(const char *line, bool tcp, uint64_t *inode, Buffer *name);
/* A line of /proc/net/unix. Replaces `name` with the socket's path, which may be empty. */
bool parse_unix_socket(const char *line, uint64_t *inode, Buffer *name);
