#include "model_support.h"
#include "table/groups/audit.h"

static const EventSet events = 1 << EVENT_CYCLES | 1 << EVENT_INSTRUCTIONS;

static void advance(World *world, GroupBy by) {
    world->grouping.by = by;
    world->snapshot.now += world->snapshot.interval;
    group_totals_advance(&world->grouping, &world->snapshot.processes, &world->snapshot, events);
}

/* NULL if the table has no such row. */
static const Row *find_group(World *world, const char *name) {
    const Row *rows = world_build(world);
    for (size_t i = 0; i < world->table.count; i++)
        if (rows[i].group && strcmp(rows[i].group->name, name) == 0)
            return &rows[i];
    return NULL;
}

static Value group_value(World *world, const char *name, const char *column) {
    const Row *row = find_group(world, name);
    assert_non_null(row);
    return world_value(world, row, column);
}

static Task *add_busy(World *world, const char *name, double cycles, double instructions) {
    Task *task = world_add(world, (int32_t)world->snapshot.processes.count + 2, 1, name);
    use_cpu(task, 1);
    count_event(task, EVENT_CYCLES, cycles, 0);
    count_event(task, EVENT_INSTRUCTIONS, instructions, 0);
    return task;
}

static void ratios_and_formulas_come_from_the_sums(void **state) {
    World *world = *state;
    add_busy(world, "a", 100, 400)->resident_bytes = 1000;
    add_busy(world, "a", 900, 100)->resident_bytes = 24;
    add_busy(world, "b", 7, 7);
    catalog_define(&world->catalog, "CPI=CYCLES/INSTRUCTIONS", &world->error);
    advance(world, GROUP_BY_COMM);
    assert_value(group_value(world, "a", "CYCLES"), 1000, 0);
    assert_value(group_value(world, "a", "IPC"), 0.5, 0);
    assert_value(group_value(world, "a", "CPI"), 2, 0);
    assert_value(group_value(world, "a", "PERCENT_CPU"), 100, 0);
    assert_value(group_value(world, "a", "M_RESIDENT"), 1024, 0);
    assert_value(group_value(world, "a", "PROCESSES"), 2, 0);
    assert_value(group_value(world, "a", "NICE"), 0, NOTE_BLANK);
}

static void an_uncounted_member_makes_the_sum_partial_only_if_it_ran(void **state) {
    World *world = *state;
    Task *denied = world_add(world, 10, 1, "a");
    denied->usage.uncounted = NOTE_DENIED;
    advance(world, GROUP_BY_COMM);
    assert_value(group_value(world, "a", "CYCLES"), 0, NOTE_DENIED);
    add_busy(world, "a", 100, 200);
    advance(world, GROUP_BY_COMM);
    assert_value(group_value(world, "a", "CYCLES"), 100, 0);
    use_cpu(denied, 1);
    advance(world, GROUP_BY_COMM);
    assert_value(group_value(world, "a", "IPC"), 2, NOTE_PARTIAL);
    use_cpu(denied, 0);
    advance(world, GROUP_BY_COMM);
    assert_value(group_value(world, "a", "CYCLES"), 100, 0);
    world->mode = COUNTS_TOTAL;
    assert_value(group_value(world, "a", "CYCLES"), 300, NOTE_PARTIAL);
}

static void a_total_keeps_an_ended_members_last_interval(void **state) {
    World *world = *state;
    Task *task = add_busy(world, "a", 100, 0);
    task->resident_bytes = 4096;
    advance(world, GROUP_BY_COMM);
    count_event(task, EVENT_CYCLES, 30, 0);
    task->ended = true;
    advance(world, GROUP_BY_COMM);
    assert_value(group_value(world, "a", "CYCLES"), 30, 0);
    assert_value(group_value(world, "a", "M_RESIDENT"), 0, 0);
    world_clear(world);
    advance(world, GROUP_BY_COMM);
    assert_null(find_group(world, "a"));
    world->mode = COUNTS_TOTAL;
    assert_value(group_value(world, "a", "CYCLES"), 130, 0);
    assert_value(group_value(world, "a", "PROCESSES"), 0, 0);
}

static void a_process_that_changes_its_name_leaves_its_counts_behind(void **state) {
    World *world = *state;
    world->mode = COUNTS_TOTAL;
    Task *task = add_busy(world, "a", 100, 0);
    advance(world, GROUP_BY_COMM);
    task->comm[0] = 'b';
    count_event(task, EVENT_CYCLES, 5, 0);
    advance(world, GROUP_BY_COMM);
    assert_value(group_value(world, "a", "CYCLES"), 100, 0);
    assert_value(group_value(world, "b", "CYCLES"), 5, 0);
}

static void grouping_later_starts_from_the_members_totals_and_owns_up_to_the_dead(void **state) {
    World *world = *state;
    world->mode = COUNTS_TOTAL;
    count_event(add_busy(world, "a", 100, 0), EVENT_CYCLES, 5, 0);
    world->grouping.by = GROUP_BY_COMM;
    group_totals_seed(&world->grouping, &world->snapshot.processes, &world->snapshot, events);
    assert_value(group_value(world, "a", "CYCLES"), 105, 0);
    world->snapshot.totals_lost = true;
    group_totals_seed(&world->grouping, &world->snapshot.processes, &world->snapshot, events);
    assert_value(group_value(world, "a", "CYCLES"), 105, NOTE_PARTIAL);
}

/* A replay starts from a seeding, and knows nothing of what the recorder saw before it. */
static void the_order_of_equal_groups_does_not_depend_on_what_preceded_the_seeding(void **state) {
    World *world = *state;
    Task *first = add_busy(world, "a", 0, 0);
    add_busy(world, "b", 0, 0);
    advance(world, GROUP_BY_COMM);
    first->comm[0] = 'c';
    group_totals_seed(&world->grouping, &world->snapshot.processes, &world->snapshot, events);
    world->query.sort = column_find_builtin("CYCLES");
    assert_string_equal(world_build(world)[0].group->name, "c");
}

