/* A differential flame graph. A frame is red if its own weight grew, and blue if that shrank. */
#include "report/profile/svg.h"
#include "report/profile/writers.h"

#include <math.h>

static const Rgb same = {228, 228, 228}, more = {240, 95, 80}, less = {95, 155, 240};

/* Only a change of this share of the whole can get the full colour, so that noise stays pale. */
static const double vivid_share = 0.03;

typedef struct {
    DiffTree tree;
    WeightUnit unit;
    double vivid_change; /* What gets the full colour. */
} DiffPainter;

static double own_change(const DiffWeights *weights) {
    return weights->own[SIDE_COMMAND] - weights->own[SIDE_BASELINE];
}

static Rgb describe(const void *context, uint32_t node, Buffer *tooltip) {
    const DiffPainter *painter = context;
    const DiffWeights *weights = &painter->tree.weights[node];
    const StackNode *frame = &painter->tree.layout.nodes[node];
    buffer_add(tooltip, " (");
    diff_describe_change(weights->total, painter->unit, tooltip);
    if (frame->own && frame->first_child) {
        buffer_add(tooltip, "; itself ");
        diff_describe_change(weights->own, painter->unit, tooltip);
    }
    buffer_add(tooltip, ")");
    /* A branch that is new or gone has changed as a whole. */
    const bool one_sided = weights->total[SIDE_BASELINE] == 0 || weights->total[SIDE_COMMAND] == 0;
    const double change = one_sided ? weights->total[SIDE_COMMAND] - weights->total[SIDE_BASELINE]
                                    : own_change(weights);
    const double strength = change == 0 ? 0 : fmin(fabs(change) / painter->vivid_change, 1);
    return rgb_between(same, change > 0 ? more : less, (int)(100 * strength));
}

void profile_diff_svg(const ProfileDiff *diff, const char *notice, Buffer *out) {
    DiffPainter painter = {.tree = profile_diff_tree(diff), .unit = diff->unit};
    const double *whole = painter.tree.weights[0].total;
    painter.vivid_change = vivid_share * fmax(whole[SIDE_BASELINE], whole[SIDE_COMMAND]);
    for (size_t i = 0; i < painter.tree.layout.node_count; i++)
        painter.vivid_change =
            fmax(painter.vivid_change, fabs(own_change(&painter.tree.weights[i])));
    Buffer headline = {0};
    buffer_format(&headline, "Change from the baseline, in %s for each %s: ",
                  diff->event ? diff->event : "samples", diff->span_name);
    diff_describe_change(whole, diff->unit, &headline);
    const FlamePage page = {
        .layout = &painter.tree.layout,
        .headline = headline.data,
        .notices = {notice},
        .legend = {{"more", more}, {"unchanged", same}, {"less", less}},
        .describe = describe,
        .context = &painter,
    };
    flame_page_write(&page, out);
    buffer_free(&headline);
    diff_tree_free(&painter.tree);
}
