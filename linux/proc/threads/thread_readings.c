#include "proc/threads/thread_readings.h"

#include "base/alloc.h"
#include "base/clock.h"
#include "base/search.h"
#include "proc/cpu_clock.h"

#include <errno.h>
#include <stdlib.h>

/* The files of one thread. */
typedef struct {
    TaskFiles *files;
    pid_t pid, tid;
} ThreadFiles;

static bool is_up_to(const void *thread, const void *tid) {
    return (*(Entry *const *)thread)->task->key.pid <= *(const int32_t *)tid;
}

Entry *thread_find_live(const Entry *process, int32_t tid) {
    const EntryList *threads = &process->threads->entries;
    /* To the last with this ID, since a successor follows the thread that has ended. */
    const size_t after =
        search_place(threads->items, threads->count, sizeof(Entry *), is_up_to, &tid);
    Entry *thread = after > 0 ? threads->items[after - 1] : NULL;
    return thread && thread->task->key.pid == tid && !thread->task->ended ? thread : NULL;
}

static int read_file(ThreadFiles thread, const char *name) {
    return procfs_read_short(&thread.files->procfs,
                             task_files_path(thread.files, thread.pid, thread.tid, name).text,
                             NULL);
}

static RawCount count_of(const TaskFiles *files, int result, uint64_t raw) {
    return (RawCount){raw, result == 0 ? 0 : task_files_notes(files, result)};
}

static void read_summed(ThreadFiles thread, Sources sources, ThreadReading *reading) {
    const char *in_hand = NULL;
    int result = 0;
    for (const SummedFile *file = summed_files; file < summed_files + LENGTH(summed_files);
         file++) {
        if (!(sources & file->source))
            reading->counts[file->id].notes = NOTE_PENDING;
        if (!(sources & file->source) || !file->keys[0])
            continue;
        if (in_hand != file->file)
            result = read_file(thread, in_hand = file->file);
        const char *text = buffer_text(&thread.files->procfs.text);
        uint64_t numbers[2] = {0};
        const bool parsed = parse_field(text, file->keys[0], &numbers[0]) &&
                            (!file->keys[1] || parse_field(text, file->keys[1], &numbers[1]));
        reading->counts[file->id] =
            count_of(thread.files, result || parsed ? result : -ENOENT, numbers[0] + numbers[1]);
    }
}

static int read_stat(ThreadFiles thread, double tick_seconds, ThreadReading *reading) {
    const Buffer *text = &thread.files->procfs.text;
    const int result = read_file(thread, "stat");
    if (result != 0 || !parse_stat(text->data, text->length, &reading->stat))
        return result ? result : -ESRCH;
    reading->kind = READING_WITH_STAT;
    reading->counts[ACTIVITY_FAULTS] =
        (RawCount){.raw = reading->stat.minor_faults + reading->stat.major_faults};
    reading->counts[ACTIVITY_MAJOR_FAULTS] = (RawCount){.raw = reading->stat.major_faults};
    reading->counts[ACTIVITY_SYSTEM] =
        (RawCount){.raw = reading->stat.system_ticks * (uint64_t)(tick_seconds * 1e9)};
    reading->counts[ACTIVITY_BLOCKED] = (RawCount){.notes = reading->counts[ACTIVITY_WAIT].notes};
    return 0;
}

static void read_thread(const ThreadReadings *readings, ThreadFiles thread, const Entry *known,
                        double tick_seconds, ThreadReading *reading) {
    uint64_t times[2] = {0};
    int timed = read_file(thread, "schedstat");
    if (timed == 0 && !parse_numbers(thread.files->procfs.text.data, times, LENGTH(times)))
        timed = -ESRCH;
    reading->tid = thread.tid;
    reading->in_ticks = false;
    reading->counts[ACTIVITY_CPU] = (RawCount){times[0], timed == 0 ? 0 : NOTE_PENDING};
    reading->kind = READING_IDLE;
    if (!thread_needs_reading(known, readings->extent, reading->counts[ACTIVITY_CPU]))
        return;
    reading->kind = READING_COUNTS;
    reading->counts[ACTIVITY_WAIT] = count_of(thread.files, timed, times[1]);
    reading->counts[ACTIVITY_FAULTS] = reading->counts[ACTIVITY_MAJOR_FAULTS] =
        reading->counts[ACTIVITY_SYSTEM] = reading->counts[ACTIVITY_BLOCKED] =
            (RawCount){.notes = NOTE_PENDING};
    const int described = readings->sources & (SOURCE_STAT | SOURCE_WAIT) || timed != 0
                              ? read_stat(thread, tick_seconds, reading)
                              : 0;
    if ((described == -ENOENT || described == -ESRCH) && !thread.files->procfs.copy) {
        reading->kind = READING_GONE;
        return;
    }
    reading->in_ticks = timed == -ENOENT && described == 0;
    if (reading->in_ticks)
        reading->counts[ACTIVITY_CPU] =
            (RawCount){.raw = reading->stat.cpu_ticks * (uint64_t)(tick_seconds * 1e9)};
    read_summed(thread, readings->sources, reading);
}

void thread_readings_begin(ThreadReadings *readings, TaskFiles *files, const Entry *process,
                           ReadRequest request) {
    const pid_t pid = process->task->key.pid;
    readings->sources = request.sources;
    readings->clock = readings->clock_after = request.clock;
    readings->began = clock_steady();
    readings->extent =
        process->task->ended
            ? EXTENT_ACTIVE
            : threads_choose_extent(process->threads, request.sources, request.clock, request.due);
    readings->count = readings->ids.count = 0;
    readings->listed = true;
    if (readings->extent == EXTENT_NONE || process->task->ended ||
        (!request.single && procfs_list_threads(&files->procfs, pid, &readings->ids) == 0))
        return;
    readings->listed = request.single || files->procfs.copy;
    readings->ids.count = 0;
    const EntryList *known = &process->threads->entries;
    for (size_t i = 0; !readings->listed && i < known->count; i++)
        if (!known->items[i]->task->ended)
            pid_list_add(&readings->ids, known->items[i]->task->key.pid);
    if (readings->ids.count == 0)
        pid_list_add(&readings->ids, pid);
}

bool thread_readings_continue(ThreadReadings *readings, TaskFiles *files, const Entry *process,
                              double tick_seconds, double deadline) {
    if (readings->capacity < readings->ids.count) {
        readings->capacity = readings->ids.count;
        readings->items =
            alloc_resize(readings->items, readings->capacity, sizeof *readings->items);
    }
    while (readings->count < readings->ids.count) {
        const pid_t tid = readings->ids.items[readings->count];
        ThreadReading *reading = &readings->items[readings->count++];
        reading->at = clock_steady();
        read_thread(readings, (ThreadFiles){files, process->task->key.pid, tid},
                    thread_find_live(process, tid), tick_seconds, reading);
        if (readings->count == readings->ids.count && !files->procfs.foreign)
            cpu_clock_read(process->task->key.pid, &readings->clock_after);
        if (reading->at > deadline)
            break;
    }
    return readings->count == readings->ids.count;
}

void thread_readings_free(ThreadReadings *readings) {
    pid_list_free(&readings->ids);
    free(readings->items);
    *readings = (ThreadReadings){0};
}
