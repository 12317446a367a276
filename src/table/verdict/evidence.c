#include "table/verdict/evidence.h"

#include "base/alloc.h"
#include "model/pipeline.h"

/* Where waits are not known, a thread that runs this much cannot have lost much to them. */
static const double surely_running = 0.7;
static const double least_active = 0.05; /* Below it, no other figure is looked at. */

typedef struct {
    FormulaOperand *operand;
    const void *context;
    EventSet counted;
} EvidenceInput;

static const Value unknown = {0, NOTE_UNSUPPORTED};

static Value rate(const EvidenceInput *from, ActivityId id) {
    const Column column = {
        .kind = COLUMN_RATE, .metric = (Metric)(METRIC_ACTIVITY + id), .scale = 1};
    return from->operand(from->context, &column).value;
}

/* In threads, as rate() gives. */
static Value asleep(const EvidenceInput *from, TaskFieldId field) {
    const Column column = {
        .field = field, .source = SOURCE_SLEEP, .summed = true, .format = FORMAT_PERCENT};
    const Value value = from->operand(from->context, &column).value;
    return (Value){value.number / 100, value.notes};
}

/* A sleep that was not measured is left out of the verdict, as if there had been none. */
static Value held_asleep(const EvidenceInput *from, TaskFieldId field) {
    const Value value = asleep(from, field);
    return value_missing(value) || value.number == 0 ? (Value){0, 0} : value;
}

static Value ratio(const EvidenceInput *from, EventId event, EventId divisor, double scale) {
    const Column column = {
        .kind = COLUMN_RATIO, .metric = (Metric)event, .divisor = (Metric)divisor, .scale = scale};
    const EventSet needed = event_bit(event) | event_bit(divisor);
    return needed & ~from->counted ? unknown : from->operand(from->context, &column).value;
}

static Value share(const EvidenceInput *from, Share which) {
    const Metric lead = which == SHARE_MEMORY ? EVENT_TOPDOWN_MEMORY : EVENT_TOPDOWN;
    const Column column = {.kind = COLUMN_RATIO,
                           .metric = lead,
                           .divisor = EVENT_TOPDOWN,
                           .share = which,
                           .scale = 100};
    return from->counted & event_bit(lead) ? from->operand(from->context, &column).value : unknown;
}

/* The outermost cache that is private to a core says most. */
static EventId cache_event(const Events *events) {
    return events->items[EVENT_L2_MISSES].notes & NOTES_MISSING ? EVENT_LLC_READ_MISSES
                                                                : EVENT_L2_MISSES;
}

EventSet evidence_events(const Events *events) {
    const EventSet countable = events_countable(events);
    const Event *memory = &events->items[EVENT_TOPDOWN_MEMORY];
    EventSet wanted = EVENTS_TOPDOWN | EVENTS_TOPDOWN_MEMORY;
    if (!(countable & event_bit(EVENT_TOPDOWN_MEMORY)) || memory->counted_on != memory->runs_on)
        wanted |= event_bit(EVENT_INSTRUCTIONS) | event_bit(cache_event(events));
    if (!(countable & event_bit(EVENT_TOPDOWN)))
        wanted |= event_bit(EVENT_CYCLES) | event_bit(EVENT_BRANCH_MISSES) |
                  event_bit(EVENT_FRONTEND_STALLS);
    return wanted & countable;
}

Notes evidence_lacks(const Events *events) {
    const EventSet countable = events_countable(events);
    const EventSet misses = event_bit(EVENT_INSTRUCTIONS) | event_bit(cache_event(events));
    const EventSet enough[] = {
        event_bit(EVENT_TOPDOWN) | event_bit(EVENT_TOPDOWN_MEMORY),
        event_bit(EVENT_TOPDOWN) | misses,
        event_bit(EVENT_CYCLES) | event_bit(EVENT_BRANCH_MISSES) |
            event_bit(EVENT_FRONTEND_STALLS) | misses,
    };
    for (size_t i = 0; i < LENGTH(enough); i++)
        if (!(enough[i] & ~countable))
            return 0;
    const Notes why = events->items[EVENT_TOPDOWN].notes & NOTES_MISSING;
    return why ? why : NOTE_UNSUPPORTED;
}

static Value active_time(Value cpu, Value wait, Value blocked) {
    const Notes waits = notes_merge(wait.notes, blocked.notes);
    if (waits & NOTES_MISSING && waits != NOTE_PENDING && cpu.number >= surely_running)
        return (Value){cpu.number, notes_merge(cpu.notes, NOTE_APPROXIMATE)};
    return (Value){cpu.number + wait.number + blocked.number, notes_merge(cpu.notes, waits)};
}

