/* Processes that wait in known ways. usage: waiter SCENARIO [ARGUMENT]
 * Each process takes its role as its name. All end with the first, and after two minutes. */
#include <arpa/inet.h>
#include <fcntl.h>
#include <linux/futex.h>
#include <linux/if_tun.h>
#include <net/if.h>
#include <poll.h>
#include <pthread.h>
#include <sched.h>
#include <signal.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/epoll.h>
#include <sys/file.h>
#include <sys/ioctl.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <sys/un.h>
#include <time.h>
#include <unistd.h>

enum { LIFE_SECONDS = 120, STEP_MICROSECONDS = 10000, BLOCK_BYTES = 4096 };

static pthread_mutex_t ledger_lock = PTHREAD_MUTEX_INITIALIZER;
static pthread_mutex_t audit_lock = PTHREAD_MUTEX_INITIALIZER;
static pthread_rwlock_t table_lock = PTHREAD_RWLOCK_INITIALIZER;
static pthread_cond_t has_work = PTHREAD_COND_INITIALIZER;
static pthread_barrier_t both_hold_one;
static const char *argument = "";
static char block[BLOCK_BYTES];

static void check(bool succeeded) {
    if (succeeded)
        return;
    perror("waiter");
    exit(1);
}

static double seconds_on(clockid_t clock) {
    struct timespec now;
    clock_gettime(clock, &now);
    return (double)now.tv_sec + (double)now.tv_nsec / 1e9;
}

static void burn(double seconds) {
    const double end = seconds_on(CLOCK_THREAD_CPUTIME_ID) + seconds;
    while (seconds_on(CLOCK_THREAD_CPUTIME_ID) < end)
        for (volatile int i = 0; i < 20000; i++)
            continue;
}

static void take_role(const char *role) {
    prctl(PR_SET_NAME, role);
    alarm(LIFE_SECONDS);
}

/* Returns true in the child. */
static bool fork_as(const char *role) {
    const pid_t child = fork();
    check(child >= 0);
    if (child == 0) {
        prctl(PR_SET_PDEATHSIG, SIGKILL);
        take_role(role);
    }
    return child == 0;
}

static void run_threads(void *(*run)(void *), long count) {
    pthread_t thread;
    for (long i = 0; i < count; i++)
        check(pthread_create(&thread, NULL, run, i ? block : NULL) == 0);
    pthread_join(thread, NULL);
}

static void *hold_across_sleep(void *unused) {
    for (;;) {
        pthread_mutex_lock(&ledger_lock);
        usleep(STEP_MICROSECONDS);
        pthread_mutex_unlock(&ledger_lock);
    }
    return unused;
}

static void *write_across_sleep(void *unused) {
    for (;;) {
        pthread_rwlock_wrlock(&table_lock);
        usleep(STEP_MICROSECONDS);
        pthread_rwlock_unlock(&table_lock);
    }
    return unused;
}

static void *lock_both(void *reversed) {
    pthread_mutex_lock(reversed ? &audit_lock : &ledger_lock);
    pthread_barrier_wait(&both_hold_one);
    pthread_mutex_lock(reversed ? &ledger_lock : &audit_lock);
    return NULL;
}

static void *await_work(void *unused) {
    pthread_mutex_lock(&ledger_lock);
    for (;;)
        pthread_cond_wait(&has_work, &ledger_lock);
    return unused;
}

/* As Rust's standard library does: a mutex sleeps on 2, and a channel's receiver on -1. */
static void *wait_like_rust(void *queues) {
    uint32_t word = queues ? 2 : UINT32_MAX;
    for (;;)
        syscall(SYS_futex, &word, FUTEX_WAIT_BITSET_PRIVATE, word, NULL, NULL, UINT32_MAX);
    return NULL;
}

static void *queue_like_rust(void *unused) {
    (void)unused;
    return wait_like_rust(block);
}

static void rust_pool(void) {
    run_threads(wait_like_rust, 4);
}

static void rust_mutex(void) {
    run_threads(queue_like_rust, 4);
}

static void mutex(void) {
    run_threads(hold_across_sleep, 4);
}

