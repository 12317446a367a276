#include "endings/ending_probe.h"

#include "base/alloc.h"
#include "bpf/module.h"
#include "endings/ending_maps.h"
#include "endings/exit_status.h"
#include "endings/oom_kills.h"
#include "model/ending.h"

#include <errno.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/syscall.h>
#include <unistd.h>

/* A process can take this many refreshes from its exit, or from an OOM kill, to being seen to end.
 */
enum { KEPT_REFRESHES = 8 };
enum { PIDFDS_MAX = 512 };

static const _Alignas(8) unsigned char object[] = {
#include "linux/endings/endings.bpf.inc"
};

/* What the kernel has reported of a process's end. */
typedef struct {
    EndingEvent event;
    uint64_t refresh; /* In which it was read. */
    double at;        /* From the connector: when, on the steady clock. */
    bool has_leader;  /* From the connector: the main thread's exit is among those reported. */
} ReportedEnding;

typedef struct {
    TaskKey key;
    int descriptor;
} Pidfd;

typedef struct {
    Probe probe;
    Draft *draft;
    bool active;
    BpfModule *module; /* Or NULL, and then the next three apply. */
    int connector;     /* Or a negative errno value. */
    bool has_pidfds;
    Pidfd pidfds[PIDFDS_MAX];
    size_t pidfd_count;
    Map reported; /* By exit_record_slot(). The connector gives no start time, so that is 0. */

    OomKills oom;
    uint64_t unexplained; /* OOM kills whose victim is not known. */
    uint64_t killed_in;   /* The refresh that counted the last kill. */
    bool has_flagged;     /* Some task has `oom_killed` set. */
} EndingProbe;

static ReportedEnding *add_reported(EndingProbe *probe, TaskKey key) {
    ReportedEnding *ending = map_get(&probe->reported, exit_record_slot(key));
    if (!ending)
        map_put(&probe->reported, exit_record_slot(key), ending = alloc_array(1, sizeof *ending));
    ending->refresh = probe->draft->snapshot.refreshes;
    return ending;
}

static void forget_old_reports(EndingProbe *probe) {
    Map kept = {0};
    for (size_t i = 0; i < probe->reported.capacity; i++) {
        const MapSlot *slot = &probe->reported.slots[i];
        const ReportedEnding *ending = slot->value;
        if (ending && probe->draft->snapshot.refreshes - ending->refresh < KEPT_REFRESHES)
            map_put(&kept, slot->key, slot->value);
        else
            free(slot->value);
    }
    map_free(&probe->reported);
    probe->reported = kept;
}

static void name_victim(EndingProbe *probe, const char *comm, pid_t pid) {
    Snapshot *snapshot = &probe->draft->snapshot;
    snprintf(snapshot->oom_victim, sizeof snapshot->oom_victim, "%.15s (%d)", comm, pid);
    probe->unexplained -= probe->unexplained > 0;
}

/* The kernel also marks a process that was already dying when it ran out of memory. */
static bool is_oom_kill(const EndingEvent *event) {
    return event->oom_victim && event->status == SIGKILL && event->sender.pid == 0;
}

static void read_module(EndingProbe *probe) {
    const uint64_t tick = system_nanoseconds(&probe->draft->snapshot.system, 1);
    const BpfBatch batch = bpf_module_drain(probe->module, 0, 0);
    for (size_t i = 0; i < batch.count; i++) {
        const EndingKey *key = (const EndingKey *)batch.keys + i;
        const EndingEvent *event = (const EndingEvent *)batch.values + i;
        add_reported(probe, (TaskKey){(int32_t)key->pid, key->started / tick})->event = *event;
        if (is_oom_kill(event) && probe->unexplained > 0 &&
            !procfs_hides_others(probe->draft->procfs))
            name_victim(probe, event->comm, (pid_t)key->pid);
    }
}

/* Threads that end by themselves report 0, before or after those that end with the process. */
static void read_connector(EndingProbe *probe) {
    bool lost = false;
    ThreadExit thread;
    for (int result; (result = exit_connector_next(probe->connector, &thread)) != 0;) {
        lost |= result < 0;
        if (result < 0)
            continue;
        ReportedEnding *ending = add_reported(probe, (TaskKey){.pid = thread.pid});
        if (ending->has_leader && thread.tid == thread.pid)
            continue; /* A later process has had the PID. */
        ending->has_leader |= thread.tid == thread.pid;
        ending->event.status = thread.status ? thread.status : ending->event.status;
        ending->at = thread.at;
    }
    /* After a loss, a status of 0 may be only that of a thread which ended early. */
    for (size_t i = 0; lost && i < probe->reported.capacity; i++) {
        ReportedEnding *ending = probe->reported.slots[i].value;
        if (ending && ending->event.status == 0)
            ending->at = 0;
    }
}

