#include "counters/system/exit_records.h"

#include "base/alloc.h"
#include "proc/parse/parse.h"

#include <stdlib.h>
#include <string.h>

static void take_exec(ExitRecord *record, const ProcessEvent *event, Buffer *text) {
    buffer_truncate(text, 0);
    buffer_append(text, event->text, event->length);
    parse_cmdline(text, &record->program_start, &record->program_end);
    buffer_add(text, event->cut && event->length ? "..." : "");
    alloc_assign(&record->command, text->data);
    record->just_execed = true;
}

static char *cgroup_path(const ProcessEvent *event, Buffer *path) {
    buffer_truncate(path, 0);
    for (size_t end = event->length; end > 0;) {
        const char *before = memrchr(event->text, '\0', end - 1);
        const size_t start = before ? (size_t)(before + 1 - event->text) : 0;
        buffer_add(path, "/");
        buffer_append(path, event->text + start, end - 1 - start);
        end = start;
    }
    return alloc_string(path->length ? path->data : "/");
}

static void take_exit(ExitRecord *record, const ProcessEvent *event, Buffer *scratch) {
    record->exited = true;
    memcpy(record->comm, event->comm, sizeof record->comm);
    free(record->cgroup);
    record->cgroup = event->cut ? NULL : cgroup_path(event, scratch);
    record->in_parents_cgroup = event->in_parents_cgroup;
    record->kernel = event->kernel;
    record->ppid = (int32_t)event->ppid;
    record->priority = event->priority;
    record->nice = event->nice;
    record->uid = event->uid;
    record->tty = event->tty;
    record->peak_pages = event->peak_pages;
}

static void free_record(ExitRecord *record) {
    free(record->command);
    free(record->cgroup);
    free(record);
}

/* The survivors move to a new map, so that the room that a fork storm needed is freed. */
static void age_records(Map *records) {
    Map kept = {0};
    for (size_t i = 0; i < records->capacity; i++) {
        ExitRecord *record = records->slots[i].value;
        if (!record)
            continue;
        record->just_execed = false;
        if (++record->age < EXIT_RECORD_REFRESHES)
            map_put(&kept, records->slots[i].key, record);
        else
            free_record(record);
    }
    map_free(records);
    *records = kept;
}

/* Of the processes that got one PID within a clock tick, the last is described. Returns NULL for
 * the event of an earlier one. */
static ExitRecord *record_for(Map *records, const ProcessEventKey *key, uint64_t tick_nanoseconds) {
    const uint64_t slot =
        exit_record_slot((TaskKey){(int32_t)key->pid, key->started / tick_nanoseconds});
    ExitRecord *record = map_get(records, slot);
    if (!record) {
        record = alloc_array(1, sizeof *record);
        map_put(records, slot, record);
    }
    if (key->started < record->started)
        return NULL;
    if (key->started > record->started) {
        free(record->command);
        free(record->cgroup);
        *record = (ExitRecord){.started = key->started, .reported = record->reported};
    }
    record->age = 0;
    return record;
}

void exit_records_read(Map *records, BpfBatch batch, uint64_t tick_nanoseconds) {
    Buffer scratch = {0};
    age_records(records);
    for (size_t i = 0; i < batch.count; i++) {
        const ProcessEventKey *key = (const ProcessEventKey *)batch.keys + i;
        const ProcessEvent *event = (const ProcessEvent *)batch.values + i;
        ExitRecord *record = record_for(records, key, tick_nanoseconds);
        if (record && key->kind == PROCESS_EXEC)
            take_exec(record, event, &scratch);
        else if (record)
            take_exit(record, event, &scratch);
    }
    buffer_free(&scratch);
}

void exit_records_free(Map *records) {
    for (size_t i = 0; i < records->capacity; i++)
        if (records->slots[i].value)
            free_record(records->slots[i].value);
    map_free(records);
}
