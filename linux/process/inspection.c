#include "platform/inspection.h"

#include "base/alloc.h"
#include "base/file.h"
#include "base/thread.h"
#include "proc/parse/parse.h"
#include "process/blocked_calls.h"
#include "process/file_locks.h"
#include "process/helper.h"
#include "process/open_files.h"
#include "process/strace.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { ENVIRONMENT_MAX = 4 << 20 };

struct Inspection {
    const char *proc_root;
    TaskKey process;
    InspectionTopic topic;
    Strace strace; /* For TOPIC_TRACE. */

    pthread_mutex_t lock; /* Guards the fields below. */
    StringList lines;
    InspectionState state;
    int result;
    bool abandoned;
};

static void destroy(Inspection *inspection) {
    string_list_free(&inspection->lines);
    free(inspection);
}

static bool publish(void *context, const char *line) {
    Inspection *inspection = context;
    pthread_mutex_lock(&inspection->lock);
    string_list_add(&inspection->lines, line);
    const bool wanted = !inspection->abandoned;
    pthread_mutex_unlock(&inspection->lock);
    return wanted;
}

static int compare_lines(const void *a, const void *b) {
    return strcmp(*(char *const *)a, *(char *const *)b);
}

static int list_environment(Procfs *procfs, pid_t pid, pid_t tid, LineSink *sink, void *context) {
    const Buffer *text = &procfs->text;
    const int result = file_read(procfs->root, procfs_path(pid, tid, "environ").text,
                                 ENVIRONMENT_MAX, &procfs->text);
    StringList lines = {0};
    for (size_t at = 0; at < text->length; at += strlen(text->data + at) + 1)
        if (text->data[at])
            string_list_add(&lines, text->data + at);
    if (lines.count > 1)
        qsort(lines.items, lines.count, sizeof(char *), compare_lines);
    if (result == -EFBIG)
        string_list_add(&lines, "...");
    for (size_t i = 0; i < lines.count; i++)
        if (!sink(context, lines.items[i]))
            break;
    string_list_free(&lines);
    return result == -EFBIG ? 0 : result;
}

static int (*const listers[TOPIC_COUNT])(Procfs *, pid_t, pid_t, LineSink *, void *) = {
    [TOPIC_ENVIRONMENT] = list_environment,
    [TOPIC_FILES] = open_files_list,
    [TOPIC_LOCKS] = file_locks_list,
    [TOPIC_BLOCKED_CALLS] = blocked_calls_list,
};

static int identify(const Inspection *inspection, Procfs *procfs, ProcStat *stat) {
    const int result = procfs_read_stat(procfs, inspection->process.pid, 0, stat);
    if (result != 0 && result != -ENOENT)
        return result;
    return result == 0 && stat->start_ticks == inspection->process.start_ticks ? 0 : -ESRCH;
}

static int inspect(Inspection *inspection, Procfs *procfs) {
    const pid_t pid = inspection->process.pid;
    ProcStat stat;
    const int result = identify(inspection, procfs, &stat);
    if (result != 0)
        return result;
    const pid_t tid = procfs_live_thread(procfs, pid, &stat);
    return listers[inspection->topic](procfs, pid, tid, publish, inspection);
}

static void finish(Inspection *inspection, int result) {
    pthread_mutex_lock(&inspection->lock);
    inspection->result = result;
    inspection->state = result == 0 ? INSPECTION_DONE : INSPECTION_FAILED;
    const bool abandoned = inspection->abandoned;
    pthread_mutex_unlock(&inspection->lock);
    if (abandoned)
        destroy(inspection);
}

static void *serve(void *argument) {
    Inspection *inspection = argument;
    Procfs procfs;
    int result = procfs_open(&procfs, inspection->proc_root);
    if (result == 0)
        result = inspect(inspection, &procfs);
    procfs_close(&procfs);
    finish(inspection, result);
    return NULL;
}

static void *relay(void *argument) {
    Inspection *inspection = argument;
    strace_relay(inspection->strace.output, publish, inspection);
    finish(inspection, 0);
    return NULL;
}

/* The child is forked here, since only the main thread may. */
static int start_tracing(Inspection *inspection, pthread_t *thread) {
    Procfs procfs;
    ProcStat stat;
    int result = procfs_open(&procfs, inspection->proc_root);
    if (result == 0)
        result = procfs.foreign ? -EXDEV : identify(inspection, &procfs, &stat);
    procfs_close(&procfs);
    if (result == 0)
        result = strace_start(&inspection->strace, inspection->process.pid);
    if (result == 0 && (result = thread_start(thread, relay, inspection)) != 0)
        close(inspection->strace.output);
    return result;
}

Inspection *inspection_start(const char *proc_root, TaskKey process, InspectionTopic topic) {
    Inspection *inspection = alloc_array(1, sizeof *inspection);
    *inspection = (Inspection){.proc_root = proc_root, .process = process, .topic = topic};
    pthread_mutex_init(&inspection->lock, NULL);
    pthread_t thread;
    const int result = topic == TOPIC_TRACE ? start_tracing(inspection, &thread)
                                            : thread_start(&thread, serve, inspection);
    if (result == 0) {
        pthread_detach(thread);
    } else {
        inspection->result = result;
        inspection->state = INSPECTION_FAILED;
    }
    return inspection;
}

InspectionState inspection_take(Inspection *inspection, StringList *lines, Error *error) {
    pthread_mutex_lock(&inspection->lock);
    for (size_t i = 0; i < inspection->lines.count; i++)
        string_list_add(lines, inspection->lines.items[i]);
    string_list_free(&inspection->lines);
    const InspectionState state = inspection->state;
    const int result = inspection->result;
    pthread_mutex_unlock(&inspection->lock);
    if (state == INSPECTION_FAILED)
        error_set(error, "%s", result == -ESRCH ? "it has ended" : strerror(-result));
    return state;
}

void inspection_close(Inspection *inspection) {
    if (!inspection)
        return;
    helper_end(inspection->strace.child);
    pthread_mutex_lock(&inspection->lock);
    inspection->abandoned = true;
    const bool running = inspection->state == INSPECTION_RUNNING;
    pthread_mutex_unlock(&inspection->lock);
    if (!running)
        destroy(inspection);
}
