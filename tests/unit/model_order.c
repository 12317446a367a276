#include "model_support.h"
#include "table/format.h"

enum { CROWD_MAX = 60, ROUNDS = 500 };

/* Each row is its guides and its name, with a `?` if it is dimmed, and ends in a semicolon. */
static void assert_rows(World *world, const char *expected) {
    const Row *rows = world_build(world);
    Buffer text = {0};
    for (size_t i = 0; i < world->table.count; i++) {
        format_tree_guides(&text, &rows[i], false);
        buffer_format(&text, "%s%s;", rows[i].task->comm, rows[i].dimmed ? "?" : "");
    }
    assert_string_equal(buffer_text(&text), expected);
    buffer_free(&text);
}

static void assert_in_order(World *world, const Task *first, const Task *second) {
    const Value a = task_value(world, first, "CYCLES");
    const Value b = task_value(world, second, "CYCLES");
    if (value_missing(a) != value_missing(b))
        assert_true(value_missing(b));
    else if (value_missing(a) || a.number == b.number)
        assert_true(first->key.pid < second->key.pid);
    else
        assert_int_equal(a.number < b.number, world->query.reverse);
}

/* Parents are random, so some are missing and some form loops. */
static uint32_t add_random_crowd(World *world, uint64_t *seed) {
    world_clear(world);
    const uint32_t count = random_below(seed, CROWD_MAX);
    for (uint32_t i = 0; i < count; i++) {
        Task *task =
            world_add(world, (int32_t)(1 + i * 37 % 61), (int32_t)random_below(seed, 64), "");
        task->key.start_ticks = random_below(seed, 8) == 0;
        const bool denied = random_below(seed, 4) == 0;
        count_event(task, EVENT_CYCLES, denied ? 0 : random_below(seed, 10),
                    denied ? NOTE_DENIED : 0);
    }
    world->query.sort = column_find_builtin("CYCLES");
    world->query.reverse = random_below(seed, 2);
    return count;
}

static void any_crowd_sorts_by_value_then_pid_with_missing_values_last(void **state) {
    World *world = *state;
    uint64_t seed = 6;
    for (int round = 0; round < ROUNDS; round++) {
        const uint32_t count = add_random_crowd(world, &seed);
        const Row *rows = world_build(world);
        assert_int_equal(world->table.count, count);
        for (size_t i = 1; i < count; i++)
            assert_in_order(world, rows[i - 1].task, rows[i].task);
    }
}

static void text_sorts_upwards_without_regard_to_case(void **state) {
    World *world = *state;
    world_add(world, 1, 0, "b");
    world_add(world, 2, 0, "C");
    world_add(world, 3, 0, "a");
    world->query.sort = column_find_builtin("COMM");
    assert_rows(world, "a;b;C;");
    world->query.reverse = true;
    assert_rows(world, "C;b;a;");
}

static void add_with_ipc(World *world, const char *name, double cycles, double ipc) {
    Task *task = world_add(world, (int32_t)world->snapshot.processes.count + 1, 0, name);
    count_event(task, EVENT_CYCLES, cycles, 0);
    count_event(task, EVENT_INSTRUCTIONS, cycles * ipc, 0);
}

static void a_ratio_of_few_events_follows_the_rest_and_missing_ones_go_by_cpu(void **state) {
    World *world = *state;
    add_with_ipc(world, "low", 1e9, 0.5);
    add_with_ipc(world, "brief", 1e5, 4);
    add_with_ipc(world, "high", 1e7, 2);
    world_add(world, 8, 0, "idle")->usage.uncounted = NOTE_DENIED;
    Task *busy = world_add(world, 9, 0, "busy");
    busy->usage.uncounted = NOTE_DENIED;
    use_cpu(busy, 1);
    world->query.sort = column_find_builtin("IPC");
    assert_rows(world, "high;low;brief?;busy;idle;");
    world->query.reverse = true;
    assert_rows(world, "low;high;brief?;busy;idle;");
}

/* `path` holds the latest row at each depth. */
static void assert_placed(World *world, const Row *row, const Task **path) {
    if (row->depth > 0) {
        assert_int_equal(row->task->ppid, path[row->depth - 1]->key.pid);
        assert_true(path[row->depth - 1]->key.start_ticks <= row->task->key.start_ticks);
    }
    if (path[row->depth])
        assert_in_order(world, path[row->depth], row->task);
    path[row->depth] = row->task;
    path[row->depth + 1] = NULL;
}

static const Task *older_parent(const World *world, const Task *task) {
    for (size_t i = 0; i < world->snapshot.processes.count; i++) {
        const Task *other = world->snapshot.processes.items[i];
        if (other->key.pid == task->ppid && other->key.start_ticks <= task->key.start_ticks)
            return other;
    }
    return NULL;
}

