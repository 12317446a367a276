/* The sampler on this very process, for what a report cannot show. */
#include "profile_ring_bytes.h"

#include "base/clock.h"
#include "base/file.h"
#include "engine/profiler.h"
#include "platform/live_feed.h"
#include "proc/procfs.h"
#include "profile/sampler.h"

#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>
#include <sys/wait.h>
#include <unistd.h>

enum { DEADLINE_SECONDS = 30, DESCRIPTORS = 100000 };

static size_t open_descriptors(void) {
    Procfs procfs;
    PidList numbers = {0};
    assert_int_equal(procfs_open(&procfs, NULL), 0);
    assert_int_equal(procfs_list(&procfs, "self/fd", &numbers), 0);
    const size_t count = numbers.count;
    pid_list_free(&numbers);
    procfs_close(&procfs);
    return count;
}

static bool has_ring(void) {
    Buffer maps = {0};
    assert_int_equal(file_read(AT_FDCWD, "/proc/self/maps", SIZE_MAX, &maps), 0);
    const bool found = strstr(maps.data, "[perf_event]") != NULL;
    buffer_free(&maps);
    return found;
}

static Engine *open_engine(bool no_counters) {
    Error error;
    Engine *engine =
        engine_open(live_feed_open((LiveOptions){NULL, SCOPE_USER, no_counters}, &error));
    engine_plan(engine)->query.sort = column_find_builtin("PID");
    engine_apply(engine);
    return engine;
}

static Engine *start(SamplingRequest request) {
    Engine *engine = open_engine(false);
    Error error;
    const bool started = profiler_start(engine, &request, NULL, &error);
    if (!started && strstr(error.message, "--doctor")) {
        engine_close(engine);
        skip();
    }
    assert_true(started);
    assert_true(profiler_await_start(engine, &error));
    return engine;
}

static Engine *sample_self(const Event *event) {
    int32_t pid = getpid();
    return start((SamplingRequest){.selection = {.pids = &pid, .pid_count = 1},
                                   .event = event ? *event : (Event){.name = ""}});
}

__attribute__((noinline)) static void burn_first(void) {
    for (volatile int i = 0; i < 3000000; i++)
        continue;
}

__attribute__((noinline)) static void burn_second(void) {
    for (volatile int i = 3000000; i > 0; i--)
        continue;
}

static bool names(const Profile *profile, const char *name) {
    for (size_t i = 0; i < profile->function_count; i++)
        if (strcmp(profile->functions[i].name, name) == 0)
            return true;
    return false;
}

/* As the screen does it: never waiting for the names. */
static void burn_until_named(Engine *engine, void (*burn)(void), const char *name) {
    const double deadline = clock_steady() + DEADLINE_SECONDS;
    while (!names(profiler_profile(engine), name)) {
        assert_true(clock_steady() < deadline);
        burn();
        profiler_poll(engine);
        profiler_ask(engine);
    }
}

static void closing_frees_every_descriptor_mapping_and_child(void **state) {
    (void)state;
    const size_t before = open_descriptors();
    Engine *engine = sample_self(NULL);
    burn_until_named(engine, burn_first, "burn_first");
    assert_true(has_ring());
    engine_close(engine);
    assert_int_equal(open_descriptors(), before);
    assert_false(has_ring());
    assert_int_equal(waitpid(-1, NULL, WNOHANG), -1);
    assert_int_equal(errno, ECHILD);
}

static void naming_goes_on_after_the_symbolizer_dies(void **state) {
    (void)state;
    Buffer children = {0};
    if (file_read(AT_FDCWD, "/proc/thread-self/children", SIZE_MAX, &children) != 0) {
        buffer_free(&children);
        skip();
    }
    Engine *engine = sample_self(NULL);
    burn_until_named(engine, burn_first, "burn_first");
    file_read(AT_FDCWD, "/proc/thread-self/children", SIZE_MAX, &children);
    const pid_t child = (pid_t)strtol(children.data, NULL, 10);
    assert_true(child > 1 && kill(child, SIGKILL) == 0);
    burn_until_named(engine, burn_second, "burn_second");
    assert_non_null(strstr(profiler_profile(engine)->notices, "Reading symbols failed"));
    engine_close(engine);
    buffer_free(&children);
}

static void each_cpu_takes_the_code_of_the_core_type_that_it_accepts(void **state) {
    (void)state;
    const Event hybrid = {
        .name = "hybrid",
        .codes = {{.type = PERF_TYPE_SOFTWARE, .config = 9999},
                  {.type = PERF_TYPE_SOFTWARE, .config = PERF_COUNT_SW_TASK_CLOCK}},
        .counted_on = 3,
        .runs_on = 3,
        .exclude_kernel = true,
    };
    Engine *engine = sample_self(&hybrid);
    burn_until_named(engine, burn_first, "burn_first");
    assert_string_equal(profiler_profile(engine)->event, "hybrid");
    assert_null(profiler_profile(engine)->fallback);
    engine_close(engine);
}

static void *burn_while(void *going) {
    while (*(atomic_bool *)going)
        burn_second();
    return NULL;
}

static void one_thread_is_sampled_without_the_others_or_those_that_it_starts(void **state) {
    (void)state;
    int32_t tid = gettid();
    Engine *engine = start((SamplingRequest){.selection = {.pids = &tid, .pid_count = 1},
                                             .one_thread = true,
                                             .call_graph = CALL_GRAPH_AUTO});
    atomic_bool going = true;
    pthread_t other;
    assert_int_equal(pthread_create(&other, NULL, burn_while, &going), 0);
    burn_until_named(engine, burn_first, "burn_first");
    going = false;
    pthread_join(other, NULL);
    profiler_finish(engine);
    assert_false(names(profiler_profile(engine), "burn_second"));
    assert_int_equal(profiler_profile(engine)->pid, tid);
    engine_close(engine);
}

