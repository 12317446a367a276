#include "ui/views/blockers.h"

#include "base/alloc.h"
#include "base/clock.h"
#include "engine/process.h"

#include <stdlib.h>
#include <string.h>

/* A busy server's tables of sockets take a while to read. */
static const double least_interval = 1;
static const double poll_seconds = 0.05;

static void take_lines(Blockers *blockers) {
    map_free_values(&blockers->words);
    blockers->words = (Map){0};
    for (size_t i = 0; i < blockers->arriving.count; i++) {
        char *words;
        const uint64_t thread = strtoull(blockers->arriving.items[i], &words, 10);
        free(map_get(&blockers->words, thread));
        map_put(&blockers->words, thread, alloc_string(words + 1));
    }
}

static void end_inspection(Blockers *blockers) {
    engine_end_inspection(blockers->inspection);
    blockers->inspection = NULL;
    string_list_free(&blockers->arriving);
}

bool blockers_update(Blockers *blockers, Ui *ui, View *view) {
    const Plan *plan = engine_plan(ui->engine);
    const bool still = plan->paused || engine_why_read_only(ui->engine);
    Error ignored;
    const bool done = blockers->inspection &&
                      engine_take_inspection(blockers->inspection, &blockers->arriving, &ignored) !=
                          INSPECTION_RUNNING;
    if (done && !still)
        take_lines(blockers);
    if (done) {
        end_inspection(blockers);
    } else if (!blockers->inspection && !still &&
               clock_steady() - blockers->asked_at >= least_interval) {
        blockers->inspection = engine_inspect(ui->engine, plan->focus, TOPIC_BLOCKED_CALLS);
        blockers->asked_at = clock_steady();
    }
    view->tick_seconds = blockers->inspection ? poll_seconds : 0;
    return done;
}

void blockers_free(Blockers *blockers) {
    end_inspection(blockers);
    map_free_values(&blockers->words);
}

/* The words begin with the call's name. They are withheld if the row says otherwise. */
static const char *words_for(const Blockers *blockers, const Task *thread) {
    const char *words = map_get(&blockers->words, (uint64_t)thread->key.pid);
    if (!words || *thread->state == 'R')
        return NULL;
    if (!(thread->known & SOURCE_SYSCALL) || !thread->syscall)
        return words;
    const size_t length = strlen(thread->syscall);
    return strncmp(words, thread->syscall, length) == 0 && words[length] == ' ' ? words : NULL;
}

void blockers_add_lines(const Blockers *blockers, TaskList *threads) {
    TaskList lines = {0};
    for (size_t i = 0; i < threads->count; i++) {
        task_list_add(&lines, threads->items[i]);
        if (words_for(blockers, threads->items[i]))
            task_list_add(&lines, threads->items[i]);
    }
    task_list_free(threads);
    *threads = lines;
}

void blockers_draw(const Blockers *blockers, Pen pen, const Task *thread) {
    const char *words = words_for(blockers, thread);
    if (!words)
        return;
    pen_write(&pen, LOOK_DIM, pen.canvas->unicode ? "      └─ " : "      `- ");
    pen_write_marked(&pen, LOOK_LABEL, words);
}