static bool may_be_a_root(const World *world, const Task *task) {
    const Task *ancestor = older_parent(world, task);
    if (!ancestor)
        return true;
    for (int step = 0; ancestor && ancestor != task && step < CROWD_MAX; step++)
        ancestor = older_parent(world, ancestor);
    return ancestor == task;
}

static void any_crowd_is_in_the_tree_once_with_siblings_in_order(void **state) {
    World *world = *state;
    world->query.tree = true;
    uint64_t seed = 7;
    for (int round = 0; round < ROUNDS; round++) {
        const uint32_t count = add_random_crowd(world, &seed);
        const Row *rows = world_build(world);
        assert_int_equal(world->table.count, count);
        const Task *path[CROWD_MAX + 1] = {0};
        uint64_t seen = 0;
        for (size_t i = 0; i < count; i++) {
            assert_placed(world, &rows[i], path);
            assert_true(rows[i].depth > 0 || may_be_a_root(world, rows[i].task));
            seen |= (uint64_t)1 << rows[i].task->key.pid;
        }
        assert_int_equal(__builtin_popcountll(seen), count);
    }
}

static Task *add_family(World *world) {
    world->query.tree = true;
    count_event(world_add(world, 1, 0, "init"), EVENT_CYCLES, 1, 0);
    Task *make = world_add(world, 5, 1, "make");
    count_event(make, EVENT_CYCLES, 20, 0);
    count_event(world_add(world, 2, 5, "cc"), EVENT_CYCLES, 300, 0);
    count_event(world_add(world, 3, 2, "as"), EVENT_CYCLES, 4000, 0);
    count_event(world_add(world, 7, 1, "sshd"), EVENT_CYCLES, 50000, 0);
    return make;
}

static void a_filtered_tree_keeps_the_ancestors_of_each_match(void **state) {
    World *world = *state;
    add_family(world);
    assert_rows(world, "init;|- make;|  `- cc;|     `- as;`- sshd;");
    world->query.filter = "cc";
    assert_rows(world, "init?;`- make?;   `- cc;");
}

static void a_collapsed_row_sums_its_subtree_and_no_thread_twice(void **state) {
    World *world = *state;
    Task *make = add_family(world);
    Task *thread = task_new(make);
    thread->key.pid = 6;
    thread->comm[0] = 't';
    task_list_add(&make->threads, thread);
    make->thread_count = 2;
    world->query.threads = THREADS_BESIDE;
    assert_rows(world, "init;|- make;|  |- cc;|  |  `- as;|  `- t;`- sshd;");
    marks_set(&world->marks, MARK_COLLAPSED, make, true);
    assert_rows(world, "init;|+ make;`- sshd;");
    assert_value(world_value(world, &world->table.rows[1], "CYCLES"), 4320, 0);
    assert_value(world_value(world, &world->table.rows[1], "PROCESSES"), 3, 0);
}

/* Children are listed before their parents, and the first is the child of the last. */
static void assert_chain(World *world, int32_t length) {
    world_clear(world);
    for (int32_t pid = length; pid > 0; pid--)
        world_add(world, pid, pid > 1 ? pid - 1 : length, "link");
    const Row *rows = world_build(world);
    assert_int_equal(world->table.count, length);
    for (uint32_t i = 0; i < world->table.count; i++)
        assert_int_equal(rows[i].depth, i);
    Buffer guides = {0};
    format_tree_guides(&guides, &rows[length - 1], false);
    assert_in_range(guides.length, TREE_DEPTH_MAX, 4 * TREE_DEPTH_MAX);
    assert_mentions(guides.data, "...");
    buffer_free(&guides);
    marks_set(&world->marks, MARK_COLLAPSED, rows[0].task, true);
    assert_value(world_value(world, world_build(world), "PROCESSES"), length, 0);
}

static void a_loop_of_100000_parents_becomes_one_chain(void **state) {
    World *world = *state;
    world->query.tree = true;
    world->query.filter = "link";
    assert_chain(world, 4000);
    assert_chain(world, 100000);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        WORLD_TEST(any_crowd_sorts_by_value_then_pid_with_missing_values_last),
        WORLD_TEST(text_sorts_upwards_without_regard_to_case),
        WORLD_TEST(a_ratio_of_few_events_follows_the_rest_and_missing_ones_go_by_cpu),
        WORLD_TEST(any_crowd_is_in_the_tree_once_with_siblings_in_order),
        WORLD_TEST(a_filtered_tree_keeps_the_ancestors_of_each_match),
        WORLD_TEST(a_collapsed_row_sums_its_subtree_and_no_thread_twice),
        WORLD_TEST(a_loop_of_100000_parents_becomes_one_chain),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
