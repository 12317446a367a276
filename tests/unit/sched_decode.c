/* From the entries of the BPF maps to the plain data of a SchedReport, with no kernel. */
#include "counters/system/exit_records.h"
#include "counters/system/task_status.h"
#include "model_support.h"

enum { TICK = 10000000, PAGE = 4096, ROWS_MAX = 8 };

typedef struct {
    ThreadKey keys[ROWS_MAX];
    ThreadSums sums[ROWS_MAX];
    size_t count;
} FakeMap;

/* A thread that started with its process. */
static ThreadSums *add_thread(FakeMap *map, uint32_t pid, uint32_t tid, uint64_t started) {
    map->keys[map->count] = (ThreadKey){.started = started, .tid = tid};
    map->sums[map->count] = (ThreadSums){.process_started = started, .pid = pid, .comm = "job"};
    return &map->sums[map->count++];
}

static Deltas deltas_of(const FakeMap *map) {
    Deltas deltas = {0};
    deltas_read(&deltas, (BpfBatch){map->keys, map->sums, map->count}, NULL, (TaskKey){0}, TICK);
    return deltas;
}

static void threads_are_sorted_into_their_processes(void **state) {
    (void)state;
    FakeMap map = {0};
    add_thread(&map, 20, 22, TICK)->stats[STAT_MINOR_FAULTS] = 3;
    add_thread(&map, 10, 10, TICK)->stats[STAT_MAJOR_FAULTS] = 5;
    add_thread(&map, 20, 21, TICK)->stats[STAT_MINOR_FAULTS] = 7;
    Deltas deltas = deltas_of(&map);
    assert_int_equal(deltas.process_count, 2);
    assert_int_equal(deltas_find(&deltas, 10)->threads[0].amounts[ACTIVITY_FAULTS], 5);
    const ProcessDelta *pair = deltas_find(&deltas, 20);
    assert_int_equal(pair->thread_count, 2);
    assert_int_equal(pair->threads[0].amounts[ACTIVITY_FAULTS], 7);
    assert_int_equal(pair->threads[1].amounts[ACTIVITY_FAULTS], 3);
    assert_null(deltas_find(&deltas, 15));
    deltas_free(&deltas);
}

static void a_process_has_finished_only_when_every_thread_is_dead(void **state) {
    (void)state;
    static const struct {
        ExitStage first, second;
        bool finished;
    } cases[] = {
        {THREAD_DEAD, THREAD_LAST_DEAD, true},
        {THREAD_DEAD, THREAD_DEAD, false},       /* A third thread may be asleep. */
        {THREAD_ALIVE, THREAD_LAST_DEAD, false}, /* The first is still exiting. */
    };
    for (size_t i = 0; i < LENGTH(cases); i++) {
        FakeMap map = {0};
        add_thread(&map, 10, 10, TICK)->exit_stage = cases[i].first & 3;
        add_thread(&map, 10, 11, TICK)->exit_stage = cases[i].second & 3;
        Deltas deltas = deltas_of(&map);
        assert_int_equal(deltas.processes[0].finished, cases[i].finished);
        deltas_free(&deltas);
    }
}

static void processes_with_one_pid_are_one_only_within_a_tick(void **state) {
    (void)state;
    FakeMap map = {0};
    add_thread(&map, 10, 10, TICK + 1)->exit_stage = THREAD_LAST_DEAD;
    add_thread(&map, 10, 10, TICK + 2)->exit_stage = THREAD_LAST_DEAD;
    add_thread(&map, 10, 10, 2ULL * TICK)->exit_stage = THREAD_LAST_DEAD;
    add_thread(&map, 10, 10, 2ULL * TICK + 1);
    Deltas deltas = deltas_of(&map);
    assert_int_equal(deltas.process_count, 2);
    assert_int_equal(deltas.processes[0].started, TICK + 2);
    assert_true(deltas.processes[0].finished);
    assert_false(deltas.processes[1].finished);
    deltas_free(&deltas);
}

static void time_that_met_no_tick_is_split_like_that_of_its_name(void **state) {
    (void)state;
    FakeMap map = {0};
    add_thread(&map, 10, 10, TICK)->stats[STAT_RUN_TIME] = 1000;
    ThreadSums *ticked = add_thread(&map, 11, 11, TICK);
    ticked->stats[STAT_USER_TIME] = 3;
    ticked->stats[STAT_SYSTEM_TIME] = 1;
    Deltas deltas = deltas_of(&map);
    assert_int_equal(deltas.threads[0].amounts[ACTIVITY_SYSTEM], 250);
    deltas_free(&deltas);
}

static void an_exit_record_describes_the_last_holder_of_its_key_and_expires(void **state) {
    (void)state;
    const ProcessEventKey keys[] = {
        {TICK + 1, 10, PROCESS_EXEC}, {TICK + 2, 10, PROCESS_EXIT}, {TICK + 1, 10, PROCESS_EXIT}};
    const ProcessEvent events[] = {{.text = "old", .length = 4},
                                   {.ppid = 2, .text = "inner\0outer", .length = 12},
                                   {.ppid = 1}};
    const uint64_t slot = exit_record_slot((TaskKey){10, 1});
    Map records = {0};
    exit_records_read(&records, (BpfBatch){keys, events, LENGTH(keys)}, TICK);
    for (int age = 0; age < EXIT_RECORD_REFRESHES; age++) {
        const ExitRecord *record = map_get(&records, slot);
        assert_int_equal(record->ppid, 2);
        assert_string_equal(record->cgroup, "/outer/inner");
        assert_null(record->command);
        exit_records_read(&records, (BpfBatch){0}, TICK);
    }
    assert_null(map_get(&records, slot));
    exit_records_free(&records);
}

static void only_what_proc_would_say_is_taken_from_a_status(void **state) {
    (void)state;
    static const struct {
        TaskStatus raw;
        char letter; /* 0 if /proc must be read. */
    } cases[] = {
        {{.valid = true}, 'R'},
        {{.valid = true, .state = 0x2001}, 'S'}, /* Freezable too. */
        {{.valid = true, .state = 0x102}, 'D'},  /* Killable. */
        {{.valid = true, .state = 0x402}, 'I'},
        {{.valid = true, .state = 0x104}, 0},  /* Stopped. */
        {{.valid = true, .state = 0x8000}, 0}, /* Frozen. */
        {{.valid = true, .flags = 0x4}, 0},    /* Exiting. */
        {{.valid = true, .flags = 0x200020, .comm = "kworker/0:1"}, 0},
        {{.valid = true, .flags = 0x200000, .comm = "rcu_tasks_trace"}, 0},
        {{.valid = true, .flags = 0x200000, .comm = "ksoftirqd/0"}, 'R'},
        {{.valid = false}, 0},
    };
    for (size_t i = 0; i < LENGTH(cases); i++) {
        ProcessStatus status = {0};
        const bool taken = task_status_convert(&cases[i].raw, (KernelUnits){PAGE, TICK}, &status);
        assert_int_equal(taken, cases[i].letter != 0);
        assert_int_equal(status.stat.state, cases[i].letter);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(threads_are_sorted_into_their_processes),
        cmocka_unit_test(a_process_has_finished_only_when_every_thread_is_dead),
        cmocka_unit_test(processes_with_one_pid_are_one_only_within_a_tick),
        cmocka_unit_test(time_that_met_no_tick_is_split_like_that_of_its_name),
        cmocka_unit_test(an_exit_record_describes_the_last_holder_of_its_key_and_expires),
        cmocka_unit_test(only_what_proc_would_say_is_taken_from_a_status),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
