/* The sampler on this very process, for what a report cannot show. */
#include "hotspots_support.h"

#include "base/clock.h"
#include "base/file.h"
#include "platform/sampler.h"
#include "proc/procfs.h"
#include "profile/rings.h"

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

static Sampler *open_on_self(const Event *event, size_t descriptors, Error *error) {
    const int32_t pid = getpid();
    return sampler_open(&(ProfileRequest){.pids = &pid, .pid_count = 1}, event, SCOPE_USER,
                        descriptors, error);
}

static Sampler *started(Sampler *sampler, Error *error) {
    if (!sampler && strstr(error->message, "--doctor"))
        skip();
    assert_non_null(sampler);
    assert_true(sampler_await_start(sampler, error));
    return sampler;
}

static Sampler *sample_self(const Event *event) {
    Error error;
    return started(open_on_self(event, DESCRIPTORS, &error), &error);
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
static void burn_until_named(Sampler *sampler, void (*burn)(void), const char *name) {
    const double deadline = clock_steady() + DEADLINE_SECONDS;
    while (!names(sampler_profile(sampler), name)) {
        assert_true(clock_steady() < deadline);
        burn();
        sampler_refresh(sampler);
    }
}

static void closing_frees_every_descriptor_mapping_and_child(void **state) {
    (void)state;
    const size_t before = open_descriptors();
    Sampler *sampler = sample_self(NULL);
    burn_until_named(sampler, burn_first, "burn_first");
    assert_true(has_ring());
    assert_in_range(open_descriptors() - before, 3, sampler_descriptors(sampler));
    sampler_close(sampler);
    assert_int_equal(open_descriptors(), before);
    assert_false(has_ring());
    assert_int_equal(waitpid(-1, NULL, WNOHANG), -1);
    assert_int_equal(errno, ECHILD);
}

static void naming_goes_on_after_its_process_dies(void **state) {
    (void)state;
    Buffer children = {0};
    if (file_read(AT_FDCWD, "/proc/thread-self/children", SIZE_MAX, &children) != 0) {
        buffer_free(&children);
        skip();
    }
    Sampler *sampler = sample_self(NULL);
    burn_until_named(sampler, burn_first, "burn_first");
    file_read(AT_FDCWD, "/proc/thread-self/children", SIZE_MAX, &children);
    const pid_t child = (pid_t)strtol(children.data, NULL, 10);
    assert_true(child > 1 && kill(child, SIGKILL) == 0);
    burn_until_named(sampler, burn_second, "burn_second");
    assert_non_null(strstr(sampler_profile(sampler)->caveat, "Reading symbols failed"));
    sampler_close(sampler);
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
    Sampler *sampler = sample_self(&hybrid);
    burn_until_named(sampler, burn_first, "burn_first");
    assert_string_equal(sampler_profile(sampler)->event, "hybrid");
    assert_null(sampler_profile(sampler)->fallback);
    sampler_close(sampler);
}

static void *burn_while(void *going) {
    while (*(atomic_bool *)going)
        burn_second();
    return NULL;
}

static void one_thread_is_sampled_without_the_others_or_those_that_it_starts(void **state) {
    (void)state;
    Error error;
    const int32_t tid = gettid();
    const ProfileRequest request = {PROFILE_THREAD, &tid, 1, .call_graph = CALL_GRAPH_AUTO};
    Sampler *sampler =
        started(sampler_open(&request, NULL, SCOPE_USER, DESCRIPTORS, &error), &error);
    atomic_bool going = true;
    pthread_t other;
    assert_int_equal(pthread_create(&other, NULL, burn_while, &going), 0);
    burn_until_named(sampler, burn_first, "burn_first");
    going = false;
    pthread_join(other, NULL);
    sampler_finish(sampler);
    assert_false(names(sampler_profile(sampler), "burn_second"));
    assert_int_equal(sampler_profile(sampler)->pid, tid);
    sampler_close(sampler);
}

static void a_refusal_leaves_nothing_open(void **state) {
    (void)state;
    sampler_close(sample_self(NULL));
    const size_t before = open_descriptors();
    Error error;
    assert_null(open_on_self(NULL, 5, &error));
    assert_non_null(strstr(error.message, "too few file descriptors"));
    const Event disabled = {.notes = NOTE_DISABLED};
    assert_null(open_on_self(&disabled, DESCRIPTORS, &error));
    assert_non_null(strstr(error.message, "--no-counters"));
    assert_int_equal(open_descriptors(), before);
}

static void a_period_thins_the_samples_of_switches(void **state) {
    (void)state;
    const Event switches = {
        .codes = {{.type = PERF_TYPE_SOFTWARE, .config = PERF_COUNT_SW_CONTEXT_SWITCHES}},
        .counted_on = 1};
    Rings rings;
    if (rings_open(&rings, &switches, &(ProfileRequest){.off_cpu = true}, DESCRIPTORS) != 0)
        skip();
    Ring *ring = &rings.items[0];
    ring->attributes.sample_period = 7;
    ring->attributes.inherit = ring->attributes.inherit_thread = 0;
    close(ring->owner);
    ring->owner = perf_open(&ring->attributes, 0, -1, -1);
    assert_int_equal(rings_map(&rings), 0);
    for (int i = 0; i < 70; i++)
        usleep(200);
    Buffer bytes = {0};
    ring_read(ring, &bytes);
    size_t samples = 0;
    size_t departures = 0;
    RingRecord record;
    for (size_t at = 0, size = 0; (size = ring_record_parse(bytes.data + at, bytes.length - at,
                                                            ring->attributes.sample_type, &record));
         at += size) {
        samples += record.kind == RECORD_SAMPLE;
        departures +=
            record.kind == RECORD_SWITCH_TO_SLEEP || record.kind == RECORD_SWITCH_PREEMPTED;
    }
    assert_in_range(samples, 5, departures / 7 + 2);
    buffer_free(&bytes);
    rings_close(&rings);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(closing_frees_every_descriptor_mapping_and_child),
        cmocka_unit_test(naming_goes_on_after_its_process_dies),
        cmocka_unit_test(each_cpu_takes_the_code_of_the_core_type_that_it_accepts),
        cmocka_unit_test(one_thread_is_sampled_without_the_others_or_those_that_it_starts),
        cmocka_unit_test(a_refusal_leaves_nothing_open),
        cmocka_unit_test(a_period_thins_the_samples_of_switches),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
