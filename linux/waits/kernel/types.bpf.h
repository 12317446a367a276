/* The kernel's types that only the sleep program reads. libbpf ignores a name's part from ___ on,
 * so these add to those of bpf/kernel_types.bpf.h. */
#pragma once

#include "bpf/helpers.bpf.h"

/* NOLINTBEGIN(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp): the kernel's names. */
#pragma clang attribute push(__attribute__((preserve_access_index)), apply_to = record)

struct pt_regs___x86 {
    unsigned long di, si, dx, orig_ax, sp;
};

struct pt_regs___arm64 {
    uint64_t regs[31], sp, orig_x0;
    int32_t syscallno;
};

struct list_head {
    struct list_head *next, *prev;
};

struct file_lock_context {
    struct list_head flc_flock, flc_posix;
};

struct file_lock_core { /* Linux 6.9. */
    struct list_head flc_list;
    int flc_pid;
};

struct file_lock___before_6_9 {
    struct list_head fl_list;
    unsigned fl_pid;
};

struct inode {
    uint16_t i_mode;
    struct file_lock_context *i_flctx;
};

struct file {
    struct inode *f_inode;
    void *private_data;
};

struct fdtable {
    unsigned max_fds;
    struct file **fd;
};

struct files_struct {
    struct fdtable *fdt;
};

struct sock_common {
    uint16_t skc_family;
};

struct sock {
    struct sock_common __sk_common;
    uint32_t sk_max_ack_backlog;
};

struct unix_sock {
    void *addr;
    struct sock *peer;
};

struct socket {
    struct sock *sk;
};

struct rb_node {
    struct rb_node *rb_right, *rb_left;
};

struct rb_root {
    struct rb_node *rb_node;
};

struct rb_root_cached {
    struct rb_root rb_root;
};

struct eventpoll {
    struct rb_root_cached rbr;
};

struct epoll_filefd {
    struct file *file;
};

struct epitem {
    struct epoll_filefd ffd;
};

struct task_struct___sleep {
    unsigned __state;
    unsigned on_cpu; /* Its size varies, which libbpf allows only for an unsigned type. */
    unsigned in_iowait : 1;
    struct files_struct *files;
};

struct bpf_iter_meta {
    struct seq_file *seq;
};

struct bpf_iter__task {
    struct bpf_iter_meta *meta;
    struct task_struct *task;
};

#pragma clang attribute pop
/* NOLINTEND(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp) */

enum { MAP_TASK_STORAGE = 29, STORAGE_CREATE = 1 };
enum { TASK_IS_EXITING = 4, TASK_IS_IO_WORKER = 0x10 };
enum { STATE_S = 1, STATE_D = 2, STATE_STOPPED = 4 | 8, STATE_PARKED = 0x40, STATE_IDLE = 0x400 };
enum { SOFTIRQ_TIMER = 1, SOFTIRQ_NET_RX = 3, FAMILY_UNIX = 1 };

static __always_inline const struct task_struct___sleep *sleep_fields(const void *task) {
    return task;
}
