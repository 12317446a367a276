#include "profile/off_cpu.h"

#include "base/alloc.h"
#include "model/count.h"

#include <stdlib.h>

void off_cpu_set_site(OffCpu *off_cpu, SleepSite site) {
    pending_stack_release(off_cpu->site.stack);
    off_cpu->site = site;
}

void off_cpu_restart(OffCpu *off_cpu, OffCpuState state, uint64_t time, uint64_t run_delay) {
    off_cpu_set_site(off_cpu, (SleepSite){0});
    off_cpu->state = state;
    off_cpu->since = time;
    off_cpu->counted = off_cpu->woken = false;
    off_cpu->accounted_delay = run_delay;
}

static void count_until(OffCpu *off_cpu, uint64_t time, bool ended) {
    const Weight weight = {!off_cpu->counted, .events = count_gain(off_cpu->since, time)};
    off_cpu->since += weight.events;
    off_cpu->counted = true;
    if (off_cpu->state == OFF_CPU_WAITING) {
        weight_add(&off_cpu->waited, weight);
        off_cpu->accounted_delay += weight.events;
    } else if (off_cpu->state == OFF_CPU_ASLEEP) {
        if (off_cpu->site.stack)
            pending_stack_hold(off_cpu->site.stack);
        RESERVE(off_cpu->sleeps, off_cpu->sleep_capacity, off_cpu->sleep_count + 1);
        off_cpu->sleeps[off_cpu->sleep_count++] =
            (SleepPart){off_cpu->site, weight, off_cpu->since, ended};
    }
}

void off_cpu_switch(OffCpu *off_cpu, OffCpuState state, uint64_t time) {
    if (state == OFF_CPU_RUNNING)
        count_until(off_cpu, time, true);
    if (state != OFF_CPU_ASLEEP)
        off_cpu_set_site(off_cpu, (SleepSite){0});
    off_cpu->state = state;
    off_cpu->since = time;
    off_cpu->counted = off_cpu->woken = false;
    off_cpu->has_run = true;
}

void off_cpu_wake(OffCpu *off_cpu, uint64_t time) {
    count_until(off_cpu, time, true);
    off_cpu_set_site(off_cpu, (SleepSite){0});
    off_cpu->state = OFF_CPU_WAITING;
    off_cpu->woken = true;
}

/* A sleep that is shorter than its part leaves the rest to the others, or to the next round. */
static void move_wake_delays(OffCpu *off_cpu, uint64_t run_delay) {
    size_t ended = 0;
    for (size_t i = 0; i < off_cpu->sleep_count; i++)
        ended += off_cpu->sleeps[i].ended;
    for (SleepPart *sleep = off_cpu->sleeps; ended; sleep++) {
        if (!sleep->ended)
            continue;
        const uint64_t part = count_gain(off_cpu->accounted_delay, run_delay) / ended--;
        const uint64_t moved = part < sleep->weight.events ? part : sleep->weight.events;
        sleep->weight.events -= moved;
        off_cpu->waited.events += moved;
        off_cpu->accounted_delay += moved;
    }
}

static void charge(Unwinder *unwinder, const SampledTask *task, const char *marker,
                   SleepPart sleep) {
    if (sleep.site.stack)
        unwinder_charge(unwinder, sleep.site.stack, sleep.weight, sleep.until);
    else
        unwinder_charge_marker(unwinder, task, marker, sleep.site.calls, &sleep.site.call,
                               sleep.weight, sleep.until);
}

static void drop_sleeps(OffCpu *off_cpu) {
    for (; off_cpu->sleep_count; off_cpu->sleep_count--)
        pending_stack_release(off_cpu->sleeps[off_cpu->sleep_count - 1].site.stack);
}

void off_cpu_flush(OffCpu *off_cpu, Unwinder *unwinder, const SampledTask *task, uint64_t now,
                   uint64_t run_delay) {
    count_until(off_cpu, now, false);
    move_wake_delays(off_cpu, run_delay);
    charge(unwinder, task, MARKER_CPU_WAIT,
           (SleepPart){.weight = off_cpu->waited, .until = off_cpu->since});
    off_cpu->waited = (Weight){0};
    off_cpu->has_run = false;
    if (off_cpu->woken && now)
        return;
    uint64_t with_site = 0;
    Weight without_site = {0};
    for (size_t i = 0; i < off_cpu->sleep_count; i++) {
        if (sleep_site_is_known(off_cpu->sleeps[i].site))
            with_site += off_cpu->sleeps[i].weight.events;
        else
            weight_add(&without_site, off_cpu->sleeps[i].weight);
    }
    const double stretch = with_site ? (double)without_site.events / (double)with_site : 0;
    for (size_t i = 0; i < off_cpu->sleep_count; i++) {
        SleepPart sleep = off_cpu->sleeps[i];
        sleep.weight.events += (uint64_t)((double)sleep.weight.events * stretch);
        if (sleep_site_is_known(sleep.site))
            charge(unwinder, task, MARKER_ASLEEP, sleep);
    }
    if (!with_site)
        charge(unwinder, task, MARKER_ASLEEP,
               (SleepPart){.weight = without_site, .until = off_cpu->since});
    drop_sleeps(off_cpu);
}

void off_cpu_free(OffCpu *off_cpu) {
    drop_sleeps(off_cpu);
    off_cpu_set_site(off_cpu, (SleepSite){0});
    free(off_cpu->sleeps);
}
