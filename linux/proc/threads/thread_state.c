#include "proc/threads/thread_state.h"

#include "base/alloc.h"

/* The process's own files cover just its main thread, or include children that it has reaped. */
const SummedFile summed_files[] = {
    {ACTIVITY_WAIT, SOURCE_WAIT, "schedstat", {NULL}},
    {ACTIVITY_SWITCHES,
     SOURCE_SWITCHES,
     "status",
     {"voluntary_ctxt_switches", "nonvoluntary_ctxt_switches"}},
    {ACTIVITY_MIGRATIONS, SOURCE_MIGRATIONS, "sched", {"se.nr_migrations"}},
    {ACTIVITY_READ, SOURCE_IO, "io", {"read_bytes"}},
    {ACTIVITY_WRITE, SOURCE_IO, "io", {"write_bytes"}},
    {ACTIVITY_BLOCKED, SOURCE_WAIT, "stat", {NULL}},
};

/* A thread can wait for a CPU or a disk without gaining any time. */
static bool is_waiting(const Entry *thread) {
    return thread->task->state[0] == 'R' || thread->task->state[0] == 'D';
}

Activities activities_of(Sources sources) {
    Activities activities = 0;
    for (size_t i = 0; sources & SOURCES_SUMMED && i < LENGTH(summed_files); i++)
        activities |= (Activities)(sources & summed_files[i].source ? 1U << summed_files[i].id : 0);
    return activities;
}

ReadExtent threads_choose_extent(const ThreadSet *threads, Sources sources, uint64_t clock,
                                 bool due) {
    if (due || sources != threads->sources)
        return EXTENT_ALL;
    if (clock != threads->clock)
        return EXTENT_ACTIVE;
    for (size_t i = 0; i < threads->entries.count; i++)
        if (is_waiting(threads->entries.items[i]))
            return EXTENT_ACTIVE;
    return EXTENT_NONE;
}

static bool time_stood_still(const Entry *thread, RawCount run_time) {
    return entry_is_primed(thread, ACTIVITY_CPU) && !run_time.notes &&
           run_time.raw == thread->raw[ACTIVITY_CPU];
}

bool thread_needs_reading(const Entry *known, ReadExtent extent, RawCount run_time) {
    return !known || extent == EXTENT_ALL || !time_stood_still(known, run_time) ||
           is_waiting(known);
}

Identity thread_identify(const Entry *known, const ThreadReading *reading) {
    if (reading->kind == READING_GONE)
        return IDENTITY_GONE;
    if (reading->kind == READING_WITH_STAT && known->task->known & SOURCE_STAT &&
        reading->stat.start_ticks != known->task->key.start_ticks)
        return IDENTITY_SUCCESSOR;
    /* The main thread's ID passes on only at an exec, and the start time with it. */
    const RawCount *run_time = &reading->counts[ACTIVITY_CPU];
    const bool went_back = entry_is_primed(known, ACTIVITY_CPU) && !run_time->notes &&
                           run_time->raw < known->raw[ACTIVITY_CPU];
    return went_back && reading->tid != known->process->task->key.pid ? IDENTITY_SUCCESSOR
                                                                      : IDENTITY_SAME;
}

/* The kernel adds a wait only when it ends. So a thread that stayed runnable and never ran is
 * credited with the interval, and no interval is given more than it has room for. */
static uint64_t waited_until_now(Entry *thread, uint64_t reported, uint64_t ran, bool starved) {
    if (!entry_is_primed(thread, ACTIVITY_WAIT))
        return reported;
    const double idle = thread->seconds - (double)ran / 1e9;
    const uint64_t room = idle > 0 ? (uint64_t)(idle * 1e9) : 0;
    uint64_t *last = &thread->raw[ACTIVITY_WAIT];
    if (starved)
        return *last + room;
    *last += count_gain(room, count_gain(*last, reported));
    return reported;
}

/* Linux keeps no account of the time in state D unless it is told to. So the time that a thread
 * slept is split as its last few sleeps were seen to be: `sleeps` has a bit for each, set for D,
 * under a leading 1. One that has not run has been in its present state all along. */
