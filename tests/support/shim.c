/* Loaded with LD_PRELOAD, this stands in for a PMU. It turns each hardware event into a real kernel
 * event that workload.c can fire an exact number of times, so that descriptors, groups, inheritance
 * and permissions are still the kernel's. Tests reach it through use_shim in helpers.bash.
 *
 * SHIM_TRACEPOINT  The id of syscalls:sys_enter_getpgid. With it and CAP_PERFMON every count in
 *                  shim_counts.h is exact. Otherwise the first four are breakpoints, of which a
 *                  thread can have only four at a time, and the others stay 0.
 * SHIM_RULES       Words of the form CONDITION[+CONDITION...]=[ACTION][/CPU]. The first rule whose
 *                  conditions all hold decides. By default a generic event counts its namesake (or
 *                  nothing), samples on cpu-clock, and a raw event is ENOENT.
 *     conditions   cycles, read-misses...  the generic event of that name
 *                  rHEX                    that raw code
 *                  hardware, raw, all      any event of a CPU's PMU; any raw one; software too
 *                  pmu:TYPE                addressed to that PMU, by type or by config's upper half
 *                  pid:TID, others         opened on that thread; on any but the caller
 *                  cpu:N                   opened on that CPU
 *                  kernel, guest           lacks exclude_kernel; lacks exclude_guest
 *                  inherit-thread          has inherit_thread
 *                  sampling, precise:N     has a period; has a precise_ip of N or more
 *                  member:N                joins a group that has N members or more
 *     actions      ENOENT, EACCES...       fail
 *                  cycles, read-misses...  count that
 *                  page-faults, cpu-clock, task-clock, nothing
 *                  /CPU                    count on that CPU only, so that running < enabled
 *     examples     write-misses=ENOENT re224=write-misses     an Intel CPU
 *                  cycles+pmu:9=ENOENT pmu:8=/0 pmu:9=/1      a hybrid one
 *                  kernel=EACCES                              perf_event_paranoid 2
 *                  inherit-thread=EINVAL                      Linux before 5.13
 *                  member:3=EINVAL                            a PMU with three counters
 *                  precise:2=EOPNOTSUPP                       no more than :p
 * SHIM_MODEL       A file with lines of the form LOOP COUNT NUMBER. Each round of that loop of the
 *                  self-test then adds the number to that count, and nothing else does.
 * SHIM_LOG         A file that gets a line for each perf_event_open, as it was asked for, and for
 *                  each failure that SHIM_FAIL caused.
 * SHIM_FAIL        CALL:N:ERRNO fails the Nth call of open, read, mmap or perf, and CALL:N+:ERRNO
 *                  every one from the Nth on.
 * SHIM_PATHS       Words of the form /PATH=/OTHER: absolute paths at or under one lead to the
 * other.
 */
#include "shim.h"
#include "shim_counts.h"

#include <errno.h>
#include <linux/hw_breakpoint.h>
#include <linux/perf_event.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/ioctl.h>
#include <sys/syscall.h>
#include <unistd.h>

