#include "profile/sampling_probe.h"

#include "model/selection.h"
#include "proc/fill.h"
#include "process/helper.h"
#include "profile/sampler.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

/* The samples and stacks that are kept for the next interval, once they have been peeked at. */
enum { PENDING_SIZE_MAX = 100000, EMPTY_SET_SIZE = 100 };

typedef struct {
    Probe probe;
    Scanner *scanner;
    const CounterPool *pool;
    const CountingSupport *support;
    uint32_t run;
    Sampler *sampler;    /* NULL while nothing is sampled. */
    Sampler *closing;    /* The one before, which may still be closing its events. */
    Selection selection; /* Its PIDs are not read. */
    PidList selected;    /* At the last refresh. */
    SampleSets pending;
} SamplingProbe;

/* The scanner's processes that are selected, with `named` in place of the selection's PIDs. pmutop
 * and its symbolizer are left out. */
static PidList find_selected(SamplingProbe *probe, const Draft *draft, Selection selection,
                             const PidList *named) {
    TaskList tasks = {0};
    for (size_t i = 0; i < draft->processes.count; i++) {
        const Entry *entry = draft->processes.items[i];
        if (selection.by_user)
            fill_task(probe->scanner, entry->task, SOURCE_OWNER, FILL_CHANGED);
        if (!entry->task->ended && entry->task->key.pid != getpid() &&
            !helper_is(entry->task->key.pid))
            task_list_add(&tasks, entry->task);
    }
    Map found = {0};
    if (!selection.pid_count || named->count) {
        selection.pids = named->items;
        selection.pid_count = selection.pid_count ? named->count : 0;
        selection_find_named(&selection, &tasks, &found);
    }
    PidList selected = {0};
    for (size_t i = 0; i < tasks.count; i++)
        if (map_get(&found, (uint32_t)tasks.items[i]->key.pid) &&
            selection_has_user(&selection, tasks.items[i]))
            pid_list_add(&selected, tasks.items[i]->key.pid);
    map_free(&found);
    task_list_free(&tasks);
    return selected;
}

static PidList copy_of(const PidList *list) {
    return (PidList){alloc_copy(list->items, list->count, sizeof(pid_t)), list->count, list->count};
}

/* The named processes need no scan. A thread's ID stands for its process. */
static void resolve_pids(Procfs *procfs, SamplingPlan *plan) {
    const Selection *selection = &plan->request.selection;
    const size_t count = selection->command ? 1 : selection->pid_count;
    for (size_t i = 0; i < count; i++) {
        const pid_t named = selection->command ? selection->command : selection->pids[i];
        uint64_t pid = 0;
        if (procfs_read(procfs, procfs_path(named, 0, "status").text) == 0 &&
            parse_field(buffer_text(&procfs->text), "Tgid", &pid))
            pid_list_add(&plan->processes, (pid_t)pid);
        else
            snprintf(plan->notices, sizeof plan->notices, " There is no process %d.", named);
        if (count == 1)
            plan->pid = pid && !plan->request.one_thread ? (pid_t)pid : named;
    }
}

/* A single process is named by its own PID, though the request may name one of its threads. */
static void describe_target(SamplingPlan *plan) {
    Selection selection = plan->request.selection;
    if (selection.pid_count == 1)
        selection.pids = &plan->pid;
    if (plan->request.one_thread)
        snprintf(plan->target, sizeof plan->target, "thread %d", plan->pid);
    else
        snprintf(plan->target, sizeof plan->target, "%s", selection_text(&selection).text);
}

static int open_sampler(SamplingProbe *probe, const Draft *draft, SamplingPlan plan,
                        Sampler **sampler, Error *error) {
    const Selection *selection = &plan.request.selection;
    resolve_pids(draft->procfs, &plan);
    describe_target(&plan);
    if (selection->by_user || selection->descendants ||
        (selection_is_all(selection) && plan.request.off_cpu)) {
        PidList selected = find_selected(probe, draft, *selection, &plan.processes);
        pid_list_free(&plan.processes);
        plan.processes = selected;
    }
    PidList selected = copy_of(&plan.processes);
    const int result = sampler_open(sampler, &plan, error);
    if (result == 0) {
        pid_list_free(&probe->selected);
        probe->selected = selected;
        probe->selection = *selection;
        return 0;
    }
    pid_list_free(&selected);
    if (!selection_is_all(selection) || (result != -EACCES && result != -EPERM))
        return result;
    plan.processes = (PidList){0};
    plan.request.selection = (Selection){.by_user = true, .uid = geteuid()};
    snprintf(plan.notices, sizeof plan.notices,
             " Sampling the whole machine is not permitted (pmutop --doctor says what would "
             "grant it), so only your own processes are sampled.");
    return open_sampler(probe, draft, plan, sampler, error);
}

