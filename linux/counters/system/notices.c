#include "counters/system/notices.h"

#include "base/alloc.h"
#include "proc/parse/parse.h"

#include <stdlib.h>
#include <string.h>

enum { PID_BITS = 22 }; /* The kernel's limit. */

static uint64_t slot_of(TaskKey key) {
    return key.start_ticks << PID_BITS | (uint64_t)key.pid;
}

Remains *notices_find(const Notices *notices, TaskKey process) {
    Remains *remains = NULL;
    for (size_t age = 0; age < NOTICE_AGES && !remains; age++)
        remains = map_get(&notices->by_age[age], slot_of(process));
    return remains;
}

static Remains *renew(Notices *notices, TaskKey process) {
    Remains *remains = notices_find(notices, process);
    for (size_t age = 1; remains && age < NOTICE_AGES; age++)
        map_remove(&notices->by_age[age], slot_of(process));
    remains = remains ? remains : alloc_array(1, sizeof *remains);
    map_put(&notices->by_age[0], slot_of(process), remains);
    return remains;
}

static void take_exec(Remains *remains, const Notice *notice, Buffer *text) {
    buffer_truncate(text, 0);
    buffer_append(text, notice->text, notice->length);
    parse_cmdline(text, &remains->program_start, &remains->program_end);
    buffer_add(text, notice->cut && notice->length ? "..." : "");
    alloc_assign(&remains->command, text->data);
    remains->just_execed = true;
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

static void take_exit(Remains *remains, const Notice *notice, Buffer *scratch) {
    remains->exited = true;
    memcpy(remains->comm, notice->comm, sizeof remains->comm);
    free(remains->cgroup);
    remains->cgroup = notice->cut ? NULL : cgroup_path(notice, scratch);
    remains->in_parents_cgroup = notice->in_parents_cgroup;
    remains->kernel = notice->kernel;
    remains->ppid = (int32_t)notice->ppid;
    remains->priority = notice->priority;
    remains->nice = notice->nice;
    remains->uid = notice->uid;
    remains->tty = notice->tty;
    remains->peak_pages = notice->peak_pages;
}

static void forget(Map *map) {
    for (size_t i = 0; i < map->capacity; i++) {
        const Remains *remains = map->slots[i].value;
        if (remains) {
            free(remains->command);
            free(remains->cgroup);
        }
    }
    map_free_values(map);
}

void notices_read(Notices *notices, Page page, uint64_t tick_nanoseconds) {
    Map *maps = notices->by_age;
    forget(&maps[NOTICE_AGES - 1]);
    for (size_t i = 0; i < maps[0].capacity; i++)
        if (maps[0].slots[i].value)
            ((Remains *)maps[0].slots[i].value)->just_execed = false;
    memmove(maps + 1, maps, (NOTICE_AGES - 1) * sizeof *maps);
    maps[0] = (Map){0};
    for (size_t i = 0; i < page.count; i++) {
        const NoticeKey *key = (const NoticeKey *)page.keys + i;
        Remains *remains =
            renew(notices, (TaskKey){(int32_t)key->pid, key->started / tick_nanoseconds});
        const Notice *notice = (const Notice *)page.values + i;
        /* Of the processes that got one PID within a clock tick, the last is described. */
        if (key->started < remains->started)
            continue;
        if (key->started > remains->started) {
            free(remains->command);
            remains->command = NULL;
            remains->exited = remains->just_execed = false;
            remains->started = key->started;
        }
        if (key->kind == NOTICE_EXEC)
            take_exec(remains, notice, &notices->scratch);
        else
            take_exit(remains, notice, &notices->scratch);
    }
}

void notices_free(Notices *notices) {
    for (size_t age = 0; age < NOTICE_AGES; age++)
        forget(&notices->by_age[age]);
    buffer_free(&notices->scratch);
}