#define LENGTH(array) (sizeof(array) / sizeof *(array))
#define CACHE(cache, operation, result)                                                            \
    (PERF_COUNT_HW_CACHE_##cache | PERF_COUNT_HW_CACHE_OP_##operation << 8 |                       \
     PERF_COUNT_HW_CACHE_RESULT_##result << 16)

typedef struct {
    const char *name;
    uint32_t type;
    uint32_t config;
} NamedEvent;

static const NamedEvent generic_events[] = {
    {"cycles", PERF_TYPE_HARDWARE, PERF_COUNT_HW_CPU_CYCLES},
    {"instructions", PERF_TYPE_HARDWARE, PERF_COUNT_HW_INSTRUCTIONS},
    {"reads", PERF_TYPE_HW_CACHE, CACHE(L1D, READ, ACCESS)},
    {"read-misses", PERF_TYPE_HW_CACHE, CACHE(L1D, READ, MISS)},
    {"writes", PERF_TYPE_HW_CACHE, CACHE(L1D, WRITE, ACCESS)},
    {"write-misses", PERF_TYPE_HW_CACHE, CACHE(L1D, WRITE, MISS)},
    {"branches", PERF_TYPE_HARDWARE, PERF_COUNT_HW_BRANCH_INSTRUCTIONS},
    {"branch-misses", PERF_TYPE_HARDWARE, PERF_COUNT_HW_BRANCH_MISSES},
    {"cache-refs", PERF_TYPE_HARDWARE, PERF_COUNT_HW_CACHE_REFERENCES},
    {"cache-misses", PERF_TYPE_HARDWARE, PERF_COUNT_HW_CACHE_MISSES},
    {"frontend-stalls", PERF_TYPE_HARDWARE, PERF_COUNT_HW_STALLED_CYCLES_FRONTEND},
    {"backend-stalls", PERF_TYPE_HARDWARE, PERF_COUNT_HW_STALLED_CYCLES_BACKEND},
    {"llc-read-misses", PERF_TYPE_HW_CACHE, CACHE(LL, READ, MISS)},
    {"dtlb-read-misses", PERF_TYPE_HW_CACHE, CACHE(DTLB, READ, MISS)},
};

static const NamedEvent software_events[] = {
    {"page-faults", PERF_TYPE_SOFTWARE, PERF_COUNT_SW_PAGE_FAULTS},
    {"cpu-clock", PERF_TYPE_SOFTWARE, PERF_COUNT_SW_CPU_CLOCK},
    {"task-clock", PERF_TYPE_SOFTWARE, PERF_COUNT_SW_TASK_CLOCK},
    {"nothing", PERF_TYPE_SOFTWARE, PERF_COUNT_SW_DUMMY},
};

typedef struct {
    struct perf_event_attr attributes;
    pid_t tid;
    int cpu;
    int group;
    unsigned long flags;
} Request;

typedef struct {
    char action[64];
    int cpu;
} Verdict;

/* By the leader's descriptor. */
static uint8_t group_sizes[UINT16_MAX + 1];

static bool is_generic(const struct perf_event_attr *event) {
    return event->type == PERF_TYPE_HARDWARE || event->type == PERF_TYPE_HW_CACHE;
}

static bool is_raw(const struct perf_event_attr *event) {
    return event->type == PERF_TYPE_RAW || event->type >= PERF_TYPE_MAX;
}

static uint64_t pmu_of(const struct perf_event_attr *event) {
    return is_generic(event) ? event->config >> 32 : event->type;
}

static const char *name_of(const struct perf_event_attr *event) {
    for (size_t i = 0; i < LENGTH(generic_events); i++)
        if (generic_events[i].type == event->type &&
            generic_events[i].config == (uint32_t)event->config)
            return generic_events[i].name;
    return is_raw(event) ? "raw" : is_generic(event) ? "generic" : "software";
}

static bool has_number(const char *word, const char *prefix, int base, uint64_t *number) {
    const size_t length = strlen(prefix);
    if (strncmp(word, prefix, length) != 0)
        return false;
    char *end;
    *number = strtoull(word + length, &end, base);
    return end > word + length && !*end;
}

static bool holds(const char *condition, const Request *request) {
    const struct perf_event_attr *event = &request->attributes;
    const struct {
        const char *name;
        bool holds;
    } plain[] = {
        {"all", true},
        {"hardware", is_generic(event) || is_raw(event)},
        {"raw", is_raw(event)},
        {"others", request->tid != 0 && request->tid != getpid()},
        {"kernel", !event->exclude_kernel},
        {"guest", !event->exclude_guest},
        {"inherit-thread", event->inherit_thread},
        {"sampling", event->sample_period != 0},
    };
    for (size_t i = 0; i < LENGTH(plain); i++)
        if (strcmp(condition, plain[i].name) == 0)
            return plain[i].holds;
    if (count_find(condition) >= 0)
        return strcmp(condition, name_of(event)) == 0;
    uint64_t number;
    if (has_number(condition, "r", 16, &number))
        return is_raw(event) && event->config == number;
    if (has_number(condition, "pmu:", 10, &number))
        return pmu_of(event) == number;
    if (has_number(condition, "pid:", 10, &number))
        return (uint64_t)request->tid == number;
    if (has_number(condition, "cpu:", 10, &number))
        return request->cpu == (int)number;
    if (has_number(condition, "precise:", 10, &number))
        return event->precise_ip >= number;
    if (has_number(condition, "member:", 10, &number))
        return request->group >= 0 && group_sizes[(uint16_t)request->group] >= number;
    shim_reject(condition);
}

static Verdict judge(const Request *request) {
    Verdict verdict = {.cpu = request->cpu};
    char rules[4096];
    const char *setting = getenv("SHIM_RULES");
    snprintf(rules, sizeof rules, "%s", setting ? setting : "");
    char *rest;
    for (char *rule = strtok_r(rules, " \n", &rest); rule; rule = strtok_r(NULL, " \n", &rest)) {
        char *conditions = strsep(&rule, "=");
        if (!rule)
            shim_reject(conditions);
        bool matches = true;
        while (conditions)
            matches &= holds(strsep(&conditions, "+"), request);
        if (!matches)
            continue;
        snprintf(verdict.action, sizeof verdict.action, "%s", strsep(&rule, "/"));
        if (rule && request->cpu < 0)
            verdict.cpu = (int)strtol(rule, NULL, 10);
        break;
    }
    return verdict;
}

static const char *default_action(const struct perf_event_attr *event) {
    if (is_raw(event))
        return "ENOENT";
    if (event->sample_period)
        return "cpu-clock";
    return count_find(name_of(event)) >= 0 ? name_of(event) : "nothing";
}

static int open_really(Request *request) {
    return (int)NEXT(syscall)(SYS_perf_event_open, &request->attributes, request->tid, request->cpu,
                              request->group, request->flags);
}

static int open_as(Request *request, uint32_t type, uint64_t config) {
    request->attributes.type = type;
    request->attributes.config = config;
    return open_really(request);
}

static int open_count(Request *request, int count) {
    if (getenv("SHIM_MODEL"))
        return shim_model_add(open_as(request, PERF_TYPE_SOFTWARE, PERF_COUNT_SW_DUMMY),
                              request->group, request->tid, count);
    const char *tracepoint = getenv("SHIM_TRACEPOINT");
    if (tracepoint && *tracepoint) {
        char filter[32];
        snprintf(filter, sizeof filter, "pid == %d", COUNT_FIRST_PID + count);
        const int descriptor =
            open_as(request, PERF_TYPE_TRACEPOINT, strtoull(tracepoint, NULL, 10));
        if (descriptor < 0 || ioctl(descriptor, PERF_EVENT_IOC_SET_FILTER, filter) == 0)
            return descriptor;
        close(descriptor);
    }
    /* A probe of the caller opens many events at once, and there are too few breakpoints for it. */
    if (count >= COUNT_BREAKPOINTS || request->tid == 0)
        return open_as(request, PERF_TYPE_SOFTWARE, PERF_COUNT_SW_DUMMY);
    request->attributes.bp_type = HW_BREAKPOINT_W;
    request->attributes.bp_addr = COUNT_ADDRESS + (uint64_t)count * sizeof(uint64_t);
    request->attributes.bp_len = HW_BREAKPOINT_LEN_8;
    return open_as(request, PERF_TYPE_BREAKPOINT, 0);
}

static int open_substitute(Request request) {
    struct perf_event_attr *event = &request.attributes;
    const Verdict verdict = judge(&request);
    request.cpu = verdict.cpu;
    if (!*verdict.action && !is_generic(event) && !is_raw(event))
        return open_really(&request);
    const char *action = *verdict.action ? verdict.action : default_action(event);
    event->config1 = event->config2 = 0;
    event->precise_ip = 0;
    if (count_find(action) >= 0)
        return open_count(&request, count_find(action));
    for (size_t i = 0; i < LENGTH(software_events); i++)
        if (strcmp(action, software_events[i].name) == 0)
            return open_as(&request, software_events[i].type, software_events[i].config);
    errno = shim_errno(action);
    if (!errno)
        shim_reject(action);
    return -1;
}

static int open_and_log(const Request *request) {
    const struct perf_event_attr *event = &request->attributes;
    const int descriptor = shim_fails(CALL_PERF) ? -1 : open_substitute(*request);
    if (descriptor >= 0 && request->group < 0)
        group_sizes[(uint16_t)descriptor] = 1;
    else if (descriptor >= 0)
        group_sizes[(uint16_t)request->group]++;
    shim_log("open %s tid=%d cpu=%d group=%d type=%u config=0x%llx inherit=%d inherit_thread=%d "
             "exclude_user=%d exclude_kernel=%d pinned=%d precise=%d period=%llu result=%d\n",
             name_of(event), request->tid, request->cpu, request->group, event->type, event->config,
             event->inherit, event->inherit_thread, event->exclude_user, event->exclude_kernel,
             event->pinned, event->precise_ip, event->sample_period,
             descriptor < 0 ? -errno : descriptor);
    return descriptor;
}

/* It passes on six arguments whatever the caller gave, as libc's own does. */
long syscall(long number, ...) {
    va_list list;
    va_start(list, number);
    const void *first = va_arg(list, const void *);
    long rest[5];
    for (size_t i = 0; i < LENGTH(rest); i++)
        rest[i] = va_arg(list, long);
    va_end(list);
    if (number != SYS_perf_event_open)
        return NEXT(syscall)(number, first, rest[0], rest[1], rest[2], rest[3], rest[4]);
    return open_and_log(&(Request){*(const struct perf_event_attr *)first, (pid_t)rest[0],
                                   (int)rest[1], (int)rest[2], (unsigned long)rest[3]});
}

/* A command that pmutop starts runs without the shim. A wrapper such as valgrind passes it on. */
__attribute__((constructor)) static void stay_in_this_program(void) {
    if (strcmp(program_invocation_short_name, "pmutop") == 0)
        unsetenv("LD_PRELOAD");
}
