/* The kernel's types, with only the fields that our BPF programs read. libbpf finds each field's
 * offset in the running kernel's BTF, so order does not matter and no kernel header is needed. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

/* NOLINTBEGIN(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp): the kernel's names. */
typedef uint8_t __u8;
typedef uint16_t __u16, __be16;
typedef uint32_t __u32, __be32, __wsum;
typedef uint64_t __u64;
typedef int32_t __s32;
typedef int64_t __s64;

enum { MAP_HASH = 1, MAP_ARRAY = 2, MAP_PERF_EVENTS = 4, MAP_PER_CPU_ARRAY = 6, MAP_OF_MAPS = 12 };
enum { MAP_NO_PREALLOCATION = 1, MAP_CAN_BE_MAPPED = 1 << 10, UPDATE_ANY = 0, UPDATE_IF_NEW = 1 };
enum { TASK_IS_KERNEL_THREAD = 0x200000, PRIORITY_OF_NICE_0 = 120, PRIORITY_OF_REAL_TIME = 100 };

enum { PAGES_FILE = 0, PAGES_ANONYMOUS = 1, PAGES_SHARED = 3, SIGNAL_IGNORED = 1 };

enum cgroup_subsys_id { cpuacct_cgrp_id };

#pragma clang attribute push(__attribute__((preserve_access_index)), apply_to = record)

struct kernfs_node {
    struct kernfs_node *parent;
    const char *name;
};

struct kernfs_node___renamed { /* Linux 6.15. */
    struct kernfs_node *__parent;
};

struct cgroup {
    int level;
    struct kernfs_node *kn;
};

struct cgroup_subsys_state {
    struct cgroup *cgroup;
};

struct css_set {
    struct cgroup_subsys_state *subsys[1];
    struct cgroup *dfl_cgrp;
};

struct tty_driver {
    int major, minor_start;
};

struct tty_struct {
    struct tty_driver *driver;
    int index;
};

struct signal_struct {
    struct {
        int counter;
    } live;
    struct tty_struct *tty;
    int nr_threads;
    unsigned long maxrss, cmin_flt;
    uint64_t cutime, cstime, sum_sched_runtime;
};

struct sigaction {
    void (*sa_handler)(int);
};

struct k_sigaction {
    struct sigaction sa;
};

struct sighand_struct {
    struct k_sigaction action[64];
};

struct bpf_array {
    void *pptrs[1];
};

struct percpu_counter {
    int64_t count;
    int32_t *counters;
};

struct cred {
    struct {
        uint32_t val;
    } euid;
};

struct mm_struct {
    unsigned long arg_start, arg_end, start_code, start_stack, total_vm;
    struct percpu_counter rss_stat[4];
};

struct mm_rss_stat {
    struct {
        int64_t counter;
    } count[4];
};

struct mm_struct___before_6_2 {
    struct mm_rss_stat rss_stat;
};

struct thread_info {
    uint32_t cpu;
};

struct sched_entity {
    uint64_t sum_exec_runtime, nr_migrations;
};

struct sched_info {
    uint64_t run_delay;
};

struct task_io_accounting {
    uint64_t read_bytes, write_bytes;
};

struct task_struct {
    struct thread_info thread_info;
    unsigned flags, __state;
    int pid, tgid, exit_state, prio, static_prio;
    uint64_t start_boottime, utime, stime, self_exec_id;
    unsigned long min_flt, maj_flt, nvcsw, nivcsw;
    char comm[16];
    struct sched_entity se;
    struct sched_info sched_info;
    struct task_io_accounting ioac;
    struct task_struct *group_leader, *real_parent;
    struct signal_struct *signal;
    struct sighand_struct *sighand;
    struct mm_struct *mm;
    const struct cred *real_cred;
    struct css_set *cgroups;
};

struct task_struct___before_5_14 {
    long state;
    unsigned cpu; /* Until Linux 5.16. */
};

#pragma clang attribute pop
/* NOLINTEND(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp) */
