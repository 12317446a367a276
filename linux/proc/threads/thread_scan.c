#include "proc/threads/thread_scan.h"

#include "base/alloc.h"
#include "base/search.h"
#include "proc/cpu_clock.h"
#include "proc/sched_report.h"

#include <math.h>
#include <stdlib.h>

/* A refresh reads this many threads of one process in about a millisecond. */
enum { MANY_THREADS = 32 };

/* What its threads are to be read for; empty if they are not followed. */
static Sources wanted_sources(const Needs *needs, const Task *process) {
    if (task_key_equal(process->key, needs->focus))
        return needs->wants.sources | SOURCE_STAT | SOURCES_SUMMED;
    return threads_have_rows(process, needs->threads) ? needs->wants.sources | SOURCE_STAT
                                                      : needs->wants.sources & SOURCES_SUMMED;
}

static Sources sources_of(const ThreadScan *scan, const Entry *process) {
    if (!process->watched)
        return 0;
    Sources sources = wanted_sources(scan->needs, process->task);
    if (process->kept_io.state == KEPT_IO_BY_THREADS)
        sources |= scan->needs->kept & SOURCE_IO;
    for (size_t i = 0; sources && process->supplied && i < LENGTH(summed_files); i++)
        if ((process->supplied & ~(Activities)ACTIVITIES_OFF_CPU) >> summed_files[i].id & 1)
            sources &= ~(Sources)summed_files[i].source;
    return sources;
}

static void discard(ThreadScan *scan, Entry *thread) {
    task_files_release(scan->files, thread);
    entry_free(thread);
}

static void unstage(ThreadSet *threads) {
    if (threads->staged)
        thread_readings_free(threads->staged);
    free(threads->staged);
    threads->staged = NULL;
}

void thread_scan_forget(ThreadScan *scan, Entry *process) {
    ThreadSet *threads = process->threads;
    if (!threads)
        return;
    task_list_free(&entry_edit(process)->threads);
    for (size_t i = 0; i < threads->entries.count; i++)
        discard(scan, threads->entries.items[i]);
    unstage(threads);
    free(threads->entries.items);
    free(threads);
    process->threads = NULL;
}

static ThreadSet *follow(Entry *process) {
    if (!process->threads)
        process->threads = alloc_array(1, sizeof *process->threads);
    return process->threads;
}

bool thread_scan_prepare(ThreadScan *scan, Entry *process, bool due, double deadline) {
    const Sources sources = sources_of(scan, process);
    if (!sources || process->task->ended)
        return true;
    ThreadSet *threads = follow(process);
    if (threads->staged && threads->staged->sources != sources)
        unstage(threads);
    if (!threads->staged) {
        ReadRequest request = {.sources = sources, .due = due};
        if ((sources == threads->sources && process->task->thread_count < MANY_THREADS) ||
            !cpu_clock_read(process->task->key.pid, &request.clock))
            return true;
        request.single =
            process->task->thread_count == 1 && request.clock == process->raw[ACTIVITY_CPU];
        threads->staged = alloc_array(1, sizeof *threads->staged);
        thread_readings_begin(threads->staged, scan->files, process, request);
    }
    return thread_readings_continue(threads->staged, scan->files, process,
                                    scan->snapshot->system.tick_seconds, deadline);
}

static void take(ThreadScan *scan, Entry *thread, const ThreadReading *reading) {
    thread_take(thread, reading, !scan->files->procfs.copy);
    if (reading->kind == READING_WITH_STAT)
        task_files_describe(scan->files, thread, &reading->stat);
    if (reading->kind == READING_IDLE)
        task_files_release(scan->files, thread);
    entry_list_add(&scan->merged, thread);
}

static void add_thread(ThreadScan *scan, Entry *process, const ThreadReading *reading) {
    if (reading->kind == READING_GONE)
        return;
    Entry *thread = entry_new(reading->tid, process, reading->at);
    entry_edit(thread)->born = process->task->born || process->threads->entries.count > 0;
    thread->seconds = process->seconds;
    take(scan, thread, reading);
}

static void end(ThreadScan *scan, Entry *thread, double now) {
    entry_begin_interval(thread, now);
    entry_end(thread);
    entry_list_add(&scan->merged, thread);
}

/* `after_exec` says that the process has had an exec, and had other threads than the main one. */
static void update_known(ThreadScan *scan, Entry *thread, const ThreadReading *reading,
                         bool after_exec) {
    if (thread_identify(thread, reading) != IDENTITY_SAME) {
        end(scan, thread, reading->at);
        add_thread(scan, thread->process, reading);
        return;
    }
    entry_begin_interval(thread, reading->at);
    if (after_exec)
        thread_forget_readings(thread);
    take(scan, thread, reading);
}

