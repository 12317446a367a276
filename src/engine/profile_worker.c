#include "engine/profile_worker.h"

#include "base/clock.h"
#include "base/thread.h"
#include "table/profile/focus.h"

#include <semaphore.h>
#include <stdlib.h>
#include <string.h>

enum { REST_PER_BUILD = 30 }; /* Building profiles takes at most a thirtieth of the time. */

typedef enum { WORKER_ADDING, WORKER_FINISHING, WORKER_QUITTING } WorkerOrder;

typedef struct QueuedSet {
    const SampleSet *set;
    bool *selected;
    struct QueuedSet *older;
} QueuedSet;

struct ProfileWorker {
    ProfileBuilder builder; /* Only the thread uses it, while that runs. */
    pthread_t thread;
    bool running;
    sem_t wake;
    _Atomic(WorkerOrder) order;
    _Atomic(QueuedSet *) queue; /* The newest first. */
    atomic_bool asked;
    _Atomic(Profile *) fresh;          /* Whoever takes it out owns it. */
    _Atomic(ProfileFocus *) new_focus; /* The same. */
    Profile *shown;
};

/* Returns whether there were any. */
static bool add_queued(ProfileWorker *worker) {
    QueuedSet *reversed = NULL;
    for (QueuedSet *item = atomic_exchange(&worker->queue, NULL), *older; item; item = older) {
        older = item->older;
        item->older = reversed;
        reversed = item;
    }
    const bool any = reversed != NULL;
    for (QueuedSet *newer; reversed; reversed = newer) {
        newer = reversed->older;
        if (worker->order != WORKER_QUITTING)
            profile_builder_add(&worker->builder, reversed->set, reversed->selected);
        sample_set_release(reversed->set);
        free(reversed->selected);
        free(reversed);
    }
    return any;
}

static void free_memory(ProfileWorker *worker) {
    add_queued(worker);
    profile_free(atomic_exchange(&worker->fresh, NULL));
    free(atomic_exchange(&worker->new_focus, NULL));
    profile_free(worker->shown);
    worker->shown = NULL;
    profile_builder_free(&worker->builder);
}

/* Returns whether there was one. */
static bool take_focus(ProfileWorker *worker, ProfileFocus *focus) {
    ProfileFocus *new = atomic_exchange(&worker->new_focus, NULL);
    if (!new)
        return false;
    *focus = *new;
    free(new);
    return true;
}

static void *run(void *argument) {
    ProfileWorker *worker = argument;
    double build_due = 0;
    bool changed = false;
    ProfileFocus focus = {0};
    for (WorkerOrder order = WORKER_ADDING; order == WORKER_ADDING;) {
        sem_wait(&worker->wake);
        order = worker->order;
        changed |= add_queued(worker);
        const double now = clock_steady();
        if (order == WORKER_QUITTING) {
            free_memory(worker);
        } else if (take_focus(worker, &focus) || order == WORKER_FINISHING ||
                   (changed && now >= build_due && atomic_exchange(&worker->asked, false))) {
            profile_free(
                atomic_exchange(&worker->fresh, profile_build_focus(&worker->builder, focus)));
            build_due = now + (clock_steady() - now) * REST_PER_BUILD;
            changed = false;
        }
    }
    return NULL;
}

ProfileWorker *profile_worker_start(const SampleSet *first, ProfileDetail detail, Error *error) {
    ProfileWorker *worker = alloc_array(1, sizeof *worker);
    worker->builder.detail = detail;
    sem_init(&worker->wake, 0, 0);
    profile_builder_add(&worker->builder, first, NULL);
    worker->shown = profile_build(&worker->builder);
    const int result = thread_start(&worker->thread, run, worker);
    worker->running = result == 0;
    if (worker->running)
        return worker;
    error_set(error, "cannot start sampling: %s", strerror(-result));
    profile_worker_close(worker);
    return NULL;
}

void profile_worker_add(ProfileWorker *worker, const SampleSet *set, bool *selected) {
    QueuedSet *item = alloc_array(1, sizeof *item);
    item->set = sample_set_hold(set);
    item->selected = selected;
    while (!atomic_compare_exchange_weak(&worker->queue, &item->older, item))
        continue;
    sem_post(&worker->wake);
}

void profile_worker_focus(ProfileWorker *worker, ProfileFocus focus) {
    free(atomic_exchange(&worker->new_focus, (ProfileFocus *)alloc_copy(&focus, 1, sizeof focus)));
    sem_post(&worker->wake);
}

void profile_worker_ask(ProfileWorker *worker) {
    worker->asked = true;
    sem_post(&worker->wake);
}

static void end_thread(ProfileWorker *worker, WorkerOrder order) {
    worker->order = order;
    sem_post(&worker->wake);
    if (worker->running)
        pthread_join(worker->thread, NULL);
    worker->running = false;
}

void profile_worker_finish(ProfileWorker *worker) {
    end_thread(worker, WORKER_FINISHING);
}

const Profile *profile_worker_profile(ProfileWorker *worker) {
    Profile *fresh = atomic_exchange(&worker->fresh, NULL);
    if (fresh) {
        profile_free(worker->shown);
        worker->shown = fresh;
    }
    return worker->shown;
}

void profile_worker_stop_async(ProfileWorker *worker) {
    worker->order = WORKER_QUITTING;
    sem_post(&worker->wake);
}

void profile_worker_close(ProfileWorker *worker) {
    if (!worker)
        return;
    end_thread(worker, WORKER_QUITTING);
    free_memory(worker);
    sem_destroy(&worker->wake);
    free(worker);
}
