#include "report/formats.h"

#include "base/alloc.h"
#include "base/gzip.h"
#include "report/event_list.h"
#include "report/profile/writers.h"

#include <string.h>
#include <strings.h>

const OutputFormat format_table[] = {
    {.name = "text",
     .write_table = text_report,
     .write_profile = profile_text,
     .write_comparison = comparison_text,
     .write_incidents = incidents_text,
     .write_event = event_explain_text,
     .write_self_test = self_test_text},
    {.name = "csv", .write_table = csv_report, .write_comparison = comparison_csv},
    {.name = "json",
     .extension = "jsonl",
     .write_table = json_report,
     .write_profile = profile_json,
     .write_comparison = comparison_json,
     .write_incidents = incidents_json,
     .write_event = event_explain_json,
     .write_self_test = self_test_json},
    {.name = "prometheus", .extension = "prom", .write_table = prometheus_report, .exports = true},
    {.name = "folded", .write_profile = profile_folded, .call_graph = CALL_GRAPH_AUTO},
    {.name = "svg",
     .write_profile = profile_svg,
     .write_comparison = comparison_svg,
     .is_document = true,
     .call_graph = CALL_GRAPH_AUTO},
    {.name = "pprof",
     .extension = "pb.gz",
     .write_profile = profile_pprof,
     .is_document = true,
     .labels_threads = true,
     .load = gzip_load,
     .call_graph = CALL_GRAPH_AUTO},
};

const size_t format_count = LENGTH(format_table);

/* Whoever opens a file with one of these would expect something other than plain text. */
static const char *const foreign_extensions[] = {
    "pb",  "gz",  "bz2",  "xz",  "zst", "zip",  "tar", "tgz", "svgz", "png",  "jpg",     "jpeg",
    "gif", "pdf", "html", "htm", "xml", "yaml", "yml", "tsv", "xls",  "xlsx", "parquet",
};

static bool has_extension(const char *path, const char *extension) {
    const char *dot = strchr(path, '.');
    while (dot && strcasecmp(dot + 1, extension) != 0)
        dot = strchr(dot + 1, '.');
    return dot != NULL;
}

const OutputFormat *format_for_path(const char *path, const OutputFormat *fallback, Error *error) {
    const char *dot = strrchr(path, '.');
    const char *extension = dot ? dot + 1 : "";
    for (const OutputFormat *format = format_table; format < format_table + format_count; format++)
        if (has_extension(path, format->name) ||
            (format->extension && has_extension(path, format->extension)))
            return format;
    for (size_t i = 0; i < LENGTH(foreign_extensions); i++) {
        if (strcasecmp(extension, foreign_extensions[i]) == 0) {
            error_set(error, "pmutop does not write .%s files; choose another name", extension);
            return NULL;
        }
    }
    return fallback;
}
