#include "process/socket_names.h"

#include "base/alloc.h"
#include "base/text.h"
#include "proc/parse/parse.h"

#include <inttypes.h>
#include <linux/netlink.h>
#include <linux/sock_diag.h>
#include <linux/unix_diag.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <unistd.h>

static const char unix_prefix[] = "unix ";

/* The Unix table is first, so that a path with a newline cannot pass for another kind of socket. */
static const struct {
    const char *file, *label;
    enum { SOCKET_UNIX, SOCKET_TCP, SOCKET_UDP } kind;
} socket_tables[] = {
    {"net/unix", "unix", SOCKET_UNIX}, {"net/tcp", "TCP", SOCKET_TCP},
    {"net/tcp6", "TCP", SOCKET_TCP},   {"net/udp", "UDP", SOCKET_UDP},
    {"net/udp6", "UDP", SOCKET_UDP},
};

static void read_sockets(Procfs *procfs, pid_t pid, pid_t tid, SocketNames *sockets) {
    Buffer name = {0};
    for (size_t i = 0; i < LENGTH(socket_tables); i++) {
        if (procfs_read(procfs, procfs_path(pid, tid, socket_tables[i].file).text) != 0)
            continue;
        for (const char *line = buffer_text(&procfs->text); (line = strchr(line, '\n'));) {
            uint64_t inode;
            line++;
            if (socket_tables[i].kind == SOCKET_UNIX
                    ? !parse_unix_socket(line, &inode, &name)
                    : !parse_inet_socket(line, socket_tables[i].kind == SOCKET_TCP, &inode, &name))
                continue;
            free(map_get(&sockets->names, inode));
            map_put(&sockets->names, inode,
                    alloc_format("%s %s", socket_tables[i].label, buffer_text(&name)));
        }
    }
    buffer_free(&name);
    sockets->read = true;
}

uint64_t socket_inode(const char *link) {
    static const char prefix[] = "socket:[";
    return text_starts_with(link, prefix) ? strtoull(link + strlen(prefix), NULL, 10) : 0;
}

const char *socket_name(SocketNames *sockets, Procfs *procfs, pid_t pid, pid_t tid,
                        uint64_t inode) {
    if (inode && !sockets->read)
        read_sockets(procfs, pid, tid, sockets);
    return inode ? map_get(&sockets->names, inode) : NULL;
}

uint32_t socket_unix_peer(uint64_t inode) {
    const struct {
        struct nlmsghdr header;
        struct unix_diag_req body;
    } question = {
        {.nlmsg_len = sizeof question,
         .nlmsg_type = SOCK_DIAG_BY_FAMILY,
         .nlmsg_flags = NLM_F_REQUEST},
        {.sdiag_family = AF_UNIX,
         .udiag_ino = (uint32_t)inode,
         .udiag_show = UDIAG_SHOW_PEER,
         .udiag_cookie = {UINT32_MAX, UINT32_MAX}},
    };
    /* Only the peer was asked for, so it comes before the attributes that are always sent. */
    struct {
        struct nlmsghdr header;
        struct unix_diag_msg body;
        struct nlattr attribute;
        uint32_t peer;
    } answer;
    const int kernel = socket(AF_NETLINK, SOCK_DGRAM | SOCK_CLOEXEC, NETLINK_SOCK_DIAG);
    if (kernel < 0)
        return 0;
    const bool answered = send(kernel, &question, sizeof question, 0) > 0 &&
                          recv(kernel, &answer, sizeof answer, MSG_DONTWAIT) == sizeof answer;
    close(kernel);
    return answered && answer.header.nlmsg_type == SOCK_DIAG_BY_FAMILY &&
                   answer.attribute.nla_type == UNIX_DIAG_PEER
               ? answer.peer
               : 0;
}

void socket_add_unix_peer(const SocketNames *sockets, uint64_t inode, Buffer *out) {
    const char *own = map_get(&sockets->names, inode);
    if (!own || !text_starts_with(own, unix_prefix))
        return;
    if (strcmp(own, unix_prefix) == 0)
        buffer_format(out, "socket:[%" PRIu64 "]", inode);
    const uint32_t peer = socket_unix_peer(inode);
    if (!peer)
        return;
    const char *name = map_get(&sockets->names, peer);
    if (name && text_starts_with(name, unix_prefix) && strcmp(name, unix_prefix) != 0)
        buffer_format(out, " -> %s", name + strlen(unix_prefix));
    else
        buffer_format(out, " -> socket:[%" PRIu32 "]", peer);
}

void socket_names_free(SocketNames *sockets) {
    map_free_values(&sockets->names);
}
