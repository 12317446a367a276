#include "profile/sampler.h"

#include "base/clock.h"

#include <errno.h>
#include <pthread.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/eventfd.h>
#include <unistd.h>

enum { READY_SETS_MAX = 64, FINISH_SECONDS = 12 };

static const double set_seconds = 0.2;

/* A thread that is told to quit closes the collector itself. */
typedef enum { SAMPLER_RUN, SAMPLER_FINISH, SAMPLER_QUIT } SamplerCommand;

struct Sampler {
    Collector collector; /* Only the thread uses it, while that runs. */
    size_t descriptors;
    pthread_t thread;
    bool running;
    int wake;
    _Atomic(SamplerCommand) command;
    _Atomic(PidList *) update; /* Whoever takes it out owns it. */
    pthread_mutex_t lock;      /* Guards `ready`. */
    SampleSets ready;
};

/* If nobody takes the sets, the open one grows instead, which has a limit of its own. */
static void publish(Sampler *sampler, size_t ready_max) {
    pthread_mutex_lock(&sampler->lock);
    if (sampler->ready.count < ready_max)
        sample_sets_add(&sampler->ready, collector_take_set(&sampler->collector));
    pthread_mutex_unlock(&sampler->lock);
}

static void *run(void *argument) {
    Sampler *sampler = argument;
    Collector *collector = &sampler->collector;
    for (double set_due = 0; sampler->command == SAMPLER_RUN;) {
        /* The list is taken before the step reads the rings, so each fork in it is known by then.
         */
        PidList *update = atomic_exchange(&sampler->update, NULL);
        const CollectorState before = collector->state;
        collector_step(collector, sampler->wake);
        if (update)
            attachment_update(&collector->attachment, *update);
        free(update);
        if (collector->state != before || clock_steady() >= set_due) {
            publish(sampler, READY_SETS_MAX);
            set_due = clock_steady() + set_seconds;
        }
    }
    if (sampler->command == SAMPLER_QUIT) {
        collector_close(collector);
    } else {
        collector_finish(collector, clock_steady() + FINISH_SECONDS);
        publish(sampler, SIZE_MAX);
    }
    return NULL;
}

/* Not thread_start(): a symbolizer that this thread forks inherits its stack, and libdw and the
 * demanglers recurse deeply. */
static int start_thread(Sampler *sampler) {
    sampler->wake = eventfd(0, EFD_CLOEXEC);
    if (sampler->wake < 0)
        return -errno;
    sigset_t all;
    sigset_t before;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &before);
    const int result = pthread_create(&sampler->thread, NULL, run, sampler);
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    sampler->running = result == 0;
    return -result;
}

static void send_command(Sampler *sampler, SamplerCommand command) {
    if (!sampler->running)
        return;
    sampler->command = command;
    eventfd_write(sampler->wake, 1);
}

static void end_thread(Sampler *sampler, SamplerCommand command) {
    send_command(sampler, command);
    if (sampler->running)
        pthread_join(sampler->thread, NULL);
    sampler->running = false;
}

int sampler_open(Sampler **opened, const SamplingPlan *plan, Error *error) {
    Sampler *sampler = alloc_array(1, sizeof *sampler);
    sampler->wake = -1;
    pthread_mutex_init(&sampler->lock, NULL);
    int result = collector_open(&sampler->collector, plan, error);
    if (result == 0) {
        sampler->descriptors = collector_descriptors(&sampler->collector);
        publish(sampler, SIZE_MAX);
        result = start_thread(sampler);
        error_set(error, "cannot start sampling: %s", strerror(-result));
    }
    if (result == 0)
        *opened = sampler;
    else
        sampler_close(sampler);
    return result;
}

void sampler_start_closing(Sampler *sampler) {
    send_command(sampler, SAMPLER_QUIT);
}

static void replace_update(Sampler *sampler, PidList *update) {
    PidList *unused = atomic_exchange(&sampler->update, update);
    if (unused)
        pid_list_free(unused);
    free(unused);
}

void sampler_close(Sampler *sampler) {
    if (!sampler)
        return;
    end_thread(sampler, SAMPLER_QUIT);
    if (sampler->command != SAMPLER_QUIT)
        collector_close(&sampler->collector);
    if (sampler->wake >= 0)
        close(sampler->wake);
    replace_update(sampler, NULL);
    sample_sets_free(&sampler->ready);
    pthread_mutex_destroy(&sampler->lock);
    free(sampler);
}

size_t sampler_descriptors(const Sampler *sampler) {
    return sampler->descriptors;
}

void sampler_update(Sampler *sampler, PidList processes) {
    replace_update(sampler, alloc_copy(&processes, 1, sizeof processes));
}

void sampler_take(Sampler *sampler, SampleSets *sets) {
    pthread_mutex_lock(&sampler->lock);
    for (size_t i = 0; i < sampler->ready.count; i++)
        sample_sets_add(sets, sampler->ready.items[i]);
    sampler->ready.count = 0;
    pthread_mutex_unlock(&sampler->lock);
}

void sampler_finish(Sampler *sampler) {
    end_thread(sampler, SAMPLER_FINISH);
}
