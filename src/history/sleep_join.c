#include "history/sleep_join.h"

static const double least_held_up = 10; /* Percent. */

static const TaskFieldId share_fields[SLEEP_SHARE_COUNT] = {
    TASK_FIELD_sleep_percent,     TASK_FIELD_disk_percent,      TASK_FIELD_lock_percent,
    TASK_FIELD_behind_percent,    TASK_FIELD_sleeps_on_percent, TASK_FIELD_cause_percent,
    TASK_FIELD_own_sleep_percent,
};

static double *share_in(Extras *extras, size_t share) {
    return (double *)((char *)extras + task_field_table[share_fields[share]].offset);
}

static void copy_fields(Extras *to, const Extras *from, size_t first, size_t last) {
    for (size_t id = first; to != from && id <= last; id++)
        field_copy(to, from, &task_field_table[id]);
}

static void add_to_mean(double *mean, double part, double weight) {
    *mean += (part - *mean) * weight;
}

/* The percentages become means. The kind, the waker and the cause are each taken from a part that
 * agrees with most of the sleep. */
static void add_latest(SleepJoin *join, Task *sum, double end) {
    const Task *part = join->latest ? join->latest : sum;
    const Extras *added = task_sleep(part);
    const double seconds = end - join->latest_start;
    join->has_gap |= !added;
    if (!added || seconds <= 0)
        return;
    Extras *whole = task_edit_extras(sum);
    if (join->seconds == 0)
        copy_fields(whole, added, SLEEP_FIELDS_FIRST, SLEEP_FIELDS_LAST);
    join->seconds += seconds;
    const double weight = seconds / join->seconds;
    whole->sleep_notes |= added->sleep_notes;
    add_to_mean(&whole->sleep_percent, added->sleep_percent, weight);
    add_to_mean(&whole->disk_percent, added->disk_percent, weight);
    add_to_mean(&whole->lock_percent, added->lock_percent, weight);
    add_to_mean(&whole->behind_percent, added->behind_percent, weight);

    const double leading = added->sleeps_on_percent * seconds;
    const bool same_kind = majority_vote(&join->kind, added->sleeps_on, leading);
    if (whole->sleeps_on != added->sleeps_on && same_kind)
        join->waker = (Majority){0};
    if (same_kind && majority_vote(&join->waker, (uint64_t)added->woken_by_pid, leading))
        copy_fields(whole, added, TASK_FIELD_waker_notes, TASK_FIELD_woken_by_pid);
    /* A part in which it was held up outweighs any in which it was not. */
    const double held = (task_held_up_percent(part) + 0.01) * seconds;
    if (majority_vote(&join->cause, added->cause, held))
        copy_fields(whole, added, TASK_FIELD_cause, SLEEP_FIELDS_LAST);
}

static void take_sleep(Task *to, const Task *from) {
    to->known = (to->known & ~(Sources)SOURCE_SLEEP) | (from->known & SOURCE_SLEEP);
    if (from->known & SOURCE_SLEEP && from->extras)
        copy_fields(task_edit_extras(to), from->extras, SLEEP_FIELDS_FIRST, SLEEP_FIELDS_LAST);
}

void sleep_join_add(SleepJoin *join, Task *sum, const Task *part, double start, double end) {
    if (!join->begun) {
        join->first_start = start;
        join->has_gap = start > 0 && !part->born;
        take_sleep(sum, part);
        join->first_known = sum->known & SOURCE_SLEEP;
    } else if (join->latest || join->first_known || part->known & SOURCE_SLEEP) {
        /* The part's own sources have replaced those of the sum. */
        sum->known = (sum->known & ~(Sources)SOURCE_SLEEP) | join->first_known;
        add_latest(join, sum, start);
        join->latest = join->latest ? join->latest : task_new(NULL);
        take_sleep(join->latest, part);
    }
    join->begun = true;
    join->latest_start = start;
    join->latest_end = end;
}

/* Makes the record's percentages the means over the task's own life. */
static void add_last_part(SleepJoin *join, Task *record, double end) {
    add_latest(join, record, end);
    if (join->seconds == 0) {
        take_sleep(record, join->latest);
        return;
    }
    record->known |= SOURCE_SLEEP;
    const double held = task_held_up_percent(record);
    if (held >= least_held_up && record->extras->cause_percent > held)
        task_edit_extras(record)->cause_percent = held;
}

void sleep_join_finish(SleepJoin join, Task *record, double interval) {
    const double end = record->ended ? join.latest_end : interval;
    if (join.latest)
        add_last_part(&join, record, end);
    if (!task_sleep(record) || interval <= 0)
        return;
    const double lived = (end - join.first_start) / interval;
    /* The first share is all sleep, of which the others are parts. */
    const bool has_merged_sleep = join.merged[0] != 0;
    /* Most records are complete by now, and can go on sharing their extras. */
    if (lived == 1 && !has_merged_sleep && !join.has_gap)
        return;
    Extras *whole = task_edit_extras(record);
    for (size_t i = 0; i < SLEEP_SHARE_COUNT; i++)
        *share_in(whole, i) = *share_in(whole, i) * lived + join.merged[i] / interval;
    whole->sleep_notes |= join.has_gap ? NOTE_APPROXIMATE : 0;
}

void sleep_join_merge(SleepJoin *join, const SleepJoin *term_join, const Task *term) {
    Task *record = task_copy(term, NULL);
    /* Percentages of an interval of one second are percent times seconds. */
    sleep_join_finish(*term_join, record, 1);
    const Extras *sleep = task_sleep(record);
    join->has_gap |= !sleep || sleep->sleep_notes;
    for (size_t i = 0; sleep && i < SLEEP_SHARE_COUNT; i++)
        join->merged[i] += field_number(sleep, &task_field_table[share_fields[i]]);
    task_release(record);
}

void sleep_join_clear(SleepJoin *join) {
    task_release(join->latest);
    *join = (SleepJoin){0};
}
