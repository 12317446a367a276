/* Graphs as they are drawn, and the header's layout at any size. */
#include "base/text.h"
#include "ui/meters/graph.h"
#include "ui/meters/layout.h"

#include <setjmp.h>
#include <stdarg.h>
#include <stdlib.h>

#include <cmocka.h>

static Gauge gauge_of(double up, double down) {
    Gauge gauge = {.label = "Net", .brief = "x", .scale = down < 0 ? SCALE_SHARE : SCALE_BYTE_RATE};
    gauge_add_curve(&gauge, (Value){up, up < 0 ? NOTE_PENDING : 0});
    if (down >= 0)
        gauge_add_curve(&gauge, (Value){down, 0});
    return gauge;
}

static Series add(Series series, double up, double down) {
    static SeriesPoint points[SERIES_POINTS];
    const Gauge gauge = gauge_of(up, down);
    points[series.end % SERIES_POINTS] = graph_point(&gauge);
    return (Series){points, series.end + 1, series.count + (series.count < SERIES_POINTS)};
}

static void assert_picture(Series series, Gauge gauge, bool unicode, const char *expected) {
    Canvas canvas = {.unicode = unicode};
    canvas_reset(&canvas, 13, 2);
    graph_draw(&canvas, (Rect){0, 0, 13, 2}, &gauge, series);
    Buffer text = {0};
    for (int i = 0; i < 26; i++)
        text_append(&text, canvas.glyphs[i].character);
    assert_string_equal(text.data, expected);
    buffer_free(&text);
    canvas_free(&canvas);
}

static void zero_has_a_dot_and_what_is_unknown_has_none(void **state) {
    (void)state;
    static const double shares[] = {0, 0, -1, -1, 0.5, 1};
    Series series = {0};
    for (int i = 0; i < 6; i++)
        series = add(series, shares[i], -1);
    assert_picture(series, gauge_of(1, -1), false,
                   "Net|x      :|"
                   "   |  __  ::|");
    assert_picture((Series){series.points, 4, 4}, gauge_of(1, -1), false,
                   "Net|x       |"
                   "   |    __  |");
    series = add(add(series, -1, -1), 0.25, -1);
    assert_picture(series, gauge_of(1, -1), false,
                   "Net|x    :  |"
                   "   |__  :: .|");
}

static void a_second_curve_hangs_down_on_its_own_scale(void **state) {
    (void)state;
    Series series = {0};
    series = add(series, 4e6, 1e9);
    series = add(series, 1e6, 2e9);
    assert_picture(series, gauge_of(0, 0), false,
                   "Net|x     :.|"
                   "   |      ':|");
    assert_true(graph_peak(series) > 2e9);
}

static void braille_holds_two_refreshes_in_a_cell(void **state) {
    (void)state;
    Series series = {0};
    for (int i = 0; i < SERIES_POINTS + 4; i++)
        series = add(series, i < SERIES_POINTS ? 0 : (i - SERIES_POINTS + 1) / 4.0, -1);
    assert_picture(series, gauge_of(1, -1), true,
                   "Net│x      ⣼│"
                   "   │⣀⣀⣀⣀⣀⣀⣼⣿│");
}

static bool overlap(Rect a, Rect b) {
    return a.x < b.x + b.width && b.x < a.x + a.width && a.y < b.y + b.height &&
           b.y < a.y + a.height;
}

static void meters_never_overlap_or_take_more_than_half(void **state) {
    (void)state;
    unsigned seed = 1;
    for (int round = 0; round < 2000; round++) {
        Settings settings = {.options[OPTION_SHOW_METERS] = 1};
        settings.options[OPTION_HEADER_LAYOUT] =
            round % 2 ? rand_r(&seed) % HEADER_LAYOUT_COUNT : 0;
        for (int i = rand_r(&seed) % 65; i-- > 0;) {
            MeterList *list = &settings.meters[i % HEADER_COLUMNS_MAX];
            list->items[list->count++] = (Meter){(MeterKind)rand_r(&seed) % meter_table_count,
                                                 (MeterStyle)(rand_r(&seed) % METER_STYLE_COUNT)};
        }
        const int width = rand_r(&seed) % 250, height = rand_r(&seed) % 90, cpus = round % 9;
        const HeaderLayout layout = layout_header(&settings, (size_t)cpus, width, height);
        assert_true(layout.height + layout.wide_lines <= height / 2);
        for (size_t i = 0; i < layout.place_count; i++) {
            const Rect area = layout.places[i].area;
            assert_true(area.x + area.width <= width && area.y + area.height <= layout.height);
            assert_true(layout.places[i].meter.kind != METER_CPUS || area.height <= cpus);
            for (size_t j = 0; j < i; j++)
                assert_false(overlap(area, layout.places[j].area));
        }
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(zero_has_a_dot_and_what_is_unknown_has_none),
        cmocka_unit_test(a_second_curve_hangs_down_on_its_own_scale),
        cmocka_unit_test(braille_holds_two_refreshes_in_a_cell),
        cmocka_unit_test(meters_never_overlap_or_take_more_than_half),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
