#include "table/compare/comparison.h"

#include "base/alloc.h"
#include "table/compare/findings.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

/* Other figures are shown by their column's name, and are better when they are lower. */
static const struct {
    const char *name, *label;
    bool higher_is_better;
} known_figures[] = {
    {"ELAPSED", "elapsed", false},
    {"TIME", "CPU time", false},
    {"M_RESIDENT", "peak memory", false},
    {"CYCLES", "cycles", false},
    {"INSTRUCTIONS", "instructions", false},
    {CYCLES_PER_INSTRUCTION, "cycles/instr", false},
    {"IPC", "IPC", true},
    {"GHZ", "GHz", true},
    {"RETIRING_PERCENT", "RETIRING_PERCENT", true},
};

static const struct {
    const char *name, *label;
} part_names[SPLIT_COUNT] = {
    [SPLIT_USER] = {"user", "user"},       [SPLIT_MEMORY_WAIT] = {"memory_wait", " for memory"},
    [SPLIT_KERNEL] = {"kernel", "kernel"}, [SPLIT_CPU_WAIT] = {"cpu_wait", "CPU wait"},
    [SPLIT_SLEEP] = {"sleep", "sleep"},    [SPLIT_REST] = {"rest", "waiting"},
};

/* A shorter run has too few samples for an estimate of its wait for memory. */
static const double memory_wait_user_seconds = 0.25;

static size_t find_known(const char *name) {
    size_t index = 0;
    while (index < LENGTH(known_figures) && strcmp(known_figures[index].name, name) != 0)
        index++;
    return index;
}

/* An added event is shown without its braces. */
static char *new_label(const char *name) {
    const size_t known = find_known(name);
    if (known < LENGTH(known_figures))
        return alloc_string(known_figures[known].label);
    return *name == '{' ? alloc_substring(name + 1, strlen(name) - 2) : alloc_string(name);
}

size_t comparison_add_figure(Comparison *comparison, const Column *column) {
    for (size_t i = 0; i < comparison->figure_count; i++)
        if (comparison->figures[i].column == column)
            return i;
    RESERVE(comparison->figures, comparison->figure_capacity, comparison->figure_count + 1);
    comparison->figures[comparison->figure_count] = (Figure){
        .column = column, .change = {.name = column->name, .label = new_label(column->name)}};
    return comparison->figure_count++;
}

/* A value that is missing in any run makes the figure missing, since the rest may not be typical.
 */
static void add_to_figure(Figure *figure, const Task *const summaries[SIDE_COUNT],
                          const Context *context) {
    for (Side side = 0; side < SIDE_COUNT; side++) {
        const Row row = {.task = summaries[side]};
        const Value value = row.task ? row_cell(&row, figure->column, context).value : (Value){0};
        RESERVE(figure->values[side], figure->capacities[side], figure->count + 1);
        figure->values[side][figure->count] = value.number;
        /* A formula is blank if it names a column that a summary lacks. */
        const Notes notes = value.notes & NOTE_BLANK ? NOTE_UNSUPPORTED : value.notes;
        figure->change.notes = notes_merge(figure->change.notes, notes);
    }
    figure->count++;
}

static void split_time(const Task *summary, Value parts[SPLIT_COUNT]) {
    const Activity *cpu = task_activity(summary, ACTIVITY_CPU);
    const Activity *wait = task_activity(summary, ACTIVITY_WAIT);
    const double kernel = task_activity(summary, ACTIVITY_SYSTEM)->total;
    const double rest = summary->usage.seconds - cpu->total;
    /* A lower bound that is subtracted gives no lower bound. */
    const Notes of_rest = cpu->total_notes ? NOTE_APPROXIMATE : 0;
    parts[SPLIT_USER] = (Value){cpu->total - kernel, cpu->total_notes};
    parts[SPLIT_KERNEL] = (Value){kernel, cpu->total_notes};
    parts[SPLIT_CPU_WAIT] = (Value){wait->total, wait->total_notes};
    parts[SPLIT_SLEEP] = (Value){fmax(rest - wait->total, 0), wait->total_notes};
    parts[SPLIT_REST] = (Value){rest, of_rest};
}

static Wants wants_of(const Figure *figure) {
    Wants wants = {0};
    column_add_wants(figure->column, &wants);
    return wants;
}

static bool uses_memory_wait(const Figure *figure) {
    return !figure->why_missing && wants_of(figure).sources & SOURCE_MEMORY_WAIT;
}

static void add_to_part(TimePart *part, Value baseline, Value command) {
    paired_add(&part->values, baseline.number, command.number);
    part->change.notes = notes_merge(part->change.notes, baseline.notes | command.notes);
}

