#include "base/text.h"
#include "report/report.h"
#include "table/baseline/change.h"

#include <string.h>

void csv_add_text(Buffer *out, const char *text, Buffer *clean) {
    buffer_truncate(clean, 0);
    /* A spreadsheet takes text that starts with one of these for a formula, even after spaces. */
    if (strspn(text + strspn(text, " "), "=+-@"))
        buffer_add(clean, "'");
    text_clean(clean, text);
    /* Where the comma is the decimal sign, spreadsheets split at semicolons. */
    const bool quoted = strpbrk(clean->data, ",\";") != NULL;
    buffer_add(out, quoted ? ",\"" : ",");
    for (const char *next = clean->data; *next; next++)
        buffer_repeat(out, *next, *next == '"' ? 2 : 1);
    buffer_add(out, quoted ? "\"" : "");
}

static void add_row(Buffer *out, const Report *report, const Row *row, Buffer *notes,
                    Buffer *clean) {
    buffer_truncate(notes, 0);
    buffer_add(notes, report->summary ? "summary" : "");
    buffer_add(notes, row_presence_name(row) ? row_presence_name(row) : "");
    for (size_t i = 0; i < report->columns->count; i++) {
        const Column *column = report->columns->items[i];
        const Cell cell = change_cell(row, column, &report->context);
        if (cell.text)
            csv_add_text(out, cell.text, clean);
        else
            buffer_format(out, ",%s", change_format_plain(row, column, cell.value).text);
        if (cell.value.notes & ~(Notes)NOTE_BLANK) {
            buffer_format(notes, "%s%s=", notes->length ? " " : "", column->name);
            format_notes(notes, cell.value.notes, "+");
        }
    }
    csv_add_text(out, notes->data, clean);
    buffer_add(out, "\r\n");
}

void csv_report(const Report *report, Buffer *out) {
    Buffer notes = {0};
    Buffer clean = {0};
    if (report->first) {
        buffer_add(out, "timestamp");
        for (size_t i = 0; i < report->columns->count; i++)
            csv_add_text(out, report->columns->items[i]->name, &clean);
        buffer_add(out, ",notes\r\n");
    }
    const Formatted timestamp = format_timestamp(report->context.snapshot->timestamp);
    for (size_t i = 0; i < report->row_count; i++) {
        buffer_add(out, timestamp.text);
        add_row(out, report, &report->rows[i], &notes, &clean);
    }
    buffer_free(&notes);
    buffer_free(&clean);
}
