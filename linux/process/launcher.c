/* A request is the address of a command's arguments, which is the same in both processes, with the
 * child's channel attached. The answer is a PID, or a negative errno. */
#include "process/launcher_spawn.h"

#include "base/alloc.h"
#include "platform/privileges.h"
#include "process/held_child.h"
#include "process/helper.h"

#include <errno.h>
#include <fcntl.h>
#include <sched.h>
#include <signal.h>
#include <stdalign.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

enum { PIPE_BYTES = 1 << 20, CHUNK_BYTES = 1 << 16, STACK_BYTES = 1 << 16 };

struct Launcher {
    pid_t pid;
    int socket, output;
};

typedef struct {
    char *const *arguments;
    int channel, socket, output;
} ChildSetup;

typedef struct {
    struct msghdr header;
    struct iovec data;
    alignas(struct cmsghdr) char control[CMSG_SPACE(sizeof(int))];
} SpawnMessage;

static void prepare_message(SpawnMessage *message, char *const **arguments) {
    *message = (SpawnMessage){.header = {.msg_iov = &message->data,
                                         .msg_iovlen = 1,
                                         .msg_control = message->control,
                                         .msg_controllen = sizeof message->control},
                              .data = {(void *)arguments, sizeof *arguments}};
}

static void answer(int socket, pid_t result) {
    send(socket, &result, sizeof result, MSG_NOSIGNAL);
}

static int run_child(void *context) {
    const ChildSetup *setup = context;
    answer(setup->socket, getpid());
    held_child_run(setup->arguments, setup->channel, setup->output);
}

/* Like vfork(), this shares our memory and suspends us until the exec, so that the command is not
 * charged for tearing down a copy. CLONE_PARENT makes it pmutop's child. */
static void spawn(ChildSetup *setup) {
    size_t count = 0;
    while (setup->arguments[count])
        count++;
    /* execvp() copies the arguments to the stack for a script that has no "#!". */
    max_align_t stack[(STACK_BYTES + count * sizeof(char *)) / sizeof(max_align_t)];
    if (clone(run_child, stack + LENGTH(stack), CLONE_VM | CLONE_VFORK | CLONE_PARENT | SIGCHLD,
              setup) < 0)
        answer(setup->socket, -errno);
}

static _Noreturn void serve(int socket, int output) {
    privileges_return_to_user();
    for (;;) {
        ChildSetup setup = {.socket = socket, .output = output};
        SpawnMessage message;
        prepare_message(&message, &setup.arguments);
        if (recvmsg(socket, &message.header, MSG_CMSG_CLOEXEC) <= 0 ||
            !CMSG_FIRSTHDR(&message.header))
            _exit(EXIT_SUCCESS);
        memcpy(&setup.channel, CMSG_DATA((struct cmsghdr *)message.control), sizeof setup.channel);
        spawn(&setup);
        close(setup.channel);
    }
}

static void close_if_open(int descriptor) {
    if (descriptor >= 0)
        close(descriptor);
}

Launcher *launcher_start(Error *error) {
    int sockets[2] = {-1, -1};
    int output[2] = {-1, -1};
    const bool opened = socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, sockets) == 0 &&
                        pipe2(output, O_CLOEXEC) == 0;
    const pid_t pid = opened ? helper_fork() : -1;
    if (pid == 0) {
        close(sockets[0]);
        close(output[0]);
        serve(sockets[1], output[1]);
    }
    if (pid < 0)
        error_set(error, "cannot start a process: %s", strerror(errno));
    close_if_open(sockets[1]);
    close_if_open(output[1]);
    Launcher *launcher = alloc_array(1, sizeof *launcher);
    *launcher = (Launcher){pid, sockets[0], output[0]};
    if (pid < 0) {
        launcher_close(launcher);
        return NULL;
    }
    fcntl(launcher->output, F_SETFL, O_NONBLOCK);
    fcntl(launcher->output, F_SETPIPE_SZ, PIPE_BYTES);
    return launcher;
}

void launcher_close(Launcher *launcher) {
    if (!launcher)
        return;
    helper_end(launcher->pid);
    close_if_open(launcher->socket);
    close_if_open(launcher->output);
    free(launcher);
}

pid_t launcher_spawn(Launcher *launcher, char *const *arguments, int channel) {
    SpawnMessage message;
    prepare_message(&message, &arguments);
    struct cmsghdr *control = (struct cmsghdr *)message.control;
    *control = (struct cmsghdr){
        .cmsg_len = CMSG_LEN(sizeof channel), .cmsg_level = SOL_SOCKET, .cmsg_type = SCM_RIGHTS};
    memcpy(CMSG_DATA(control), &channel, sizeof channel);
    pid_t result = -EPIPE;
    if (sendmsg(launcher->socket, &message.header, MSG_NOSIGNAL) < 0 ||
        recv(launcher->socket, &result, sizeof result, 0) < 0)
        return -1;
    if (result <= 0) {
        errno = -result;
        return -1;
    }
    /* The user can trace the launcher, and must not make us count or signal any other process. */
    return waitid(P_PID, (id_t)result, &(siginfo_t){0}, WEXITED | WNOHANG | WNOWAIT) == 0 ? result
                                                                                          : -1;
}

int launcher_output(const Launcher *launcher) {
    return launcher->output;
}

bool launcher_drain(Launcher *launcher, Buffer *tail) {
    size_t total = 0;
    for (ssize_t got;
         total < PIPE_BYTES &&
         (got = read(launcher->output, buffer_room(tail, CHUNK_BYTES), CHUNK_BYTES)) > 0;) {
        const size_t length = tail->length + (size_t)got;
        const size_t kept = MIN(length, (size_t)OUTPUT_TAIL_BYTES);
        memmove(tail->data, tail->data + length - kept, kept);
        buffer_truncate(tail, kept);
        total += (size_t)got;
    }
    return total >= CHUNK_BYTES;
}
