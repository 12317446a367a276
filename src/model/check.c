#include "model/check.h"

#include "base/alloc.h"

const CheckSetup check_setup_table[] = {
    [SETUP_PLAIN] = {"plain", RUNNER_MAIN, false},
    [SETUP_OLD_THREAD] = {"old-thread", RUNNER_OLD, false},
    [SETUP_NEW_THREAD] = {"new-thread", RUNNER_NEW, false},
    [SETUP_SHARED] = {"shared", RUNNER_MAIN, true},
};

/* clang-format off */
static const Tolerance
    /*            target  exact         approximate  noisy */
    fixed       = {1,     {0.99, 1.01}, {0.9, 1.25}, false},
    timed       = {1,     {0.95, 1.7},  {0.95, 1.7}, true},
    accesses    = {1,     {0.95, 1.1},  {0.9, 1.5},  true},
    guesses     = {1,     {0.85, 1.2},  {0.7, 1.8},  true},
    misses      = {1,     {0.7, 1.5},   {0.5, 1.8},  true},
    /* A substitute event also counts prefetches. */
    traffic     = {1,     {0.7, 1.5},   {0.5, 4},    true},
    /* Here the exact event may count them too. */
    any_traffic = {1,     {0.5, 4},     {0.5, 4},    true},
    agreement   = {1,     {1, 1},       {1, 1},      true},
    by_timing   = {1,     {0.8, 1.25},  {0.8, 1.25}, true},
    next_to_none = {0,    {0, 0.05},    {0, 0.05},   true},
    none        = {0,     {0, 0.1},     {0, 0.2},    true},
    few         = {0,     {0, 0.4},     {0, 0.4},    true};

const Check check_table[] = {
    {"INSTRUCTIONS",     LOOP_ADDS,        AMOUNT_INSTRUCTIONS,   &fixed,       SETUP_PLAIN, NULL},
    {"INSTRUCTIONS",     LOOP_ADDS,        AMOUNT_INSTRUCTIONS,   &fixed,       SETUP_OLD_THREAD, NULL},
    {"INSTRUCTIONS",     LOOP_ADDS,        AMOUNT_INSTRUCTIONS,   &fixed,       SETUP_NEW_THREAD, NULL},
    {"INSTRUCTIONS",     LOOP_LONG_ADDS,   AMOUNT_INSTRUCTIONS,   &fixed,       SETUP_SHARED, NULL},
    {"CYCLES",           LOOP_ADDS,        AMOUNT_CYCLES,         &timed,       SETUP_PLAIN, NULL},
    /* An emulator has no cache events, and no caches to wait for. */
    {"IPC",              LOOP_FLUSHES,     AMOUNT_ONE,            &few,         SETUP_PLAIN, "CACHE_MISSES"},
    {"BRANCHES",         LOOP_ADDS,        AMOUNT_BRANCHES,       &fixed,       SETUP_PLAIN, NULL},
    {"BRANCH_MISSES",    LOOP_COIN,        AMOUNT_MISPREDICTIONS, &guesses,     SETUP_PLAIN, NULL},
    {"BRANCH_MISSES",    LOOP_ADDS,        AMOUNT_BRANCHES,       &none,        SETUP_PLAIN, NULL},

    {"L1D_READS",        LOOP_L1_READS,    AMOUNT_READS,          &accesses,    SETUP_PLAIN, NULL},
    {"L1D_READ_MISSES",  LOOP_L2_READS,    AMOUNT_L1_MISSES,      &traffic,     SETUP_PLAIN, NULL},
    {"L1D_READ_MISSES",  LOOP_FLUSHES,     AMOUNT_READS,          &misses,      SETUP_PLAIN, NULL},
    {"L1D_READ_MISSES",  LOOP_L1_READS,    AMOUNT_READS,          &none,        SETUP_PLAIN, NULL},
    {"L1D_WRITES",       LOOP_L1_WRITES,   AMOUNT_WRITES,         &accesses,    SETUP_PLAIN, NULL},
    {"L1D_WRITE_MISSES", LOOP_L2_WRITES,   AMOUNT_L1_MISSES,      &misses,      SETUP_PLAIN, NULL},
    {"L1D_WRITE_MISSES", LOOP_L1_WRITES,   AMOUNT_WRITES,         &none,        SETUP_PLAIN, NULL},

    {"L2_MISSES",        LOOP_FAR_READS,   AMOUNT_L2_MISSES,      &any_traffic, SETUP_PLAIN, NULL},
    {"L2_MISSES",        LOOP_FLUSHES,     AMOUNT_READS,          &misses,      SETUP_PLAIN, NULL},
    {"L2_MISSES",        LOOP_SPILL_READS, AMOUNT_READS,          &few,         SETUP_PLAIN, NULL},
    {"LLC_READ_MISSES",  LOOP_FLUSHES,     AMOUNT_READS,          &misses,      SETUP_PLAIN, NULL},
    {"LLC_READ_MISSES",  LOOP_SPILL_READS, AMOUNT_READS,          &few,         SETUP_PLAIN, NULL},
    {"CACHE_REFS",       LOOP_FLUSHES,     AMOUNT_READS,          &any_traffic, SETUP_PLAIN, NULL},
    {"CACHE_MISSES",     LOOP_FLUSHES,     AMOUNT_READS,          &misses,      SETUP_PLAIN, NULL},
    {"CACHE_MISSES",     LOOP_L1_READS,    AMOUNT_READS,          &none,        SETUP_PLAIN, NULL},
    {"DTLB_READ_MISSES", LOOP_PAGES,       AMOUNT_READS,          &misses,      SETUP_PLAIN, NULL},
    {"DTLB_READ_MISSES", LOOP_FLUSHES,     AMOUNT_READS,          &few,         SETUP_PLAIN, NULL},

    {"BOUND",            LOOP_CHASE,       AMOUNT_ONE,            &agreement,   SETUP_PLAIN, NULL},
    {"BOUND",            LOOP_MULTIPLIES,  AMOUNT_ONE,            &agreement,   SETUP_PLAIN, NULL},
    {"BOUND",            LOOP_JUMPS,       AMOUNT_ONE,            &agreement,   SETUP_PLAIN, NULL},
    {"BOUND",            LOOP_LONG_COIN,   AMOUNT_ONE,            &agreement,   SETUP_PLAIN, NULL},
    {"BOUND",            LOOP_NOPS,        AMOUNT_ONE,            &agreement,   SETUP_PLAIN, NULL},

    /* Of the user time. The second is set against what timing the two loops gives. */
    {"PERCENT_MEMORY_WAIT", LOOP_NO_WAITS, AMOUNT_ONE,            &next_to_none, SETUP_PLAIN, NULL},
    {"PERCENT_MEMORY_WAIT", LOOP_WAITS,    AMOUNT_ONE,            &by_timing,   SETUP_PLAIN, NULL},

    {"PAGE_FAULTS",      LOOP_FAULTS,      AMOUNT_FAULTS,         &fixed,       SETUP_PLAIN, NULL},
    {"{page-faults}",    LOOP_FAULTS,      AMOUNT_FAULTS,         &fixed,       SETUP_PLAIN, NULL},
    {"{page-faults}",    LOOP_FAULTS,      AMOUNT_FAULTS,         &fixed,       SETUP_OLD_THREAD, NULL},
    {"{page-faults}",    LOOP_FAULTS,      AMOUNT_FAULTS,         &fixed,       SETUP_NEW_THREAD, NULL},
    {"{task-clock}",     LOOP_SPIN,        AMOUNT_NANOSECONDS,    &timed,       SETUP_PLAIN, NULL},
};
/* clang-format on */

