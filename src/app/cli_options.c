#include "app/cli_options.h"

#include "base/alloc.h"
#include "base/calendar.h"
#include "base/nearest.h"
#include "base/number.h"
#include "config/settings.h"
#include "platform/events.h"

#include <pwd.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <unistd.h>

static void *field_of(const CliOption *option, Options *options) {
    return (char *)options + option->detail;
}

static bool parse_positive(const char *text, int32_t *number, Error *error) {
    int64_t parsed = 0;
    if (!number_parse(text, 1, INT32_MAX, &parsed, error))
        return false;
    *number = (int32_t)parsed;
    return true;
}

#define HANDLER(name)                                                                              \
    static bool name(__attribute__((unused)) const CliOption *option,                              \
                     __attribute__((unused)) const char *value, Options *options,                  \
                     __attribute__((unused)) Error *error)

HANDLER(set_flag) {
    *(bool *)field_of(option, options) = true;
    return true;
}

HANDLER(set_text) {
    *(const char **)field_of(option, options) = value;
    return *value || error_set(error, "the value is empty");
}

/* Unlike other texts, it may be empty. */
HANDLER(set_filter) {
    options->filter = value;
    return true;
}

HANDLER(set_number) {
    return parse_positive(value, field_of(option, options), error);
}

static bool choose_job(Job job, const char *argument, Options *options, Error *error) {
    if (options->job == JOB_HELP)
        return true;
    if (options->job != JOB_MONITOR && options->job != job && job != JOB_HELP)
        return error_set(error, "an earlier option already asks for another job");
    options->job = job;
    options->job_argument = argument;
    return true;
}

HANDLER(set_job) {
    return choose_job((Job)option->detail, value, options, error);
}

HANDLER(set_delay) {
    return number_parse_delay(value, &options->delay, error);
}

/* Only the syntax is checked here. Which day is meant is known once the recording is open. */
HANDLER(set_time) {
    *(const char **)field_of(option, options) = value;
    return calendar_parse(value, 0, (Period){0, 0}, &(double){0}, error);
}

HANDLER(set_keep) {
    return keep_limit_parse(value, &options->keep, error);
}

HANDLER(set_idle_rate) {
    return option_parse(OPTION_IDLE_RATE, value, &options->idle_rate, error);
}

HANDLER(set_sort) {
    if (strcmp(value, "help") == 0)
        return choose_job(JOB_LIST_COLUMNS, NULL, options, error);
    options->sort = value;
    return true;
}

HANDLER(set_highlight) {
    options->highlight_seconds = HIGHLIGHT_SECONDS;
    return !value || parse_positive(value, &options->highlight_seconds, error);
}

HANDLER(set_batch) {
    StringList names = {0};
    for (size_t i = 0; i < format_count; i++)
        string_list_add(&names, format_table[i].name);
    const int format =
        value ? nearest_choose(value, (const char *const *)names.items, names.count, error) : 0;
    string_list_free(&names);
    options->batch = true;
    if (value && format >= 0)
        options->format = &format_table[format];
    return format >= 0;
}

HANDLER(set_counts) {
    options->counts = nearest_choose(value, count_mode_names, COUNTS_MODE_COUNT, error);
    return options->counts >= 0;
}

HANDLER(set_scope) {
    const char *const names[] = {scope_name(SCOPE_USER), scope_name(SCOPE_USER_KERNEL)};
    const int choice = nearest_choose(value, names, LENGTH(names), error);
    options->scope = choice == 0 ? SCOPE_USER : SCOPE_USER_KERNEL;
    return choice >= 0;
}

/* The first row of the table is GROUP_BY_NONE, which has no name to type. */
HANDLER(set_group) {
    const char *names[GROUP_BY_COUNT - 1];
    for (size_t i = 0; i < LENGTH(names); i++)
        names[i] = group_by_table[i + 1].name;
    options->group_by = (GroupBy)(nearest_choose(value, names, LENGTH(names), error) + 1);
    return options->group_by != GROUP_BY_NONE;
}

HANDLER(set_user) {
    const struct passwd *entry = value ? getpwnam(value) : NULL;
    int64_t uid = entry ? entry->pw_uid : geteuid();
    const bool is_number = value && !entry && number_parse(value, 0, UINT32_MAX - 1, &uid, error);
    options->selection.user_name = is_number ? NULL : value;
    options->selection.by_user = true;
    options->selection.uid = (uint32_t)uid;
    return true;
}

