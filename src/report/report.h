/* One table, written in a batch format. */
#pragma once

#include "base/buffer.h"
#include "table/groups/group.h"

enum { REPORT_VERSION = 1 };

typedef struct {
    const ColumnList *columns;
    const Row *rows;
    size_t row_count;
    Context context;
    const Snapshot *baseline; /* What the rows are compared with; or NULL. */
    Scope scope;
    GroupBy group_by;
    double interval;      /* In seconds. */
    double coverage;      /* The share of the machine's busy time that was counted, from 0 to 1. */
    const char *obstacle; /* Why no hardware event can be counted; or NULL. */
    bool first;           /* No report has been written before it. */
    bool summary;         /* Its one row is the total of a command. */
    bool unicode;
    bool on_terminal; /* A person reads it, so columns need not keep their places. */
} Report;

/* Each appends to `out`. */
void text_report(const Report *report, Buffer *out);
void csv_report(const Report *report, Buffer *out);
void json_report(const Report *report, Buffer *out);
void prometheus_report(const Report *report, Buffer *out);

/* Adds a comma and a field. `clean` is scratch space. */
void csv_add_text(Buffer *out, const char *text, Buffer *clean);

/* Whether the column, or the counts that it is made from, appear in a Prometheus report. */
bool prometheus_exports(const Column *column, GroupBy group_by);
