#include "proc/slow_reader.h"

#include "base/alloc.h"
#include "base/clock.h"
#include "base/file.h"
#include "base/thread.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <sys/eventfd.h>
#include <unistd.h>

enum {
    OUTSTANDING_MAX = 1 << 16,
    SPARES_MAX = 128,
    SPARE_BYTES_MAX = 1024,
    ANSWERS_PER_WAKE = 256,
    THREADS_MAX = 8,
    MAPS_MAX = 16 << 20,
};

static const double stuck_seconds = 0.1;

typedef struct {
    SlowJob *first, *last;
    size_t count;
} Queue;

struct SlowReader {
    int root, wake;

    /* The main thread's own. */
    Queue unsent, spares;
    size_t outstanding;
    pthread_t threads[THREADS_MAX];

    pthread_mutex_t lock;
    pthread_cond_t work;
    Queue requests, answers;
    size_t thread_count, reading;
    double taken_at; /* When a thread last took a request. */
    bool closing, abandoned;
};

static void push(Queue *queue, SlowJob *job) {
    job->next = NULL;
    if (queue->first)
        queue->last->next = job;
    else
        queue->first = job;
    queue->last = job;
    queue->count++;
}

static SlowJob *pop(Queue *queue) {
    SlowJob *job = queue->first;
    if (job) {
        queue->first = job->next;
        queue->count--;
    }
    return job;
}

static void free_job(SlowJob *job) {
    buffer_free(&job->text);
    free(job);
}

static void destroy(SlowReader *reader) {
    Queue *const queues[] = {&reader->unsent, &reader->spares, &reader->requests, &reader->answers};
    for (size_t i = 0; i < LENGTH(queues); i++)
        for (SlowJob *job; (job = pop(queues[i]));)
            free_job(job);
    close(reader->root);
    close(reader->wake);
    free(reader);
}

/* Reads into `scratch` and copies, so that a job holds no more than its text. */
static void perform(const SlowReader *reader, SlowJob *job, Buffer *scratch) {
    const bool maps = job->source == SOURCE_REPLACED;
    job->error = file_read(reader->root, job->path.text, maps ? MAPS_MAX : COMMAND_MAX, scratch);
    buffer_truncate(&job->text, 0);
    if (maps)
        buffer_add(&job->text, parse_has_deleted_code(buffer_text(scratch)) ? "deleted" : "");
    else
        buffer_append(&job->text, scratch->data, scratch->length);
    if (scratch->length > COMMAND_MAX)
        buffer_free(scratch);
}

static void *serve(void *argument) {
    SlowReader *reader = argument;
    Buffer scratch = {0};
    pthread_mutex_lock(&reader->lock);
    while (!reader->closing) {
        SlowJob *job = pop(&reader->requests);
        if (!job) {
            pthread_cond_wait(&reader->work, &reader->lock);
            continue;
        }
        reader->reading++;
        reader->taken_at = clock_steady();
        pthread_mutex_unlock(&reader->lock);
        perform(reader, job, &scratch);
        pthread_mutex_lock(&reader->lock);
        reader->reading--;
        push(&reader->answers, job);
        if (reader->requests.count == 0 || reader->answers.count % ANSWERS_PER_WAKE == 0)
            eventfd_write(reader->wake, 1);
    }
    const bool last = --reader->thread_count == 0 && reader->abandoned;
    pthread_mutex_unlock(&reader->lock);
    buffer_free(&scratch);
    if (last)
        destroy(reader);
    return NULL;
}

SlowReader *slow_reader_open(int root) {
    SlowReader *reader = alloc_array(1, sizeof *reader);
    reader->root = fcntl(root, F_DUPFD_CLOEXEC, 0);
    reader->wake = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK);
    pthread_mutex_init(&reader->lock, NULL);
    pthread_cond_init(&reader->work, NULL);
    if (reader->root >= 0 && reader->wake >= 0)
        return reader;
    const int error = errno;
    destroy(reader);
    errno = error;
    return NULL;
}

void slow_reader_close(SlowReader *reader) {
    if (!reader)
        return;
    pthread_mutex_lock(&reader->lock);
    const size_t count = reader->thread_count;
    const bool abandoned = reader->reading > 0;
    reader->abandoned = abandoned;
    reader->closing = true;
    for (size_t i = 0; abandoned && i < count; i++)
        pthread_detach(reader->threads[i]);
    pthread_cond_broadcast(&reader->work);
    pthread_mutex_unlock(&reader->lock);
    if (abandoned)
        return;
    for (size_t i = 0; i < count; i++)
        pthread_join(reader->threads[i], NULL);
    destroy(reader);
}

bool slow_reader_request(SlowReader *reader, ProcPath path, TaskKey key, Source source) {
    if (reader->outstanding >= OUTSTANDING_MAX)
        return false;
    SlowJob *job = reader->spares.first ? pop(&reader->spares) : alloc_array(1, sizeof *job);
    *job = (SlowJob){.path = path, .key = key, .source = source, .text = job->text};
    push(&reader->unsent, job);
    reader->outstanding++;
    return true;
}

/* Where no thread can be had at all, waiting for a read is better than never showing one. */
static void start_thread(SlowReader *reader) {
    reader->thread_count +=
        thread_start(&reader->threads[reader->thread_count], serve, reader) == 0;
    if (reader->thread_count > 0)
        return;
    Buffer scratch = {0};
    for (SlowJob *job; (job = pop(&reader->requests));) {
        perform(reader, job, &scratch);
        push(&reader->answers, job);
    }
    buffer_free(&scratch);
    eventfd_write(reader->wake, 1);
}

void slow_reader_flush(SlowReader *reader) {
    if (reader->outstanding == 0)
        return;
    pthread_mutex_lock(&reader->lock);
    for (SlowJob *job; (job = pop(&reader->unsent));)
        push(&reader->requests, job);
    const bool waiting = reader->requests.count > 0;
    if (waiting && reader->reading == reader->thread_count && reader->thread_count < THREADS_MAX &&
        clock_steady() - reader->taken_at > stuck_seconds)
        start_thread(reader);
    pthread_mutex_unlock(&reader->lock);
    if (waiting)
        pthread_cond_signal(&reader->work);
}

int slow_reader_descriptor(const SlowReader *reader) {
    return reader->wake;
}

size_t slow_reader_outstanding(const SlowReader *reader) {
    return reader->outstanding;
}

SlowJob *slow_reader_take(SlowReader *reader) {
    eventfd_t ignored;
    pthread_mutex_lock(&reader->lock);
    eventfd_read(reader->wake, &ignored);
    const Queue answers = reader->answers;
    reader->answers = (Queue){0};
    pthread_mutex_unlock(&reader->lock);
    reader->outstanding -= answers.count;
    return answers.first;
}

void slow_reader_recycle(SlowReader *reader, SlowJob *job) {
    if (reader->spares.count < SPARES_MAX && job->text.capacity <= SPARE_BYTES_MAX)
        push(&reader->spares, job);
    else
        free_job(job);
}
