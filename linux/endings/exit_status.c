#include "endings/exit_status.h"

#include <arpa/inet.h>
#include <errno.h>
#include <linux/cn_proc.h>
#include <linux/connector.h>
#include <linux/filter.h>
#include <linux/netlink.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <unistd.h>

int exit_status_of_zombie(Procfs *procfs, pid_t pid, int32_t *status) {
    enum { FIELD_STATE = 3, FIELD_WCHAN = 35, FIELD_EXIT_CODE = 52 }; /* As in proc(5). */
    const int result = procfs_read_short(procfs, procfs_path(pid, 0, "stat").text, NULL);
    const char *next = result == 0 ? strrchr(procfs->text.data, ')') : NULL;
    if (!next || strncmp(next, ") Z ", strlen(") Z ")) != 0)
        return result ? result : -ESRCH;
    bool permitted = false;
    for (int field = FIELD_STATE; field <= FIELD_EXIT_CODE; field++) {
        if (!(next = strchr(next + 1, ' ')))
            return -ENODATA;
        permitted |= field == FIELD_WCHAN && next[1] != '0';
    }
    *status = (int32_t)strtol(next, NULL, 10);
    /* The kernel writes 0 in both fields for a reader who may not trace the process. */
    return *status != 0 || permitted ? 0 : -EACCES;
}

/* The first version of the kernel's struct pidfd_info, which older headers lack. */
typedef struct {
    uint64_t mask, cgroup;
    uint32_t ids[11];
    int32_t exit_code;
} PidfdInfo;

enum { PIDFD_HAS_EXIT = 1 << 3 };

static bool ask_pidfd(int pidfd, PidfdInfo *info) {
    *info = (PidfdInfo){.mask = PIDFD_HAS_EXIT};
    return syscall(SYS_ioctl, pidfd, _IOWR(0xFF, 11, PidfdInfo), info) == 0;
}

bool exit_status_of_pidfd(int pidfd, int32_t *status) {
    PidfdInfo info;
    const bool known = ask_pidfd(pidfd, &info) && info.mask & PIDFD_HAS_EXIT;
    *status = info.exit_code;
    return known;
}

bool exit_status_has_pidfd(void) {
    PidfdInfo info;
    const int own = (int)syscall(SYS_pidfd_open, getpid(), 0);
    const bool answers = own >= 0 && ask_pidfd(own, &info);
    if (own >= 0)
        close(own);
    return answers;
}

enum { PAYLOAD = NLMSG_HDRLEN + sizeof(struct cn_msg) };

static const uint32_t exit_event = 0x80000000; /* PROC_EVENT_EXIT, which is not an int. */

static bool subscribe(int connector) {
    const uint32_t operation = PROC_CN_MCAST_LISTEN;
    char message[PAYLOAD + sizeof operation];
    const struct nlmsghdr header = {.nlmsg_len = sizeof message, .nlmsg_type = NLMSG_DONE};
    const struct cn_msg address = {.id = {CN_IDX_PROC, CN_VAL_PROC}, .len = sizeof operation};
    memcpy(message, &header, sizeof header);
    memcpy(message + NLMSG_HDRLEN, &address, sizeof address);
    memcpy(message + PAYLOAD, &operation, sizeof operation);
    return send(connector, message, sizeof message, 0) >= 0;
}

int exit_connector_open(void) {
    /* Forks and execs would fill the socket's buffer three times as fast. */
    struct sock_filter steps[] = {
        BPF_STMT(BPF_LD | BPF_W | BPF_ABS, PAYLOAD),
        BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, htonl(exit_event), 0, 1),
        BPF_STMT(BPF_RET | BPF_K, UINT32_MAX),
        BPF_STMT(BPF_RET | BPF_K, 0),
    };
    const struct sock_fprog filter = {sizeof steps / sizeof *steps, steps};
    const struct sockaddr_nl address = {.nl_family = AF_NETLINK, .nl_groups = CN_IDX_PROC};
    const int room = 4 << 20; /* The kernel lowers it to net.core.rmem_max. */
    const int connector =
        socket(AF_NETLINK, SOCK_DGRAM | SOCK_NONBLOCK | SOCK_CLOEXEC, NETLINK_CONNECTOR);
    if (connector < 0)
        return -errno;
    if (setsockopt(connector, SOL_SOCKET, SO_ATTACH_FILTER, &filter, sizeof filter) == 0 &&
        setsockopt(connector, SOL_SOCKET, SO_RCVBUF, &room, sizeof room) == 0 &&
        bind(connector, (const struct sockaddr *)&address, sizeof address) == 0 &&
        subscribe(connector))
        return connector;
    const int failure = errno;
    close(connector);
    return -failure;
}

int exit_connector_next(int connector, ThreadExit *found) {
    for (;;) {
        struct proc_event event;
        char message[PAYLOAD + sizeof event] = {0};
        struct sockaddr_nl sender = {0};
        socklen_t size = sizeof sender;
        if (recvfrom(connector, message, sizeof message, 0, (struct sockaddr *)&sender, &size) < 0)
            return errno == ENOBUFS ? -ENOBUFS : 0;
        if (sender.nl_pid != 0) /* It is not from the kernel. */
            continue;
        memcpy(&event, message + PAYLOAD, sizeof event);
        *found = (ThreadExit){event.event_data.exit.process_tgid, event.event_data.exit.process_pid,
                              (int32_t)event.event_data.exit.exit_code,
                              (double)event.timestamp_ns / 1e9};
        return 1;
    }
}
