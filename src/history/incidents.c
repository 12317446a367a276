#include "history/incidents.h"

#include "base/alloc.h"
#include "history/culprits.h"

#include <stdlib.h>

#define MIB (1024.0 * 1024)

/* When a figure is high enough to be an incident. */
typedef struct {
    SummaryFigure figure;
    double least_rise;     /* Above the median. */
    double least_increase; /* The same as a share of the median. */
    double least_area;     /* The rise times the seconds. It is 0 for a figure that is no rate. */
    SummaryFigure percent; /* The figure that is 100 when all is in use; or SUMMARY_FIGURE_COUNT. */
} IncidentRule;

static const IncidentRule rules[INCIDENT_KIND_COUNT] = {
    [INCIDENT_CPU] = {SUMMARY_USED_CPU, 30, 0.5, 200, SUMMARY_CPU},
    [INCIDENT_MEMORY] = {SUMMARY_USED_MEMORY, 128 * MIB, 0.25, 0, SUMMARY_MEMORY},
    [INCIDENT_DISK] = {SUMMARY_USED_IO, 4 * MIB, 1, 32 * MIB, SUMMARY_FIGURE_COUNT},
    [INCIDENT_NETWORK] = {SUMMARY_USED_NETWORK, 4 * MIB, 1, 32 * MIB, SUMMARY_FIGURE_COUNT},
    [INCIDENT_THROTTLED] = {SUMMARY_THROTTLED, 10, 1, 100, SUMMARY_FIGURE_COUNT},
    [INCIDENT_OOM_KILL] = {SUMMARY_OOM_KILLS, 0.5, 0, 0, SUMMARY_FIGURE_COUNT},
};

/* A rise must also be this many median deviations, so that a noisy figure needs a larger one. */
static const double least_deviations = 6;
/* On a machine whose usual use is below `spare_percent`, reaching `full_percent` is high, however
 * small the rise. */
static const double full_percent = 90, spare_percent = 75;
/* A dip of up to two intervals, or of up to this long, does not end an incident. */
static const double dip_seconds = 2;

/* The kernel counts CPU time in ticks, which makes a shorter interval look like a spike or a dip.
 */
static const double least_seconds = 0.95;

enum { DIP_INTERVALS = 2, INTERVALS_BEFORE = 12, INTERVALS_JOINED_MAX = 720 };

/* What is usual for one kind in this recording. */
typedef struct {
    const IncidentRule *rule;
    double median, least_rise;
    bool usually_has_spare;
} UsualLevel;

/* An incident, with the places of its first, highest and last interval among the summaries. */
typedef struct {
    Incident incident;
    size_t first, peak, last;
} Candidate;

typedef struct {
    Candidate *items;
    size_t count, capacity;
} CandidateList;

static int compare_floats(const void *a, const void *b) {
    return (*(const float *)a > *(const float *)b) - (*(const float *)a < *(const float *)b);
}

/* The median of a figure's distance from `center`; 0 if the figure was never measured. */
static double median_distance(const SummaryList *summaries, SummaryFigure figure, double center) {
    float *distances = alloc_array(summaries->count, sizeof *distances);
    size_t count = 0;
    for (size_t i = 0; i < summaries->count; i++)
        if (!isnan(summaries->items[i].figures[figure]))
            distances[count++] = (float)fabs(summaries->items[i].figures[figure] - center);
    if (count > 0)
        qsort(distances, count, sizeof *distances, compare_floats);
    const double median = count > 0 ? distances[(count - 1) / 2] : 0;
    free(distances);
    return median;
}

static UsualLevel find_usual_level(const SummaryList *summaries, IncidentKind kind) {
    const IncidentRule *rule = &rules[kind];
    if (kind == INCIDENT_OOM_KILL) /* No number of those is usual. */
        return (UsualLevel){rule, 0, rule->least_rise, false};
    const double median = median_distance(summaries, rule->figure, 0);
    const double noise = least_deviations * median_distance(summaries, rule->figure, median);
    return (UsualLevel){rule, median,
                        fmax(fmax(rule->least_rise, rule->least_increase * median), noise),
                        rule->percent != SUMMARY_FIGURE_COUNT &&
                            median_distance(summaries, rule->percent, 0) < spare_percent};
}

