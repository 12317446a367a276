#include "record.h"

#include "base/alloc.h"

#include <stdlib.h>

Record *record_new(int32_t pid, Record *process, double now) {
    Record *record = alloc_array(1, sizeof *record);
    task_init(&record->task, process ? &process->task : NULL);
    record->task.key.pid = pid;
    record->task.counted_since = now;
    record->visited_at = now;
    record->stale = UINT16_MAX;
    for (size_t i = 0; i < KEPT_COUNT; i++)
        record->kept[i] = -1;
    return record;
}

void record_free(Record *record) {
    task_release(&record->task);
    free(record);
}

void record_visit(Record *record, double now) {
    record->task.seconds = now - record->visited_at;
    record->task.born = false;
    record->task.ran = false;

    record->visited_at = now;
}

void record_measure(Record *record, ActivityId id, uint64_t raw) {
    const bool primed = record->primed >> id & 1;
    const double unit = id == ACTIVITY_CPU || id == ACTIVITY_WAIT ? 1e9 : 1;
    const uint64_t gain = primed ? count_gain(record->raw[id], raw) : record->task.born ? raw : 0;
    task_record(&record->task, id, (double)gain / unit,
                primed || record->task.born ? 0 : NOTE_PENDING, false);
    record->raw[id] = raw;
    record->primed |= (uint8_t)(1U << id);
    record->at_rest = false;
}

void record_miss(Record *record, ActivityId id, Notes why) {
    const bool had_reading = record->primed >> id & 1;
    task_record(&record->task, id, 0, why, had_reading);
    record->primed &= (uint8_t) ~(1U << id);
}

static void record_nothing(Record *record, Notes notes) {
    for (size_t id = 0; id < ACTIVITY_COUNT; id++)
        if (record->primed >> id & 1)
            task_record(&record->task, id, 0, notes, false);
}

void record_rest(Record *record) {
    if (!record->at_rest)
        record_nothing(record, 0);
    record->at_rest = true;
}

void record_end(Record *record) {
    Task *task = &record->task;
    /* A zombie has been read since it last ran. */
    task->ran = task->state[0] != 'Z';
    task->ended = true;
    task->state[0] = 'X';
    record_nothing(record, task->ran ? NOTE_PARTIAL : 0);
}
