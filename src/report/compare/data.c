/* CSV and JSON, which give the same numbers for each figure, part of the time and function. */
#include "report/compare/writers.h"

#include "base/alloc.h"
#include "report/json.h"
#include "report/report.h"
#include "report/top.h"
#include "table/format.h"

#include <math.h>

typedef enum { LIST_FIGURES, LIST_SPLIT, LIST_FUNCTIONS, LIST_COUNT } ListId;

static const struct {
    const char *json_key, *json_name_key, *csv_kind;
} lists[LIST_COUNT] = {
    [LIST_FIGURES] = {"figures", "column", "figure"},
    [LIST_SPLIT] = {"split", "name", "split"},
    [LIST_FUNCTIONS] = {"functions", "name", "function"},
};

enum { NUMBER_COUNT = 9 };

static const char *const number_names[NUMBER_COUNT] = {
    "baseline", "value",      "change_percent", "low", "high",
    "change",   "change_low", "change_high",    "runs"};

typedef struct {
    double items[NUMBER_COUNT]; /* Not finite where there is no such number. */
} ChangeNumbers;

static size_t list_length(const ComparisonReport *report, ListId list) {
    const Comparison *comparison = report->comparison;
    if (list != LIST_FUNCTIONS)
        return list == LIST_FIGURES ? comparison->figure_count : SPLIT_COUNT;
    return top_count(comparison->functions.count, report->top);
}

/* NULL for a part of the time that is not shown. */
static const Change *list_item(const Comparison *comparison, ListId list, size_t index) {
    if (list == LIST_SPLIT)
        return comparison->parts[index].shown ? &comparison->parts[index].change : NULL;
    return list == LIST_FIGURES ? &comparison->figures[index].change
                                : &comparison->functions.changes[index];
}

static ChangeNumbers numbers_of(const Comparison *comparison, const Change *change) {
    const bool paired = comparison->commands[SIDE_BASELINE] != NULL;
    const MeanInterval percent = change->percent;
    const MeanInterval difference = change->difference;
    const double value = change->means[SIDE_COMMAND];
    const double runs = (double)change->runs;
    if (change->notes & NOTES_MISSING)
        return (ChangeNumbers){{paired ? -1 : NAN, -1, NAN, NAN, NAN, NAN, NAN, NAN, 0}};
    if (!paired)
        return (ChangeNumbers){
            {NAN, value, NAN, difference.low, difference.high, NAN, NAN, NAN, runs}};
    return (ChangeNumbers){{change->means[SIDE_BASELINE], value, percent.estimate, percent.low,
                            percent.high, difference.estimate, difference.low, difference.high,
                            runs}};
}

static void add_number(Buffer *out, double number, const char *absent) {
    buffer_add(out,
               isfinite(number) ? format_plain((Value){number, 0}, FORMAT_RATIO).text : absent);
}

static const char *significance(const Comparison *comparison, const Change *change,
                                const char *absent) {
    if (!comparison->commands[SIDE_BASELINE])
        return absent;
    return change->significant ? "true" : "false";
}

static void add_csv_row(Buffer *out, const Comparison *comparison, ListId list,
                        const Change *change) {
    Buffer scratch = {0};
    buffer_add(out, lists[list].csv_kind);
    csv_add_text(out, change->name, &scratch);
    buffer_free(&scratch);
    const ChangeNumbers numbers = numbers_of(comparison, change);
    for (size_t i = 0; i < NUMBER_COUNT; i++) {
        buffer_add(out, ",");
        add_number(out, numbers.items[i], "");
    }
    buffer_format(out, ",%s,", significance(comparison, change, ""));
    format_notes(out, change->notes, "+");
    buffer_add(out, "\r\n");
}

void comparison_csv(const ComparisonReport *report, Buffer *out) {
    buffer_add(out, "kind,name");
    for (size_t i = 0; i < NUMBER_COUNT; i++)
        buffer_format(out, ",%s", number_names[i]);
    buffer_add(out, ",significant,notes\r\n");
    for (ListId list = 0; list < LIST_COUNT; list++) {
        for (size_t i = 0; i < list_length(report, list); i++) {
            const Change *change = list_item(report->comparison, list, i);
            if (change)
                add_csv_row(out, report->comparison, list, change);
        }
    }
}

static void add_json_item(Buffer *out, const Comparison *comparison, ListId list,
                          const Change *change) {
    buffer_format(out, "{\"%s\":", lists[list].json_name_key);
    json_string(out, change->name);
    const ChangeNumbers numbers = numbers_of(comparison, change);
    for (size_t i = 0; i < NUMBER_COUNT; i++) {
        buffer_format(out, ",\"%s\":", number_names[i]);
        add_number(out, numbers.items[i], "null");
    }
    buffer_format(out, ",\"significant\":%s", significance(comparison, change, "null"));
    json_notes_member(out, change->notes);
    buffer_add(out, "}");
}

static void add_json_list(Buffer *out, const ComparisonReport *report, ListId list) {
    buffer_format(out, ",\"%s\":[", lists[list].json_key);
    for (size_t i = 0; i < list_length(report, list); i++) {
        const Change *change = list_item(report->comparison, list, i);
        if (!change)
            continue;
        buffer_add(out, i ? "," : "");
        add_json_item(out, report->comparison, list, change);
    }
    buffer_add(out, "]");
}

void comparison_json(const ComparisonReport *report, Buffer *out) {
    const Comparison *comparison = report->comparison;
    buffer_format(out, "{\"version\":%d,\"runs\":%zu", REPORT_VERSION, comparison->rounds);
    json_text_member(out, "main", comparison->figures[comparison->main].change.name);
    json_text_member(out, "baseline", comparison->commands[SIDE_BASELINE]);
    json_text_member(out, "command", comparison->commands[SIDE_COMMAND]);
    add_json_list(out, report, LIST_FIGURES);
    add_json_list(out, report, LIST_SPLIT);
    json_text_member(out, "event", comparison->functions.event);
    if (comparison->functions.event)
        add_json_list(out, report, LIST_FUNCTIONS);
    buffer_format(out, ",\"interrupted\":%s,\"warnings\":[",
                  comparison->interrupted ? "true" : "false");
    for (size_t i = 0; i < comparison->warnings.count; i++) {
        buffer_add(out, i ? "," : "");
        json_string(out, comparison->warnings.items[i]);
    }
    buffer_add(out, "]");
    json_text_member(out, "sentence", buffer_text(&comparison->sentence));
    buffer_add(out, "}\n");
}
