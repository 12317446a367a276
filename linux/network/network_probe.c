#include "network/network_probe.h"

#include "base/alloc.h"
#include "bpf/module.h"
#include "network/network_maps.h"
#include "process/capabilities.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/syscall.h>
#include <sys/utsname.h>
#include <unistd.h>

enum { MAP_TOTALS, MAP_STATE };
enum { ALIVE_CHECK_RATE = 4 }; /* A thread with no traffic is looked for in every Nth refresh. */

static const _Alignas(8) unsigned char object[] = {
#include "linux/network/network.bpf.inc"
};

typedef struct ThreadTraffic ThreadTraffic;

struct ThreadTraffic {
    NetworkKey key;
    NetworkTotals now, charged; /* The kernel's totals, and what tasks have been given of them. */
    ThreadTraffic *next;        /* Of the same process, among those with something to charge. */
    bool gone;                  /* The thread had ended before `now` was read. */
};

typedef struct {
    Probe probe;
    bool active;
    bool has_interval; /* The program has run since the last refresh, or before. */
    BpfModule *module; /* Or NULL, and then `refusal` says why. */
    Notes refusal;
    uint64_t losses;
    Map threads;
    Map uncharged; /* By exit_record_slot(): the first of a process's threads that has traffic. */
} NetworkProbe;

static uint64_t slot_of(const NetworkKey *key) {
    return key->started + ((uint64_t)key->tid << 42);
}

static bool has_ended(const NetworkKey *key) {
    return syscall(SYS_tgkill, key->pid, key->tid, 0) != 0 && errno == ESRCH;
}

/* Traffic that finds no entry waits for one, since the process may have started after the scan. */
static void read_totals(NetworkProbe *probe, const Snapshot *snapshot) {
    const uint64_t tick = system_nanoseconds(&snapshot->system, 1);
    const BpfBatch batch = bpf_module_read(probe->module, MAP_TOTALS);
    map_clear(&probe->uncharged);
    for (size_t i = 0; i < batch.count; i++) {
        const NetworkKey *key = (const NetworkKey *)batch.keys + i;
        ThreadTraffic *thread = map_get(&probe->threads, slot_of(key));
        if (!thread)
            map_put(&probe->threads, slot_of(key), thread = alloc_array(1, sizeof *thread));
        const NetworkTotals *now = (const NetworkTotals *)batch.values + i;
        const bool quiet = now->received == thread->now.received && now->sent == thread->now.sent &&
                           now->splices == thread->now.splices;
        thread->key = *key;
        thread->now = *now;
        if (thread->gone && quiet) {
            bpf_module_update(probe->module, MAP_TOTALS, key, NULL);
            map_remove(&probe->threads, slot_of(key));
            free(thread);
            continue;
        }
        if (quiet && (key->tid + snapshot->refreshes) % ALIVE_CHECK_RATE == 0)
            thread->gone = has_ended(key);
        const uint64_t process =
            exit_record_slot((TaskKey){(int32_t)key->pid, key->started / tick});
        thread->next = map_get(&probe->uncharged, process);
        map_put(&probe->uncharged, process, thread);
    }
}

static void charge(Entry *entry, NetworkTotals gain, Notes notes) {
    const bool counts = !(notes & NOTES_MISSING);
    entry_add_interval(entry, ACTIVITY_NET_IN, counts ? (double)gain.received : 0,
                       notes_merge(notes, gain.splices ? NOTE_PARTIAL : 0), false);
    entry_add_interval(entry, ACTIVITY_NET_OUT, counts ? (double)gain.sent : 0, notes, false);
}

/* What the thread `tid`, or for 0 the whole process, has not been charged yet. */
static NetworkTotals gain_of(const ThreadTraffic *thread, int32_t tid) {
    NetworkTotals gain = {0};
    for (; thread; thread = thread->next) {
        if (tid && thread->key.tid != (uint32_t)tid)
            continue;
        gain.received += thread->now.received - thread->charged.received;
        gain.sent += thread->now.sent - thread->charged.sent;
        gain.splices += thread->now.splices - thread->charged.splices;
    }
    return gain;
}

