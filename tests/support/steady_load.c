/* steady_load ping-pong|compute SECONDS: repeats one step on one CPU, and every tenth of a second
 * prints the CPU nanoseconds that a step took. A step of ping-pong is a byte's way to a second
 * thread and back, so two context switches; one of compute is a thousand multiplications. */
#include <err.h>
#include <pthread.h>
#include <sched.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

enum { BATCH = 1000 };

typedef struct {
    int there[2], back[2];
} Pipes;

static double seconds(clockid_t clock) {
    struct timespec now;
    clock_gettime(clock, &now);
    return (double)now.tv_sec + (double)now.tv_nsec / 1e9;
}

static void *echo(void *argument) {
    const Pipes *pipes = argument;
    char byte;
    while (read(pipes->there[0], &byte, 1) == 1 && write(pipes->back[1], &byte, 1) == 1)
        continue;
    return NULL;
}

static void ping(const Pipes *pipes) {
    char byte = 0;
    if (write(pipes->there[1], &byte, 1) != 1 || read(pipes->back[0], &byte, 1) != 1)
        err(1, "ping");
}

static void compute(const Pipes *unused) {
    (void)unused;
    uint64_t value = 1;
    for (int i = 0; i < 1000; i++) {
        value *= 6364136223846793005U;
        __asm__ volatile("" : "+r"(value));
    }
}

static void print_slice(void (*step)(const Pipes *), const Pipes *pipes) {
    const double start = seconds(CLOCK_PROCESS_CPUTIME_ID);
    const double end = seconds(CLOCK_MONOTONIC) + 0.1;
    double steps = 0;
    do {
        for (int i = 0; i < BATCH; i++)
            step(pipes);
        steps += BATCH;
    } while (seconds(CLOCK_MONOTONIC) < end);
    printf("%.1f\n", (seconds(CLOCK_PROCESS_CPUTIME_ID) - start) * 1e9 / steps);
    fflush(stdout);
}

int main(int count, char **arguments) {
    const bool ping_pong = count == 3 && strcmp(arguments[1], "ping-pong") == 0;
    if (count != 3 || (!ping_pong && strcmp(arguments[1], "compute") != 0))
        errx(2, "usage: steady_load ping-pong|compute SECONDS");
    cpu_set_t here;
    CPU_ZERO(&here);
    CPU_SET((size_t)sched_getcpu(), &here);
    Pipes pipes;
    pthread_t partner;
    if (sched_setaffinity(0, sizeof here, &here) != 0 || pipe(pipes.there) != 0 ||
        pipe(pipes.back) != 0 || (ping_pong && pthread_create(&partner, NULL, echo, &pipes) != 0))
        err(1, "cannot start");
    const double end = seconds(CLOCK_MONOTONIC) + strtod(arguments[2], NULL);
    while (seconds(CLOCK_MONOTONIC) < end)
        print_slice(ping_pong ? ping : compute, &pipes);
    exit(0);
}