static bool is_high(const FrameSummary *summary, const UsualLevel *usual) {
    const double rise = summary->figures[usual->rule->figure] - usual->median;
    const bool full = usual->usually_has_spare && summary->whole_machine &&
                      summary->figures[usual->rule->percent] >= full_percent;
    return rise >= usual->least_rise || (full && rise > 0);
}

/* The place of the last high interval of the incident that begins at `first`. */
static size_t find_end(const SummaryList *summaries, size_t first, const UsualLevel *usual) {
    const FrameSummary *items = summaries->items;
    size_t last = first;
    for (size_t i = first + 1; i < summaries->count && !items[i].breaks; i++) {
        if (is_high(&items[i], usual))
            last = i;
        else if (i - last > DIP_INTERVALS && items[i].time - items[last].time > dip_seconds)
            break;
    }
    return last;
}

static Candidate measure(const SummaryList *summaries, IncidentKind kind, const UsualLevel *usual,
                         size_t first) {
    const FrameSummary *items = summaries->items;
    const IncidentRule *rule = usual->rule;
    Candidate found = {.first = first, .peak = first, .last = find_end(summaries, first, usual)};
    double area = 0;
    double sum = 0;
    for (size_t i = first; i <= found.last; i++) {
        const double value = frame_summary_value(&items[i], rule->figure).number;
        area += fmax(value - usual->median, 0) * items[i].interval;
        sum += value;
        if (value > items[found.peak].figures[rule->figure])
            found.peak = i;
    }
    const Value peak = frame_summary_value(&items[found.peak], rule->figure);
    found.incident = (Incident){
        .kind = kind,
        .from = items[first].time - items[first].interval,
        .to = items[found.last].time,
        .peak = kind == INCIDENT_OOM_KILL ? (Value){sum, 0} : peak,
        .usual = usual->median,
        .severity = rule->least_area > 0
                        ? area / rule->least_area
                        : fmax((peak.number - usual->median) / usual->least_rise, 1),
    };
    return found;
}

/* Looks at the summaries from `first` to before `end`. */
static void add_candidates(const SummaryList *summaries, size_t first, size_t end,
                           IncidentKind kind, CandidateList *list) {
    const UsualLevel usual = find_usual_level(
        &(SummaryList){.items = summaries->items + first, .count = end - first}, kind);
    for (size_t i = first; i < end; i++) {
        if (!is_high(&summaries->items[i], &usual))
            continue;
        const Candidate found = measure(summaries, kind, &usual, i);
        i = found.last;
        if (found.incident.severity < 1)
            continue;
        RESERVE(list->items, list->capacity, list->count + 1);
        list->items[list->count++] = found;
    }
}

/* Runs that recorded the whole machine share a usual level. Any other run has its own, since the
 * next may have selected other processes. */
static CandidateList find_candidates(const SummaryList *summaries) {
    const FrameSummary *items = summaries->items;
    CandidateList list = {0};
    for (size_t first = 0, end = 1; end <= summaries->count; end++) {
        if (end < summaries->count &&
            (!items[end].breaks || (items[end].whole_machine && items[end - 1].whole_machine)))
            continue;
        for (IncidentKind kind = 0; kind < INCIDENT_KIND_COUNT; kind++)
            add_candidates(summaries, first, end, kind, &list);
        first = end;
    }
    return list;
}

static int compare_worst_first(const void *a, const void *b) {
    const Incident *left = &((const Candidate *)a)->incident;
    const Incident *right = &((const Candidate *)b)->incident;
    if ((left->kind == INCIDENT_OOM_KILL) != (right->kind == INCIDENT_OOM_KILL))
        return left->kind == INCIDENT_OOM_KILL ? -1 : 1;
    if (left->severity != right->severity)
        return left->severity > right->severity ? -1 : 1;
    return (left->from > right->from) - (left->from < right->from);
}

