#include "app/cli_conflicts.h"

#include "base/alloc.h"

typedef struct {
    bool found;
    const char *problem;
} Conflict;

static bool refuse_first(const Conflict *conflicts, size_t count, Error *error) {
    for (size_t i = 0; i < count; i++)
        if (conflicts[i].found)
            return error_set(error, "%s", conflicts[i].problem);
    return true;
}

static bool samples_all(const Options *options) {
    return options->job == JOB_HOTSPOTS && !options->hotspots.pid_count;
}

static bool has_writer(const Options *options) {
    if (options->job == JOB_MONITOR)
        return options->format->write_table != NULL;
    if (options->job == JOB_HOTSPOTS)
        return options->format->write_profile != NULL;
    if (options->job == JOB_EXPLAIN_EVENT)
        return options->format->write_event != NULL;
    if (options->job == JOB_SELF_TEST)
        return options->format->write_self_test != NULL;
    return options->format == format_table;
}

static bool check_targets(const Options *options, Error *error) {
    const Conflict conflicts[] = {
        {options->command && !*options->command, "there is no command after '--'"},
        {options->command && options->job != JOB_MONITOR && !samples_all(options),
         "a command after '--' can only be monitored, or sampled with --hotspots=all"},
        {options->per_process && options->system_wide, "--per-process cannot be combined with -a"},
        {options->command && options->proc_root, "--proc-root cannot watch a command"},
        {options->command && options->selection.pid_count, "-p cannot be combined with a command"},
        {options->selection.descendants && !options->selection.pid_count &&
             !options->hotspots.pid_count,
         "--descendants needs -p"},
        {options->job == JOB_SELF_TEST && options->proc_root, "--self-test needs the real /proc"},
        {options->job == JOB_SELF_TEST && options->scope == SCOPE_USER_KERNEL,
         "--self-test counts in user mode, where its loops' counts are known"},
    };
    return refuse_first(conflicts, LENGTH(conflicts), error);
}

static bool check_recordings(const Options *options, Error *error) {
    const bool other_job = options->job != JOB_MONITOR;
    const Conflict conflicts[] = {
        {options->record && (options->replay || other_job), "--record can only record the monitor"},
        {!options->record && (options->keep.seconds > 0 || options->keep.bytes),
         "--keep needs --record"},
        {!options->replay && (options->from || options->to), "--from and --to need --replay"},
        {options->record && !options->batch && (options->top || options->output),
         "with --record, --top and --output need --batch"},
        {options->replay &&
             (options->command || options->proc_root || options->scope || options->no_counters ||
              options->system_wide || (other_job && options->job != JOB_LIST_EVENTS)),
         "--replay measures nothing, so it cannot be combined with options that do"},
    };
    return refuse_first(conflicts, LENGTH(conflicts), error);
}

static bool check_reports(const Options *options, Error *error) {
    const bool exports = options->format->exports;
    const bool groups = options->group_by != GROUP_BY_NONE || exports;
    const bool by_cpu = options->group_by == GROUP_BY_CPU;
    const Conflict conflicts[] = {
        {by_cpu && !options->system_wide && !options->replay, "--group-by=cpu needs -a"},
        {by_cpu && (options->selection.pid_count || options->selection.by_user ||
                    options->command || *options->filter),
         "--group-by=cpu counts all that runs, so it takes no -p, -u, -F or command"},
        {groups && options->threads, "--threads cannot be combined with groups"},
        {groups && options->tree, "--tree cannot be combined with groups"},
        {exports && options->top, "--top cannot be combined with --batch=prometheus"},
        {!has_writer(options),
         "this --batch format is not available here; --hotspots, --explain-event and "
         "--self-test have json"},
    };
    return refuse_first(conflicts, LENGTH(conflicts), error);
}

static bool check_sampling(const Options *options, Error *error) {
    const bool samples = options->job == JOB_HOTSPOTS;
    const Conflict conflicts[] = {
        {samples && options->events.count > 1, "--hotspots samples one event, and -e names more"},
        {options->format->call_graph != CALL_GRAPH_NONE && options->top,
         "--top cannot be combined with a format that gives every stack"},
        {!samples && (options->off_cpu || options->call_graph != UNSET),
         "--call-graph and --off-cpu need --hotspots"},
        {options->off_cpu && options->events.count,
         "--off-cpu samples no event, so it takes no -e"},
        {options->off_cpu && options->call_graph == CALL_GRAPH_NONE,
         "--off-cpu needs a call graph"},
        {samples_all(options) && options->selection.by_user &&
             (options->selection.pid_count || options->command),
         "--hotspots=all takes -u only without -p and without a command"},
    };
    return refuse_first(conflicts, LENGTH(conflicts), error);
}

bool cli_check_conflicts(const Options *options, Error *error) {
    return options->job == JOB_HELP ||
           (check_targets(options, error) && check_recordings(options, error) &&
            check_reports(options, error) && check_sampling(options, error));
}