/* The entries and the readings are both in the order of their IDs. */
static void merge(ThreadScan *scan, Entry *process, const ThreadReadings *readings,
                  bool after_exec) {
    const EntryList *known = &process->threads->entries;
    const ThreadReading *reading = readings->items;
    size_t left = readings->count;
    for (size_t i = 0; i < known->count; i++) {
        Entry *thread = known->items[i];
        for (; left > 0 && reading->tid < thread->task->key.pid; left--)
            add_thread(scan, process, reading++);
        if (thread->task->ended) {
            discard(scan, thread);
        } else if (readings->extent == EXTENT_NONE) {
            entry_begin_interval(thread, readings->began);
            take(scan, thread, &(const ThreadReading){.kind = READING_IDLE});
        } else if (left > 0 && reading->tid == thread->task->key.pid) {
            update_known(scan, thread, reading++, after_exec);
            left--;
        } else {
            end(scan, thread, readings->began);
        }
    }
    for (; left > 0; left--)
        add_thread(scan, process, reading++);
}

/* A thread can only have come or gone if the process's record is not shared, since either edits it.
 */
static void publish(ThreadScan *scan, Entry *process, Sources sources) {
    EntryList *entries = &process->threads->entries;
    if (process->task->references == 1) {
        TaskList *tasks = &entry_edit(process)->threads;
        entries->count = tasks->count = 0;
        for (size_t i = 0; i < scan->merged.count; i++) {
            entry_list_add(entries, scan->merged.items[i]);
            task_list_add(tasks, scan->merged.items[i]->task);
        }
    }
    scan->merged.count = 0;
    for (size_t i = 0; sources & SOURCE_STAT && i < entries->count; i++) {
        Entry *thread = entries->items[i];
        task_files_doubt_sleeper(scan->files, thread, SOURCES_CHANGING_ANY_TIME | SOURCE_STAT);
        task_files_fill(scan->files, thread, sources & ~(Sources)SOURCES_PER_PROCESS);
    }
}

/* Returns whether time has gone to threads that the readings lack. */
static bool note_unlisted_time(const ThreadScan *scan, ThreadSet *threads,
                               const ThreadReadings *readings) {
    if (readings->extent == EXTENT_NONE || scan->files->procfs.foreign)
        return false;
    return threads_update_unlisted_time(
        threads, threads_unlisted_time(readings->items, readings->count, readings->clock),
        threads_unlisted_time(readings->items, readings->count, readings->clock_after));
}

static void commit(ThreadScan *scan, Entry *process, const ThreadReadings *readings) {
    ThreadSet *threads = process->threads;
    const bool first = threads->entries.count == 0 && !process->task->born;
    const bool missed = note_unlisted_time(scan, threads, readings) && !first;
    merge(scan, process, readings, process->task->execed && (threads->entries.count > 1 || missed));
    publish(scan, process, readings->sources);
    threads->sources = readings->sources;
    threads->clock = readings->clock;
    /* A sleeper's sums are 0 already. */
    if (readings->extent != EXTENT_NONE || process->task->ran)
        threads_sum(process, readings->sources, missed || !readings->listed ? NOTE_PARTIAL : 0);
}

void thread_scan(ThreadScan *scan, Entry *process, bool due) {
    const Sources sources = sources_of(scan, process);
    if (!sources) {
        if (process->threads)
            threads_sum(process, 0, 0);
        thread_scan_forget(scan, process);
        return;
    }
    ThreadSet *threads = follow(process);
    const Task *task = process->task;
    ThreadReadings *readings = threads->staged;
    if (!readings || readings->sources != sources || task->ended || task->execed) {
        readings = &scan->readings;
        thread_readings_begin(
            readings, scan->files, process,
            (ReadRequest){sources, process->raw[ACTIVITY_CPU], due, task->thread_count <= 1});
    }
    thread_readings_continue(readings, scan->files, process, scan->snapshot->system.tick_seconds,
                             INFINITY);
    commit(scan, process, readings);
    unstage(threads);
}

static bool is_lower(const void *thread, const void *tid) {
    return (*(Entry *const *)thread)->task->key.pid < *(const int32_t *)tid;
}

/* The place of the first thread whose ID is not lower. */
static size_t place_of(const EntryList *threads, int32_t tid) {
    return search_place(threads->items, threads->count, sizeof(Entry *), is_lower, &tid);
}

Entry *thread_scan_find(const Entry *process, TaskKey key) {
    if (!process->threads)
        return NULL;
    const EntryList *threads = &process->threads->entries;
    for (size_t i = place_of(threads, key.pid);
         i < threads->count && threads->items[i]->task->key.pid == key.pid; i++) {
        const Task *task = threads->items[i]->task;
        if (!(task->known & SOURCE_STAT) || task->key.start_ticks == key.start_ticks)
            return threads->items[i];
    }
    return NULL;
}

void thread_scan_adopt(Entry *process, Entry *thread) {
    EntryList *entries = &process->threads->entries;
    TaskList *tasks = &entry_edit(process)->threads;
    const size_t place = place_of(entries, thread->task->key.pid);
    entry_list_add(entries, thread);
    task_list_add(tasks, thread->task);
    for (size_t i = entries->count - 1; i > place; i--) {
        entries->items[i] = entries->items[i - 1];
        tasks->items[i] = tasks->items[i - 1];
    }
    entries->items[place] = thread;
    tasks->items[place] = thread->task;
}

void thread_scan_free(ThreadScan *scan) {
    thread_readings_free(&scan->readings);
    free(scan->merged.items);
}