static const char *name_by_parent(void *context, const Task *task) {
    (void)task;
    return context;
}

static void a_fold_is_called_by_its_members_name_and_not_by_its_key(void **state) {
    World *world = *state;
    char key[] = "cc1/make/7";
    add_busy(world, "cc1", 1, 0);
    world->grouping.namer = (GroupNamer){name_by_parent, key};
    advance(world, GROUP_BY_COMM);
    assert_string_equal(group_title(group_totals_find(&world->grouping, key)), "cc1");
}

static void kernel_workers_share_a_group_whatever_their_job(void **state) {
    World *world = *state;
    add_busy(world, "kworker/0:1-events", 1, 0)->kernel = true;
    add_busy(world, "kworker/u4:2", 2, 0)->kernel = true;
    add_busy(world, "kworker/fake", 4, 0);
    advance(world, GROUP_BY_COMM);
    assert_value(group_value(world, "kworker", "CYCLES"), 3, 0);
}

static void churn_names(World *world, int count) {
    for (int i = 0; i < count; i++) {
        char name[16];
        snprintf(name, sizeof name, "n%d", i);
        world_clear(world);
        add_busy(world, name, 1, 0);
        advance(world, GROUP_BY_COMM);
    }
}

static void groups_without_members_are_bounded_and_the_oldest_go_first(void **state) {
    World *world = *state;
    world->mode = COUNTS_TOTAL;
    churn_names(world, GROUPS_EMPTY_MAX + 101);
    assert_int_equal(world->grouping.count, GROUPS_EMPTY_MAX + 1);
    assert_null(find_group(world, "n99"));
    assert_value(group_value(world, "n100", "CYCLES"), 1, 0);
}

static void past_the_limit_names_share_a_group_until_old_ones_expire(void **state) {
    World *world = *state;
    world->mode = COUNTS_TOTAL;
    world->grouping.limit = 3;
    churn_names(world, 10);
    assert_int_equal(world->grouping.count, 4);
    assert_value(group_value(world, "(other)", "CYCLES"), 7, 0);
    world->snapshot.now += GROUP_EXPIRY_SECONDS;
    advance(world, GROUP_BY_COMM);
    advance(world, GROUP_BY_COMM);
    assert_null(find_group(world, "n0"));
    assert_value(group_value(world, "(other)", "CYCLES"), 8, 0);
    assert_value(group_value(world, "n9", "CYCLES"), 1, 0);
}

static void two_cgroups_with_one_unit_name_stay_apart(void **state) {
    World *world = *state;
    add_busy(world, "a", 1, 0)->cgroup =
        shared_text_new("/user.slice/user@1.service/app.slice/dbus.service");
    add_busy(world, "a", 2, 0)->cgroup = shared_text_new("/system.slice/dbus.service");
    advance(world, GROUP_BY_CGROUP);
    assert_value(group_value(world, "user@1.service/dbus.service", "CYCLES"), 1, 0);
    assert_value(group_value(world, "dbus.service", "CYCLES"), 2, 0);
}

static Value cycles_at_usage(World *world, double seconds) {
    advance(world, GROUP_BY_CGROUP);
    world->snapshot.cgroups = &(const Cgroup){.path = "/job", .seconds = seconds};
    world->snapshot.cgroup_count = 1;
    audit_cgroups(&world->grouping, &world->snapshot);
    world->snapshot.cgroup_count = 0;
    return group_value(world, "/job", "CYCLES");
}

static void a_cgroup_is_partial_when_it_and_those_below_explain_under_95_percent(void **state) {
    World *world = *state;
    add_busy(world, "a", 10, 0)->cgroup = shared_text_new("/job");
    add_busy(world, "b", 20, 0)->cgroup = shared_text_new("/job/step");
    add_busy(world, "c", 40, 0)->cgroup = shared_text_new("/job2");
    assert_value(cycles_at_usage(world, 0), 10, 0);
    assert_value(cycles_at_usage(world, 2.1), 10, 0);
    assert_value(cycles_at_usage(world, 2.15), 10, NOTE_PARTIAL);
    assert_value(cycles_at_usage(world, 2), 10, 0);
    world->mode = COUNTS_TOTAL;
    assert_value(group_value(world, "/job", "CYCLES"), 40, NOTE_PARTIAL);
    assert_value(group_value(world, "/job2", "CYCLES"), 160, 0);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        WORLD_TEST(ratios_and_formulas_come_from_the_sums),
        WORLD_TEST(an_uncounted_member_makes_the_sum_partial_only_if_it_ran),
        WORLD_TEST(a_total_keeps_an_ended_members_last_interval),
        WORLD_TEST(a_process_that_changes_its_name_leaves_its_counts_behind),
        WORLD_TEST(grouping_later_starts_from_the_members_totals_and_owns_up_to_the_dead),
        WORLD_TEST(the_order_of_equal_groups_does_not_depend_on_what_preceded_the_seeding),
        WORLD_TEST(a_fold_is_called_by_its_members_name_and_not_by_its_key),
        WORLD_TEST(kernel_workers_share_a_group_whatever_their_job),
        WORLD_TEST(groups_without_members_are_bounded_and_the_oldest_go_first),
        WORLD_TEST(past_the_limit_names_share_a_group_until_old_ones_expire),
        WORLD_TEST(two_cgroups_with_one_unit_name_stay_apart),
        WORLD_TEST(a_cgroup_is_partial_when_it_and_those_below_explain_under_95_percent),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
