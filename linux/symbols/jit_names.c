#include "symbols/jit_names.h"

#include "base/clock.h"

#include <string.h>

enum { COMPARED_MAX = 4096 };

/* The sampler's serial numbers count from 1, so those from here up are free for other processes. */
static const uint32_t unsampled_serials = 1U << 31;

/* Goes on from the forks that were seen to those that /proc still shows. An orphan's new parent has
 * its stack elsewhere. */
static void find_ancestry(KnownProcesses *processes, KnownProcess *process, Ancestry seen) {
    process->has_ancestry = true;
    process->ancestry = seen;
    const TargetProcess *child = &process->target;
    for (size_t i = 0; i < ANCESTORS_MAX; i++) {
        Ancestor *ancestor = &process->ancestry.items[i];
        const bool was_seen = ancestor->process.pid != 0;
        if (!was_seen && (!child->forked_by || !child->stack_start))
            return;
        if (!was_seen)
            *ancestor =
                (Ancestor){{child->forked_by, unsampled_serials | (uint32_t)child->forked_by},
                           child->started > 0 ? (uint64_t)(child->started * 1e9) : 0};
        const TargetProcess *parent = &known_processes_find(processes, ancestor->process)->target;
        if (!was_seen && parent->stack_start != child->stack_start) {
            *ancestor = (Ancestor){0};
            return;
        }
        child = parent;
    }
}

/* `process` is the one in the request, and `owner` is that or an ancestor. One that had ended
 * before it was seen is taken to have had the same user and root. */
static void refresh_if_due(KnownProcess *owner, const KnownProcess *process,
                           const SymbolRequest *request) {
    PerfMap *map = &owner->perf_map;
    const bool never_tried = !map->read && !map->notices;
    const bool due = request->urgent || clock_steady() >= map->due;
    if (!never_tried && !(request->type == REQUEST_PERF_MAP && due))
        return;
    target_process_refresh(&owner->target);
    TargetProcess target = owner->target;
    if (target.started == 0 && process->target.inner_pid == process->target.pid) {
        target.user = process->target.user;
        target.root = process->target.root;
    }
    perf_map_refresh(map, &target);
}

/* After a fork, each of the two may compile other code at the same address. Where their memory
 * cannot be compared, the ancestor must have added nothing to its map since. */
static bool is_inherited(const KnownProcess *process, const KnownProcess *owner, uint64_t forked_at,
                         const Symbol *symbol) {
    char ours[COMPARED_MAX];
    char theirs[COMPARED_MAX];
    const uint64_t length = symbol->end - symbol->start;
    const size_t size = length < COMPARED_MAX ? (size_t)length : COMPARED_MAX;
    if (target_process_read_memory(&process->target, symbol->start, ours, size) &&
        target_process_read_memory(&owner->target, symbol->start, theirs, size))
        return memcmp(ours, theirs, size) == 0;
    return target_time_written(&owner->perf_map.status) * 1e9 <= (double)forked_at;
}

const Symbol *jit_names_find(KnownProcesses *processes, const SymbolRequest *request,
                             SymbolReply *reply) {
    KnownProcess *process = known_processes_find(processes, request->process);
    if (!process->has_ancestry)
        find_ancestry(processes, process, request->ancestry);
    refresh_if_due(process, process, request);
    const Symbol *found = symbols_find(&process->perf_map.symbols, request->offset);
    reply->notices = process->perf_map.notices;
    reply->map_version = perf_map_version(&process->perf_map);
    reply->ended = process->target.live_thread == 0;
    for (size_t i = 0; i < ANCESTORS_MAX && process->ancestry.items[i].process.pid; i++) {
        const Ancestor *ancestor = &process->ancestry.items[i];
        KnownProcess *owner = known_processes_find(processes, ancestor->process);
        refresh_if_due(owner, process, request);
        const Symbol *symbol = symbols_find(&owner->perf_map.symbols, request->offset);
        if (!found && symbol && is_inherited(process, owner, ancestor->forked_at, symbol))
            found = symbol;
        reply->map_version += perf_map_version(&owner->perf_map);
        if (owner->perf_map.read)
            reply->notices &= ~(ProfileNotices)NOTICE_NO_PERF_MAP;
    }
    return found;
}