/* NULL if it fails. */
static Sampler *start(SamplingProbe *probe, const Draft *draft) {
    const SamplingRequest *request = &draft->needs.sampling;
    const size_t spare = (size_t)count_gain(probe->pool->used, probe->pool->budget);
    /* Sampling that runs beside the counters all the time leaves them most of the descriptors. */
    const SamplingPlan plan = {*request, probe->support->scope,
                               .descriptor_limit = request->kept ? spare / 4 : spare};
    const Notes off = probe->support->off;
    Sampler *sampler = NULL;
    Error error;
    if (off && request->selection.pid_count == 1)
        error_set(&error, "cannot sample process %d: %s", *request->selection.pids,
                  notes_first(off)->meaning);
    else if (off)
        error_set(&error, "cannot sample: %s", notes_first(off)->meaning);
    else if (open_sampler(probe, draft, plan, &sampler, &error) == 0)
        return sampler;
    SampleSet *refusal = sample_set_new();
    refusal->state =
        (SamplingState){request->run, .failure = stack_table_text(&refusal->table, error.message)};
    sample_sets_add(&probe->pending, refusal);
    return NULL;
}

static void want(Probe *base, Draft *draft) {
    SamplingProbe *probe = (SamplingProbe *)base;
    const SamplingRequest *request = &draft->needs.sampling;
    if (request->run != probe->run) {
        Sampler *sampler = request->run ? start(probe, draft) : NULL;
        if (request->run && !sampler)
            return;
        if (probe->sampler) {
            sampler_close(probe->closing);
            sampler_start_closing(probe->sampler);
            probe->closing = probe->sampler;
        }
        probe->sampler = sampler;
        probe->run = request->run;
    }
    if (probe->sampler && request->finished)
        sampler_finish(probe->sampler);
}

static void end_interval(Probe *base, Draft *draft) {
    (void)base;
    sample_sets_free(&draft->snapshot.samples);
}

static void collect(Probe *base, Draft *draft) {
    SamplingProbe *probe = (SamplingProbe *)base;
    if (probe->sampler)
        sampler_take(probe->sampler, &probe->pending);
    for (size_t i = 0; i < probe->pending.count; i++)
        sample_sets_add(&draft->snapshot.samples, probe->pending.items[i]);
    probe->pending.count = 0;
    /* A process can come to be selected without inheriting events, or the record of its fork be
     * lost. */
    if (!probe->sampler || selection_is_all(&probe->selection) ||
        !(selection_follows_forks(&probe->selection) || probe->selection.by_user))
        return;
    PidList selected = find_selected(probe, draft, probe->selection, &probe->selected);
    sampler_update(probe->sampler, copy_of(&selected));
    pid_list_free(&probe->selected);
    probe->selected = selected;
}

const SampleSets *sampling_probe_peek(Probe *base) {
    SamplingProbe *probe = (SamplingProbe *)base;
    SampleSets *pending = &probe->pending;
    size_t first = pending->count;
    for (size_t size = 0; first > 0 && size < PENDING_SIZE_MAX; first--)
        size += EMPTY_SET_SIZE + pending->items[first - 1]->count +
                pending->items[first - 1]->table.stack_count;
    for (size_t i = 0; i < pending->count; i++) {
        if (i < first)
            sample_set_release(pending->items[i]);
        else
            pending->items[i - first] = pending->items[i];
    }
    pending->count -= first;
    if (probe->sampler)
        sampler_take(probe->sampler, pending);
    return pending;
}

static size_t descriptors(const Probe *base) {
    const SamplingProbe *probe = (const SamplingProbe *)base;
    return probe->sampler ? sampler_descriptors(probe->sampler) : 0;
}

static void close_probe(Probe *base, Draft *draft) {
    SamplingProbe *probe = (SamplingProbe *)base;
    sampler_close(probe->sampler);
    sampler_close(probe->closing);
    sample_sets_free(&probe->pending);
    sample_sets_free(&draft->snapshot.samples);
    pid_list_free(&probe->selected);
    free(probe);
}

Probe *sampling_probe_open(Scanner *scanner, const CounterPool *pool,
                           const CountingSupport *support) {
    static const ProbeKind kind = {.want = want,
                                   .end_interval = end_interval,
                                   .collect = collect,
                                   .descriptors = descriptors,
                                   .close = close_probe};
    SamplingProbe *probe = alloc_array(1, sizeof *probe);
    *probe = (SamplingProbe){{&kind}, scanner, pool, .support = support};
    return &probe->probe;
}
