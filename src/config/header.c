#include "config/header.h"

#include <stdlib.h>
#include <string.h>

bool meter_list_equal(const MeterList *a, const MeterList *b) {
    return a->count == b->count && memcmp(a->items, b->items, a->count * sizeof(Meter)) == 0;
}

const char *const header_layout_names[HEADER_LAYOUT_COUNT] = {
    "auto",           "two_50_50",      "two_33_67",        "two_67_33",      "three_33_34_33",
    "three_25_25_50", "three_25_50_25", "three_50_25_25",   "three_40_30_30", "three_30_40_30",
    "three_30_30_40", "three_40_20_40", "four_25_25_25_25", "one_100",
};

size_t header_layout_widths(int32_t layout, int percents[HEADER_COLUMNS_MAX]) {
    size_t count = 0;
    for (const char *rest = header_layout_names[layout]; (rest = strchr(rest, '_'));)
        percents[count++] = (int)strtol(++rest, NULL, 10);
    return count;
}