void comparison_add_round(Comparison *comparison, const Task *const summaries[SIDE_COUNT],
                          const Context *context, EventSet counted) {
    for (size_t i = 0; i < comparison->figure_count; i++) {
        Figure *figure = &comparison->figures[i];
        if (figure->why_missing ||
            !(wants_of(figure).events & ~counted || uses_memory_wait(figure)))
            add_to_figure(figure, summaries, context);
    }
    Value times[SIDE_COUNT][SPLIT_COUNT] = {0};
    for (Side side = 0; side < SIDE_COUNT; side++)
        if (summaries[side])
            split_time(summaries[side], times[side]);
    for (TimePartId id = 0; id < SPLIT_COUNT; id++)
        if (id != SPLIT_MEMORY_WAIT)
            add_to_part(&comparison->parts[id], times[SIDE_BASELINE][id], times[SIDE_COMMAND][id]);
    comparison->rounds++;
}

void comparison_add_memory_round(Comparison *comparison, const Task *const summaries[SIDE_COUNT],
                                 const Context *context) {
    for (size_t i = 0; i < comparison->figure_count; i++)
        if (uses_memory_wait(&comparison->figures[i]))
            add_to_figure(&comparison->figures[i], summaries, context);
    Value waits[SIDE_COUNT] = {0};
    for (Side side = 0; side < SIDE_COUNT; side++) {
        const Activity *wait =
            summaries[side] ? task_activity(summaries[side], ACTIVITY_MEMORY_WAIT) : NULL;
        if (wait)
            waits[side] = (Value){
                wait->total, notes_merge(wait->total_notes, context->events->memory_wait.notes)};
    }
    add_to_part(&comparison->parts[SPLIT_MEMORY_WAIT], waits[SIDE_BASELINE], waits[SIDE_COMMAND]);
}

bool comparison_needs_memory_wait(const Comparison *comparison) {
    for (size_t i = 0; i < comparison->figure_count; i++)
        if (uses_memory_wait(&comparison->figures[i]))
            return true;
    Change user = {0};
    change_by_differences(&user, &comparison->parts[SPLIT_USER].values);
    return user.significant &&
           fmin(user.means[SIDE_BASELINE], user.means[SIDE_COMMAND]) >= memory_wait_user_seconds;
}

/* The main figure was named beforehand, so only the others are corrected for being many. */
static void conclude_figures(Comparison *comparison) {
    Change **others = alloc_array(comparison->figure_count, sizeof(Change *));
    size_t count = 0;
    for (size_t i = 0; i < comparison->figure_count; i++) {
        Figure *figure = &comparison->figures[i];
        if (figure->count == 0)
            figure->change.notes = NOTE_NOT_COUNTED;
        if (figure->change.notes & NOTES_MISSING)
            continue;
        change_by_ratios(&figure->change, figure->values, figure->count);
        if (i != comparison->main)
            others[count++] = &figure->change;
    }
    changes_correct(others, count);
    free(others);
}

static void conclude_parts(Comparison *comparison) {
    TimePart *parts = comparison->parts;
    const bool waits_are_known = !parts[SPLIT_CPU_WAIT].change.notes;
    Change *shown[SPLIT_COUNT];
    size_t count = 0;
    for (TimePartId id = 0; id < SPLIT_COUNT; id++) {
        const bool measured =
            parts[id].values.differences.count > 0 && !(parts[id].change.notes & NOTES_MISSING);
        parts[id].shown =
            measured && (id < SPLIT_CPU_WAIT || (id == SPLIT_REST) != waits_are_known);
        if (!parts[id].shown)
            continue;
        Change *change = shown[count++] = &parts[id].change;
        change->name = part_names[id].name;
        change->label = part_names[id].label;
        change_by_differences(change, &parts[id].values);
    }
    changes_correct(shown, count);
    Change *rest = &parts[SPLIT_REST].change;
    if (rest->means[SIDE_BASELINE] < 0 || rest->means[SIDE_COMMAND] < 0)
        rest->label = "in parallel";
}

void comparison_conclude(Comparison *comparison) {
    conclude_figures(comparison);
    conclude_parts(comparison);
    function_changes_conclude(&comparison->functions);
    findings_add_warnings(comparison, &comparison->warnings);
    findings_add_sentence(comparison, &comparison->sentence);
}

bool comparison_is_worse(const Comparison *comparison, double percent) {
    const Change *change = &comparison->figures[comparison->main].change;
    const size_t known = find_known(change->name);
    const bool higher_is_better =
        known < LENGTH(known_figures) && known_figures[known].higher_is_better;
    return higher_is_better ? change->percent.high < -percent : change->percent.low > percent;
}

void comparison_free(Comparison *comparison) {
    for (size_t i = 0; i < comparison->figure_count; i++) {
        free((char *)comparison->figures[i].change.label);
        for (Side side = 0; side < SIDE_COUNT; side++)
            free(comparison->figures[i].values[side]);
    }
    free(comparison->figures);
    function_changes_free(&comparison->functions);
    string_list_free(&comparison->warnings);
    buffer_free(&comparison->sentence);
}
