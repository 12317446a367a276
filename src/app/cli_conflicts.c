#include "app/cli_conflicts.h"

#include "base/alloc.h"

/* How a job is named when it refuses an option or a format. */
static const char *const job_names[JOB_COUNT] = {
    [JOB_MONITOR] = "the monitor",
    [JOB_RECORD] = "--record without --batch",
    [JOB_REPLAY] = "--replay",
    [JOB_SUMMARY] = "--summary",
    [JOB_HELP] = "--help",
    [JOB_VERSION] = "--version",
    [JOB_LIST_COLUMNS] = "--list-columns",
    [JOB_LIST_EVENTS] = "--list-events",
    [JOB_EXPLAIN_EVENT] = "--explain-event",
    [JOB_DOCTOR] = "--doctor",
    [JOB_SELF_TEST] = "--self-test",
    [JOB_IMPORT_HTOPRC] = "--import-htoprc",
    [JOB_HOTSPOTS] = "--hotspots",
    [JOB_PAST_HOTSPOTS] = "--hotspots with --replay",
    [JOB_RECORD_HOTSPOTS] = "--hotspots with --record",
    [JOB_COMPARE] = "--runs or --baseline",
};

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

static bool check_job(const Options *options, const CliOption *unwanted, Error *error) {
    /* Like --help, --version is answered whatever else a shell alias has added. */
    if (!unwanted || options->job == JOB_VERSION)
        return true;
    if (options->job == JOB_SELF_TEST && options->proc_root)
        return error_set(error,
                         "--self-test needs the real /proc, so it does not take --proc-root");
    for (size_t job = 0; job < JOB_COUNT; job++)
        if (options->job == JOB_MONITOR && unwanted->jobs == 1U << job)
            return error_set(error, "you need %s for --%s", job_names[job], unwanted->name);
    return error_set(error, "%s does not take --%s", job_names[options->job], unwanted->name);
}

static bool check_format(const Options *options, Error *error) {
    const OutputFormat *format = options->format;
    const Job job = options->job;
    const bool has_table = job == JOB_MONITOR || job == JOB_REPLAY || job == JOB_RECORD_HOTSPOTS;
    if (format == format_table || (has_table && format->write_table) ||
        ((job == JOB_HOTSPOTS || job == JOB_PAST_HOTSPOTS) && format->write_profile) ||
        (job == JOB_SUMMARY && format->write_incidents) ||
        (job == JOB_COMPARE && format->write_comparison) ||
        (job == JOB_EXPLAIN_EVENT && format->write_event) ||
        (job == JOB_SELF_TEST && format->write_self_test))
        return true;
    if (job == JOB_MONITOR)
        return error_set(error, "%s is a format for profiles, so it needs --hotspots%s",
                         format->name, options->command ? "=all" : "");
    return error_set(error, "the format %s is not available here, with %s", format->name,
                     job_names[job]);
}

static bool check_targets(const Options *options, Error *error) {
    const bool takes_command =
        options->job == JOB_MONITOR || options->job == JOB_RECORD ||
        (options->samples && !options->replay && !options->hotspots.pid_count) ||
        (options->job == JOB_COMPARE && !options->hotspots.pid_count);
    const Conflict conflicts[] = {
        {options->command && !*options->command, "there is no command after '--'"},
        {options->job == JOB_SUMMARY && !options->replay, "--summary needs --replay"},
        {options->command && !takes_command,
         "a command after '--' can only be monitored, or sampled with --hotspots=all"},
        {options->command && options->proc_root, "--proc-root cannot watch a command"},
        {options->command && options->selection.pid_count, "-p cannot be combined with a command"},
        {options->selection.descendants && !options->selection.pid_count &&
             !options->hotspots.pid_count,
         "--descendants needs -p"},
    };
    return refuse_first(conflicts, LENGTH(conflicts), error);
}

static bool check_counting(const Options *options, Error *error) {
    const Conflict conflicts[] = {
        {options->per_process && options->system_wide, "--per-process cannot be combined with -a"},
        {!options->record && (options->keep.seconds > 0 || options->keep.bytes),
         "--keep needs --record"},
        {options->sample_rate != UNSET && options->batch && !options->record && !options->samples,
         "--sample-rate needs --record, --hotspots or the screen"},
        {options->job == JOB_SELF_TEST && options->scope == SCOPE_USER_KERNEL,
         "--self-test counts in user mode, where its loops' counts are known"},
    };
    return refuse_first(conflicts, LENGTH(conflicts), error);
}

