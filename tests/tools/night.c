/* usage: night FILE FRAMES PROCESSES [steady|oom]
 *
 * Writes a made-up recording of a server with 8 CPUs, at 5 s a frame, from 2026-12-25 00:00 UTC.
 * Twenty of its processes are busy at noisy, steady rates, `database` the most. Unless it
 * is `steady`, these happen, at so many hundredths of the frames:
 *
 *   30  `reportgen` (PID 9001) takes 1.5 cores for one frame;
 *   45  the recorder stops for an hour, and `worker` is restarted, from PID 101 to 9101;
 *   60  `hog` (PID 9002) grows to 6 GiB in ten frames, and is killed: with `oom`, by the kernel;
 *   80  `backup` (PID 9003) writes 100 MiB/s for three frames.
 *
 * `leaky` (PID 102) gains 1 KiB in every frame. Stacks are kept, 19 a second: each of the three is
 * in a function of its own, and `database` is in `scan_table` until the stop and in `sort_rows`
 * after. */
#include "history/store.h"

#include <err.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define MIB (1024.0 * 1024)

enum { CPUS = 8, BUSY = 20, FIRST_PID = 100, WORKER = 1, LEAKY = 2, HOG_FRAMES = 10 };

static const double interval = 5;

typedef struct {
    Snapshot draft;
    Store *store;
    bool oom;
    SampleSet *samples;
    bool restarted;
    double cores, memory, written; /* Of the frame that is being made. */
} Night;

static const Task *new_process(int32_t pid, const char *name) {
    Task *task = task_new(NULL);
    task->key = (TaskKey){pid, (uint64_t)pid};
    task->chosen = true;
    task->known = SOURCE_STAT | SOURCE_STATM | SOURCE_OWNER | SOURCE_COMMAND | SOURCE_CGROUP;
    task->thread_count = 1;
    task->resident_bytes = 4 << 20;
    task->state[0] = 'S';
    task->usage.uncounted = 0;
    snprintf(task->comm, sizeof task->comm, "%s", name);
    task->user = shared_text_new("crowd");
    task->command = shared_text_new(name);
    task->cgroup = shared_text_new("/app");
    for (size_t id = 0; id <= ACTIVITY_WRITE; id++)
        usage_add_interval(&task->usage, id, 0, 0, false);
    return task;
}

static void add_samples(Night *night, const Task *process, double cores, const char *function) {
    enum { RATE = 19 };
    SampleSet *set = night->samples;
    const char *const frames[] = {"_start", "main", function};
    const Stack *stack = NULL;
    for (size_t i = 0; i < LENGTH(frames); i++) {
        const Location location = {.name = frames[i], .object = process->comm, .source = ""};
        stack = stack_table_push(&set->table, stack, stack_table_location(&set->table, &location));
    }
    RESERVE(set->tasks, set->task_capacity, set->task_count + 1);
    SampledTask *task = &set->tasks[set->task_count++];
    *task = (SampledTask){.process = process->key, .thread = process->key.pid};
    snprintf(task->process_name, sizeof task->process_name, "%s", process->comm);
    snprintf(task->thread_name, sizeof task->thread_name, "%s", process->comm);
    const int count = (int)(cores * interval * RATE);
    RESERVE(set->samples, set->capacity, set->count + (size_t)count);
    for (int i = 0; i < count; i++)
        set->samples[set->count++] =
            (Sample){.time = night->draft.now - interval * (count - i - 0.5) / count,
                     .stack = stack,
                     .weight = {.samples = 1, .events = 1000000000 / RATE},
                     .task = (uint32_t)set->task_count - 1};
}

static const char *function_of(const Night *night, int32_t pid) {
    static const char *const of_visitors[] = {"render_report", "fill_cache", "copy_files"};
    if (pid == FIRST_PID)
        return night->restarted ? "sort_rows" : "scan_table";
    return pid >= 9001 && pid <= 9003 ? of_visitors[pid - 9001] : "serve";
}

static SampleSet *new_samples(void) {
    SampleSet *set = sample_set_new();
    set->state = (SamplingState){.run = 1,
                                 .target = "the whole machine",
                                 .event = "cpu-clock",
                                 .scope = "user",
                                 .call_graph = CALL_GRAPH_AUTO,
                                 .unit = WEIGHT_NANOSECONDS};
    return set;
}

static Task *run(Night *night, const Task **process, double cores, double written) {
    Task *task = task_edit(process);
    task->ran = true;
    task->usage.seconds = interval;
    task->cpu_seconds += cores * interval;
    usage_add_interval(&task->usage, ACTIVITY_CPU, cores * interval, 0, true);
    usage_add_interval(&task->usage, ACTIVITY_WRITE, written * interval, 0, true);
    add_samples(night, task, cores, function_of(night, task->key.pid));
    night->cores += cores;
    night->written += written;
    return task;
}

/* A process that lives for `length` frames, and is at frame `age` of them. NULL outside those. */
static Task *visit(Night *night, int32_t pid, const char *name, long age, long length) {
    if (age < 0 || age >= length)
        return NULL;
    Task *task = (Task *)new_process(pid, name);
    task->born = age == 0;
    usage_edit_activity(&task->usage, ACTIVITY_CPU)->total = (double)age;
    task->ended = age == length - 1;
    task_list_add(&night->draft.processes, task);
    return task;
}