/* `doubt` is for the tasks that ran. */
static void charge_all(NetworkProbe *probe, const Draft *draft, Notes notes, Notes doubt) {
    for (size_t i = 0; i < draft->processes.count; i++) {
        Entry *process = entry_list_walk(&draft->processes, i);
        ThreadTraffic *traffic = map_get(&probe->uncharged, exit_record_slot(process->task->key));
        const Notes own = notes_merge(notes, process->task->ran ? doubt : 0);
        if (process->watched || process->task->usage.summed)
            charge(process, gain_of(traffic, 0), own);
        const EntryList threads = entry_threads(process);
        for (size_t j = 0; j < threads.count; j++)
            charge(threads.items[j], gain_of(traffic, threads.items[j]->task->key.pid), own);
        for (; traffic; traffic = traffic->next)
            traffic->charged = traffic->now;
    }
}

static void collect(Probe *base, Draft *draft) {
    NetworkProbe *probe = (NetworkProbe *)base;
    if (!probe->active)
        return;
    if (!probe->module) {
        charge_all(probe, draft, probe->refusal, 0);
        return;
    }
    read_totals(probe, &draft->snapshot);
    const NetworkState *state = bpf_module_memory(probe->module, MAP_STATE);
    const uint64_t losses = state->lost + bpf_module_skipped_runs(probe->module);
    charge_all(probe, draft, probe->has_interval ? 0 : NOTE_PENDING,
               losses != probe->losses ? NOTE_PARTIAL : 0);
    probe->losses = losses;
    probe->has_interval = true;
}

/* The tracepoints came with Linux 6.3, but until 6.5 sendfile() went round them. */
static bool check_kernel(Error *error) {
    struct utsname system;
    uname(&system);
    return !parse_release_is_before(system.release, 6, 5) ||
           error_set(error, "this kernel lacks the socket tracepoints; boot Linux 6.5 or later");
}

static void start(NetworkProbe *probe, Draft *draft) {
    static const BpfMapSpec maps[] = {
        [MAP_TOTALS] = {.name = "network_totals"}, [MAP_STATE] = {.name = "network_state"}};
    static const char *const tracepoints[] = {"pmutop_send", "pmutop_receive", "pmutop_splice"};
    static const BpfModuleSpec spec = {object,       sizeof object, maps,
                                       LENGTH(maps), tracepoints,   LENGTH(tracepoints)};
    Snapshot *snapshot = &draft->snapshot;
    Error error;
    probe->active = true;
    if (snapshot->offline) {
        probe->refusal = NOTE_OFFLINE;
        return;
    }
    const bool supported = check_kernel(&error);
    probe->module = supported ? bpf_module_open(&spec, &error) : NULL;
    if (probe->module) {
        ((NetworkState *)bpf_module_memory(probe->module, MAP_STATE))->splice_call = SYS_splice;
        return;
    }
    probe->refusal = supported && !capabilities_allow_bpf() ? NOTE_DENIED : NOTE_UNSUPPORTED;
    snprintf(snapshot->network_obstacle, sizeof snapshot->network_obstacle, "%.*s",
             (int)sizeof snapshot->network_obstacle - 1, error.message);
    charge_all(probe, draft, probe->refusal, 0);
}

static void stop(NetworkProbe *probe) {
    if (probe->module)
        bpf_module_close(probe->module);
    map_free_values(&probe->threads);
    map_free(&probe->uncharged);
    *probe = (NetworkProbe){.probe = probe->probe};
}

static void want(Probe *base, Draft *draft) {
    NetworkProbe *probe = (NetworkProbe *)base;
    const bool needed = draft->needs.wants.sources & SOURCE_NETWORK;
    if (needed && !probe->active) {
        start(probe, draft);
    } else if (!needed && probe->active) {
        stop(probe);
        *draft->snapshot.network_obstacle = '\0';
        charge_all(probe, draft, NOTE_PENDING, 0);
    }
}

static size_t descriptors(const Probe *base) {
    enum { OF_MODULE = 9 }; /* The maps, the programs and their links, and the types. */
    return ((const NetworkProbe *)base)->module ? OF_MODULE : 0;
}

static void close_probe(Probe *base, Draft *draft) {
    (void)draft;
    stop((NetworkProbe *)base);
    free(base);
}

Probe *network_probe_open(void) {
    static const ProbeKind kind = {
        .want = want, .collect = collect, .descriptors = descriptors, .close = close_probe};
    NetworkProbe *probe = alloc_array(1, sizeof *probe);
    probe->probe.kind = &kind;
    return &probe->probe;
}
