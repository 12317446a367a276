#include "report/self_test_report.h"

#include "base/string_list.h"
#include "base/text.h"
#include "report/facts.h"
#include "report/json.h"
#include "report/report.h"
#include "table/format.h"

#include <inttypes.h>
#include <string.h>

size_t self_test_tally(const SelfTest *test, CheckOutcome outcome) {
    size_t count = 0;
    for (size_t i = 0; i < test->count; i++)
        count += test->results[i].outcome == outcome;
    return count;
}

static int decimals(const CheckResult *result) {
    return result->check->amount == AMOUNT_ONE ? 2 : 0;
}

static void add_json_check(const CheckResult *result, Buffer *out) {
    const int digits = decimals(result);
    const bool missing = value_missing(result->measured);
    const char *verdict = check_verdict(result->check);
    buffer_format(out, "{\"column\":\"%s\",\"counting\":\"%s\",\"loop\":\"%s\",",
                  result->check->column, result->counting, result->loop);
    if (verdict)
        buffer_format(out, "\"expected\":\"%s\",", verdict);
    else
        buffer_format(out, "\"expected\":%.*f,", digits, result->expected);
    if (verdict && !missing)
        buffer_format(out, "\"measured\":\"%s\",", result->verdict);
    else
        buffer_format(out, "\"measured\":%.*f,", missing ? 0 : digits,
                      missing ? -1 : result->measured.number);
    buffer_format(out, "\"result\":\"%s\",\"setup\":\"%s\"", check_result_name(result),
                  check_setup_table[result->check->setup].name);
    if (!verdict)
        buffer_format(out, ",\"low\":%.*f,\"high\":%.*f", digits, result->bounds.low, digits,
                      result->bounds.high);
    if (*result->site->pmu) {
        buffer_add(out, ",\"pmu\":");
        json_string(out, result->site->pmu);
    }
    json_notes_member(out, result->measured.notes);
    buffer_add(out, "}");
}

void self_test_json(const SelfTest *test, Buffer *out) {
    buffer_format(out, "{\"version\":%d,\"checks\":[", REPORT_VERSION);
    for (size_t i = 0; i < test->count; i++) {
        buffer_add(out, i ? "," : "");
        add_json_check(&test->results[i], out);
    }
    buffer_add(out, "]}\n");
}

static void add_codes(const Event *event, Buffer *value) {
    buffer_format(value, "%s%s=%s", value->length ? " " : "", event->name,
                  event->notes & NOTE_APPROXIMATE ? "~" : "");
    for (size_t i = 0; event->runs_on >> i; i++) {
        buffer_add(value, i ? "," : "");
        if (event->counted_on >> i & 1)
            buffer_format(value, "%" PRIu32 ":0x%" PRIx64, event->codes[i].type,
                          event->codes[i].config);
        else
            buffer_add(value, "none");
    }
}

static void add_machine(const SelfTest *test, Buffer *value, Buffer *out) {
    const DoctorFacts *facts = test->facts;
    buffer_add(value, PACKAGE_VERSION);
    facts_add_row(out, "pmutop", value);
    buffer_add(value, facts->cpu);
    facts_add_row(out, "CPU", value);
    facts_describe_pmus(facts, value);
    facts_add_row(out, "PMU", value);
    buffer_format(value, "%s; NMI watchdog %s", facts->kernel, facts->watchdog ? "on" : "off");
    facts_add_row(out, "Kernel", value);
    for (const LoopSite *site = test->sites; site < test->sites + test->site_count; site++) {
        buffer_format(value, "%s%sL1D %zuK, L2 %zuK, lines of %zu bytes%s", site->pmu,
                      *site->pmu ? ": " : "", site->caches.l1 >> 10, site->caches.l2 >> 10,
                      site->caches.line, site->guessed ? " (guessed)" : "");
        facts_add_row(out, site == test->sites ? "Caches" : "", value);
    }
    for (size_t i = 0; i < EVENT_BUILTIN_COUNT; i++)
        if (events_countable(test->events) & event_bit(i))
            add_codes(&test->events->items[i], value);
    facts_add_row(out, "Codes", value);
}

