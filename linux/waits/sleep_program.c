#include "waits/sleep_program.h"

#include "base/alloc.h"
#include "base/clock.h"
#include "base/thread.h"
#include "bpf/module.h"
#include "process/capabilities.h"

#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>

static const _Alignas(8) unsigned char object[] = {
#include "linux/waits/kernel/sleep.bpf.inc"
};

enum { MAP_OF_CONTROLS, MAP_OF_SUMS };

static const BpfMapSpec maps[] = {
    [MAP_OF_CONTROLS] = {.name = "controls"},
    [MAP_OF_SUMS] = {.name = "sleep_sums"},
};

/* Each exit comes before its entry, and the wake-up last, so that no waker is judged by a flag that
 * is not yet kept. */
static const char *const tracepoints[] = {
    "on_hrtimer_expire_exit",
    "on_hrtimer_expire_entry",
    "on_irq_handler_exit",
    "on_irq_handler_entry",
    "on_softirq_exit",
    "on_softirq_entry",
    "on_netif_rx",
    "on_sched_switch",
    "on_sched_waking",
};

struct SleepProgram {
    pthread_t loader;
    bool has_loader;
    _Atomic Notes notes; /* The loader writes this last. */

    BpfModule *module;
    volatile SleepControl *control;
    uint64_t losses; /* By the end of the last interval. */
    Buffer open_sleeps;
};

/* Starts a new interval, and lists the sleeps that were open at the end of the old one. */
static bool start_interval(SleepProgram *program) {
    const uint64_t side = (program->control->interval_start + 1) % SLEEP_SIDES;
    const uint64_t now = (uint64_t)(clock_steady() * 1e9);
    program->control->interval_start = now - now % SLEEP_SIDES + side;
    return bpf_module_iterate(program->module, "list_open_sleeps", &program->open_sleeps) == 0;
}

static BpfBatch drain_old_side(SleepProgram *program) {
    return bpf_module_drain(program->module, MAP_OF_SUMS,
                            (uint32_t)((program->control->interval_start + 1) % SLEEP_SIDES));
}

static void *load(void *argument) {
    static const BpfModuleSpec spec = {object,       sizeof object, maps,
                                       LENGTH(maps), tracepoints,   LENGTH(tracepoints)};
    SleepProgram *program = argument;
    Error ignored;
    program->module = bpf_module_open(&spec, &ignored);
    if (program->module) {
        SleepControl *control = bpf_module_memory(program->module, MAP_OF_CONTROLS);
        memcpy(control->classes, call_classes(), sizeof control->classes);
        control->ready = true;
        program->control = control;
    }
    const bool runs = program->module && start_interval(program);
    if (runs) {
        drain_old_side(program);
    } else if (program->module) {
        bpf_module_close(program->module);
        program->module = NULL;
    }
    program->notes = runs ? 0 : capabilities_allow_bpf() ? NOTE_UNSUPPORTED : NOTE_DENIED;
    return NULL;
}

SleepProgram *sleep_program_open(bool in_background) {
    SleepProgram *program = alloc_array(1, sizeof *program);
    program->notes = NOTE_PENDING;
    program->has_loader = in_background && capabilities_allow_bpf() &&
                          thread_start(&program->loader, load, program) == 0;
    if (!program->has_loader)
        load(program);
    return program;
}

static void *unload(void *argument) {
    SleepProgram *program = argument;
    if (program->has_loader)
        pthread_join(program->loader, NULL);
    if (program->module)
        bpf_module_close(program->module);
    buffer_free(&program->open_sleeps);
    free(program);
    return NULL;
}

void sleep_program_close(SleepProgram *program, bool in_background) {
    pthread_t thread;
    if (program && in_background && thread_start(&thread, unload, program) == 0)
        pthread_detach(thread);
    else if (program)
        unload(program);
}

Notes sleep_program_notes(const SleepProgram *program) {
    return program->notes;
}

size_t sleep_program_descriptors(const SleepProgram *program) {
    /* Each tracepoint has a program and a link. The others are the iterator, the maps and the
     * types. */
    enum { OTHERS = 9 };
    const Notes notes = program->notes;
    return notes == 0 || notes == NOTE_PENDING ? 2 * LENGTH(tracepoints) + OTHERS : 0;
}

Value sleep_program_read(SleepProgram *program, SleepList *sleeps) {
    const uint64_t start = program->control->interval_start;
    const bool listed = start_interval(program);
    const double length = (double)(program->control->interval_start - start);
    const OpenSleep *open = (const OpenSleep *)program->open_sleeps.data;
    for (size_t i = 0; i < program->open_sleeps.length / sizeof *open; i++)
        sleep_list_add(sleeps,
                       (ThreadSleep){.key = open[i].key,
                                     .percent = 100 * (double)open[i].nanoseconds / length});
    const BpfBatch ended = drain_old_side(program);
    const SleepKey *keys = ended.keys;
    const SleepSum *sums = ended.values;
    for (size_t i = 0; i < ended.count; i++)
        sleep_list_add(sleeps, (ThreadSleep){.key = keys[i],
                                             .percent = 100 * (double)sums[i].nanoseconds / length,
                                             .waker_name = sums[i].waker_name});
    const uint64_t losses_before = program->losses;
    program->losses = program->control->lost;
    return (Value){length / 1e9, !listed || program->losses != losses_before ? NOTE_PARTIAL : 0};
}
