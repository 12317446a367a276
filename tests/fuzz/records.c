/* The records of a sampling ring, replayed as far as the JSON report. */
#include "fuzz.h"

#include "profile/timeline.h"
#include "report/profile/writers.h"
#include "stacks/digest.h"

enum { PID = 100 };

/* The address decides what is said of it. */
static Answer answer_for(uint64_t offset) {
    static const char inlined[] = "host\0a.c:1\0guest\0b.h:2";
    const Whereabouts slot = {BASE_CFA, true, -8, 0};
    return (Answer){
        .start = offset / 16 * 16,
        .rule = {(RuleKind)(offset % (RULE_OUTERMOST + 1)),
                 {REGISTER_SP, false, 16, 0},
                 slot,
                 slot,
                 slot},
        .unclaimed = offset & 32,
        .map_version = offset & 3,
        .text = offset & 16 ? inlined : "",
        .length = offset & 16 ? sizeof inlined : 0,
    };
}

static void name_everything(Tracer *tracer) {
    while (errand_queue_length(&tracer->code.wanted)) {
        const Errand errand = errand_queue_pop(&tracer->code.wanted);
        const Answer answer = errand.site
                                  ? answer_for(errand.site->offset)
                                  : (Answer){.text = "1000-9000 r-xp 00000000 08:01 5 /initial\n"};
        tracer_take_answer(tracer, &errand, &answer);
        if (!errand_queue_length(&tracer->code.wanted))
            tracer_resume(tracer);
    }
}

static void require_sound_tree(const Profile *profile) {
    for (size_t i = 0; i < profile->node_count; i++) {
        const StackNode *node = &profile->nodes[i];
        uint64_t total = node->own;
        for (uint32_t child = node->first_child; child;
             child = profile->nodes[child].next_sibling) {
            REQUIRE(child > i && profile->nodes[child].parent == i);
            total += profile->nodes[child].total;
        }
        REQUIRE(total == node->total && node->depth <= STACK_DEPTH_MAX);
        REQUIRE((node->function != NULL) == (node->depth > 1));
    }
}

static void require_harmless_report(const Profile *profile) {
    Buffer report = {0};
    profile_json(profile, 0, &report);
    for (size_t i = 0; i + 1 < report.length; i++)
        REQUIRE((unsigned char)report.data[i] >= ' ');
    buffer_free(&report);
}

static void replay(const uint8_t *data, size_t size, ProfileRequest request) {
    Timeline timeline;
    timeline_init(&timeline, &request, NULL, 1);
    timeline_meet(&timeline, PID, PID, 0);
    uint64_t samples = 0;
    RingRecord record;
    for (size_t at = 0, used = 0;
         (used = ring_record_parse((const char *)data + at, size - at,
                                   RECORD_SAMPLE_TYPE | PERF_SAMPLE_PERIOD, &record));
         at += used) {
        REQUIRE(used <= size - at);
        if (record.kind == RECORD_MAPPING)
            REQUIRE(fuzz_inside(record.mapping.path, record.mapping.path_length, data + at, used));
        /* With one event, no sample is a duplicate. No sum of real periods overflows. */
        record.event_id = 1;
        record.time &= UINT32_MAX;
        if (record.kind == RECORD_SAMPLE)
            record.sample.period &= UINT32_MAX;
        samples += record.kind == RECORD_SAMPLE &&
                   (record.pid == PID || request.target == PROFILE_MACHINE);
        timeline_apply(&timeline, &record, 0);
        if (record.kind == RECORD_THROTTLE) {
            name_everything(&timeline.tracer);
            timeline_end_round(&timeline, record.time);
        }
    }
    name_everything(&timeline.tracer);
    REQUIRE(!timeline.tracer.waiting && timeline.tracer.waiting_bytes == 0);

    Digest *digest = digest_make(&timeline.tracer.tree, &timeline.tracer.code, 1);
    Profile profile = digest->profile;
    profile.target = profile.event = profile.scope = "";
    REQUIRE(request.off_cpu || profile.samples == samples);
    for (size_t i = 0; i < profile.function_count; i++) {
        const HotFunction *function = &profile.functions[i];
        REQUIRE(function->percent >= 0 && function->percent <= function->total_percent);
        REQUIRE(function->total_percent < 100.001);
        REQUIRE(i == 0 || function->percent <= function[-1].percent);
    }
    require_sound_tree(&profile);
    require_harmless_report(&profile);
    digest_free(digest);
    timeline_free(&timeline);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    replay(data, size, (ProfileRequest){.target = PROFILE_PROCESSES});
    replay(data, size, (ProfileRequest){.target = PROFILE_MACHINE, .call_graph = CALL_GRAPH_AUTO});
    replay(data, size,
           (ProfileRequest){PROFILE_MACHINE, .call_graph = CALL_GRAPH_FP, .off_cpu = true});
    return 0;
}