static bool parse_pids(const char *value, Selection *selection, Error *error) {
    StringList words = {0};
    string_list_split(&words, value);
    bool good = words.count > 0 || error_set(error, "the list is empty");
    if (selection->pid_count + words.count > PIDS_MAX)
        good = error_set(error, "there are more than %d PIDs", PIDS_MAX);
    selection->pids =
        alloc_resize(selection->pids, selection->pid_count + words.count, sizeof(int32_t));
    for (size_t i = 0; good && i < words.count; i++)
        good = parse_positive(words.items[i], &selection->pids[selection->pid_count++], error);
    string_list_free(&words);
    return good;
}

HANDLER(add_pids) {
    return parse_pids(value, &options->selection, error);
}

HANDLER(set_hotspots) {
    options->hotspots.pid_count = 0;
    options->samples = true;
    return set_job(option, value, options, error) &&
           (strcmp(value, "all") == 0 || parse_pids(value, &options->hotspots, error));
}

HANDLER(set_call_graph) {
    static const char *const names[] = {[CALL_GRAPH_NONE] = "none",
                                        [CALL_GRAPH_AUTO] = "auto",
                                        [CALL_GRAPH_FP] = "fp",
                                        [CALL_GRAPH_DWARF] = "dwarf"};
    options->call_graph = nearest_choose(value, names, LENGTH(names), error);
    return options->call_graph >= 0;
}

HANDLER(set_sample_rate) {
    enum { RATE_MAX = 20000 };
    int64_t rate = 0;
    if (!number_parse(value, 0, RATE_MAX, &rate, error))
        return false;
    options->sample_rate = (int32_t)rate;
    return true;
}

HANDLER(set_runs) {
    int64_t runs = 0;
    if (!number_parse(value, 2, RUNS_MAX, &runs, error))
        return false;
    options->runs = (int32_t)runs;
    return true;
}

HANDLER(set_fail_above) {
    char *end = NULL;
    options->fail_above = strtod(value, &end);
    const bool decimal = end > value && end == value + strspn(value, "0123456789.");
    return (decimal && (!*end || strcmp(end, "%") == 0)) ||
           error_set(error, "'%.80s' is not a percentage, such as 2 or 0.5", value);
}

HANDLER(add_events) {
    return event_list_split(value, &options->events, error);
}

HANDLER(add_formula) {
    string_list_add(&options->formulas, value);
    return true;
}

/* Sets of jobs. */
enum {
    MONITOR = 1 << JOB_MONITOR,
    RECORD = 1 << JOB_RECORD,
    REPLAY = 1 << JOB_REPLAY,
    SUMMARY = 1 << JOB_SUMMARY,
    LIST_COLUMNS = 1 << JOB_LIST_COLUMNS,
    LIST_EVENTS = 1 << JOB_LIST_EVENTS,
    EXPLAIN_EVENT = 1 << JOB_EXPLAIN_EVENT,
    DOCTOR = 1 << JOB_DOCTOR,
    SELF_TEST = 1 << JOB_SELF_TEST,
    IMPORT = 1 << JOB_IMPORT_HTOPRC,
    HOTSPOTS = 1 << JOB_HOTSPOTS,
    PAST_HOTSPOTS = 1 << JOB_PAST_HOTSPOTS,
    RECORD_HOTSPOTS = 1 << JOB_RECORD_HOTSPOTS,
    COMPARE = 1 << JOB_COMPARE,

    LIVE =
        MONITOR | RECORD | RECORD_HOTSPOTS, /* They refresh a table of this machine's processes. */
    SHOWING = MONITOR | REPLAY,             /* They show or report a table. */
    TABLES = LIVE | SHOWING,                /* They have a table. */
    SELECTING = TABLES | HOTSPOTS,          /* They follow some processes for some time. */
    CHOOSING = SELECTING | PAST_HOTSPOTS,   /* They choose processes. */
    SAMPLING = HOTSPOTS | RECORD_HOTSPOTS | COMPARE,
    REPLAYING = REPLAY | SUMMARY | PAST_HOTSPOTS,
    PROBING = LIVE | DOCTOR | LIST_COLUMNS | EXPLAIN_EVENT, /* They ask what can be counted. */
    /* An option that only turns something off, such as colour, holds in any job. */
    ANY = (1 << JOB_COUNT) - 1,
};

