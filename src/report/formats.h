/* The table of output formats. */
#pragma once

#include "base/error.h"
#include "model/profile.h"
#include "report/compare/writers.h"
#include "report/incident_report.h"
#include "report/report.h"
#include "report/self_test_report.h"

/* Each writer appends to `out`, and is NULL if the format has no form for that. */
typedef struct {
    const char *name;
    const char *extension; /* One that its files may have besides its name; or NULL. */
    void (*write_table)(const Report *report, Buffer *out);
    /* `top` is 0 for all functions. */
    void (*write_profile)(const Profile *profile, size_t top, Buffer *out);
    void (*write_incidents)(const IncidentList *list, bool unicode, Buffer *out);
    void (*write_comparison)(const ComparisonReport *report, Buffer *out);
    void (*write_event)(const Event *event, Buffer *out);
    void (*write_self_test)(const SelfTest *test, Buffer *out);
    /* The format holds running totals of groups, and each report replaces the file of the last. */
    bool exports;
    /* The output is one document, which other text in the same stream would make invalid. */
    bool is_document;
    bool labels_threads;        /* Its profile must tell apart threads that have one name. */
    bool (*load)(Error *error); /* Loads a library that the writers need; or NULL. */
    /* The default of --call-graph. A format that has one gives every stack, so it takes no --top,
     * and the profile's notices go to standard error. */
    CallGraph call_graph;
} OutputFormat;

/* The first, text, is the default. Jobs that have no writer in this table take no other. */
extern const OutputFormat format_table[];
extern const size_t format_count;

/* The format that a file's extension names, or `fallback` if the extension says nothing. Returns
 * NULL if it promises a format that pmutop does not write. */
const OutputFormat *format_for_path(const char *path, const OutputFormat *fallback, Error *error);
