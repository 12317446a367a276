#include "ui/profile/comparison.h"

#include "table/profile/builder.h"
#include "table/profile/stack_path.h"

#include <inttypes.h>

void comparison_begin(ProfileComparison *comparison, const Profile *baseline, double seconds,
                      PeriodText when) {
    comparison_end(comparison);
    comparison->on = true;
    comparison->flames.tab = TAB_FLAMES;
    comparison->when = when;
    comparison->samples = baseline->samples;
    comparison->diff.span_name = "second";
    profile_diff_add(&comparison->diff, SIDE_BASELINE, baseline, seconds);
}

void comparison_show(ProfileComparison *comparison, const Profile *profile, double seconds) {
    ProfileBrowser *flames = &comparison->flames;
    StackPath frame = {0};
    StackPath zoom = {0};
    if (flames->profile) {
        stack_path_set(&frame, flames->profile, flames->frame);
        stack_path_set(&zoom, flames->profile, flames->zoom);
    }
    profile_diff_clear(&comparison->diff, SIDE_COMMAND);
    profile_diff_add(&comparison->diff, SIDE_COMMAND, profile, seconds);
    diff_tree_free(&comparison->tree);
    comparison->tree = profile_diff_tree(&comparison->diff);
    comparison->tree.layout.unit = profile->unit;
    flames->profile = &comparison->tree.layout;
    flames->changes = comparison->tree.weights;
    flames->frame = stack_path_follow(&frame, flames->profile);
    flames->zoom = stack_path_follow(&zoom, flames->profile);
}

void comparison_end(ProfileComparison *comparison) {
    browser_free(&comparison->flames);
    diff_tree_free(&comparison->tree);
    profile_diff_free(&comparison->diff);
    *comparison = (ProfileComparison){0};
}

void comparison_draw_heading(Pen pen, const ProfileComparison *comparison) {
    const bool too_few = comparison->samples < PROFILE_TOO_FEW_SAMPLES;
    pen_format(&pen, LOOK_LABEL, " Against %s: ", comparison->when.text);
    pen_format(&pen, too_few ? LOOK_WARNING : LOOK_LABEL, "%" PRIu64 " samples%s  ",
               comparison->samples, too_few ? ", too few" : "");
    pen_write(&pen, LOOK_FLAME_MORE, "+ more");
    pen_write(&pen, LOOK_PLAIN, " ");
    pen_write(&pen, LOOK_FLAME_LESS, "- less");
}
