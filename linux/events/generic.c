#include "events/generic.h"

#include "base/alloc.h"
#include "platform/events.h"

#include <linux/perf_event.h>
#include <stdio.h>
#include <string.h>
#include <strings.h>

/* Linux 5.13's PERF_COUNT_SW_CGROUP_SWITCHES, which older headers lack. */
enum { CGROUP_SWITCHES = 11, SPELLINGS_MAX = 5 };

typedef struct {
    const char *name, *alias;
    uint32_t type, config;
    const char *meaning;
} NamedEvent;

#define HARDWARE(event) PERF_TYPE_HARDWARE, PERF_COUNT_HW_##event
#define SOFTWARE(event) PERF_TYPE_SOFTWARE, PERF_COUNT_SW_##event

static const NamedEvent named_events[] = {
    {"cycles", "cpu-cycles", HARDWARE(CPU_CYCLES), "core clock cycles"},
    {"instructions", NULL, HARDWARE(INSTRUCTIONS), "instructions retired"},
    {"cache-references", NULL, HARDWARE(CACHE_REFERENCES),
     "cache accesses: last level on Intel, L2 on AMD, L1D on Arm"},
    {"cache-misses", NULL, HARDWARE(CACHE_MISSES),
     "cache misses: last level on Intel, L2 on AMD, L1D on Arm"},
    {"branches", "branch-instructions", HARDWARE(BRANCH_INSTRUCTIONS), "branch instructions"},
    {"branch-misses", NULL, HARDWARE(BRANCH_MISSES), "mispredicted branches"},
    {"bus-cycles", NULL, HARDWARE(BUS_CYCLES), "bus clock cycles"},
    {"stalled-cycles-frontend", "idle-cycles-frontend", HARDWARE(STALLED_CYCLES_FRONTEND),
     "cycles stalled for want of instructions"},
    {"stalled-cycles-backend", "idle-cycles-backend", HARDWARE(STALLED_CYCLES_BACKEND),
     "cycles stalled for want of data or units"},
    {"ref-cycles", NULL, HARDWARE(REF_CPU_CYCLES), "cycles at the nominal frequency"},
    {"cpu-clock", NULL, SOFTWARE(CPU_CLOCK), "nanoseconds on a CPU by its timer, in any mode"},
    {"task-clock", NULL, SOFTWARE(TASK_CLOCK), "nanoseconds on a CPU, in any mode"},
    {"page-faults", "faults", SOFTWARE(PAGE_FAULTS), "page faults"},
    {"minor-faults", NULL, SOFTWARE(PAGE_FAULTS_MIN), "page faults served from memory"},
    {"major-faults", NULL, SOFTWARE(PAGE_FAULTS_MAJ), "page faults that waited for I/O"},
    {"context-switches", "cs", SOFTWARE(CONTEXT_SWITCHES), "times that a thread left its CPU"},
    {"cpu-migrations", "migrations", SOFTWARE(CPU_MIGRATIONS), "moves to another CPU"},
    {"cgroup-switches", NULL, PERF_TYPE_SOFTWARE, CGROUP_SWITCHES,
     "context switches to a task of another cgroup"},
    {"alignment-faults", NULL, SOFTWARE(ALIGNMENT_FAULTS), "unaligned accesses the kernel mended"},
    {"emulation-faults", NULL, SOFTWARE(EMULATION_FAULTS), "instructions the kernel emulated"},
    {"dummy", NULL, SOFTWARE(DUMMY), "nothing: it stays at 0"},
};

/* One part of a cache event's name. Its index in its table is the kernel's number for it. */
typedef struct {
    const char *spellings[SPELLINGS_MAX];
    const char *meaning;
} CacheWord;

static const CacheWord caches[] = {
    {{"L1-dcache", "l1-d", "l1d", "L1-data"}, "L1 data cache"},
    {{"L1-icache", "l1-i", "l1i", "L1-instruction"}, "L1 instruction cache"},
    {{"LLC", "L2"}, "last-level cache"},
    {{"dTLB", "d-tlb", "Data-TLB"}, "data TLB"},
    {{"iTLB", "i-tlb", "Instruction-TLB"}, "instruction TLB"},
    {{"branch", "bpu", "btb", "bpc"}, "branch predictor"},
    {{"node"}, "local memory"},
};

static const CacheWord operations[] = {
    {{"load", "loads", "read"}, "read"},
    {{"store", "stores", "write"}, "write"},
    {{"prefetch", "prefetches", "speculative-read", "speculative-load"}, "prefetch"},
};

static const CacheWord results[] = {
    {{"refs", "Reference", "ops", "access"}, "accesses"},
    {{"misses", "miss"}, "misses"},
};

