/* Plays records through rings in memory, and answers for the naming process. */
#pragma once

#include "hotspots_support.h"

#include "profile/merger.h"
#include "stacks/digest.h"

#include <inttypes.h>

enum { RING_SIZE = 1024 };

typedef struct {
    struct perf_event_mmap_page page;
    char data[RING_SIZE];
} RingMemory;

typedef struct {
    RingMemory memory[2];
    Ring items[2];
    Rings rings;
    Merger merger;
    Timeline timeline;
    Buffer bytes;
    const char *maps;
    uint32_t map_version;
    void (*describe)(uint64_t offset, Answer *answer); /* Or NULL. */
    Digest *digest;
    Caveats caveats;
} Fixture;

static inline void restart(Fixture *fixture, ProfileRequest request) {
    if (fixture->timeline.round)
        timeline_free(&fixture->timeline);
    timeline_init(&fixture->timeline, &request, NULL, 2);
    timeline_meet(&fixture->timeline, PID, PID, 0);
}

static inline int set_up(void **state) {
    Fixture *fixture = *state = alloc_array(1, sizeof *fixture);
    for (size_t i = 0; i < 2; i++) {
        fixture->memory[i].page.data_offset = offsetof(RingMemory, data);
        fixture->memory[i].page.data_size = RING_SIZE;
        fixture->items[i].attributes.sample_type = RECORD_SAMPLE_TYPE | PERF_SAMPLE_PERIOD;
        fixture->items[i].page = &fixture->memory[i].page;
    }
    fixture->rings = (Rings){.items = fixture->items, .count = 2};
    fixture->maps = "";
    fixture->map_version = 1;
    restart(fixture, (ProfileRequest){0});
    return 0;
}

static inline int tear_down(void **state) {
    Fixture *fixture = *state;
    digest_free(fixture->digest);
    merger_free(&fixture->merger);
    timeline_free(&fixture->timeline);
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
    merger_drain(&fixture->merger, &fixture->rings, &fixture->timeline);
}

static inline void answer_all(Fixture *fixture, const char *name) {
    Tracer *tracer = &fixture->timeline.tracer;
    while (errand_queue_length(&tracer->code.wanted)) {
        const Errand errand = errand_queue_pop(&tracer->code.wanted);
        Answer answer = {.start = errand.site ? errand.site->offset : 0,
                         .map_version = fixture->map_version,
                         .text = errand.topic == TOPIC_MAPS ? fixture->maps : name};
        if (errand.site && fixture->describe)
            fixture->describe(errand.site->offset, &answer);
        answer.length = answer.length ? answer.length : strlen(answer.text);
        tracer_take_answer(tracer, &errand, &answer);
        tracer_resume(tracer);
    }
}

static inline const Profile *digest(Fixture *fixture) {
    const Tracer *tracer = &fixture->timeline.tracer;
    answer_all(fixture, "");
    digest_free(fixture->digest);
    fixture->digest = digest_make(&tracer->tree, &tracer->code, 1);
    fixture->caveats = fixture->digest->caveats;
    return &fixture->digest->profile;
}

static inline void assert_rows(Fixture *fixture, const char *expected) {
    const Profile *profile = digest(fixture);
    Buffer rows = {0};
    for (size_t i = 0; i < profile->function_count; i++) {
        const HotFunction *row = &profile->functions[i];
        buffer_format(&rows, "%s%s %" PRIu64 " %.0f%%", i ? ", " : "", row->name, row->samples,
                      row->percent);
    }
    assert_string_equal(buffer_text(&rows), expected);
    buffer_free(&rows);
}
