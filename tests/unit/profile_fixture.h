/* Plays records through rings in memory, and stands in for the symbolizer. */
#pragma once

#include "profile_ring_bytes.h"

#include "profile/sample_rings.h"
#include "profile/sampled_tasks.h"
#include "table/profile/builder.h"

#include <inttypes.h>

enum { RING_SIZE = 1024 };

typedef struct {
    struct perf_event_mmap_page page;
    char data[RING_SIZE];
} RingMemory;

typedef struct {
    RingMemory memory[2];
    SampleRing items[2];
    SampleRings rings;
    SampledTasks tasks;
    Buffer bytes;
    const char *maps;
    uint32_t map_version;
    void (*describe)(uint64_t offset, SymbolReply *reply); /* Or NULL. */
    ProfileBuilder builder;
    Profile *profile;
    unsigned forgotten; /* How many objects the symbolizer was told to free. */
    ProfileNotices notices;
} Fixture;

static inline void restart(Fixture *fixture, SamplingRequest request) {
    if (fixture->tasks.round)
        sampled_tasks_free(&fixture->tasks);
    profile_builder_free(&fixture->builder);
    sampled_tasks_init(&fixture->tasks, &request, NULL, 2);
    sampled_tasks_add_thread(&fixture->tasks, PID, PID, 0);
}

static inline int set_up(void **state) {
    Fixture *fixture = *state = alloc_array(1, sizeof *fixture);
    for (size_t i = 0; i < 2; i++) {
        fixture->memory[i].page.data_offset = offsetof(RingMemory, data);
        fixture->memory[i].page.data_size = RING_SIZE;
        fixture->items[i].attributes.sample_type = RECORD_SAMPLE_TYPE | PERF_SAMPLE_PERIOD;
        fixture->items[i].page = &fixture->memory[i].page;
    }
    fixture->rings = (SampleRings){.items = fixture->items, .count = 2};
    fixture->maps = "";
    fixture->map_version = 1;
    restart(fixture, (SamplingRequest){.selection.pid_count = 1});
    return 0;
}

static inline int tear_down(void **state) {
    Fixture *fixture = *state;
    profile_free(fixture->profile);
    profile_builder_free(&fixture->builder);
    buffer_free(&fixture->rings.bytes);
    buffer_free(&fixture->rings.later);
    free(fixture->rings.records);
    sampled_tasks_free(&fixture->tasks);
    buffer_free(&fixture->bytes);
    free(fixture);
    return 0;
}

#define TEST(name) cmocka_unit_test_setup_teardown(name, set_up, tear_down)

static inline void write_ring(Fixture *fixture, size_t ring) {
    RingMemory *memory = &fixture->memory[ring];
    for (size_t i = 0; i < fixture->bytes.length; i++)
        memory->data[memory->page.data_head++ % RING_SIZE] = fixture->bytes.data[i];
    buffer_truncate(&fixture->bytes, 0);
}

static inline void drain(Fixture *fixture) {
    write_ring(fixture, 0);
    sample_rings_drain(&fixture->rings, sampled_tasks_apply, &fixture->tasks);
}

static inline void reply_to_all(Fixture *fixture, const char *name) {
    Unwinder *unwinder = &fixture->tasks.unwinder;
    while (unwinder->code.wanted.length) {
        const PendingRequest pending = request_queue_pop(&unwinder->code.wanted);
        SymbolReply reply = {.start = pending.address ? pending.address->offset : 0,
                             .map_version = fixture->map_version,
                             .text = pending.type == REQUEST_MAPS ? fixture->maps : name};
        if (pending.address && fixture->describe)
            fixture->describe(pending.address->offset, &reply);
        reply.length = reply.length ? reply.length : strlen(reply.text);
        fixture->forgotten += pending.type == REQUEST_FORGET;
        unwinder_take_reply(unwinder, &pending, &reply);
        unwinder_resume(unwinder);
    }
}

/* Names what is left, and adds a set with the samples since the last call to the profile. */
static inline const Profile *build(Fixture *fixture) {
    reply_to_all(fixture, "");
    const SampleSet *set = open_set_take(&fixture->tasks.unwinder.output);
    profile_builder_add(&fixture->builder, set, NULL);
    sample_set_release(set);
    profile_free(fixture->profile);
    fixture->profile = profile_build(&fixture->builder);
    Buffer advice = {0};
    fixture->notices = code_notices(&fixture->tasks.unwinder.code, &advice);
    buffer_free(&advice);
    return fixture->profile;
}

static inline void assert_rows(Fixture *fixture, const char *expected) {
    const Profile *profile = build(fixture);
    Buffer rows = {0};
    for (size_t i = 0; i < profile->function_count; i++) {
        const HotFunction *row = &profile->functions[i];
        buffer_format(&rows, "%s%s %" PRIu64 " %.0f%%", i ? ", " : "", row->name, row->samples,
                      row->percent);
    }
    assert_string_equal(buffer_text(&rows), expected);
    buffer_free(&rows);
}