#define FIELD(name) offsetof(Options, name)

/* clang-format off */
const CliOption cli_option_table[] = {
    {'d', "delay", "T", SELECTING, "refresh every T tenths of a second, or 250ms, 0.5s", set_delay, 0},
    {'n', "max-iterations", "N", SELECTING, "stop after N reports", set_number, FIELD(iterations)},
    {'s', "sort-key", "COLUMN", TABLES | COMPARE, "sort by COLUMN", set_sort, 0},
    {0, "reverse", NULL, SHOWING, "turn the order round", set_flag, FIELD(reverse)},
    {'p', "pid", "LIST", CHOOSING, "watch only these processes", add_pids, 0},
    {0, "descendants", NULL, CHOOSING, "with -p: also all that descends from them", set_flag, FIELD(selection.descendants)},
    {'u', "user", "[NAME]", CHOOSING, "watch only this user's processes, or your own", set_user, 0},
    {'F', "filter", "TEXT", CHOOSING, "show only matching commands: a|b, !word", set_filter, 0},
    {0, "where", "EXPR", TABLES, "show only rows for which EXPR holds: IPC < 1", set_text, FIELD(where)},
    {0, "fail-on-match", NULL, SHOWING, "with --where: exit with status 3 if a row was reported", set_flag, FIELD(fail_on_match)},
    {'t', "tree", NULL, SHOWING, "show each process under its parent", set_flag, FIELD(tree)},
    {0, "threads", NULL, TABLES, "a row for each thread", set_flag, FIELD(threads)},
    {0, "group-by", "KEY", SHOWING, "a row for each comm, user, cgroup or cpu", set_group, 0},
    {0, "columns", "LIST", TABLES | COMPARE, "show these columns", set_text, FIELD(columns)},
    {0, "screen", "NAME", TABLES, "use this screen's columns and order", set_text, FIELD(screen)},
    {'e', "event", "LIST", SELECTING | LIST_COLUMNS | COMPARE, "add a column for each event, as perf spells it", add_events, 0},
    {0, "formula", "NAME=EXPR", TABLES | LIST_COLUMNS | COMPARE, "add a column that is computed from others", add_formula, 0},
    {0, "counts", "MODE", SHOWING, "show events as rate, delta or total", set_counts, 0},
    {0, "scope", "SCOPE", PROBING | SELF_TEST | HOTSPOTS | COMPARE, "count in user or user+kernel mode", set_scope, 0},
    {'a', "system-wide", NULL, LIVE | SELF_TEST, "count on each CPU, and see all that ran", set_flag, FIELD(system_wide)},
    {0, "prefer-system-wide", NULL, LIVE | SELF_TEST, "the same where it works, and else per process", set_flag, FIELD(prefer_system_wide)},
    {0, "per-process", NULL, LIVE | SELF_TEST, "count per process, even with --record", set_flag, FIELD(per_process)},
    {0, "no-counters", NULL, PROBING | SELF_TEST | COMPARE, "open no perf event at all", set_flag, FIELD(no_counters)},
    {0, "idle-rate", "N", LIVE, "re-read idle processes every Nth refresh (15)", set_idle_rate, 0},
    {0, "batch", "[FORMAT]", ANY, "text, csv, json, prometheus, folded, svg or pprof", set_batch, 0},
    {0, "top", "N", SHOWING | HOTSPOTS | PAST_HOTSPOTS | SUMMARY | COMPARE, "report only the first N rows", set_number, FIELD(top)},
    {0, "output", "FILE", ANY & ~RECORD, "write reports to FILE", set_text, FIELD(output)},
    {0, "record", "FILE", LIVE, "add each refresh to a recording", set_text, FIELD(record)},
    {0, "keep", "LIMIT", LIVE, "drop its oldest data past a time or a size: 7d, 500M", set_keep, 0},
    {0, "replay", "FILE", REPLAYING | LIST_EVENTS, "show or report a recording", set_text, FIELD(replay)},
    {0, "from", "TIME", REPLAYING, "replay from 03:00, 2026-12-25 03:00 or 10m ago", set_time, FIELD(from)},
    {0, "to", "TIME", REPLAYING, "replay up to that time", set_time, FIELD(to)},
    {0, "baseline-from", "TIME", SHOWING, "show and sort by the change since that time", set_time, FIELD(baseline_from)},
    {0, "baseline-to", "TIME", SHOWING, "take the baseline over a range, up to that time", set_time, FIELD(baseline_to)},
    {0, "baseline-file", "FILE", SHOWING, "take the baseline from another recording", set_text, FIELD(baseline_file)},
    {0, "summary", NULL, SUMMARY, "with --replay: list its incidents, worst first", set_job, JOB_SUMMARY},
    {0, "hotspots", "PID,...|all", SAMPLING | PAST_HOTSPOTS, "sample, and list the hottest functions", set_hotspots, JOB_HOTSPOTS},
    {0, "call-graph", "MODE", SAMPLING, "sample stacks: auto, fp, dwarf or none", set_call_graph, 0},
    {0, "sample-rate", "HZ", LIVE | HOTSPOTS, "samples a second; --record keeps 19, or with 0 none", set_sample_rate, 0},
    {0, "off-cpu", NULL, SAMPLING, "sample where threads block instead", set_flag, FIELD(off_cpu)},
    {0, "data", NULL, HOTSPOTS, "say which data the samples touch", set_flag, FIELD(data)},
    {0, "annotate", "FUNCTION", HOTSPOTS, "show its lines and instructions", set_text, FIELD(annotate)},
    {0, "interpreter", NULL, HOTSPOTS | PAST_HOTSPOTS, "show the Python interpreter's own frames too", set_flag, FIELD(interpreter)},
    {0, "runs", "N", COMPARE, "run the command N times, and give intervals", set_runs, 0},
    {0, "baseline", "COMMAND", COMPARE, "compare the command with this one", set_text, FIELD(baseline)},
    {0, "fail-above", "PERCENT", COMPARE, "exit with 3 if it is surely that much worse", set_fail_above, 0},
    {'C', "no-color", NULL, ANY, "use no colour", set_flag, FIELD(no_color)},
    {0, "no-colour", NULL, ANY, NULL, set_flag, FIELD(no_color)},
    {'M', "no-mouse", NULL, ANY, "leave the mouse to the terminal", set_flag, FIELD(no_mouse)},
    {0, "no-meters", NULL, ANY, "hide the header", set_flag, FIELD(no_meters)},
    {'U', "no-unicode", NULL, ANY, "draw with ASCII only", set_flag, FIELD(no_unicode)},
    {'H', "highlight-changes", "[SECONDS]", SHOWING, "mark new and ended processes", set_highlight, 0},
    {0, "readonly", NULL, ANY, "turn off the keys that act on processes", set_flag, FIELD(readonly)},
    {0, "config", "FILE", TABLES | LIST_COLUMNS | IMPORT | COMPARE, "use this settings file", set_text, FIELD(config)},
    {0, "import-htoprc", "[FILE]", IMPORT, "bring htop's settings over", set_job, JOB_IMPORT_HTOPRC},
    {0, "proc-root", "DIR", PROBING, "read a copy of /proc", set_text, FIELD(proc_root)},
    {0, "doctor", NULL, DOCTOR, "say what can be counted here, and why not", set_job, JOB_DOCTOR},
    {0, "self-test", NULL, SELF_TEST, "check each counter on loops with known counts", set_job, JOB_SELF_TEST},
    {0, "list-columns", NULL, LIST_COLUMNS, "list the columns", set_job, JOB_LIST_COLUMNS},
    {0, "list-events", NULL, LIST_EVENTS, "list the events that -e takes", set_job, JOB_LIST_EVENTS},
    {0, "explain-event", "SPEC", EXPLAIN_EVENT, "show how an event is encoded", set_job, JOB_EXPLAIN_EVENT},
    {'h', "help", NULL, ANY, "show this help", set_job, JOB_HELP},
    {'V', "version", NULL, ANY, "show the version", set_job, JOB_VERSION},
};
/* clang-format on */

const size_t cli_option_count = LENGTH(cli_option_table);
