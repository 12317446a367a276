#include "table/verdict/advice.h"

#include "base/alloc.h"
#include "table/count_cells.h"
#include "table/format.h"

#include <string.h>

/* A process that hardly runs finds every cache cold, and that costs nobody much. */
static const double least_events = 1e5, least_cpu_percent = 2;
static const double always_active = 90;
static const double least_second_cause = 20; /* Percent of the active time. */

static void add_figure(Buffer *out, Value value, bool percent) {
    if (percent)
        buffer_format(out, "%.0f", value.number);
    else
        buffer_add(out, format_value((Value){value.number, 0}, FORMAT_RATIO, STYLE_SHORT).text);
}

void advice_add_sentence(Buffer *out, const Rule *rule, const Evidence *evidence) {
    const RuleCondition *condition = rule->conditions;
    const bool always = evidence->indicators[INDICATOR_ACTIVE].number >= always_active;
    const bool sleeps = evidence->indicators[INDICATOR_LOCK].number +
                            evidence->indicators[INDICATOR_BEHIND].number >=
                        1;
    for (const char *next = rule->sentence; *next; next++) {
        if (*next == '{')
            add_figure(out, evidence->indicators[condition++->indicator], next[2] == '%');
        else if (*next == '@')
            buffer_add(out, always ? "the time" : sleeps ? "its active time" : "its time awake");
        else if (*next != '}')
            buffer_append(out, next, 1);
    }
}

void advice_add_second_cause(Buffer *out, const Rule *rule, const Evidence *evidence) {
    static const char *const causes[] = {[INDICATOR_WAIT] = "a CPU",
                                         [INDICATOR_LOCK] = "locks",
                                         [INDICATOR_BEHIND] = "other processes",
                                         [INDICATOR_DISK] = "disk",
                                         [INDICATOR_BLOCKED] = "disk, it seems"};
    const Value *indicators = evidence->indicators;
    const char *second = NULL;
    double share = least_second_cause;
    for (Indicator indicator = INDICATOR_WAIT;
         rule->bound != BOUND_IDLE && indicator < LENGTH(causes); indicator++) {
        if (indicator != rule->conditions->indicator && !value_missing(indicators[indicator]) &&
            indicators[indicator].number >= share) {
            second = causes[indicator];
            share = indicators[indicator].number;
        }
    }
    const double active = indicators[INDICATOR_ACTIVE].number;
    if (second)
        buffer_format(out, ". Also waits %.0f%% for %s", share * (active < 100 ? active / 100 : 1),
                      second);
}

#define SAMPLED(shows, ...) {__VA_ARGS__}, shows, false
#define BLOCKING {NULL}, "where it blocks", true
#define TIME SAMPLED("functions", NULL)

/* clang-format off */
const BoundAdvice bound_advice[BOUND_COUNT] = {
    [BOUND_IDLE] = {"sleeps", "if it is slow, look at what it waits for", BLOCKING},
    [BOUND_CPU_WAIT] = {"waits for a CPU",
        "run less at once, widen its affinity (a), or renice the others (F8)", TIME},
    [BOUND_THROTTLED] = {"is held back by its cgroup's quota",
        "raise the CPU limit, or use fewer threads", TIME},
    [BOUND_LOCK] = {"waits for a mutex, a semaphore or a file lock",
        "hold it for less time, or split it", BLOCKING},
    [BOUND_BLOCKED] = {"waits for a process that is itself held up",
        "mend that one; Enter goes there", BLOCKING},
    [BOUND_DISK] = {"waits for storage",
        "read ahead, write in batches, sync less often", BLOCKING},
    [BOUND_PAGING] = {"waits for pages that were swapped out or dropped",
        "give it more memory, or have it use less", SAMPLED("major faults", "MAJOR_FAULTS")},
    [BOUND_FAULTS] = {"runs in the kernel, for page faults",
        "reuse memory instead of freeing it; use huge pages",
        SAMPLED("page faults", "PAGE_FAULTS")},
    [BOUND_KERNEL] = {"runs in the kernel, for anything else",
        "make fewer and larger system calls", TIME},
    [BOUND_USER] = {"runs its own code, and no counter can say more",
        "look at its hottest functions", TIME},
    [BOUND_MEMORY] = {"stalls on data",
        "keep data small and together, and walk it in order",
        SAMPLED("cache misses", "LLC_READ_MISSES", "L2_MISSES", "L1D_READ_MISSES")},
    [BOUND_CORE] = {"stalls on execution units",
        "avoid divisions and long chains of results; vectorise", TIME},
    [BOUND_FRONTEND] = {"stalls on fetching code",
        "build with profile feedback and LTO; put code in huge pages",
        SAMPLED("stalls", "FRONTEND_STALLS")},
    [BOUND_BRANCHES] = {"loses work to wrong guesses",
        "sort the data, or do without the branch", SAMPLED("branch misses", "BRANCH_MISSES")},
    [BOUND_RETIRING] = {"keeps the pipeline full",
        "only less work helps: a better algorithm, or vectors", TIME},
};

const RatioAdvice ratio_advice[] = {
    {"IPC", 2, 0.7, "BOUND says what it stalls on"},
    {"BRANCH_MISS_PERCENT", 1, 5, "as for branches"},
    {"FRONTEND_STALL_PERCENT", 10, 30, "as for frontend"},
    {"BACKEND_STALL_PERCENT", 20, 50, "as for memory or core"},
    {"L1D_READ_MISS_PERCENT", 3, 10, "as for memory"},
    {"L1D_READ_MPKI", 10, 40, "as for memory"},
    {"L1D_WRITE_MISS_PERCENT", 3, 10, "as for memory; do threads write to one line?"},
    {"CACHE_MISS_PERCENT", 10, 50, "as for memory"},
    {"LLC_READ_MPKI", 0.5, 5, "as for memory"},
    {"RETIRING_PERCENT", 50, 15, "mend the largest of the other shares"},
    {"BAD_SPECULATION_PERCENT", 5, 15, "as for branches"},
    {"FRONTEND_BOUND_PERCENT", 10, 30, "as for frontend"},
    {"BACKEND_BOUND_PERCENT", 20, 50, "as for memory or core"},
    {"MEMORY_BOUND_PERCENT", 10, 30, "as for memory"},
};
/* clang-format on */

const size_t ratio_advice_count = LENGTH(ratio_advice);

static bool matters(const Row *row, const Column *column, const Context *context) {
    return row_evidence(row, column, context) >= least_events &&
           (context->mode == COUNTS_TOTAL ||
            row_cell(row, column_find_builtin("PERCENT_CPU"), context).value.number >=
                least_cpu_percent);
}

bool advice_is_poor(const Row *row, const Column *column, Value value, const Context *context) {
    for (size_t i = 0; column->kind == COLUMN_RATIO && i < ratio_advice_count; i++) {
        const RatioAdvice *advice = &ratio_advice[i];
        if (strcmp(advice->column, column->name) == 0)
            return (advice->good > advice->poor ? value.number < advice->poor
                                                : value.number > advice->poor) &&
                   matters(row, column, context);
    }
    return false;
}
