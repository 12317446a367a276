#include "history/sleep_join.h"

#include <string.h>

static void copy_fields(Extras *to, const Extras *from, size_t first, size_t last) {
    for (size_t id = first; id <= last; id++) {
        const Field *field = &task_field_table[id];
        void *place = (char *)to + field->offset;
        if (field->type == FIELD_TEXT)
            shared_text_share(place, *(const char *const *)field_place(from, field));
        else
            memcpy(place, field_place(from, field), field->size);
    }
}

static void add_to_mean(double *mean, double part, double weight) {
    *mean += (part - *mean) * weight;
}

/* The percentages become means. The kind, the waker and the cause are each taken from a part that
 * agrees with most of the sleep. */
void sleep_join_add(SleepJoin *join, Task *sum, const Task *part, double seconds) {
    const Extras *added = task_sleep(part);
    const bool first = join->seconds == 0;
    join->has_gap = join->has_gap || !added;
    if (first && part->known & SOURCE_SLEEP && part->extras)
        copy_fields(task_edit_extras(sum), part->extras, SLEEP_FIELDS_FIRST, SLEEP_FIELDS_LAST);
    if (first && !added)
        return;
    Extras *whole = task_edit_extras(sum);
    sum->known |= SOURCE_SLEEP;
    whole->sleep_notes |= join->has_gap ? NOTE_APPROXIMATE : 0;
    if (!added)
        return;
    join->seconds += seconds;
    const double weight = join->seconds > 0 ? seconds / join->seconds : 1;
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
    if (whole->cause_percent > task_held_up_percent(sum) && task_held_up_percent(sum) >= 10)
        whole->cause_percent = task_held_up_percent(sum);
}
