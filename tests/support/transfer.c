/* Moves a known number of bytes over loopback, between two processes.
 *
 *   transfer HOW 4|6 BYTES     HOW is write, sendfile, splice, udp or unix
 *
 * It prints the PIDs of the sender and the receiver, and waits for SIGUSR1 to the sender. Then it
 * transfers, prints "done", and stays for two minutes. The receiver peeks before each read. */
#include <err.h>
#include <fcntl.h>
#include <netinet/in.h>
#include <signal.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/sendfile.h>
#include <sys/socket.h>
#include <unistd.h>

enum { CHUNK = 1000, LIFE_SECONDS = 120 };

static ssize_t check(ssize_t result, const char *what) {
    if (result < 0)
        err(1, "%s", what);
    return result;
}

static void connect_pair(int family, int type, int ends[2]) {
    struct sockaddr_in four = {.sin_family = AF_INET, .sin_addr = {htonl(INADDR_LOOPBACK)}};
    struct sockaddr_in6 six = {.sin6_family = AF_INET6, .sin6_addr = IN6ADDR_LOOPBACK_INIT};
    struct sockaddr *address = family == AF_INET ? (void *)&four : (void *)&six;
    socklen_t size = family == AF_INET ? sizeof four : sizeof six;
    const int server = (int)check(socket(family, type, 0), "socket");
    check(bind(server, address, size), "bind");
    check(getsockname(server, address, &size), "getsockname");
    if (type == SOCK_STREAM)
        check(listen(server, 1), "listen");
    ends[0] = (int)check(socket(family, type, 0), "socket");
    check(connect(ends[0], address, size), "connect");
    ends[1] = type == SOCK_STREAM ? (int)check(accept(server, NULL, NULL), "accept") : server;
}

/* Each read is acknowledged through a pipe, so that no datagram is dropped. */
static void receive(int from, bool splices, int acknowledgements) {
    char bytes[CHUNK];
    int sink[2];
    check(pipe(sink), "pipe");
    for (;;) {
        check(recv(from, bytes, sizeof bytes, MSG_PEEK), "peek");
        if (splices)
            check(splice(from, NULL, sink[1], NULL, sizeof bytes, 0), "splice");
        const ssize_t length = check(read(splices ? sink[0] : from, bytes, sizeof bytes), "read");
        check(write(acknowledgements, &length, sizeof length), "acknowledge");
    }
}

static void send_all(int to, bool from_file, long total, int acknowledgements) {
    static const char bytes[CHUNK];
    const int file = (int)check(memfd_create("payload", 0), "memfd_create");
    check(ftruncate(file, total), "ftruncate");
    while (total > 0) {
        const size_t size = total < CHUNK ? (size_t)total : CHUNK;
        ssize_t left =
            check(from_file ? sendfile(to, file, NULL, size) : write(to, bytes, size), "send");
        total -= left;
        for (ssize_t length = 0; left > 0; left -= length)
            check(read(acknowledgements, &length, sizeof length), "read");
    }
}

int main(int count, char **arguments) {
    if (count != 4)
        errx(2, "usage: transfer HOW 4|6 BYTES");
    const char *how = arguments[1];
    int ends[2], acknowledgements[2];
    if (strcmp(how, "unix") == 0)
        check(socketpair(AF_UNIX, SOCK_STREAM, 0, ends), "socketpair");
    else
        connect_pair(*arguments[2] == '6' ? AF_INET6 : AF_INET,
                     strcmp(how, "udp") == 0 ? SOCK_DGRAM : SOCK_STREAM, ends);
    check(pipe(acknowledgements), "pipe");
    sigset_t go;
    sigemptyset(&go);
    sigaddset(&go, SIGUSR1);
    sigprocmask(SIG_BLOCK, &go, NULL);
    const pid_t receiver = (pid_t)check(fork(), "fork");
    alarm(LIFE_SECONDS);
    if (receiver == 0) {
        prctl(PR_SET_PDEATHSIG, SIGKILL);
        receive(ends[1], strcmp(how, "splice") == 0, acknowledgements[1]);
    }
    dprintf(STDOUT_FILENO, "%d %d\n", getpid(), receiver);
    check(sigwaitinfo(&go, NULL), "sigwaitinfo");
    send_all(ends[0], strcmp(how, "sendfile") == 0, strtol(arguments[3], NULL, 10),
             acknowledgements[0]);
    dprintf(STDOUT_FILENO, "done\n");
    pause();
}
