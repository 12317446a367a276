/* The command line. */
#pragma once

#include "base/string_list.h"
#include "history/store.h"
#include "report/formats.h"
#include "table/groups/group.h"

#include "base/error.h"

typedef enum {
    JOB_MONITOR, /* The live screen, or live reports, which may also be recorded. */
    JOB_RECORD,  /* --record without --batch. */
    JOB_REPLAY,
    JOB_SUMMARY,
    JOB_HELP,
    JOB_VERSION,
    JOB_LIST_COLUMNS,
    JOB_LIST_EVENTS,
    JOB_EXPLAIN_EVENT,
    JOB_DOCTOR,
    JOB_SELF_TEST,
    JOB_IMPORT_HTOPRC,
    JOB_HOTSPOTS,
    JOB_PAST_HOTSPOTS,   /* With --replay. */
    JOB_RECORD_HOTSPOTS, /* With --record. It is only for checking the options. */
    JOB_COMPARE,         /* --runs or --baseline. */
    JOB_COUNT,
} Job;

enum { PIDS_MAX = 4096, RUNS_MAX = 100000, HIGHLIGHT_SECONDS = 5, UNSET = -1 };

/* Strings point into the arguments. A number that was not given is 0, or UNSET where 0 has a
 * meaning. */
typedef struct {
    Job job;
    const char *job_argument; /* The value of the option that chose the job, or NULL. */
    Selection hotspots;       /* The PIDs of --hotspots. With none, `selection` applies. */
    bool samples;             /* --hotspots was given. */
    int32_t call_graph, sample_rate;
    bool off_cpu, interpreter;
    bool data;
    const char *annotate;
    char *const *command; /* NULL if there is none. */
    const char *baseline;
    int32_t runs;
    double fail_above; /* In percent; UNSET if it was not given. */

    bool batch;
    const OutputFormat *format; /* Never NULL once the options are parsed. */
    const char *output;
    int32_t top, iterations;

    const char *record, *replay, *from, *to;
    const char *baseline_from, *baseline_to, *baseline_file;
    KeepLimit keep;

    const char *config, *proc_root, *screen, *columns, *sort, *where;
    const char *filter; /* Never NULL. */
    StringList events, formulas;
    Selection selection;
    GroupBy group_by;
    Scope scope;
    int32_t delay; /* In milliseconds. */
    int32_t idle_rate, counts, highlight_seconds;
    bool fail_on_match;
    bool system_wide, prefer_system_wide, per_process;
    bool reverse, tree, threads, no_counters, readonly, no_color, no_mouse, no_meters, no_unicode;
} Options;

/* `options` is to be freed whether or not this succeeds. */
bool cli_parse(char *const *arguments, Options *options, Error *error);
void cli_free(Options *options);
void cli_help(Buffer *out);

/* Whether the locale and the options allow more than ASCII in the output. */
bool cli_allows_unicode(const Options *options);

/* Whether the options choose system-wide counting, as a demand or as a preference. */
bool cli_wants_system_wide(const Options *options);