const size_t check_count = LENGTH(check_table);

const char *check_verdict(const Check *check) {
    static const char *const verdicts[LOOP_COUNT] = {
        [LOOP_CHASE] = "memory",       [LOOP_MULTIPLIES] = "core", [LOOP_JUMPS] = "frontend",
        [LOOP_LONG_COIN] = "branches", [LOOP_NOPS] = "retiring",
    };
    return verdicts[check->loop];
}

/* A scaled count is right only as far as the loop's speed was steady. */
static const Bounds scaling = {0.8, 1.2};

void check_judge(CheckResult *result, const LoopFacts *loop, Value measured) {
    const Tolerance *tolerance = result->check->tolerance;
    const double amount = loop->amounts[result->check->amount];
    const Bounds own =
        measured.notes & NOTE_APPROXIMATE ? tolerance->approximate : tolerance->exact;
    const Bounds slack = measured.notes & NOTE_SCALED ? scaling : (Bounds){1, 1};
    result->loop = loop->name;
    result->expected = tolerance->target * amount;
    result->bounds = (Bounds){own.low * slack.low * amount, own.high * slack.high * amount};
    result->measured = measured;
    /* A partial count is only a lower bound. */
    if (!value_missing(measured) && measured.notes & NOTE_PARTIAL)
        result->measured.notes = NOTE_PARTIAL;
    if (measured.notes & (NOTES_MISSING | NOTE_PARTIAL))
        result->outcome = CHECK_UNCOUNTED;
    else if (measured.number >= result->bounds.low && measured.number <= result->bounds.high)
        result->outcome = CHECK_PASSED;
    else
        result->outcome = CHECK_FAILED;
}

const char *check_result_name(const CheckResult *result) {
    if (result->outcome == CHECK_UNCOUNTED)
        return notes_first(result->measured.notes)->name;
    return result->outcome == CHECK_PASSED ? "pass" : "fail";
}

bool check_deserves_retry(const CheckResult *result) {
    return result->outcome == CHECK_FAILED &&
           (result->check->tolerance->noisy || result->measured.notes & NOTE_SCALED);
}
