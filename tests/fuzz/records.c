/* The records of a sampling ring, replayed as far as the JSON report. */
#include "fuzz.h"

#include "profile/sampled_tasks.h"
#include "report/profile/writers.h"
#include "table/profile/builder.h"

enum { PID = 100 };

/* The address decides what is said of it. */
static SymbolReply reply_for(uint64_t offset) {
    static const char inlined[] = "host\0a.c:1\0guest\0b.h:2";
    const RegisterLocation slot = {BASE_CFA, true, -8, 0};
    return (SymbolReply){
        .start = offset / 16 * 16,
        .rule = {(RuleKind)(offset % (RULE_OUTERMOST + 1)),
                 {REGISTER_SP, false, 16, 0},
                 slot,
                 slot,
                 slot},
        .outside_functions = offset & 32,
        .map_version = offset & 3,
        .text = offset & 16 ? inlined : "",
        .length = offset & 16 ? sizeof inlined : 0,
    };
}

static void name_everything(Unwinder *unwinder) {
    while (unwinder->code.wanted.length) {
        const PendingRequest pending = request_queue_pop(&unwinder->code.wanted);
        const SymbolReply reply =
            pending.address ? reply_for(pending.address->offset)
                            : (SymbolReply){.text = "1000-9000 r-xp 00000000 08:01 5 /initial\n"};
        unwinder_take_reply(unwinder, &pending, &reply);
        if (!unwinder->code.wanted.length)
            unwinder_resume(unwinder);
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

static void replay(const uint8_t *data, size_t size, SamplingRequest request) {
    SampledTasks tasks;
    sampled_tasks_init(&tasks, &request, NULL, 1);
    sampled_tasks_add_thread(&tasks, PID, PID, 0);
    uint64_t samples = 0;
    RingRecord record;
    for (size_t at = 0, used = 0;
         (used = ring_record_parse((const char *)data + at, size - at,
                                   RECORD_SAMPLE_TYPE | PERF_SAMPLE_CALLCHAIN | PERF_SAMPLE_PERIOD,
                                   &record));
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
                   (sampled_tasks_knows(&tasks, (pid_t)record.pid) || !request.selection.pid_count);
        sampled_tasks_apply(&tasks, &record, 0);
        if (record.kind == RECORD_THROTTLE) {
            name_everything(&tasks.unwinder);
            sampled_tasks_end_round(&tasks, record.time);
            sampled_tasks_sweep(&tasks);
        }
    }
    name_everything(&tasks.unwinder);
    REQUIRE(!tasks.unwinder.waiting && tasks.unwinder.waiting_bytes == 0);

    ProfileBuilder builder = {0};
    profile_builder_add(&builder, tasks.unwinder.output.set, NULL);
    Profile *built = profile_build(&builder);
    Profile profile = *built;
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
    profile_free(built);
    profile_builder_free(&builder);
    sampled_tasks_free(&tasks);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    replay(data, size, (SamplingRequest){.selection.pid_count = 1});
    replay(data, size, (SamplingRequest){.call_graph = CALL_GRAPH_AUTO});
    replay(data, size, (SamplingRequest){.call_graph = CALL_GRAPH_FP, .off_cpu = true});
    return 0;
}