static void gather_times(const EvidenceInput *from, Value *indicators) {
    const Value cpu = rate(from, ACTIVITY_CPU);
    const Value wait = rate(from, ACTIVITY_WAIT);
    const Value disk = asleep(from, TASK_FIELD_disk_percent);
    const bool knows_disk = !(disk.notes & (NOTES_MISSING | NOTE_APPROXIMATE));
    const Value blocked = knows_disk ? disk : rate(from, ACTIVITY_BLOCKED);
    const Value lock = held_asleep(from, TASK_FIELD_lock_percent);
    const Value behind = held_asleep(from, TASK_FIELD_behind_percent);
    Value active = active_time(cpu, wait, blocked);
    active = (Value){active.number + lock.number + behind.number,
                     notes_merge(active.notes, lock.notes | behind.notes)};
    indicators[INDICATOR_ACTIVE] = (Value){100 * active.number, active.notes};
    if (active.number < least_active)
        return;
    const Value system = rate(from, ACTIVITY_SYSTEM);
    indicators[INDICATOR_WAIT] = value_percent(wait, active);
    indicators[INDICATOR_THROTTLED] = value_percent(rate(from, ACTIVITY_THROTTLED), wait);
    indicators[INDICATOR_WAIT_TIME] = (Value){100 * wait.number, wait.notes};
    indicators[INDICATOR_LOCK] = value_percent(lock, active);
    indicators[INDICATOR_BEHIND] = value_percent(behind, active);
    indicators[knows_disk ? INDICATOR_DISK : INDICATOR_BLOCKED] = value_percent(blocked, active);
    indicators[INDICATOR_MAJOR_FAULTS] = value_divide(rate(from, ACTIVITY_MAJOR_FAULTS), blocked);
    indicators[INDICATOR_SYSTEM] = value_percent(system, cpu);
    indicators[INDICATOR_FAULTS] = value_divide(rate(from, ACTIVITY_FAULTS), system);
}

/* Returns whether there is any. With no slots counted, every share is 0. */
static bool gather_topdown(const EvidenceInput *from, Value *indicators) {
    Value shares[SHARE_COUNT];
    double sum = 0;
    Notes notes = 0;
    for (Share i = SHARE_RETIRING; i <= SHARE_BACKEND; i++) {
        shares[i] = share(from, i);
        sum += shares[i].number;
        notes = notes_merge(notes, shares[i].notes);
    }
    if (notes != NOTE_PENDING && (notes & NOTES_MISSING || sum == 0))
        return false;
    for (Share i = SHARE_RETIRING; i <= SHARE_BACKEND; i++)
        indicators[INDICATOR_RETIRING + i - SHARE_RETIRING] = (Value){shares[i].number, notes};
    const Value memory = share(from, SHARE_MEMORY);
    /* The memory share is a lower bound if the task also ran on a core type that lacks it. It
     * is then left out, since too low a share would give the verdict "core". */
    if (!(memory.notes & ~notes & NOTE_PARTIAL))
        indicators[INDICATOR_MEMORY] = value_percent(memory, shares[SHARE_BACKEND]);
    return true;
}

static void gather_ratios(const EvidenceInput *from, Value *indicators) {
    const Value ipc = ratio(from, EVENT_INSTRUCTIONS, EVENT_CYCLES, 1);
    if (!value_missing(ipc) && ipc.number == 0)
        return;
    indicators[INDICATOR_IPC] = ipc;
    indicators[INDICATOR_BRANCH_MISSES] =
        ratio(from, EVENT_BRANCH_MISSES, EVENT_INSTRUCTIONS, 1000);
    indicators[INDICATOR_FRONTEND_STALLS] = ratio(from, EVENT_FRONTEND_STALLS, EVENT_CYCLES, 100);
}

/* A verdict does not wait for a pending estimate, and accepts one that is only a lower bound. */
static void gather_memory_wait(const EvidenceInput *from, Value *indicators) {
    const Column user = {.kind = COLUMN_RATE, .metric = METRIC_USER, .scale = 1};
    const Value share =
        value_percent(rate(from, ACTIVITY_MEMORY_WAIT), from->operand(from->context, &user).value);
    if (!value_missing(share))
        indicators[INDICATOR_MEMORY_WAIT] = (Value){share.number, NOTE_APPROXIMATE};
}

Evidence evidence_gather(FormulaOperand *operand, const void *context, const Events *events,
                         EventSet counted) {
    const EvidenceInput from = {operand, context, counted};
    Evidence evidence;
    Value *indicators = evidence.indicators;
    for (size_t i = 0; i < INDICATOR_COUNT; i++)
        indicators[i] = unknown;
    gather_times(&from, indicators);
    if (value_missing(indicators[INDICATOR_SYSTEM]))
        return evidence;
    if (!gather_topdown(&from, indicators))
        gather_ratios(&from, indicators);
    if (value_missing(indicators[INDICATOR_MEMORY]))
        indicators[INDICATOR_CACHE_MISSES] =
            ratio(&from, cache_event(events), EVENT_INSTRUCTIONS, 1000);
    if (value_missing(indicators[INDICATOR_MEMORY]) &&
        indicators[INDICATOR_CACHE_MISSES].notes != NOTE_PENDING &&
        value_missing(indicators[INDICATOR_CACHE_MISSES]))
        gather_memory_wait(&from, indicators);
    return evidence;
}