static bool check_reports(const Options *options, Error *error) {
    const bool exports = options->format->exports;
    const bool groups = options->group_by != GROUP_BY_NONE || exports;
    const bool by_cpu = options->group_by == GROUP_BY_CPU;
    const bool baseline_times = options->baseline_from || options->baseline_to;
    const Conflict conflicts[] = {
        {baseline_times && !options->replay && !options->baseline_file,
         "--baseline-from and --baseline-to need --replay or --baseline-file"},
        {exports && (baseline_times || options->baseline_file),
         "--batch=prometheus exports totals, so it takes no baseline"},
        {by_cpu && !options->system_wide && !options->replay, "--group-by=cpu needs -a"},
        {by_cpu && (options->selection.pid_count || options->selection.by_user ||
                    options->command || *options->filter),
         "--group-by=cpu counts all that runs, so it takes no -p, -u, -F or command"},
        {options->fail_on_match && !options->where, "--fail-on-match needs --where"},
        {groups && options->threads, "--threads cannot be combined with groups"},
        {groups && options->tree, "--tree cannot be combined with groups"},
        {exports && options->top, "--top cannot be combined with --batch=prometheus"},
        {exports && options->counts != UNSET && options->counts != COUNTS_TOTAL,
         "--batch=prometheus exports totals, so it takes no other --counts"},
    };
    return refuse_first(conflicts, LENGTH(conflicts), error);
}

static bool check_sampling(const Options *options, Error *error) {
    const Selection *selection = &options->selection;
    const Conflict conflicts[] = {
        {options->sample_rate == 0, "--hotspots needs a --sample-rate above 0"},
        {options->sample_rate > 0 && options->off_cpu,
         "--off-cpu samples each switch, so it takes no --sample-rate"},
        {options->record && options->output && !options->batch,
         "--output needs --batch here; --replay gives the recording's profile"},
        {options->events.count > 1, "--hotspots samples one event, and -e names more"},
        {options->format->call_graph != CALL_GRAPH_NONE && options->top,
         "--top cannot be combined with a format that gives every stack"},
        {options->off_cpu && options->events.count,
         "--off-cpu samples no event, so it takes no -e"},
        {options->off_cpu && options->call_graph == CALL_GRAPH_NONE,
         "--off-cpu needs a call graph"},
        {(options->data || options->annotate) && options->off_cpu,
         "--data and --annotate are about running code, so they take no --off-cpu"},
        {(options->data || options->annotate) && options->format->call_graph != CALL_GRAPH_NONE,
         "--data and --annotate need a report in text or JSON"},
        {(options->data || options->annotate) &&
             (options->replay || options->record || options->runs || options->baseline),
         "--data and --annotate cannot be used with a recording or a comparison"},
        {options->hotspots.pid_count && (selection->pid_count || selection->by_user),
         "--hotspots already names its processes; -p and -u go with --hotspots=all"},
        {selection->by_user && (selection->pid_count || options->command),
         "--hotspots=all takes -u only without -p and without a command"},
        {options->command && !options->record && (options->delay || options->iterations),
         "--hotspots samples a command from its start to its end, so it takes no -d or -n"},
    };
    return !options->samples || refuse_first(conflicts, LENGTH(conflicts), error);
}

static bool check_comparing(const Options *options, Error *error) {
    const bool about_samples = options->top || options->off_cpu || options->call_graph != UNSET;
    const Conflict conflicts[] = {
        {!options->command, "--runs and --baseline need a command after '--'"},
        {!options->baseline && options->fail_above != UNSET, "--fail-above needs --baseline"},
        {!options->baseline && options->samples, "--hotspots takes --runs only with --baseline"},
        {!options->samples && options->format->is_document, "a flame graph needs --hotspots=all"},
        {!options->samples && about_samples,
         "--top, --call-graph and --off-cpu need --hotspots=all here"},
    };
    return options->job != JOB_COMPARE || refuse_first(conflicts, LENGTH(conflicts), error);
}

bool cli_check_conflicts(const Options *options, const CliOption *unwanted, Error *error) {
    return options->job == JOB_HELP ||
           (check_job(options, unwanted, error) && check_targets(options, error) &&
            check_format(options, error) && check_counting(options, error) &&
            check_reports(options, error) && check_sampling(options, error) &&
            check_comparing(options, error));
}
