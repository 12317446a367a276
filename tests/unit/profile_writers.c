/* A profile as text, JSON, folded stacks and SVG. */
#include "profile_support.h"

#include "report/profile/writers.h"

static Built *split_leaf(void) {
    Built *built = built_new();
    STACK(built, 30, "app", "main", "often", "leaf");
    STACK(built, 10, "app", "main", "seldom", "leaf");
    STACK(built, 40, "app", "main");
    return built;
}

static Buffer out;

static const char *written(void (*writer)(const Profile *, size_t, Buffer *), const Built *built,
                           size_t top) {
    buffer_truncate(&out, 0);
    writer(&built->profile, top, &out);
    return buffer_text(&out);
}

static void assert_holds(const char *text, const char *part) {
    if (!strstr(text, part))
        fail_msg("there is no %s in:\n%s", part, text);
}

static void folded_has_a_line_for_each_stack_with_weight_of_its_own(void **state) {
    Built *built = *state = split_leaf();
    assert_string_equal(written(profile_folded, built, 0),
                        "app;main 40\napp;main;often;leaf 30\napp;main;seldom;leaf 10\n");
}

static void json_splits_a_function_between_its_callers(void **state) {
    Built *built = *state = split_leaf();
    const char *json = written(profile_json, built, 0);
    assert_holds(json, "\"weight\":80,\"unit\":\"events\"");
    assert_holds(json, "\"percent\":50.00,\"total_percent\":100.00,\"callers\":[]}");
    assert_holds(json, "\"percent\":50.00,\"total_percent\":50.00,\"callers\":["
                       "{\"name\":\"often\",\"percent\":75.00},"
                       "{\"name\":\"seldom\",\"percent\":25.00}]}");
    built->profile.call_graph = CALL_GRAPH_NONE;
    built->profile.pid = 0;
    built->profile.target = "2 processes";
    assert_string_equal(written(profile_json, built, 1),
                        "{\"version\":1,\"pid\":null,\"target\":\"2 processes\","
                        "\"event\":\"cycles\",\"scope\":\"user\",\"precise\":0,\"samples\":3,"
                        "\"lost\":0,\"functions\":[{\"name\":\"main\",\"object\":\"/bin/x\","
                        "\"source\":\"\",\"samples\":1,\"percent\":50.00}]}\n");
}

static void text_lists_callers_under_each_function(void **state) {
    Built *built = *state = split_leaf();
    assert_string_equal(written(profile_text, built, 3),
                        "Hot spots of PID 7 on cycles (user): 3 samples, 0 lost\n"
                        "  SHARE   TOTAL  SAMPLES  FUNCTION  SOURCE  OBJECT\n"
                        "  50.0%  100.0%        1  main      -       /bin/x\n"
                        "   0.0%   37.5%        0  often     -       /bin/x\n"
                        "                           100.0% from main\n"
                        "  50.0%   50.0%        2  leaf      -       /bin/x\n"
                        "                            75.0% from often\n"
                        "                            25.0% from seldom\n");
}

static void time_off_the_cpu_is_given_as_time(void **state) {
    Built *built = *state = built_new();
    STACK(built, 1500000, "app", "nap");
    built->profile.off_cpu = true;
    built->profile.unit = WEIGHT_MICROSECONDS;
    assert_holds(written(profile_text, built, 0),
                 "Time off the CPU of PID 7: 1.50 s, summed over threads, in 1 sample, 0 lost");
    assert_holds(out.data, " 100.0%  100.0%   1.50 s  nap");
    assert_holds(written(profile_svg, built, 0), "<title>nap (1.50 s, 100.00%) in /bin/x</title>");
}

static void svg_places_frames_by_their_shares(void **state) {
    Built *built = *state = split_leaf();
    built->profile.fallback = "Not <cycles>.";
    const char *svg = written(profile_svg, built, 0);
    assert_holds(svg, ">Not &lt;cycles&gt;.</text>");
    assert_holds(svg, "<svg x=\"0.000000%\" y=\"106\" width=\"100.000000%\" height=\"17\">"
                      "<title>main (80 events, 100.00%)");
    assert_holds(svg, "<svg x=\"37.500000%\" y=\"89\" width=\"12.500000%\" height=\"17\">"
                      "<title>seldom (10 events, 12.50%)");
    STACK(built, 200, "app", "main", "thin");
    STACK(built, 999720, "app", "main", "wide");
    assert_holds(written(profile_svg, built, 0), "<title>thin (");
    STACK(built, 1100000, "app", "main", "wide");
    assert_null(strstr(written(profile_svg, built, 0), "<title>thin ("));
}

static void hostile_names_stay_text(void **state) {
    Built *built = *state = built_new();
    STACK(built, 5, "a;b", "", "]]><script>&x;\n9\033\xff\xef\xbf\xbf");
#define BAD "\xef\xbf\xbd"
    assert_string_equal(written(profile_folded, built, 0),
                        "a:b;?;]]><script>&x:" BAD "9" BAD BAD "\xef\xbf\xbf 5\n");
    assert_holds(written(profile_svg, built, 0),
                 ">]]&gt;&lt;script&gt;&amp;x;" BAD "9" BAD BAD BAD "</text>");
    assert_null(strstr(out.data, "<script>&"));
}

static void an_empty_profile_has_no_stacks_and_one_frame(void **state) {
    Built *built = *state = built_new();
    assert_string_equal(written(profile_folded, built, 0), "");
    assert_holds(written(profile_svg, built, 0), "<title>all (0 events, 100.00%)</title>");
    assert_holds(written(profile_json, built, 0), "\"functions\":[]}\n");
}

static int clean_up(void **state) {
    free(*state);
    buffer_free(&out);
    return 0;
}

int main(void) {
#define TEST(name) cmocka_unit_test_teardown(name, clean_up)
    const struct CMUnitTest tests[] = {
        TEST(folded_has_a_line_for_each_stack_with_weight_of_its_own),
        TEST(json_splits_a_function_between_its_callers),
        TEST(text_lists_callers_under_each_function),
        TEST(time_off_the_cpu_is_given_as_time),
        TEST(svg_places_frames_by_their_shares),
        TEST(hostile_names_stay_text),
        TEST(an_empty_profile_has_no_stacks_and_one_frame),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