static void measure_blocked(Entry *thread, char state, uint64_t ran) {
    enum { REMEMBERED = 4, FULL = 1 << REMEMBERED };
    const Task *task = thread->task;
    unsigned sleeps = thread->sleeps && task->ran ? thread->sleeps : 1;
    if (state != 'R')
        sleeps = sleeps << 1 | (state == 'D');
    thread->sleeps = (uint8_t)(sleeps < 2 * FULL ? sleeps : sleeps % FULL + FULL);
    const int seen = 31 - __builtin_clz(thread->sleeps);
    const int blocked = __builtin_popcount(thread->sleeps) - 1;
    const double slept =
        thread->seconds - (double)ran / 1e9 - task_activity(task, ACTIVITY_WAIT)->delta;
    const double seconds = blocked > 0 && slept > 0 ? slept * blocked / seen : 0;
    entry_measure(thread, ACTIVITY_BLOCKED,
                  thread->raw[ACTIVITY_BLOCKED] + (uint64_t)(seconds * 1e9));
}

void thread_take(Entry *thread, const ThreadReading *reading, bool live) {
    if (reading->kind == READING_IDLE) {
        entry_zero_deltas(thread);
        return;
    }
    Task *task = entry_edit(thread);
    const bool still =
        !reading->in_ticks && time_stood_still(thread, reading->counts[ACTIVITY_CPU]);
    if (task->born || task->execed || (entry_is_primed(thread, ACTIVITY_CPU) && !still))
        entry_mark_ran(thread);
    const bool starved = !task->ran && task->state[0] == 'R' &&
                         reading->kind == READING_WITH_STAT && reading->stat.state == 'R';
    const uint64_t ran =
        entry_is_primed(thread, ACTIVITY_CPU) || task->born
            ? count_gain(thread->raw[ACTIVITY_CPU], reading->counts[ACTIVITY_CPU].raw)
            : 0;
    entry_expire(thread, SOURCES_ALL);
    for (ActivityId id = 0; id < ACTIVITY_FIRST_DERIVED; id++) {
        const RawCount *count = &reading->counts[id];
        if (count->notes)
            entry_miss(thread, id, count->notes);
        else if (id == ACTIVITY_WAIT && live)
            entry_measure(thread, id, waited_until_now(thread, count->raw, ran, starved));
        else if (id == ACTIVITY_SYSTEM)
            entry_measure_system(thread, count->raw);
        else if (id == ACTIVITY_BLOCKED)
            measure_blocked(thread, reading->stat.state, ran);
        else
            entry_measure(thread, id, count->raw);
    }
    task->cpu_seconds = (double)thread->raw[ACTIVITY_CPU] / 1e9;
}

void thread_forget_readings(Entry *thread) {
    for (ActivityId id = 0; id < ACTIVITY_FIRST_DERIVED; id++)
        entry_miss(thread, id, NOTE_PENDING);
    entry_edit(thread)->execed = true;
}

uint64_t threads_unlisted_time(const ThreadReading *readings, size_t count, uint64_t clock) {
    uint64_t listed = 0;
    for (const ThreadReading *reading = readings; reading < readings + count; reading++) {
        if (reading->kind == READING_GONE)
            continue;
        if (reading->in_ticks || reading->counts[ACTIVITY_CPU].notes)
            return 0;
        listed += reading->counts[ACTIVITY_CPU].raw;
    }
    return count_gain(listed, clock);
}

bool threads_update_unlisted_time(ThreadSet *threads, uint64_t least, uint64_t most) {
    const bool grew = least > threads->unlisted_time;
    if (grew || (least > 0 && most < threads->unlisted_time))
        threads->unlisted_time = most > least ? most : least;
    return grew;
}

void threads_sum(Entry *process, Sources sources, Notes doubt) {
    for (const SummedFile *file = summed_files; file < summed_files + LENGTH(summed_files);
         file++) {
        const size_t count = sources & file->source ? process->threads->entries.count : 0;
        const Activities bit = (Activities)(1U << file->id);
        if (process->supplied & bit) {
            process->primed &= (Activities)~bit;
            continue;
        }
        if (count == 0 && file->source == SOURCE_IO && process->kept_io.state == KEPT_IO_READ)
            continue;
        SumNotes notes = {.estimates = doubt};
        double sum = 0;
        Activities primed = 0;
        for (size_t i = 0; i < count; i++) {
            const Entry *thread = process->threads->entries.items[i];
            const Activity *activity = task_activity(thread->task, file->id);
            sum += sum_notes_add(&notes, activity->notes, true) ? activity->delta : 0;
            primed |= thread->primed & bit;
        }
        entry_add_interval(process, file->id, sum, sum_notes(&notes, NOTE_PENDING),
                           process->primed & bit);
        process->primed = (Activities)((process->primed & ~bit) | primed);
    }
    process->deltas_are_zero = false;
}
