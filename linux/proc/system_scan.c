#include "proc/system_scan.h"

#include "base/alloc.h"
#include "base/clock.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

static void compute_shares(Cpu *cpu, const Cpu *before) {
    double total = 0;
    for (size_t kind = 0; kind < TIME_KIND_COUNT; kind++) {
        cpu->shares[kind] = (double)count_gain(before->ticks[kind], cpu->ticks[kind]);
        total += cpu->shares[kind];
    }
    for (size_t kind = 0; kind < TIME_KIND_COUNT; kind++)
        cpu->shares[kind] = total > 0 ? cpu->shares[kind] / total : before->shares[kind];
    const double iowait = (double)count_gain(before->iowait_ticks, cpu->iowait_ticks);
    cpu->iowait_share =
        total > 0 ? fmin(iowait / total, cpu->shares[TIME_IDLE]) : before->iowait_share;
}

static uint64_t task_ticks(const Cpu *cpu) {
    return cpu->ticks[TIME_USER] + cpu->ticks[TIME_NICE] + cpu->ticks[TIME_SYSTEM];
}

static void take_cpus(SystemScan *scan, System *system) {
    KernelStat *stat = &scan->stat;
    size_t old = 0;
    for (size_t i = 0; i < stat->cpu_count; i++) {
        Cpu *cpu = &stat->cpus[i];
        while (old < system->cpus.count && system->cpus.items[old].number < cpu->number)
            old++;
        if (old < system->cpus.count && system->cpus.items[old].number == cpu->number)
            compute_shares(cpu, &system->cpus.items[old]);
    }
    if (scan->primed) {
        compute_shares(&stat->all, &system->all_cpus);
        system->busy_seconds =
            (double)count_gain(task_ticks(&system->all_cpus), task_ticks(&stat->all)) *
            system->tick_seconds;
    }
    RESERVE(scan->cpus, scan->cpu_capacity, stat->cpu_count);
    for (size_t i = 0; i < stat->cpu_count; i++)
        scan->cpus[i] = stat->cpus[i];
    system->cpus = (CpuList){scan->cpus, stat->cpu_count};
    system->all_cpus = stat->all;
    system->boot_time = (double)stat->boot_time;
    system->running = (uint32_t)stat->running;
}

static void read_decimals(Procfs *procfs, const char *path, double *numbers, size_t count) {
    if (procfs_read_short(procfs, path, NULL) != 0 || !strchr(procfs->text.data, '\n'))
        return;
    char *next = procfs->text.data;
    for (size_t i = 0; i < count; i++) {
        const double number = strtod(next, &next);
        numbers[i] = number >= 0 && number < 1e12 ? number : 0;
    }
}

/* lxcfs counts `uptime` and `btime` from the container's start, and leaves start times alone. */
static void take_boot_clock(const Procfs *procfs, System *system) {
    static const double rounding = 1.5; /* `btime` is in whole seconds. */
    system->boot_clock = procfs->copy ? system->uptime : clock_boot();
    const double boot_time = clock_calendar() - system->boot_clock;
    if (!procfs->copy && fabs(boot_time - system->boot_time) > rounding)
        system->boot_time = round(boot_time);
}

static void read_pressure(SystemScan *scan, Procfs *procfs, System *system) {
    static const char *const paths[PRESSURE_COUNT] = {"pressure/cpu", "pressure/memory",
                                                      "pressure/io"};
    if (!(system->machine.facets & FACET_PRESSURE)) {
        system->pressure_notes = NOTE_PENDING;
        scan->stalls_at = 0;
        return;
    }
    const double now = clock_steady();
    const double seconds = scan->stalls_at > 0 ? now - scan->stalls_at : 0;
    system->pressure_notes = seconds > 0 ? 0 : NOTE_PENDING;
    scan->stalls_at = now;
    for (size_t i = 0; i < PRESSURE_COUNT && scan->stalls_at > 0; i++) {
        const char *some = procfs_read_short(procfs, paths[i], NULL) == 0 ? procfs->text.data : "";
        const uint64_t before = scan->stalls[i];
        if (!parse_pressure(some, &scan->stalls[i])) {
            system->pressure_notes = NOTE_UNSUPPORTED;
            scan->stalls_at = 0;
        }
        const double stalled = (double)count_gain(before, scan->stalls[i]) / 1e6;
        system->pressure[i] = seconds == 0 ? 0 : stalled < seconds ? stalled / seconds : 1;
    }
}

/* The last field of `loadavg`, which must have just been read. */
static int32_t newest_pid(const Procfs *procfs) {
    const char *field = strrchr(buffer_text(&procfs->text), ' ');
    uint64_t pid;
    return field && parse_unsigned(&field, &pid) && pid <= INT32_MAX ? (int32_t)pid : 0;
}

/* PIDs are given out in rising order, unless they wrap or are asked for by number. There are then
 * more forks than the range has room for. A fork that was under way at the last call had its PID
 * before it, so the range starts a call earlier. */
static Births locate_births(SystemScan *scan, uint64_t forks, int32_t newest) {
    const int32_t older = scan->last_pids[1];
    const int32_t old = scan->last_pids[0];
    scan->last_pids[1] = old;
    scan->last_pids[0] = newest;
    if (forks == 0)
        return (Births){.kind = BIRTHS_NONE};
    if (older == 0 || old < older || newest < old || forks > (uint64_t)(newest - old))
        return (Births){.kind = BIRTHS_ANYWHERE};
    return (Births){BIRTHS_IN_RANGE, older + 1, newest};
}

Births system_scan(SystemScan *scan, Procfs *procfs, System *system) {
    const uint64_t forks = scan->primed ? scan->stat.forks : 0;
    const bool parsed =
        procfs_read(procfs, "stat") == 0 && parse_kernel_stat(procfs->text.data, &scan->stat);
    system->busy_seconds = 0;
    if (parsed)
        take_cpus(scan, system);
    scan->primed = parsed;
    if (procfs_read_short(procfs, "meminfo", NULL) == 0)
        parse_meminfo(procfs->text.data, &system->memory);
    read_pressure(scan, procfs, system);
    read_decimals(procfs, "loadavg", system->load, LENGTH(system->load));
    const int32_t newest = newest_pid(procfs);
    read_decimals(procfs, "uptime", &system->uptime, 1);
    take_boot_clock(procfs, system);
    /* Some sandboxes report no forks at all. */
    return locate_births(scan, parsed && forks > 0 ? scan->stat.forks - forks : UINT64_MAX, newest);
}

void system_scan_free(SystemScan *scan) {
    free(scan->stat.cpus);
    free(scan->cpus);
}
