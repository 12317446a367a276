#include "report/doctor.h"

#include "report/doctor_cures.h"
#include "report/facts.h"

#include <inttypes.h>
#include <string.h>

/* These events mean different things on different CPUs, so the meaning is always shown. */
static const EventSet cpu_specific_events =
    1U << EVENT_CACHE_REFS | 1U << EVENT_CACHE_MISSES | 1U << EVENT_L2_MISSES;

static void add_machine(const DoctorFacts *facts, Buffer *value, Buffer *out) {
    buffer_add(value, facts->cpu);
    facts_add_row(out, "CPU", value);

    facts_describe_pmus(facts, value);
    if (facts->container)
        buffer_format(value, "; in %s", facts->container);
    facts_add_row(out, "PMU", value);

    if (facts->has_paranoid)
        buffer_format(value, "perf_event_paranoid %ld", facts->paranoid);
    else
        buffer_add(value, "no perf_event_paranoid");
    buffer_format(value, "; NMI watchdog %s; %s seccomp filter", facts->watchdog ? "on" : "off",
                  facts->filtered || facts->restriction == RESTRICTION_FILTER ? "a" : "no");
    facts_add_row(out, "Kernel", value);
}

static void add_user(const DoctorFacts *facts, Buffer *value, Buffer *out) {
    const Capabilities *held = &facts->capabilities;
    if (facts->user == 0)
        buffer_add(value, "root");
    else
        buffer_format(value, "UID %" PRIu32, facts->user);
    if (held->perfmon || held->sys_admin || held->sys_ptrace)
        buffer_format(value, " with%s%s%s%s", held->perfmon ? " CAP_PERFMON" : "",
                      held->sys_admin ? " CAP_SYS_ADMIN" : "",
                      held->sys_ptrace ? " CAP_SYS_PTRACE" : "",
                      held->from_file ? " from the program's file" : "");
    else
        buffer_add(value, " with no capabilities for counting");
    facts_add_row(out, "User", value);
}

/* Events that simply work are listed together, and others if their notes and meanings agree. */
static bool share_a_row(const Event *events, size_t a, size_t b) {
    if (events[a].notes != events[b].notes)
        return false;
    if (!events[a].notes && !((event_bit(a) | event_bit(b)) & cpu_specific_events) &&
        events[a].counted_on == events[a].runs_on && events[b].counted_on == events[b].runs_on)
        return true;
    return strcmp(events[a].meaning, events[b].meaning) == 0;
}

/* Adds the row of event `first`, and returns all the events that it covers. */
static EventSet add_events(const Event *events, size_t first, Buffer *value, Buffer *out) {
    const Event *event = &events[first];
    EventSet covered = 0;
    bool one_meaning = true;
    for (size_t i = first; i < EVENT_NAMED_COUNT; i++) {
        if (!share_a_row(events, first, i))
            continue;
        buffer_format(value, "%s%s", covered ? " " : "", events[i].name);
        covered |= event_bit(i);
        if (strcmp(event->meaning, events[i].meaning) != 0)
            one_meaning = false;
    }
    const bool missing = event->notes & NOTES_MISSING;
    if (missing)
        buffer_format(value, " (%s)", notes_first(event->notes)->name);
    if (one_meaning)
        buffer_format(value, ": %s", event->meaning);
    const char *works = event->notes ? "approximate" : "working";
    facts_add_row(out, missing ? "missing" : works, value);
    return covered;
}

/* In the order in which the events are listed. */
typedef enum { SUPPORT_WORKING, SUPPORT_APPROXIMATE, SUPPORT_MISSING } EventSupport;

static EventSupport support_of(const Event *event) {
    if (event->notes & NOTES_MISSING)
        return SUPPORT_MISSING;
    return event->notes ? SUPPORT_APPROXIMATE : SUPPORT_WORKING;
}

static void add_all_events(const Event *events, Buffer *value, Buffer *out) {
    EventSet done = 0;
    for (EventSupport wanted = SUPPORT_WORKING; wanted <= SUPPORT_MISSING; wanted++)
        for (size_t i = 0; i < EVENT_NAMED_COUNT; i++)
            if (support_of(&events[i]) == wanted && !(done & event_bit(i)))
                done |= add_events(events, i, value, out);
}

/* This row is left out if even cycles are missing, since their row already gives the reason. */
static void add_topdown(const Event *events, Buffer *value, Buffer *out) {
    const Event *level_one = &events[EVENT_TOPDOWN];
    if (events[EVENT_CYCLES].notes & NOTES_MISSING)
        return;
    if (level_one->notes & NOTES_MISSING)
        buffer_add(value, level_one->meaning);
    else
        buffer_format(value, "works, %s the memory share",
                      events[EVENT_TOPDOWN_MEMORY].notes & NOTES_MISSING ? "without" : "with");
    facts_add_row(out, "Top-down", value);
}

void doctor_report(const DoctorFacts *facts, const CountingSupport *support, const Event *events,
                   const Event *memory_wait, Buffer *out) {
    Buffer value = {0};
    add_machine(facts, &value, out);
    add_user(facts, &value, out);
    buffer_format(&value, "scope %s; up to %" PRIu64 " descriptors",
                  support->off || facts->restriction ? "none" : scope_name(support->scope),
                  facts->descriptor_limit);
    facts_add_row(out, "Counting", &value);
    if (support->offers_system_wide || support->system_wide_obstacle) {
        buffer_add(&value, support->system_wide_obstacle ? support->system_wide_obstacle
                                                         : "works, with -a or the key A");
        facts_add_row(out, "System-wide", &value);
    }
    add_all_events(events, &value, out);
    add_topdown(events, &value, out);
    if (memory_wait->notes & NOTES_MISSING)
        buffer_format(&value, "PERCENT_MEMORY_WAIT is -1: %s", memory_wait->meaning);
    else
        buffer_add(&value, "PERCENT_MEMORY_WAIT works: this CPU passed its calibration");
    facts_add_row(out, "Estimate", &value);

    doctor_cures(facts, support->off, events[EVENT_CYCLES].counted_on || !support->obstacle,
                 &value);
    buffer_format(out, "\n%s", value.length ? value.data : "Nothing needs mending.\n");
    buffer_add(out, "\nTo check that what works also counts correctly, run pmutop --self-test.\n");
    buffer_free(&value);
}