static void rwlock(void) {
    run_threads(write_across_sleep, 4);
}

static void deadlock(void) {
    pthread_barrier_init(&both_hold_one, NULL, 2);
    run_threads(lock_both, 2);
}

static void pool(void) {
    run_threads(await_work, 8);
}

/* It is nearly always in a system call that could wake someone. */
static void hog(void) {
    int ends[2];
    check(pipe(ends) == 0);
    for (;;)
        check(write(ends[1], block, sizeof block) > 0 && read(ends[0], block, sizeof block) > 0);
}

/* An event loop that only its own time limit wakes. */
static void ticker(void) {
    int never[2];
    check(pipe(never) == 0);
    for (;;)
        poll(&(struct pollfd){never[0], POLLIN, 0}, 1, 50);
}

/* One thread that runs, sleeps on a timer and waits for a pipe in turn. */
static void mixed(void) {
    int ends[2];
    check(pipe(ends) == 0);
    if (fork_as("feeder"))
        while (usleep(STEP_MICROSECONDS) == 0)
            check(write(ends[1], block, 1) == 1);
    for (;;) {
        burn(0.002);
        usleep(1000);
        check(read(ends[0], block, sizeof block) > 0);
    }
}

/* The first process is the sink. */
static void pipeline(void) {
    int first[2];
    int second[2];
    check(pipe(first) == 0 && pipe(second) == 0);
    if (fork_as("source"))
        for (;;)
            check(write(first[1], block, sizeof block) > 0);
    if (fork_as("slow"))
        for (;;) {
            check(read(first[0], block, sizeof block) > 0);
            burn(0.005);
            check(write(second[1], block, sizeof block) > 0);
        }
    take_role("sink");
    for (;;)
        check(read(second[0], block, sizeof block) > 0);
}

static int lock_file(void) {
    const int file = open(argument, O_RDWR | O_CREAT | O_CLOEXEC, 0600);
    check(file >= 0 && flock(file, LOCK_EX) == 0);
    return file;
}

/* The first process waits for ever. */
static void file_lock(void) {
    int locked[2];
    check(pipe(locked) == 0);
    if (fork_as("holder")) {
        lock_file();
        check(write(locked[1], block, 1) == 1);
        sleep(LIFE_SECONDS);
    }
    check(read(locked[0], block, 1) == 1);
    lock_file();
}

static void syncer(void) {
    const int file = open(argument, O_WRONLY | O_CREAT | O_CLOEXEC, 0600);
    for (;;)
        check(pwrite(file, block, sizeof block, 0) > 0 && fdatasync(file) == 0);
}

/* With the argument "sleep" the server is slow without using a CPU. With "think" the client is the
 * slow one. */
static void serve(int listener) {
    const int client = accept(listener, NULL, NULL);
    const int set = epoll_create1(0);
    struct epoll_event event = {.events = EPOLLIN};
    check(epoll_ctl(set, EPOLL_CTL_ADD, client, &event) == 0);
    for (;;) {
        check(epoll_wait(set, &event, 1, -1) == 1 && read(client, block, 1) == 1);
        if (strcmp(argument, "sleep") == 0)
            usleep(STEP_MICROSECONDS);
        else if (strcmp(argument, "think") != 0)
            burn(0.01);
        check(write(client, block, 1) == 1);
    }
}

/* The first process is the client. */
static void converse(struct sockaddr *address, socklen_t size, socklen_t room) {
    const int listener = socket(address->sa_family, SOCK_STREAM, 0);
    check(bind(listener, address, size) == 0 && listen(listener, 1) == 0 &&
          getsockname(listener, address, &room) == 0);
    if (fork_as("server"))
        serve(listener);
    take_role("client");
    const int server = socket(address->sa_family, SOCK_STREAM, 0);
    check(connect(server, address, room) == 0);
    for (;;) {
        burn(strcmp(argument, "think") == 0 ? 0.01 : 0);
        check(write(server, block, 1) == 1 && read(server, block, 1) == 1);
    }
}

