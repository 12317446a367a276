#include "table/sleep_cells.h"

Notes sleep_cell_notes(const Task *task, const Column *column, const Snapshot *snapshot) {
    const Notes unread =
        snapshot->offline ? NOTE_OFFLINE : task_source_notes(task, SOURCE_SLEEP, false);
    if (unread)
        return unread;
    const bool names_waker =
        column->field == TASK_FIELD_woken_by || column->field == TASK_FIELD_woken_by_pid;
    return notes_merge(task->extras->sleep_notes, names_waker ? task->extras->waker_notes : 0);
}

/* Idle members sleep the most, and would outweigh those that work or are held up. So only the
 * members of the highest rank count. */
typedef enum { MEMBER_UNKNOWN, MEMBER_IDLE, MEMBER_RAN, MEMBER_HELD_UP } MemberRank;

static MemberRank rank_of(const Task *member) {
    const Extras *sleep = task_sleep(member);
    if (!sleep || sleep->sleeps_on == SLEEP_NONE)
        return MEMBER_UNKNOWN;
    return task_held_up_percent(member) >= 50 ? MEMBER_HELD_UP
           : member->ran                      ? MEMBER_RAN
                                              : MEMBER_IDLE;
}

const Task *sleep_typical_member(const Row *row) {
    MemberRank rank = MEMBER_UNKNOWN;
    for (size_t i = 0; i < row->member_count; i++)
        rank = rank_of(row->members[i]) > rank ? rank_of(row->members[i]) : rank;
    const Task *typical = row->members[0];
    if (rank == MEMBER_UNKNOWN)
        return typical;
    double percents[SLEEP_KIND_COUNT] = {0};
    SleepKind kind = SLEEP_NONE;
    for (size_t i = 0; i < row->member_count; i++) {
        if (rank_of(row->members[i]) != rank)
            continue;
        const SleepKind own = sleep_kind_known(row->members[i]->extras->sleeps_on);
        percents[own] += row->members[i]->extras->sleeps_on_percent;
        kind = percents[own] > percents[kind] ? own : kind;
    }
    Majority majority = {0};
    for (size_t i = 0; i < row->member_count; i++) {
        const Extras *sleep = row->members[i]->extras;
        if (rank_of(row->members[i]) == rank && sleep->sleeps_on == kind &&
            majority_vote(&majority, (uint64_t)sleep->woken_by_pid, sleep->sleeps_on_percent))
            typical = row->members[i];
    }
    return typical;
}
