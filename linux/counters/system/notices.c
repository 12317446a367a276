#include "counters/system/notices.h"

#include "base/alloc.h"
#include "proc/parse/parse.h"

#include <stdlib.h>
#include <string.h>

enum { PID_BITS = 22 }; /* The kernel's limit. */

static uint64_t slot_of(TaskKey key) {
    return key.start_ticks << PID_BITS | (uint64_t)key.pid;
}

ExitRecord *notices_find(const Notices *notices, TaskKey process) {
    ExitRecord *record = NULL;
    for (size_t age = 0; age < NOTICE_AGES && !record; age++)
        record = map_get(&notices->by_age[age], slot_of(process));
    return record;
}

static ExitRecord *renew(Notices *notices, TaskKey process) {
    ExitRecord *record = notices_find(notices, process);
    for (size_t age = 1; record && age < NOTICE_AGES; age++)
        map_remove(&notices->by_age[age], slot_of(process));
    record = record ? record : alloc_array(1, sizeof *record);
    map_put(&notices->by_age[0], slot_of(process), record);
    return record;
}

static void take_exec(ExitRecord *record, const Notice *notice, Buffer *text) {
    buffer_truncate(text, 0);
    buffer_append(text, notice->text, notice->length);
    parse_cmdline(text, &record->program_start, &record->program_end);
    buffer_add(text, notice->cut && notice->length ? "..." : "");
    alloc_assign(&record->command, text->data);
    record->just_execed = true;
}

static char *cgroup_path(const Notice *notice, Buffer *path) {
    buffer_truncate(path, 0);
    for (size_t end = notice->length; end > 0;) {
        const char *before = memrchr(notice->text, '\0', end - 1);
        const size_t start = before ? (size_t)(before + 1 - notice->text) : 0;
        buffer_add(path, "/");
        buffer_append(path, notice->text + start, end - 1 - start);
        end = start;
    }
    return alloc_string(path->length ? path->data : "/");
}

static void take_exit(ExitRecord *record, const Notice *notice, Buffer *scratch) {
    record->exited = true;
    memcpy(record->comm, notice->comm, sizeof record->comm);
    free(record->cgroup);
    record->cgroup = notice->cut ? NULL : cgroup_path(notice, scratch);
    record->in_parents_cgroup = notice->in_parents_cgroup;
    record->kernel = notice->kernel;
    record->ppid = (int32_t)notice->ppid;
    record->priority = notice->priority;
    record->nice = notice->nice;
    record->uid = notice->uid;
    record->tty = notice->tty;
    record->peak_pages = notice->peak_pages;
}

static void forget(Map *map) {
    for (size_t i = 0; i < map->capacity; i++) {
        const ExitRecord *record = map->slots[i].value;
        if (record) {
            free(record->command);
            free(record->cgroup);
        }
    }
    map_free_values(map);
}

void notices_read(Notices *notices, Page page, uint64_t tick_nanoseconds) {
    Map *maps = notices->by_age;
    forget(&maps[NOTICE_AGES - 1]);
    for (size_t i = 0; i < maps[0].capacity; i++)
        if (maps[0].slots[i].value)
            ((ExitRecord *)maps[0].slots[i].value)->just_execed = false;
    memmove(maps + 1, maps, (NOTICE_AGES - 1) * sizeof *maps);
    maps[0] = (Map){0};
    for (size_t i = 0; i < page.count; i++) {
        const NoticeKey *key = (const NoticeKey *)page.keys + i;
        ExitRecord *record =
            renew(notices, (TaskKey){(int32_t)key->pid, key->started / tick_nanoseconds});
        const Notice *notice = (const Notice *)page.values + i;
        /* Of the processes that got one PID within a clock tick, the last is described. */
        if (key->started < record->started)
            continue;
        if (key->started > record->started) {
            free(record->command);
            record->command = NULL;
            record->exited = record->just_execed = false;
            record->started = key->started;
        }
        if (key->kind == NOTICE_EXEC)
            take_exec(record, notice, &notices->scratch);
        else
            take_exit(record, notice, &notices->scratch);
    }
}

void notices_free(Notices *notices) {
    for (size_t age = 0; age < NOTICE_AGES; age++)
        forget(&notices->by_age[age]);
    buffer_free(&notices->scratch);
}
