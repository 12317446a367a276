#include "history/cgroup_join.h"

#include "base/alloc.h"
#include "history/fields.h"

#include <stdlib.h>

typedef struct {
    Value value;
    double seconds; /* Of the parts that measured it. */
} FigureMean;

struct CgroupMeans {
    FigureMean figures[CGROUP_FIGURE_COUNT];
};

#define AS_MERGE_RULE(id, name, part, join) MERGE_##join,
static const MergeRule merge_rules[CGROUP_FIGURE_COUNT] = {CGROUP_FIGURES(AS_MERGE_RULE)};

void cgroup_join_begin(CgroupJoin *join) {
    text_index_clear(&join->paths);
}

/* Adds the cgroup if it is new. */
static size_t place_of(CgroupJoin *join, const char *path) {
    const size_t count = join->paths.count;
    const size_t place = text_index_add(&join->paths, path);
    if (place == count) {
        RESERVE(join->sums, join->sum_capacity, count + 1);
        RESERVE(join->means, join->mean_capacity, count + 1);
        join->sums[place] = (Cgroup){.path = join->paths.texts[place]};
        join->means[place] = (struct CgroupMeans){0};
    }
    return place;
}

static void add_to_mean(FigureMean *mean, Value value, double seconds) {
    if (value_missing(value) || seconds <= 0)
        return;
    mean->seconds += seconds;
    mean->value.number += (value.number - mean->value.number) * (seconds / mean->seconds);
    mean->value.notes |= value.notes;
}

void cgroup_join_add(CgroupJoin *join, const Snapshot *part) {
    for (size_t i = 0; i < part->cgroup_count; i++) {
        const Cgroup *cgroup = &part->cgroups[i];
        const size_t place = place_of(join, cgroup->path);
        join->sums[place].seconds += cgroup->seconds;
        if (!cgroup->parts)
            continue;
        /* This takes the last value of every figure. Finishing replaces those that are means. */
        fields_merge(RECORD_CGROUP, &join->sums[place], cgroup, 1);
        for (CgroupFigure id = 0; id < CGROUP_FIGURE_COUNT; id++)
            if (merge_rules[id] == MERGE_MEAN)
                add_to_mean(&join->means[place].figures[id], cgroup_figure(cgroup, id),
                            part->interval);
    }
}

void cgroup_join_finish(CgroupJoin *join, Snapshot *draft) {
    for (size_t place = 0; place < join->paths.count; place++) {
        for (CgroupFigure id = 0; id < CGROUP_FIGURE_COUNT; id++) {
            const FigureMean *mean = &join->means[place].figures[id];
            if (mean->seconds == 0)
                continue;
            Value *figure = &join->sums[place].figures[id];
            *figure = mean->value;
            if (mean->seconds < draft->interval)
                figure->notes |= NOTE_APPROXIMATE;
        }
    }
    draft->cgroups = join->sums;
    draft->cgroup_count = join->paths.count;
}

void cgroup_join_free(CgroupJoin *join) {
    text_index_free(&join->paths);
    free(join->sums);
    free(join->means);
}
