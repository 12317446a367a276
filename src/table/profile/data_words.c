#include "table/profile/data_words.h"

#include "base/text.h"

#include <inttypes.h>
#include <stdio.h>

/* Percent of the profile. */
enum { SHARING_NOTABLE = 5, WAIT_NOTABLE = 10, UNJUDGED_MAX = 20 };
enum { SAMPLES_MIN = 100 };

const char *data_kind_name(DataKind kind) {
    static const char *const names[DATA_KIND_COUNT] = {
        [DATA_NONE] = "none",  [DATA_UNKNOWN] = "unknown",     [DATA_VARIABLE] = "variable",
        [DATA_HEAP] = "heap",  [DATA_ANONYMOUS] = "anonymous", [DATA_FILE] = "file",
        [DATA_STACK] = "stack"};
    return names[kind];
}

WeightText data_size_text(uint64_t bytes) {
    WeightText size = {"-"};
    double number = (double)bytes;
    const char *unit = "BKMGTPE";
    for (; number >= 999.5; unit++)
        number /= 1024;
    if (bytes)
        snprintf(size.text, sizeof size.text, "%.*f%c", number < 9.95 && *unit != 'B', number,
                 *unit);
    return size;
}

const char *data_cache_name(const DataProfile *data, const HotData *item) {
    static const char *const names[CACHE_LEVELS] = {"L1", "L2", "L3"};
    if (!item->reach || !data->caches[0] || !data->caches[1])
        return "-";
    for (size_t level = 0; level < CACHE_LEVELS; level++)
        if (item->reach <= data->caches[level])
            return names[level];
    return data->caches[CACHE_LEVELS - 1] ? "RAM" : ">L2";
}

void data_add_name(const DataProfile *data, const HotData *item, Buffer *out) {
    buffer_add(out, item->kind == DATA_FILE ? text_base_name(item->name) : item->name);
    if (data->several_processes)
        buffer_format(out, " of %s %" PRId32, item->process_name, item->pid);
}

void data_add_fields(const SharedLine *line, Buffer *out) {
    for (size_t i = 0; i < line->field_count; i++)
        buffer_format(out, "%s%s",
                      i == 0                      ? ""
                      : i + 1 < line->field_count ? ", "
                                                  : " and ",
                      line->fields[i]);
}

void data_add_footnote(const Profile *profile, Buffer *out) {
    const DataProfile *data = &profile->data;
    buffer_add(out, data->caches[0] ? "Caches:" : "The caches' sizes are unknown");
    for (size_t level = 0; data->caches[0] && level < CACHE_LEVELS; level++)
        if (data->caches[level])
            buffer_format(out, "%s L%zu %s", level ? "," : "", level + 1,
                          data_size_text(data->caches[level]).text);
    buffer_format(out, ". Not traced to any data: %.1f%%.",
                  weight_percent(data->untraced, profile->weight));
}

bool data_wait_is_partial(const Profile *profile) {
    return weight_percent(profile->data.unjudged, profile->weight) > UNJUDGED_MAX;
}

static void describe_sharing(const Profile *profile, const SharedLine *line, Buffer *out) {
    buffer_format(out, "%zu threads %s ", line->threads,
                  line->same_bytes ? "contend for" : "falsely share the cache line of");
    data_add_fields(line, out);
    buffer_format(out, ", with %.0f%% of the samples: %s.",
                  weight_percent(line->weight, profile->weight),
                  line->same_bytes ? "give each thread its own copy, or write it less often"
                                   : "pad or align what each thread writes to a line of its own");
}

static void add_name_and_reach(const DataProfile *data, const HotData *item, Buffer *out) {
    data_add_name(data, item, out);
    if (item->reach)
        buffer_format(out, ", over about %s", data_size_text(item->reach).text);
}

static void describe_time(const Profile *profile, Buffer *out) {
    const DataProfile *data = &profile->data;
    const double waited = weight_percent(data->waited, profile->weight);
    const HotData *worst = data->items;
    for (size_t i = 0; i < data->count; i++)
        worst = data->items[i].waited > worst->waited ? &data->items[i] : worst;
    if (waited >= WAIT_NOTABLE) {
        buffer_format(out, "%s %.0f%% of the time waits for memory",
                      data_wait_is_partial(profile) ? "At least" : "About", waited);
        if (worst->waited) {
            buffer_format(out, ", %.0f%% of that for ",
                          weight_percent(worst->waited, data->waited));
            add_name_and_reach(data, worst, out);
        }
        buffer_add(out, ": make the data smaller, walk it in order, or prefetch it.");
    } else if (data_wait_is_partial(profile)) {
        buffer_format(out,
                      "%.0f%% of the time cannot be judged, so the wait for memory is unknown: "
                      "sampling for longer may tell.",
                      weight_percent(data->unjudged, profile->weight));
    } else {
        buffer_format(out,
                      "Only about %.0f%% of the time waits for data beyond the L2 cache: look at "
                      "the hottest functions instead.",
                      waited);
    }
}

void data_add_sentence(const Profile *profile, Buffer *out) {
    const DataProfile *data = &profile->data;
    if (data->source == ACCESSES_OFF) {
        buffer_add(out, "These samples have no data addresses.");
    } else if (data->source == ACCESSES_IMPRECISE ||
               (data->source == ACCESSES_PRECISE && !data->count && profile->samples)) {
        buffer_add(out, "This event gives no data addresses: sample cpu-clock, page-faults, or a "
                        "precise load event with :p.");
    } else if (profile->samples < SAMPLES_MIN &&
               (data->source == ACCESSES_OF_TIME || !data->count)) {
        buffer_add(out, "There are too few samples to judge the data.");
    } else if (data->line_count && data->lines->weight >= data->waited &&
               weight_percent(data->lines->weight, profile->weight) >= SHARING_NOTABLE) {
        describe_sharing(profile, data->lines, out);
    } else if (!data->count) {
        buffer_add(out, "No sample could be traced to any data.");
    } else if (data->source == ACCESSES_OF_TIME) {
        describe_time(profile, out);
    } else {
        const bool faults = data->source == ACCESSES_OF_FAULTS;
        buffer_format(out, "%.0f%% of the %s are in ",
                      weight_percent(data->items->weight, profile->weight),
                      faults ? "page faults" : "events");
        add_name_and_reach(data, data->items, out);
        buffer_add(out, faults ? ": reuse memory instead of mapping it anew, or use huge pages."
                               : ": make the data smaller, walk it in order, or prefetch it.");
    }
}