static int open_sampler(Sampler **sampler, size_t descriptor_limit, Error *error) {
    SamplingPlan plan = {.request.selection.pid_count = 1,
                         .scope = SCOPE_USER,
                         .descriptor_limit = descriptor_limit,
                         .pid = getpid()};
    pid_list_add(&plan.processes, plan.pid);
    return sampler_open(sampler, &plan, error);
}

static void a_sampler_keeps_to_the_descriptors_that_it_claims(void **state) {
    (void)state;
    engine_close(sample_self(NULL));
    const size_t before = open_descriptors();
    Sampler *sampler = NULL;
    Error error;
    assert_int_equal(open_sampler(&sampler, DESCRIPTORS, &error), 0);
    SampleSets sets = {0};
    while (!sets.count || !sets.items[sets.count - 1]->state.attached)
        sampler_take(sampler, &sets);
    assert_in_range(open_descriptors() - before, 3, sampler_descriptors(sampler));
    sample_sets_free(&sets);
    sampler_close(sampler);
}

static void a_refusal_leaves_nothing_open(void **state) {
    (void)state;
    engine_close(sample_self(NULL));
    const size_t before = open_descriptors();
    Sampler *sampler = NULL;
    Error error;
    assert_int_equal(open_sampler(&sampler, 5, &error), -EMFILE);
    assert_non_null(strstr(error.message, "too few file descriptors"));
    Engine *engine = open_engine(true);
    assert_false(profiler_start(engine, &(SamplingRequest){0}, NULL, &error));
    assert_non_null(strstr(error.message, "--no-counters"));
    engine_close(engine);
    assert_int_equal(open_descriptors(), before);
}

static bool has_own_sample(const Snapshot *snapshot) {
    for (size_t i = 0; i < snapshot->samples.count; i++) {
        const SampleSet *set = snapshot->samples.items[i];
        for (size_t j = 0; j < set->count; j++)
            if (strcmp(set->samples[j].stack->location->name, "burn_first") == 0)
                return snapshot_find(snapshot, set->tasks[set->samples[j].task].process) != NULL;
    }
    return false;
}

static void an_interval_holds_its_samples_beyond_the_sampler(void **state) {
    (void)state;
    Engine *engine = sample_self(NULL);
    const double deadline = clock_steady() + DEADLINE_SECONDS;
    Error error;
    while (!has_own_sample(engine_snapshot(engine))) {
        assert_true(clock_steady() < deadline);
        for (int i = 0; i < 10; i++)
            burn_first();
        assert_true(engine_refresh(engine, 0, &error));
    }
    const Snapshot *held = snapshot_hold(engine_snapshot(engine));
    engine_close(engine);
    assert_true(has_own_sample(held));
    snapshot_release(held);
}

static void a_start_that_fails_leaves_the_profile_running(void **state) {
    (void)state;
    Engine *engine = sample_self(NULL);
    int32_t missing = INT32_MAX;
    Error error;
    assert_false(profiler_start(
        engine, &(SamplingRequest){.selection = {.pids = &missing, .pid_count = 1}}, NULL, &error));
    assert_non_null(strstr(error.message, "no such process"));
    burn_until_named(engine, burn_second, "burn_second");
    engine_close(engine);
}

static void count_record(void *counts, const RingRecord *record, size_t ring) {
    (void)ring;
    ((size_t *)counts)[record->kind]++;
}

static void a_period_thins_the_samples_of_switches(void **state) {
    (void)state;
    const Event switches = {
        .codes = {{.type = PERF_TYPE_SOFTWARE, .config = PERF_COUNT_SW_CONTEXT_SWITCHES}},
        .counted_on = 1};
    SampleRings rings;
    if (sample_rings_open(&rings, &switches, &(SamplingRequest){.off_cpu = true}, DESCRIPTORS) != 0)
        skip();
    SampleRing *ring = &rings.items[0];
    ring->attributes.sample_period = 7;
    ring->attributes.inherit = ring->attributes.inherit_thread = 0;
    close(ring->owner);
    ring->owner = perf_open(&ring->attributes, 0, -1, -1);
    assert_int_equal(sample_rings_map(&rings), 0);
    for (int i = 0; i < 70; i++)
        usleep(200);
    size_t counts[RECORD_THROTTLE + 1] = {0};
    sample_rings_drain(&rings, count_record, counts);
    assert_in_range(counts[RECORD_SAMPLE], 5,
                    (counts[RECORD_SWITCH_TO_SLEEP] + counts[RECORD_SWITCH_PREEMPTED]) / 7 + 2);
    sample_rings_close(&rings);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(closing_frees_every_descriptor_mapping_and_child),
        cmocka_unit_test(naming_goes_on_after_the_symbolizer_dies),
        cmocka_unit_test(each_cpu_takes_the_code_of_the_core_type_that_it_accepts),
        cmocka_unit_test(one_thread_is_sampled_without_the_others_or_those_that_it_starts),
        cmocka_unit_test(a_refusal_leaves_nothing_open),
        cmocka_unit_test(a_sampler_keeps_to_the_descriptors_that_it_claims),
        cmocka_unit_test(an_interval_holds_its_samples_beyond_the_sampler),
        cmocka_unit_test(a_start_that_fails_leaves_the_profile_running),
        cmocka_unit_test(a_period_thins_the_samples_of_switches),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