/* The kernel chooses the name, as it does the port. */
static void over_unix(void) {
    struct sockaddr_un address = {.sun_family = AF_UNIX};
    converse((struct sockaddr *)&address, sizeof address.sun_family, sizeof address);
}

static void over_tcp(void) {
    struct sockaddr_in address = {.sin_family = AF_INET, .sin_addr = {htonl(INADDR_LOOPBACK)}};
    converse((struct sockaddr *)&address, sizeof address, sizeof address);
}

/* In a network namespace of its own, a child passes on packets as if from a remote host, through a
 * tun device. The first process receives them. */
static void from_remote(void) {
    /* IPv4 and UDP, from 192.0.2.2 to port 9 of 192.0.2.1. */
    static const unsigned char packet[] = {0x45, 0,    0,   28, 0, 0, 0,   0, 64, 17,
                                           0xf6, 0xcd, 192, 0,  2, 2, 192, 0, 2,  1,
                                           0,    9,    0,   9,  0, 8, 0,   0};
    struct sockaddr_in address = {
        .sin_family = AF_INET, .sin_port = htons(9), .sin_addr = {htonl(0xc0000201)}};
    struct ifreq device = {.ifr_name = "tun0", .ifr_flags = IFF_TUN | IFF_NO_PI};
    check(unshare(CLONE_NEWNET) == 0);
    const int tunnel = open("/dev/net/tun", O_RDWR | O_CLOEXEC);
    const int receiver = socket(AF_INET, SOCK_DGRAM, 0);
    check(ioctl(tunnel, TUNSETIFF, &device) == 0);
    device.ifr_flags = IFF_UP;
    check(ioctl(receiver, SIOCSIFFLAGS, &device) == 0);
    memcpy(&device.ifr_addr, &address, sizeof address);
    check(ioctl(receiver, SIOCSIFADDR, &device) == 0 &&
          bind(receiver, (struct sockaddr *)&address, sizeof address) == 0);
    if (fork_as("tunnel"))
        while (usleep(STEP_MICROSECONDS) == 0)
            check(write(tunnel, packet, sizeof packet) > 0);
    check(recv(receiver, block, sizeof block, 0) >= 0);
    take_role("received");
    for (;;)
        check(recv(receiver, block, sizeof block, 0) >= 0);
}

/* Two processes on one CPU wake each other. Prints the nanoseconds for a sleep and its wake-up. */
static void ping_pong(void) {
    const long rounds = strtol(argument, NULL, 10);
    int there[2];
    int back[2];
    check(pipe(there) == 0 && pipe(back) == 0);
    if (fork_as("pong"))
        for (;;)
            check(read(there[0], block, 1) == 1 && write(back[1], block, 1) == 1);
    const double start = seconds_on(CLOCK_MONOTONIC);
    for (long i = 0; i < rounds; i++)
        check(write(there[1], block, 1) == 1 && read(back[0], block, 1) == 1);
    printf("%.0f\n", (seconds_on(CLOCK_MONOTONIC) - start) * 1e9 / (2 * (double)rounds));
}

int main(int count, char **words) {
    static const struct {
        const char *name;
        void (*run)(void);
    } scenarios[] = {
        {"mutex", mutex},         {"hog", hog},
        {"remote", from_remote},  {"rust-mutex", rust_mutex},
        {"rust-pool", rust_pool}, {"rwlock", rwlock},
        {"deadlock", deadlock},   {"pool", pool},
        {"ticker", ticker},       {"mixed", mixed},
        {"pipeline", pipeline},   {"flock", file_lock},
        {"syncer", syncer},       {"unix", over_unix},
        {"tcp", over_tcp},        {"ping-pong", ping_pong},
    };
    argument = count > 2 ? words[2] : "";
    for (size_t i = 0; count > 1 && i < sizeof scenarios / sizeof *scenarios; i++) {
        if (strcmp(words[1], scenarios[i].name) != 0)
            continue;
        take_role(words[1]);
        scenarios[i].run();
        return 0;
    }
    fputs("usage: waiter SCENARIO [ARGUMENT]\n", stderr);
    return 2;
}