static Pidfd *find_pidfd(EndingProbe *probe, TaskKey key) {
    for (size_t i = 0; i < probe->pidfd_count; i++)
        if (task_key_equal(probe->pidfds[i].key, key))
            return &probe->pidfds[i];
    return NULL;
}

static void open_pidfd(EndingProbe *probe, const Task *task) {
    if (!probe->has_pidfds || probe->pidfd_count == PIDFDS_MAX || task->kernel ||
        find_pidfd(probe, task->key))
        return;
    const int descriptor = (int)syscall(SYS_pidfd_open, task->key.pid, 0);
    if (descriptor >= 0)
        probe->pidfds[probe->pidfd_count++] = (Pidfd){task->key, descriptor};
}

static void close_pidfd(EndingProbe *probe, Pidfd *pidfd) {
    close(pidfd->descriptor);
    *pidfd = probe->pidfds[--probe->pidfd_count];
}

/* Returns 0 or a negative errno value. */
static int find_ending(EndingProbe *probe, const Task *task, EndingEvent *event) {
    const Snapshot *snapshot = &probe->draft->snapshot;
    const ReportedEnding *reported =
        map_get(&probe->reported,
                exit_record_slot(probe->module ? task->key : (TaskKey){task->key.pid, 0}));
    if (reported && probe->module) {
        *event = reported->event;
        return 0;
    }
    *event = (EndingEvent){0};
    const int result =
        task->ended ? -ESRCH
                    : exit_status_of_zombie(probe->draft->procfs, task->key.pid, &event->status);
    const Pidfd *pidfd = find_pidfd(probe, task->key);
    if (result == 0 || (pidfd && exit_status_of_pidfd(pidfd->descriptor, &event->status)))
        return 0;
    if (!reported || !reported->has_leader ||
        reported->at < snapshot->now - snapshot_age_of(snapshot, task))
        return probe->connector == -EPERM ? -EACCES : result;
    *event = reported->event;
    return 0;
}

static void set_ending(Entry *entry, const char *text) {
    Task *task = entry_edit(entry);
    shared_text_assign(&task_edit_extras(task)->ending, text);
    task->known |= SOURCE_EXIT;
    task->denied &= ~(Sources)SOURCE_EXIT;
    task->absent &= ~(Sources)SOURCE_EXIT;
}

static void set_oom_kill(EndingProbe *probe, Entry *entry) {
    set_ending(entry, ENDING_OOM_KILL);
    entry_edit(entry)->oom_killed = probe->has_flagged = true;
}

/* Returns whether it was a SIGKILL that may have been the OOM killer's. */
static bool describe_ending(EndingProbe *probe, Entry *entry) {
    EndingEvent event;
    const int result = find_ending(probe, entry->task, &event);
    if (result != 0) {
        if ((entry->task->denied | entry->task->absent) & SOURCE_EXIT)
            return false;
        Task *task = entry_edit(entry);
        if (result == -EACCES)
            task->denied |= SOURCE_EXIT;
        else
            task->absent |= SOURCE_EXIT;
        return false;
    }
    if (is_oom_kill(&event)) {
        set_oom_kill(probe, entry);
        return false;
    }
    set_ending(entry, ending_describe(event.status).text);
    if (event.sender.pid && !procfs_hides_others(probe->draft->procfs)) {
        char *sender = alloc_format("%.15s (%u)", event.sender.comm, event.sender.pid);
        shared_text_assign(&task_edit_extras(entry_edit(entry))->ending_sender, sender);
        free(sender);
    }
    return event.status == SIGKILL && !event.sender.pid;
}

/* If no more processes got SIGKILL than the OOM killer has killed, they are taken as its victims.
 */
static void infer_victims(EndingProbe *probe, const EntryList *suspects) {
    if (suspects->count > probe->unexplained)
        return;
    for (size_t i = 0; i < suspects->count; i++) {
        Entry *entry = suspects->items[i];
        set_oom_kill(probe, entry);
        task_edit_extras(entry_edit(entry))->ending_inferred = true;
        name_victim(probe, entry->task->comm, entry->task->key.pid);
    }
}

static void describe_endings(EndingProbe *probe) {
    const EntryList *processes = &probe->draft->processes;
    EntryList suspects = {0};
    for (size_t i = 0; i < processes->count; i++) {
        Entry *entry = entry_list_walk(processes, i);
        const Task *task = entry->task;
        if (!task_has_exited(task)) {
            if (entry->watched)
                open_pidfd(probe, task);
            continue;
        }
        if (!(task->known & SOURCE_EXIT) && describe_ending(probe, entry))
            entry_list_add(&suspects, entry);
        Pidfd *pidfd = entry->task->ended ? find_pidfd(probe, entry->task->key) : NULL;
        if (pidfd)
            close_pidfd(probe, pidfd);
    }
    infer_victims(probe, &suspects);
    free(suspects.items);
}

