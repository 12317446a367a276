#include "proc/threads/roll.h"

#include "base/alloc.h"
#include "base/clock.h"
#include "base/search.h"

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

Entry *roll_find_thread(const Entry *process, int32_t tid) {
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

static Figure figure_of(const TaskFiles *files, int result, uint64_t raw) {
    return (Figure){raw, result == 0 ? 0 : task_files_notes(files, result)};
}

static void read_summed(ThreadFiles thread, Sources sources, ThreadReading *reading) {
    const char *in_hand = NULL;
    int result = 0;
    for (const SummedFile *file = summed_files; file < summed_files + LENGTH(summed_files);
         file++) {
        if (!(sources & file->source))
            reading->figures[file->id].notes = NOTE_PENDING;
        if (!(sources & file->source) || !file->keys[0])
            continue;
        if (in_hand != file->file)
            result = read_file(thread, in_hand = file->file);
        const char *text = buffer_text(&thread.files->procfs.text);
        uint64_t numbers[2] = {0};
        const bool parsed = parse_field(text, file->keys[0], &numbers[0]) &&
                            (!file->keys[1] || parse_field(text, file->keys[1], &numbers[1]));
        reading->figures[file->id] =
            figure_of(thread.files, result || parsed ? result : -ENOENT, numbers[0] + numbers[1]);
    }
}

static int read_stat(ThreadFiles thread, double tick_seconds, ThreadReading *reading) {
    const Buffer *text = &thread.files->procfs.text;
    const int result = read_file(thread, "stat");
    if (result != 0 || !parse_stat(text->data, text->length, &reading->stat))
        return result ? result : -ESRCH;
    reading->finding = FOUND_DESCRIBED;
    reading->figures[ACTIVITY_FAULTS] =
        (Figure){.raw = reading->stat.minor_faults + reading->stat.major_faults};
    reading->figures[ACTIVITY_MAJOR_FAULTS] = (Figure){.raw = reading->stat.major_faults};
    reading->figures[ACTIVITY_SYSTEM] =
        (Figure){.raw = reading->stat.system_ticks * (uint64_t)(tick_seconds * 1e9)};
    reading->figures[ACTIVITY_BLOCKED] = (Figure){.notes = reading->figures[ACTIVITY_WAIT].notes};
    return 0;
}

static void read_thread(const Roll *roll, ThreadFiles thread, const Entry *known,
                        double tick_seconds, ThreadReading *reading) {
    uint64_t times[2] = {0};
    int timed = read_file(thread, "schedstat");
    if (timed == 0 && !parse_numbers(thread.files->procfs.text.data, times, LENGTH(times)))
        timed = -ESRCH;
    reading->tid = thread.tid;
    reading->in_ticks = false;
    reading->figures[ACTIVITY_CPU] = (Figure){times[0], timed == 0 ? 0 : NOTE_PENDING};
    reading->finding = FOUND_RESTING;
    if (!thread_needs_reading(known, roll->sweep, reading->figures[ACTIVITY_CPU]))
        return;
    reading->finding = FOUND_FIGURES;
    reading->figures[ACTIVITY_WAIT] = figure_of(thread.files, timed, times[1]);
    reading->figures[ACTIVITY_FAULTS] = reading->figures[ACTIVITY_MAJOR_FAULTS] =
        reading->figures[ACTIVITY_SYSTEM] = reading->figures[ACTIVITY_BLOCKED] =
            (Figure){.notes = NOTE_PENDING};
    const int described = roll->sources & (SOURCE_STAT | SOURCE_WAIT) || timed != 0
                              ? read_stat(thread, tick_seconds, reading)
                              : 0;
    if ((described == -ENOENT || described == -ESRCH) && !thread.files->procfs.copy) {
        reading->finding = FOUND_GONE;
        return;
    }
    reading->in_ticks = timed == -ENOENT && described == 0;
    if (reading->in_ticks)
        reading->figures[ACTIVITY_CPU] =
            (Figure){.raw = reading->stat.cpu_ticks * (uint64_t)(tick_seconds * 1e9)};
    read_summed(thread, roll->sources, reading);
}

void roll_begin(Roll *roll, TaskFiles *files, const Entry *process, RollOrder order) {
    const pid_t pid = process->task->key.pid;
    roll->sources = order.sources;
    roll->clock = order.clock;
    roll->began = clock_steady();
    roll->sweep = process->task->ended
                      ? SWEEP_ACTIVE
                      : sweep_choose(process->threads, order.sources, order.clock, order.due);
    roll->count = roll->ids.count = 0;
    roll->whole = true;
    if (roll->sweep == SWEEP_NONE || process->task->ended ||
        (!order.single && procfs_list_threads(&files->procfs, pid, &roll->ids) == 0))
        return;
    roll->whole = order.single || files->procfs.copy;
    roll->ids.count = 0;
    const EntryList *known = &process->threads->entries;
    for (size_t i = 0; !roll->whole && i < known->count; i++)
        if (!known->items[i]->task->ended)
            pid_list_add(&roll->ids, known->items[i]->task->key.pid);
    if (roll->ids.count == 0)
        pid_list_add(&roll->ids, pid);
}

bool roll_continue(Roll *roll, TaskFiles *files, const Entry *process, double tick_seconds,
                   double deadline) {
    if (roll->capacity < roll->ids.count) {
        roll->capacity = roll->ids.count;
        roll->readings = alloc_resize(roll->readings, roll->capacity, sizeof *roll->readings);
    }
    while (roll->count < roll->ids.count) {
        const pid_t tid = roll->ids.items[roll->count];
        ThreadReading *reading = &roll->readings[roll->count++];
        reading->at = clock_steady();
        read_thread(roll, (ThreadFiles){files, process->task->key.pid, tid},
                    roll_find_thread(process, tid), tick_seconds, reading);
        if (reading->at > deadline)
            break;
    }
    return roll->count == roll->ids.count;
}

void roll_free(Roll *roll) {
    pid_list_free(&roll->ids);
    free(roll->readings);
    *roll = (Roll){0};
}
