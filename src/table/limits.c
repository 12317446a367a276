#include "table/limits.h"

#include "model/ending.h"
#include "table/groups/group.h"

#include <string.h>

static const double near_percent = 80, critical_percent = 95;

TaskSpan row_tasks(const Row *row) {
    if (row->task && !row->members)
        return (TaskSpan){&row->task, 1};
    const bool of_processes = !row->group || row->group->kind != GROUP_OF_CPU;
    return (TaskSpan){row->members, of_processes ? row->member_count : 0};
}

/* The cgroup whose figure applies to the process. */
static const char *cgroup_path(const Task *process, CgroupFigure figure) {
    const CgroupPart part = cgroup_figure_part(figure);
    const Extras *extras = process->extras;
    const char *path = !extras                 ? NULL
                       : part == CGROUP_MEMORY ? extras->memory_cgroup
                       : part == CGROUP_QUOTA  ? extras->cpu_cgroup
                                               : extras->unified_cgroup;
    return path ? path : "";
}

static Value cgroup_value(const Task *process, CgroupFigure figure, const Snapshot *snapshot) {
    const Notes notes =
        snapshot->offline ? NOTE_OFFLINE : task_source_notes(process, SOURCE_CONTROLLERS, false);
    const char *path = cgroup_path(process, figure);
    if (notes & NOTES_MISSING || !*path)
        return (Value){.notes = notes_merge(notes & NOTES_MISSING ? notes : NOTE_UNSUPPORTED, 0)};
    const Value value = cgroup_figure(snapshot_cgroup(snapshot, path), figure);
    return (Value){value.number, notes_merge(value.notes, notes)};
}

static Value memory_percent(const Task *process, const Snapshot *snapshot) {
    return value_percent(cgroup_value(process, CGROUP_FULLEST_HELD, snapshot),
                         cgroup_value(process, CGROUP_FULLEST_LIMIT, snapshot));
}

static Value files_limit(const Task *process, const Snapshot *snapshot) {
    const Notes notes = task_source_notes(process, SOURCE_DESCRIPTORS, snapshot->offline);
    return (Value){notes & NOTES_MISSING ? 0 : (double)process->extras->open_files_limit, notes};
}

static Value files_percent(const Task *process, const Snapshot *snapshot) {
    const Value limit = files_limit(process, snapshot);
    return value_percent((Value){value_missing(limit) ? 0 : (double)process->extras->open_files, 0},
                         limit);
}

static Value number_of(const Task *process, const Column *column, const Snapshot *snapshot) {
    if (column->limit == LIMIT_MEMORY_PERCENT)
        return memory_percent(process, snapshot);
    if (column->limit == LIMIT_FILES)
        return files_limit(process, snapshot);
    if (column->limit == LIMIT_FILES_PERCENT)
        return files_percent(process, snapshot);
    const Value value = cgroup_value(process, column->figure, snapshot);
    return (Value){value.number * column->scale, value.notes};
}

static Cell ending_cell(const Task *process, const Column *column, const Snapshot *snapshot) {
    const Notes notes = task_source_notes(process, SOURCE_EXIT, snapshot->offline);
    if (notes && !task_has_exited(process) && !process->summary)
        return (Cell){.text = ""};
    if (notes)
        return (Cell){.value.notes = snapshot->offline ? NOTE_OFFLINE : notes};
    const Extras *extras = process->extras;
    if (column->limit == LIMIT_ENDING_SENDER)
        return (Cell){.text = extras->ending_sender ? extras->ending_sender : ""};
    return (Cell){{0, extras->ending_inferred ? NOTE_APPROXIMATE : 0},
                  extras->ending ? extras->ending : ""};
}

/* A group shows the worst ending of its members. */
static int severity(const Task *process) {
    if (task_source_notes(process, SOURCE_EXIT, false) || !process->extras->ending)
        return task_has_exited(process);
    const char *ending = process->extras->ending;
    return strcmp(ending, ENDING_OOM_KILL) == 0 ? 3 : strcmp(ending, ENDING_CLEAN) == 0 ? 1 : 2;
}

/* A group has the highest of its members' percentages and the lowest of their limits on files. */
static Value extreme_value(TaskSpan tasks, const Column *column, const Snapshot *snapshot) {
    const double sign = column->limit == LIMIT_FILES ? -1 : 1;
    SumNotes notes = {0};
    double extreme = 0;
    for (size_t i = 0; i < tasks.count; i++) {
        if (tasks.items[i]->ended && tasks.count > 1)
            continue;
        const Value value = number_of(tasks.items[i]->process, column, snapshot);
        const bool first = !notes.any;
        if (sum_notes_add(&notes, value.notes, true) &&
            (first || sign * value.number > sign * extreme))
            extreme = value.number;
    }
    return (Value){extreme, sum_notes(&notes, NOTE_BLANK)};
}