static void add_row(const CheckResult *result, Buffer *value, Buffer *out) {
    const Check *check = result->check;
    const int digits = decimals(result);
    if (check_verdict(check)) {
        buffer_format(out, "%-19s %-18s %10s %10s%c %-10s %s\n", check->column, result->loop,
                      check_verdict(check), result->verdict, result->measured.notes ? '~' : ' ', "",
                      result->outcome == CHECK_FAILED ? "FAIL" : "pass");
        return;
    }
    buffer_add(value, result->loop);
    if (check->setup != SETUP_PLAIN)
        buffer_format(value, ", %s", check_setup_table[check->setup].name);
    buffer_format(out, "%-19s %-18s %10.*f %10.*f%c ", check->column, buffer_text(value), digits,
                  result->expected, digits, result->measured.number,
                  result->measured.notes ? '~' : ' ');
    buffer_truncate(value, 0);
    if (result->expected > 0)
        buffer_format(value, "%.0f-%.0f%%", 100 * result->bounds.low / result->expected,
                      100 * result->bounds.high / result->expected);
    else
        buffer_format(value, "0-%.*f", digits, result->bounds.high);
    buffer_format(out, "%-10s %s\n", buffer_text(value),
                  result->outcome == CHECK_FAILED ? "FAIL" : "pass");
    buffer_truncate(value, 0);
}

/* Adds one line with the columns whose checks could not be counted for `reason`. */
static void add_uncounted(const CheckResult *first, const CheckResult *end, const NoteInfo *reason,
                          Buffer *value, Buffer *out) {
    StringList named = {0};
    for (const CheckResult *result = first; result < end; result++) {
        const char *column = result->check->column;
        if (result->outcome != CHECK_UNCOUNTED || notes_first(result->measured.notes) != reason ||
            string_list_find(&named, column) < named.count)
            continue;
        buffer_format(value, "%s%s", named.count ? " " : "", column);
        string_list_add(&named, column);
    }
    string_list_free(&named);
    facts_add_row(out, reason->name, value);
}

static void add_section(const CheckResult *first, const CheckResult *end, Buffer *value,
                        Buffer *out) {
    buffer_format(out, "\nCounting %s%s", first->counting, *first->site->pmu ? " on " : "");
    text_clean(out, first->site->pmu);
    buffer_add(out, "\n");
    bool titled = false;
    for (const CheckResult *result = first; result < end; result++) {
        if (result->outcome == CHECK_UNCOUNTED)
            continue;
        if (!titled)
            buffer_format(out, "%-19s %-18s %10s %10s  %-10s %s\n", "COLUMN", "LOOP", "EXPECTED",
                          "MEASURED", "ALLOWED", "RESULT");
        titled = true;
        add_row(result, value, out);
    }
    for (size_t i = 0; i < NOTE_COUNT; i++)
        add_uncounted(first, end, &note_table[i], value, out);
}

void self_test_text(const SelfTest *test, Buffer *out) {
    Buffer value = {0};
    add_machine(test, &value, out);
    const CheckResult *const end = test->results + test->count;
    for (const CheckResult *first = test->results, *next = first; first < end; first = next) {
        while (next < end && next->site == first->site && next->counting == first->counting)
            next++;
        add_section(first, next, &value, out);
    }
    buffer_free(&value);
    const size_t failed = self_test_tally(test, CHECK_FAILED);
    buffer_format(out, "\n%zu passed, %zu failed, %zu could not be counted.\n",
                  self_test_tally(test, CHECK_PASSED), failed,
                  self_test_tally(test, CHECK_UNCOUNTED));
    if (test->obstacle)
        buffer_format(out, "No hardware counter was checked:\n%s.\n", test->obstacle);
    if (failed)
        buffer_add(out,
                   "Do not trust a column that fails on an idle machine. Please report it with "
                   "all of\nthe above, which names no host, user or command.\n");
}
