#include "app/uses.h"

#include "base/alloc.h"
#include "platform/privileges.h"

static bool reads_live_proc(const RunFacts *run) {
    return run->has_engine && !run->options->proc_root && !run->options->replay;
}

static bool opens_counters(const RunFacts *run) {
    return reads_live_proc(run) && !run->options->no_counters;
}

static bool loads_bpf(const RunFacts *run) {
    const Options *options = run->options;
    if (reads_live_proc(run) && cli_wants_system_wide(options))
        return true;
    if (!opens_counters(run))
        return false;
    /* The doctor tries system-wide counting. */
    if (options->job == JOB_DOCTOR)
        return true;
    if (options->job != JOB_MONITOR && options->job != JOB_RECORD)
        return false;
    /* A key or the settings may turn on system-wide counting. A recorder keeps BPF's columns. */
    return run->interactive || options->config || options->record || run->columns_need_bpf;
}

static bool controls_processes(const RunFacts *run) {
    const bool has_action_keys = run->interactive && !run->options->readonly;
    return run->options->command || (reads_live_proc(run) && has_action_keys);
}

static bool takes_samples(const RunFacts *run) {
    const Options *options = run->options;
    const bool asked = options->samples || options->sample_rate > 0;
    const bool by_default = run->interactive || (options->record && options->sample_rate == UNSET);
    return opens_counters(run) && (asked || by_default);
}

/* The screen saves the settings, and so does the import. */
static bool writes_files(const RunFacts *run) {
    const Options *options = run->options;
    return run->interactive || options->job == JOB_IMPORT_HTOPRC || options->output ||
           options->record;
}

static const struct {
    Use use;
    bool (*applies)(const RunFacts *run);
} use_table[] = {
    {USE_LIVE_PROC, reads_live_proc},  {USE_COUNTERS, opens_counters}, {USE_BPF, loads_bpf},
    {USE_CONTROL, controls_processes}, {USE_SAMPLING, takes_samples},  {USE_WRITING, writes_files},
};

unsigned uses_of(const RunFacts *run) {
    unsigned uses = 0;
    for (size_t i = 0; i < LENGTH(use_table); i++)
        if (use_table[i].applies(run))
            uses |= use_table[i].use;
    return uses;
}