/* A group has a cgroup's figure if all its members are in that cgroup. */
static Value shared_value(TaskSpan tasks, const Column *column, const Snapshot *snapshot) {
    const Task *first = tasks.items[0]->process;
    for (size_t i = 1; i < tasks.count; i++) {
        const char *path = cgroup_path(tasks.items[i]->process, column->figure);
        if (!*cgroup_path(first, column->figure))
            first = tasks.items[i]->process;
        else if (*path && strcmp(path, cgroup_path(first, column->figure)) != 0)
            return (Value){.notes = NOTE_BLANK};
    }
    return number_of(first, column, snapshot);
}

Cell limit_cell(TaskSpan tasks, const Column *column, const Snapshot *snapshot) {
    if (tasks.count == 0 || (tasks.items[0]->summary && !column->summarised))
        return (Cell){.value.notes = NOTE_BLANK};
    if (column->source == SOURCE_EXIT) {
        const Task *worst = tasks.items[0]->process;
        for (size_t i = 1; i < tasks.count; i++)
            worst = severity(tasks.items[i]->process) > severity(worst) ? tasks.items[i]->process
                                                                        : worst;
        return ending_cell(worst, column, snapshot);
    }
    Value value = column->limit == LIMIT_CGROUP_FIGURE ? shared_value(tasks, column, snapshot)
                                                       : extreme_value(tasks, column, snapshot);
    /* A process that has ended has no descriptors, and its cgroup may have gone with it. */
    if (tasks.count == 1 && tasks.items[0]->ended &&
        (value_missing(value) || column->source == SOURCE_DESCRIPTORS))
        value = (Value){.notes = NOTE_BLANK};
    return (Cell){.value = value};
}

static Nearness nearness_of(Value used) {
    if (value_missing(used) || used.number < near_percent)
        return NEARNESS_FAR;
    return used.number < critical_percent ? NEARNESS_NEAR : NEARNESS_CRITICAL;
}

Nearness limit_nearness(TaskSpan tasks, const Column *column, const Snapshot *snapshot) {
    const Column used = {.limit = column->source == SOURCE_DESCRIPTORS ? LIMIT_FILES_PERCENT
                                                                       : LIMIT_MEMORY_PERCENT};
    return nearness_of(extreme_value(tasks, &used, snapshot));
}

static void add_mebibytes(Buffer *out, double bytes) {
    const double mebibytes = bytes / (1 << 20);
    if (mebibytes < 10 * 1024)
        buffer_format(out, "%.0fM", mebibytes);
    else
        buffer_format(out, "%.1fG", mebibytes / 1024);
}

Nearness limit_add_warning(Buffer *out, TaskSpan tasks, const Snapshot *snapshot) {
    const Task *worst = NULL;
    Value most = {0};
    bool of_memory = false;
    for (size_t i = 0; i < tasks.count; i++) {
        const Task *process = tasks.items[i]->process;
        const Value shares[] = {files_percent(process, snapshot),
                                memory_percent(process, snapshot)};
        for (size_t kind = 0; kind < LENGTH(shares) && !task_has_exited(process); kind++) {
            if (!nearness_of(shares[kind]) || shares[kind].number < most.number)
                continue;
            most = shares[kind];
            worst = process;
            of_memory = kind == 1;
        }
    }
    if (!worst)
        return NEARNESS_FAR;
    if (of_memory) {
        buffer_add(out, "Near its cgroup's memory limit: ");
        add_mebibytes(out, cgroup_value(worst, CGROUP_FULLEST_HELD, snapshot).number);
        buffer_add(out, " of ");
        add_mebibytes(out, cgroup_value(worst, CGROUP_FULLEST_LIMIT, snapshot).number);
    } else {
        buffer_format(out, "Near its limit of open files: %.0f of %.0f",
                      (double)worst->extras->open_files, (double)worst->extras->open_files_limit);
    }
    return nearness_of(most);
}

/* Whether the figure was looked for in some cgroup, and found in none. */
static bool is_hidden_everywhere(const Snapshot *snapshot, CgroupFigure figure) {
    Notes notes = 0;
    for (size_t i = 0; i < snapshot->cgroup_count; i++) {
        if (!(snapshot->cgroups[i].parts & cgroup_figure_part(figure)))
            continue;
        notes = snapshot->cgroups[i].figures[figure].notes;
        if (notes != NOTE_UNSUPPORTED)
            return false;
    }
    return notes != 0;
}

const char *limit_obstacle(const Column *column, const Snapshot *snapshot, const Events *events) {
    /* With --no-counters pmutop drops CAP_BPF itself, so the probe's own reason would mislead. */
    if (column->source == SOURCE_NETWORK && *snapshot->network_obstacle &&
        events->items[EVENT_CYCLES].notes & NOTE_DISABLED)
        return "it takes BPF, which --no-counters turns off";
    if (column->source == SOURCE_NETWORK && *snapshot->network_obstacle)
        return snapshot->network_obstacle;
    if (column->source == SOURCE_CONTROLLERS && column->limit == LIMIT_CGROUP_FIGURE &&
        is_hidden_everywhere(snapshot, column->figure))
        return "the cgroup's file is not mounted here, or this kernel lacks it";
    if (column->source == SOURCE_EXIT && !snapshot->past && !snapshot->offline)
        return "it ended unseen; with CAP_BPF and CAP_PERFMON every ending is seen from then on";
    return NULL;
}
