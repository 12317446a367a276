/* The facts about this machine and this user that decide what can be counted. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

/* What keeps a user from opening any perf event at all. */
typedef enum {
    RESTRICTION_NONE,
    RESTRICTION_PARANOID, /* perf_event_paranoid above 2. */
    RESTRICTION_POLICY,   /* A security module, such as SELinux. */
    RESTRICTION_FILTER,   /* A system call filter, as containers have. */
    RESTRICTION_KERNEL,   /* The kernel has no perf events. */
    RESTRICTION_DESCRIPTORS,
} PerfRestriction;

/* The capabilities that bear on counting, as the program was started. */
typedef struct {
    bool perfmon, sys_admin, sys_ptrace;
    bool from_file;
} Capabilities;

typedef struct {
    char cpu[128];
    char kernel[160]; /* Its release and architecture. */
    char pmus[256];   /* The core PMUs and their CPUs. Empty if there is none. */
    bool virtual;
    const char *hypervisor, *container; /* NULL if none is recognised. */
    bool has_paranoid;
    long paranoid;
    bool watchdog;      /* The NMI watchdog is on. */
    char program[4096]; /* The path that starts this program from any directory. */
    uint32_t user;
    Capabilities capabilities;
    PerfRestriction restriction;
    bool kernel_allowed;
    bool filtered;             /* Some seccomp filter is in force, whatever it lets through. */
    bool foreign_proc;         /* /proc is missing, or belongs to another PID namespace. */
    uint64_t descriptor_limit; /* The hard limit, to which the program raises the soft one. */
} DoctorFacts;