static void name_culprits(const SummaryList *summaries, Candidate *found) {
    const FrameSummary *items = summaries->items;
    Incident *incident = &found->incident;
    const SummaryFigure figure = rules[incident->kind].figure;
    /* Memory is not a rate, so it is read at its peak. */
    const size_t reach = incident->kind == INCIDENT_MEMORY ? 0 : INTERVALS_JOINED_MAX / 2;
    const size_t first = found->peak - found->first > reach ? found->peak - reach : found->first;
    const size_t last = found->last - found->peak > reach ? found->peak + reach : found->last;
    incident->first_frame = items[first].number - items[first].joined;
    /* The victim of an OOM kill may take a while to end, and is known only then. */
    incident->last_frame =
        items[last].number + (incident->kind == INCIDENT_OOM_KILL ? DIP_INTERVALS : 0);
    double amount = 0;
    double seconds = 0;
    for (size_t i = first; i <= last; i++) {
        amount += frame_summary_value(&items[i], figure).number * items[i].interval;
        seconds += items[i].interval;
    }
    size_t earlier = found->first;
    while (earlier > 0 && found->first - earlier < INTERVALS_BEFORE && !items[earlier].breaks)
        earlier--;
    /* Memory is compared with the earliest of those intervals alone, since it began to rise before
     * it passed the threshold. */
    const FrameRange before = {items[earlier].number,
                               reach == 0 && earlier < found->first
                                   ? items[earlier].number
                                   : items[found->first].number - items[found->first].joined - 1};
    const bool compares = earlier < found->first && incident->kind != INCIDENT_OOM_KILL;
    const double rise = seconds > 0 ? amount / seconds - incident->usual : 0;
    culprits_find(summaries->reader, figure, compares ? &before : NULL,
                  incident->kind == INCIDENT_OOM_KILL ? incident->peak.number : rise, incident);
}

/* One event shows in several figures: filling memory or writing takes CPU time, and an OOM kill
 * follows a rise in memory. Those lesser signs of a listed incident are left out. */
static bool is_side_effect(const Incident *lesser, const IncidentList *listed) {
    for (size_t i = 0; i < listed->count; i++) {
        const Incident *worse = &listed->items[i];
        const bool follows = lesser->kind == INCIDENT_CPU ||
                             (lesser->kind == INCIDENT_MEMORY && worse->kind == INCIDENT_OOM_KILL);
        if (follows && lesser->kind != worse->kind && lesser->from <= worse->to + dip_seconds &&
            worse->from <= lesser->to + dip_seconds && lesser->culprit_count > 0 &&
            worse->culprit_count > 0 && lesser->culprits[0].pid == worse->culprits[0].pid)
            return true;
    }
    return false;
}

/* The result shares the reader, and the caller frees its `items`. */
static SummaryList join_short_intervals(const SummaryList *recorded) {
    SummaryList list = {.reader = recorded->reader,
                        .items = alloc_array(recorded->count, sizeof(FrameSummary))};
    for (const FrameSummary *next = recorded->items; next < recorded->items + recorded->count;
         next++) {
        if (list.count > 0 && !next->breaks &&
            list.items[list.count - 1].interval < least_seconds && next->interval < least_seconds)
            frame_summary_join(&list.items[list.count - 1], next);
        else
            list.items[list.count++] = *next;
    }
    return list;
}

IncidentList incidents_find(const SummaryList *recorded, size_t limit) {
    IncidentList list = {0};
    if (recorded->count == 0)
        return list;
    const SummaryList joined = join_short_intervals(recorded);
    const SummaryList *summaries = &joined;
    list.from = summaries->items[0].time - summaries->items[0].interval;
    list.to = summaries->items[summaries->count - 1].time;
    for (size_t i = 1; i < summaries->count; i++)
        list.gaps += summaries->items[i].breaks != 0;
    const CandidateList candidates = find_candidates(summaries);
    if (candidates.count > 0)
        qsort(candidates.items, candidates.count, sizeof(Candidate), compare_worst_first);
    size_t next = 0;
    for (; next < candidates.count && list.count < limit; next++) {
        name_culprits(summaries, &candidates.items[next]);
        if (is_side_effect(&candidates.items[next].incident, &list))
            continue;
        RESERVE(list.items, list.capacity, list.count + 1);
        list.items[list.count++] = candidates.items[next].incident;
    }
    list.omitted = candidates.count - next;
    free(candidates.items);
    free(joined.items);
    return list;
}