/* Takes a word and the dash after it off the front of `name`. */
static bool take_word(const char **name, const CacheWord *words, size_t count, size_t *index) {
    for (size_t i = 0; i < count; i++) {
        for (const char *const *spelling = words[i].spellings; *spelling; spelling++) {
            const size_t length = strlen(*spelling);
            if (strncasecmp(*name, *spelling, length) != 0)
                continue;
            const char *rest = *name + length;
            if (*rest == '\0' || (*rest == '-' && rest[1])) {
                *name = rest + (*rest == '-');
                *index = i;
                return true;
            }
        }
    }
    return false;
}

static bool cache_has(size_t cache, size_t operation) {
    if (cache == PERF_COUNT_HW_CACHE_ITLB || cache == PERF_COUNT_HW_CACHE_BPU)
        return operation == PERF_COUNT_HW_CACHE_OP_READ;
    return cache != PERF_COUNT_HW_CACHE_L1I || operation != PERF_COUNT_HW_CACHE_OP_WRITE;
}

static GenericEvent cache_event(size_t cache, size_t operation, size_t result) {
    GenericEvent event = {
        .code = {PERF_TYPE_HW_CACHE, cache | operation << 8 | result << 16, 0, 0}};
    snprintf(event.meaning, sizeof event.meaning, "%s %s %s", caches[cache].meaning,
             operations[operation].meaning, results[result].meaning);
    return event;
}

/* As in perf, the operation and the result may come in either order or be left out. */
static bool find_cache_event(const char *name, GenericEvent *found) {
    size_t cache = 0;
    size_t operation = PERF_COUNT_HW_CACHE_OP_READ;
    size_t result = PERF_COUNT_HW_CACHE_RESULT_ACCESS;
    if (!take_word(&name, caches, LENGTH(caches), &cache))
        return false;
    const bool operation_first = take_word(&name, operations, LENGTH(operations), &operation);
    take_word(&name, results, LENGTH(results), &result);
    if (!operation_first)
        take_word(&name, operations, LENGTH(operations), &operation);
    *found = cache_event(cache, operation, result);
    return *name == '\0' && cache_has(cache, operation);
}

bool generic_find(const char *name, GenericEvent *found) {
    for (const NamedEvent *named = named_events; named < named_events + LENGTH(named_events);
         named++) {
        if (strcasecmp(name, named->name) == 0 ||
            (named->alias && strcasecmp(name, named->alias) == 0)) {
            found->code = (EventCode){.type = named->type, .config = named->config};
            snprintf(found->meaning, sizeof found->meaning, "%s", named->meaning);
            return true;
        }
    }
    return find_cache_event(name, found);
}

static void list_cache(size_t cache, EventVisitor *visit, void *context) {
    for (size_t operation = 0; operation < LENGTH(operations); operation++) {
        for (size_t miss = 0; miss < LENGTH(results) && cache_has(cache, operation); miss++) {
            char name[64];
            snprintf(name, sizeof name, "%s-%s%s", caches[cache].spellings[0],
                     operations[operation].spellings[miss ? 0 : 1], miss ? "-misses" : "");
            const GenericEvent event = cache_event(cache, operation, miss);
            visit(context, &(EventListing){name, "cache", event.meaning});
        }
    }
}

void generic_list(bool aliases, EventVisitor *visit, void *context) {
    for (const NamedEvent *named = named_events; named < named_events + LENGTH(named_events);
         named++) {
        const char *source = named->type == PERF_TYPE_HARDWARE ? "hardware" : "software";
        visit(context, &(EventListing){named->name, source, named->meaning});
        if (aliases && named->alias)
            visit(context, &(EventListing){named->alias, source, named->meaning});
    }
    for (size_t cache = 0; cache < LENGTH(caches); cache++)
        list_cache(cache, visit, context);
}

bool event_takes_counter(const Event *event) {
    return event->codes[0].type != PERF_TYPE_SOFTWARE &&
           event->codes[0].type != PERF_TYPE_TRACEPOINT;
}

bool generic_is_clock(EventCode code) {
    return code.type == PERF_TYPE_SOFTWARE &&
           (code.config == PERF_COUNT_SW_CPU_CLOCK || code.config == PERF_COUNT_SW_TASK_CLOCK);
}

bool generic_needs_kernel(EventCode code) {
    if (code.type != PERF_TYPE_SOFTWARE)
        return code.type == PERF_TYPE_TRACEPOINT;
    return code.config == PERF_COUNT_SW_CONTEXT_SWITCHES ||
           code.config == PERF_COUNT_SW_CPU_MIGRATIONS || code.config == CGROUP_SWITCHES;
}
