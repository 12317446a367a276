#include "report/compare/writers.h"
#include "report/profile/writers.h"

void comparison_svg(const ComparisonReport *report, Buffer *out) {
    const Comparison *comparison = report->comparison;
    Buffer notice = {0};
    buffer_format(&notice, "%s.", buffer_text(&comparison->sentence));
    for (size_t i = 0; i < comparison->warnings.count; i++)
        buffer_format(&notice, " Note: %s.", comparison->warnings.items[i]);
    profile_diff_svg(report->diff, notice.data, out);
    buffer_free(&notice);
}
