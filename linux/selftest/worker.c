#include "selftest/worker.h"

#include "base/thread.h"
#include "selftest/loops.h"

#include <errno.h>
#include <sched.h>
#include <semaphore.h>
#include <string.h>
#include <sys/socket.h>
#include <unistd.h>

typedef struct {
    const LoopDefinition *loop;
    uint64_t rounds;
    LoopMemory area;
    pthread_t old_thread;
    sem_t start, done; /* Of the old thread's work. */
} Worker;

static void *execute_loop(void *context) {
    const Worker *worker = context;
    worker->loop->code(&worker->area, worker->rounds);
    return NULL;
}

static void await(sem_t *semaphore) {
    while (sem_wait(semaphore) != 0)
        continue;
}

static _Noreturn void *serve_old_thread(void *context) {
    Worker *worker = context;
    for (;;) {
        sem_post(&worker->done);
        await(&worker->start);
        execute_loop(worker);
    }
}

static int prepare(Worker *worker, const LoopRequest *request) {
    worker->loop = loop_table;
    while (strcmp(worker->loop->name, request->loop) != 0)
        worker->loop++;
    cpu_set_t cpus;
    CPU_ZERO(&cpus);
    CPU_SET((size_t)request->cpu, &cpus);
    if (sched_setaffinity(0, sizeof cpus, &cpus) != 0 ||
        !loop_map(worker->loop, &request->caches, &worker->area))
        return errno;
    return pthread_setaffinity_np(worker->old_thread, sizeof cpus, &cpus);
}

static int run(Worker *worker, const LoopRequest *request) {
    worker->rounds = request->rounds;
    pthread_t thread;
    switch (request->runner) {
    case RUNNER_MAIN:
        execute_loop(worker);
        return 0;
    case RUNNER_OLD:
        sem_post(&worker->start);
        await(&worker->done);
        return 0;
    case RUNNER_NEW:
        break;
    }
    const int result = -thread_start(&thread, execute_loop, worker);
    return result ? result : pthread_join(thread, NULL);
}

void worker_serve(int socket) {
    Worker worker = {.loop = loop_table};
    sem_init(&worker.start, 0, 0);
    sem_init(&worker.done, 0, 0);
    int result = -thread_start(&worker.old_thread, serve_old_thread, &worker);
    if (result == 0)
        await(&worker.done);
    for (LoopRequest request;
         recv(socket, &request, sizeof request, 0) == (ssize_t)sizeof request;) {
        if (result == 0)
            result = request.rounds ? run(&worker, &request) : prepare(&worker, &request);
        send(socket, &result, sizeof result, MSG_NOSIGNAL);
    }
    _exit(0);
}