static void add_incidents(Night *night, long frame, long frames) {
    const Task *task = visit(night, 9001, "reportgen", frame - frames * 30 / 100, 2);
    if (task)
        run(night, &task, task->ended ? 0 : 1.5, 0);
    const long age = frame - frames * 60 / 100;
    if ((task = visit(night, 9002, "hog", age, HOG_FRAMES + 1))) {
        Task *hog = run(night, &task, 0.1, 0);
        hog->resident_bytes =
            hog->ended ? 0 : (uint64_t)(6144 * MIB * (double)(age + 1) / HOG_FRAMES);
        hog->oom_killed = hog->ended && night->oom;
        night->draft.oom_kills = hog->oom_killed;
        night->memory += (double)hog->resident_bytes;
    }
    if ((task = visit(night, 9003, "backup", frame - frames * 80 / 100, 4)))
        run(night, &task, 0.1, task->ended ? 0 : 100 * MIB);
}

static void write_frame(Night *night, FrameRole role) {
    static const Events events;
    Snapshot *draft = &night->draft;
    System *system = &draft->system;
    draft->refreshes++;
    draft->timestamp += interval;
    system->boot_clock += interval;
    /* The steady clock runs slowly, since the file is synced once in each of its seconds. */
    draft->now += 0.001;
    system->all_cpus.shares[TIME_USER] = night->cores / CPUS;
    system->all_cpus.shares[TIME_IDLE] = 1 - night->cores / CPUS;
    system->busy_seconds = night->cores * interval;
    system->memory.used = (uint64_t)night->memory;
    system->machine.figures[FIGURE_DISK_WRITTEN].number = night->written;
    system->machine.figures[FIGURE_NETWORK_IN].number = MIB * (8 + 4 * drand48());
    sample_sets_add(&draft->samples, night->samples);
    const Needs needs = {.events = &events,
                         .sampling = {.run = 1, .kept = true},
                         .wants.sources = SOURCE_STAT | SOURCE_STATM | SOURCE_IO};
    Error error;
    if (!store_add(night->store, &(FrameInput){draft, &needs, &(CountingSupport){0}, NULL, role},
                   &error))
        errx(1, "%s", error.message);
    sample_sets_free(&draft->samples);
    night->samples = new_samples();
}

int main(int count, char **arguments) {
    const long frames = count > 3 ? strtol(arguments[2], NULL, 10) : 0;
    const size_t residents = count > 3 ? strtoul(arguments[3], NULL, 10) : 0;
    if (frames < 100 || residents < BUSY || residents > 5000)
        errx(2, "usage: night FILE FRAMES PROCESSES [steady|oom]");
    static const Cpu cpus[CPUS] = {{0},           {.number = 1}, {.number = 2}, {.number = 3},
                                   {.number = 4}, {.number = 5}, {.number = 6}, {.number = 7}};
    Error error;
    Night night = {.store = store_open(arguments[1], STORE_RECORD, (KeepLimit){0}, &error),
                   .draft = {.interval = interval,
                             .timestamp = 1798156800 - interval,
                             .system = {.cpus = {cpus, CPUS},
                                        .memory.total = 16ULL << 30,
                                        .tick_seconds = 0.01,
                                        .boot_clock = 1000,
                                        .machine.facets = FACET_DISK | FACET_NETWORK}}};
    if (!night.store)
        errx(1, "%s", error.message);
    TaskList *processes = &night.draft.processes;
    static const char *const names[] = {"database", "worker", "leaky"};
    for (size_t i = 0; i < residents; i++)
        task_list_add(processes, new_process(FIRST_PID + (int32_t)i,
                                             i < LENGTH(names) ? names[i] : "service"));
    night.oom = count > 4 && strcmp(arguments[4], "oom") == 0;
    srand48(1);
    night.samples = new_samples();
    write_frame(&night, FRAME_OPENING);
    for (long frame = 0; frame < frames; frame++) {
        const bool eventful = count == 4 || night.oom;
        if (eventful && frame == frames * 45 / 100) {
            night.restarted = true;
            night.draft.timestamp += 3600;
            night.draft.system.boot_clock += 3600;
            task_release(processes->items[WORKER]);
            processes->items[WORKER] = new_process(9101, "worker");
            write_frame(&night, FRAME_OPENING);
        }
        night.cores = night.written = night.draft.oom_kills = 0;
        night.memory = (4096 + 50 * drand48()) * MIB;
        for (size_t i = 0; i < BUSY; i++)
            run(&night, &processes->items[i], (i == 0 ? 0.6 : 0.02) * (0.9 + 0.2 * drand48()),
                20000 * drand48());
        task_edit(&processes->items[LEAKY])->resident_bytes += 1024;
        if (eventful)
            add_incidents(&night, frame, frames);
        write_frame(&night, FRAME_INTERVAL);
        while (processes->count > residents)
            task_release(processes->items[--processes->count]);
    }
    while (processes->count > 0)
        task_release(processes->items[--processes->count]);
    task_list_free(processes);
    sample_set_release(night.samples);
    if (!store_close(night.store, &error))
        errx(1, "%s", error.message);
    return 0;
}