static void take_logged_victim(void *context, const OomVictim *victim) {
    EndingProbe *probe = context;
    const EntryList *processes = &probe->draft->processes;
    for (size_t i = 0; i < processes->count; i++) {
        const Task *task = processes->items[i]->task;
        if (task->key.pid == victim->pid && !(task->known & SOURCE_EXIT) &&
            (task->ran || !task->ended))
            set_oom_kill(probe, processes->items[i]);
    }
    name_victim(probe, victim->comm, victim->pid);
}

static void count_oom_kills(EndingProbe *probe) {
    Snapshot *snapshot = &probe->draft->snapshot;
    const uint64_t kills = oom_kills_count(&probe->oom, probe->draft->procfs);
    snapshot->oom_kills = (double)kills;
    probe->killed_in = kills > 0 ? snapshot->refreshes : probe->killed_in;
    probe->unexplained =
        snapshot->refreshes - probe->killed_in < KEPT_REFRESHES ? probe->unexplained + kills : 0;
    /* The log has the PIDs of the first namespace, and of all users. */
    if (kills > 0 && !probe->module && !snapshot->contained &&
        !procfs_hides_others(probe->draft->procfs))
        oom_kills_read_log(&probe->oom, kills, take_logged_victim, probe);
}

static void collect(Probe *base, Draft *draft) {
    EndingProbe *probe = (EndingProbe *)base;
    for (size_t i = 0; probe->has_flagged && i < draft->processes.count; i++)
        if (draft->processes.items[i]->task->oom_killed)
            entry_edit(draft->processes.items[i])->oom_killed = false;
    probe->has_flagged = false;
    draft->snapshot.oom_kills = 0;
    *draft->snapshot.oom_victim = '\0';
    /* The screen announces a kill whatever its columns are. */
    if (!draft->snapshot.offline && (probe->active || draft->needs.responsive))
        count_oom_kills(probe);
    if (!probe->active)
        return;
    forget_old_reports(probe);
    if (probe->module)
        read_module(probe);
    else if (probe->connector >= 0)
        read_connector(probe);
    describe_endings(probe);
}

static void stop(EndingProbe *probe) {
    if (probe->module)
        bpf_module_close(probe->module);
    if (probe->connector >= 0)
        close(probe->connector);
    while (probe->pidfd_count > 0)
        close_pidfd(probe, probe->pidfds);
    map_free_values(&probe->reported);
    probe->module = NULL;
    probe->connector = -ENOSYS;
    probe->active = probe->has_pidfds = false;
}

static void start(EndingProbe *probe) {
    static const BpfMapSpec maps[] = {{.name = "endings"}};
    static const char *const tracepoints[] = {"pmutop_signal", "pmutop_ending"};
    static const BpfModuleSpec spec = {object,       sizeof object, maps,
                                       LENGTH(maps), tracepoints,   LENGTH(tracepoints)};
    Error ignored;
    probe->active = true;
    probe->module = bpf_module_open(&spec, &ignored);
    if (!probe->module && !probe->draft->snapshot.contained)
        probe->connector = exit_connector_open();
    probe->has_pidfds = !probe->module && exit_status_has_pidfd();
    describe_endings(probe);
}

static void want(Probe *base, Draft *draft) {
    EndingProbe *probe = (EndingProbe *)base;
    const bool needed = draft->needs.wants.sources & SOURCE_EXIT && !draft->snapshot.offline;
    probe->draft = draft;
    if (needed && !probe->active)
        start(probe);
    else if (!needed && probe->active)
        stop(probe);
    if (draft->needs.responsive && !draft->snapshot.offline && !probe->oom.has_count)
        oom_kills_count(&probe->oom, draft->procfs);
}

static size_t descriptors(const Probe *base) {
    enum { OF_MODULE = 8 };
    const EndingProbe *probe = (const EndingProbe *)base;
    return probe->has_pidfds ? PIDFDS_MAX + 1 : probe->active ? OF_MODULE : 0;
}

static void close_probe(Probe *base, Draft *draft) {
    (void)draft;
    stop((EndingProbe *)base);
    free(base);
}

Probe *ending_probe_open(void) {
    static const ProbeKind kind = {
        .want = want, .collect = collect, .descriptors = descriptors, .close = close_probe};
    EndingProbe *probe = alloc_array(1, sizeof *probe);
    probe->probe.kind = &kind;
    probe->connector = -ENOSYS;
    return &probe->probe;
}
