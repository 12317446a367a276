/* From sampled stacks and switches to the tree of a profile, with no kernel and no files. */
#include "profile_fixture.h"

#include "profile/off_cpu.h"

enum { SP = 0x7000, CHILD = 101 };

static const SampledTask task_t = {.thread_name = "t"};

/* The functions of the file that is mapped at 0x1000, each 0x100 bytes long. */
enum {
    START = 0x1010,
    MAIN = 0x1110,
    LINKED = 0x1210,
    PLAIN = 0x1310,
    HOST = 0x1410,
    BARE = 0x1510,
    SIGNAL = 0x1610,
    SWITCH = 0x1710,
    HOP = 0x1810,
};

static void describe(uint64_t offset, SymbolReply *reply) {
    static const char host[] = "host\0a.c:1\0guest\0b.h:2";
    static const char *const names[] = {"start", "main",   "linked", "plain", host,
                                        "bare",  "signal", "switch", "hop"};
    const RegisterLocation return_address = {BASE_CFA, true, -8, 0};
    const UnwindRule linked = {RULE_LINKED,
                               {REGISTER_FP, false, 16, 0},
                               return_address,
                               {BASE_CFA, true, -16, 0},
                               {.base = BASE_UNKNOWN}};
    const UnwindRule plain = {RULE_TABLE,
                              {REGISTER_SP, false, 8, 0},
                              return_address,
                              {.base = REGISTER_FP},
                              {.base = BASE_UNKNOWN}};
    /* The interrupted stack pointer, program counter and frame pointer are on the stack. */
    const UnwindRule signal = {RULE_SIGNAL,
                               {REGISTER_SP, true, 0, 0},
                               {REGISTER_SP, true, 8, 0},
                               {REGISTER_SP, true, 16, 0},
                               {.base = BASE_UNKNOWN}};
    const UnwindRule rules[] = {{.kind = RULE_OUTERMOST},
                                linked,
                                linked,
                                plain,
                                plain,
                                {0},
                                signal,
                                {.kind = RULE_SWITCHES},
                                {.kind = RULE_SWITCHES_FRAMELESS}};
    const size_t index = offset >> 8;
    if (index >= LENGTH(names)) {
        reply->text = offset & 1 ? "vfs_read" : "schedule";
        return;
    }
    reply->start = index << 8;
    reply->text = names[index];
    reply->length = names[index] == host ? sizeof host : 0;
    reply->rule = rules[index];
}

static void begin(Fixture *fixture, CallGraph call_graph, bool off_cpu) {
    if (!UNWIND_REGISTER_MASK)
        skip();
    restart(fixture, (SamplingRequest){.call_graph = call_graph, .off_cpu = off_cpu});
    fixture->describe = describe;
    fixture->maps = "1000-2000 r-xp 00000000 08:01 5 /a\n";
    sampled_tasks_apply(&fixture->tasks, &(RingRecord){RECORD_RENAME, PID, PID, .name = "t"}, 0);
}

#define WORDS(...)                                                                                 \
    ((Bytes){(const char *)(const uint64_t[]){__VA_ARGS__}, sizeof((uint64_t[]){__VA_ARGS__})})

typedef struct {
    uint32_t pid;
    uint64_t pc, fp;
    Bytes stack, chain, kernel;
} FakeSample;

static void sample(Fixture *fixture, FakeSample fake) {
    const bool x86 = NATIVE_MACHINE == EM_X86_64;
    uint64_t registers[REGISTER_COUNT] = {0};
    registers[REGISTER_FP] = fake.fp;
    registers[REGISTER_SP] = SP;
    registers[x86 ? 8 : REGISTER_PC] = fake.pc;
    RawSample raw = {.address = fake.pc,
                     .mode = fake.kernel.size ? CPU_MODE_KERNEL : CPU_MODE_USER,
                     .kernel_chain = fake.kernel,
                     .user = {{(const char *)registers, sizeof registers}, fake.stack, fake.chain}};
    if (fake.kernel.size)
        memcpy(&raw.address, fake.kernel.data, sizeof raw.address);
    const uint32_t pid = fake.pid ? fake.pid : PID;
    sampled_tasks_apply(&fixture->tasks, &(RingRecord){RECORD_SAMPLE, pid, pid, .sample = {raw, 1}},
                        0);
}

static void fold(const Profile *profile, uint32_t parent, Buffer *path, Buffer *out) {
    const size_t length = path->length;
    for (uint32_t i = profile->nodes[parent].first_child; i; i = profile->nodes[i].next_sibling) {
        buffer_format(path, "%s%s", length ? ";" : "", profile->nodes[i].name);
        if (profile->nodes[i].own)
            buffer_format(out, "%s%s %" PRIu64, out->length ? ", " : "", path->data,
                          profile->nodes[i].own);
        fold(profile, i, path, out);
        buffer_truncate(path, length);
    }
}

static void assert_stacks(Fixture *fixture, const char *expected) {
    Buffer path = {0};
    Buffer out = {0};
    fold(build(fixture), 0, &path, &out);
    assert_string_equal(buffer_text(&out), expected);
    buffer_free(&path);
    buffer_free(&out);
}

static void kernel_user_and_inlined_frames_are_joined(void **state) {
    Fixture *fixture = *state;
    begin(fixture, CALL_GRAPH_AUTO, false);
    sample(fixture,
           (FakeSample){.pc = HOST, .stack = WORDS(PLAIN, START), .kernel = WORDS(0x9001, 0x9101)});
    assert_stacks(fixture, "t;start;plain;host;guest;schedule;vfs_read 1");
    assert_int_equal(fixture->profile->kind_weights[FUNCTION_KERNEL], 1);
    assert_int_equal(fixture->profile->kind_weights[FUNCTION_USER], 0);
}

static void a_recursive_function_and_its_line_count_once_in_a_stack(void **state) {
    Fixture *fixture = *state;
    begin(fixture, CALL_GRAPH_AUTO, false);
    sample(fixture, (FakeSample){.pc = HOST, .stack = WORDS(HOST, HOST, START)});
    sample(fixture, (FakeSample){.pc = PLAIN, .stack = WORDS(START)});
    const HotFunction *guest = build(fixture)->functions;
    assert_string_equal(guest->name, "guest");
    assert_true(guest->inlined && guest->own == 1 && guest->total == 1 &&
                guest->total_percent == 50);
    assert_int_equal(guest->line_count, 1);
    assert_string_equal(guest->lines->source, "b.h:2");
    assert_true(guest->lines->own == 1 && guest->lines->total == 1);
}

static void a_stack_that_ends_anywhere_but_at_its_root_is_cut_short(void **state) {
    Fixture *fixture = *state;
    begin(fixture, CALL_GRAPH_AUTO, false);
    /* The copy runs out; a return address is not code; a frame pointer is not one. */
    sample(fixture, (FakeSample){.pc = PLAIN, .stack = WORDS(PLAIN), .chain = WORDS(PLAIN, START)});
    sample(fixture, (FakeSample){.pc = PLAIN, .stack = WORDS(0x5555, START)});
    sample(
        fixture,
        (FakeSample){.pc = BARE, .fp = 0, .stack = WORDS(0, START), .chain = WORDS(BARE, START)});
    assert_stacks(fixture,
                  "t;[cut short];bare 1, t;[cut short];plain 1, t;[cut short];plain;plain 1");
}

static void the_kernels_chain_goes_on_past_the_copy_while_frames_are_linked(void **state) {
    Fixture *fixture = *state;
    begin(fixture, CALL_GRAPH_AUTO, false);
    /* The innermost function has no frame, so the chain alone would skip its caller. */
    const Bytes stack = WORDS(LINKED, SP + 0x800, BARE);
    sample(fixture, (FakeSample){.pc = PLAIN,
                                 .fp = SP + 8,
                                 .stack = stack,
                                 .chain = WORDS(PLAIN, BARE, MAIN, START)});
    sample(fixture, (FakeSample){.pc = PLAIN,
                                 .fp = SP + 8,
                                 .stack = stack,
                                 .chain = WORDS(PLAIN, BARE, PLAIN, START)});
    assert_stacks(fixture,
                  "t;[cut short];plain;bare;linked;plain 1, t;start;main;bare;linked;plain 1");
}

static void a_frame_pointer_leads_to_a_lower_stack_only_where_code_switches_stacks(void **state) {
    Fixture *fixture = *state;
    begin(fixture, CALL_GRAPH_AUTO, false);
    const uint64_t callers[] = {BARE, SWITCH, HOP};
    for (size_t i = 0; i < LENGTH(callers); i++)
        sample(fixture, (FakeSample){.pc = PLAIN,
                                     .fp = SP - 0x1000,
                                     .stack = WORDS(callers[i]),
                                     .chain = WORDS(PLAIN, MAIN, START)});
    assert_stacks(fixture, "t;[cut short];bare;plain 1, t;start;main;[missing frames];hop;plain 1, "
                           "t;start;main;switch;plain 1");
}

static void sample_handler(Fixture *fixture, uint64_t sp, uint64_t pc, uint64_t fp, Bytes chain) {
    sample(fixture,
           (FakeSample){.pc = PLAIN, .fp = fp, .stack = WORDS(SIGNAL, sp, pc, fp), .chain = chain});
}

static void a_handler_on_another_stack_keeps_the_callers_that_can_be_trusted(void **state) {
    Fixture *fixture = *state;
    const uint64_t stacks[] = {SP - 0x1000, SP + 0x1000};
    for (size_t i = 0; i < LENGTH(stacks); i++) {
        const uint64_t sp = stacks[i];
        begin(fixture, CALL_GRAPH_AUTO, false);
        sample_handler(fixture, sp, LINKED, sp + 16, WORDS(PLAIN, MAIN, START));
        sample_handler(fixture, sp, PLAIN, sp + 16, WORDS(PLAIN, MAIN, START));
        /* The frame pointer is below the stack, far above it, or leads to one stray address. */
        sample_handler(fixture, sp, PLAIN, sp - 16, WORDS(PLAIN, MAIN, START));
        sample_handler(fixture, sp, PLAIN, sp + (1 << 30), WORDS(PLAIN, MAIN, START));
        sample_handler(fixture, sp, PLAIN, sp + 16, WORDS(PLAIN, LINKED, 0x5555));
        assert_stacks(fixture, "t;[cut short];plain;signal;plain 3, "
                               "t;start;main;[missing frames];plain;signal;plain 1, "
                               "t;start;main;linked;signal;plain 1");
        assert_int_equal(fixture->tasks.unwinder.code.gap->references, 1);
    }
}

static void dwarf_follows_no_frame_pointer_and_fp_starts_at_main(void **state) {
    Fixture *fixture = *state;
    const FakeSample fake = {.pc = BARE, .fp = SP, .stack = WORDS(SP + 16, MAIN, 0, START)};
    begin(fixture, CALL_GRAPH_DWARF, false);
    sample(fixture, fake);
    assert_stacks(fixture, "t;[cut short];bare 1");
    begin(fixture, CALL_GRAPH_FP, false);
    sample(fixture, fake);
    assert_stacks(fixture, "t;main;bare 1");
}

static void a_child_has_its_parents_code_and_name_until_it_executes(void **state) {
    Fixture *fixture = *state;
    SampledTasks *tasks = &fixture->tasks;
    begin(fixture, CALL_GRAPH_AUTO, false);
    sampled_tasks_apply(tasks, &(RingRecord){RECORD_FORK, CHILD, CHILD, .parent = {PID, PID}}, 0);
    sample(fixture, (FakeSample){.pid = CHILD, .pc = START});
    sampled_tasks_apply(tasks, &(RingRecord){RECORD_EXEC, CHILD, CHILD, .name = "cc1"}, 0);
    sample(fixture, (FakeSample){.pid = CHILD, .pc = START});
    sample(fixture, (FakeSample){.pc = START});
    sampled_tasks_apply(tasks, &(RingRecord){.kind = RECORD_THREAD_EXIT, CHILD, CHILD}, 0);
    for (int round = 0; round < 5; round++)
        sampled_tasks_end_round(tasks, 0);
    assert_false(sampled_tasks_knows(tasks, CHILD));
    assert_stacks(fixture, "cc1;[cut short];[unknown] 1, t;start 2");
}

static void trimming_forgets_addresses_but_none_that_a_stack_holds(void **state) {
    Fixture *fixture = *state;
    CodeCache *code = &fixture->tasks.unwinder.code;
    begin(fixture, CALL_GRAPH_AUTO, false);
    for (uint64_t i = 0; i < 100; i++)
        sample(fixture, (FakeSample){.pc = PLAIN + i, .stack = WORDS(START)});
    assert_stacks(fixture, "t;start;plain 100");
    code_trim(code, 101);
    assert_int_equal(code->address_count, 101);
    sample(fixture, (FakeSample){.pc = PLAIN, .stack = WORDS(HOST, START)});
    code_trim(code, 50);
    assert_int_equal(code->address_count, 102);
    reply_to_all(fixture, "");
    code_trim(code, 50);
    assert_int_equal(code->address_count, 0);
    sample(fixture, (FakeSample){.pc = PLAIN, .stack = WORDS(START)});
    assert_stacks(fixture, "t;start;host;guest;plain 1, t;start;plain 101");
}

static void past_the_backlog_samples_are_lost_and_counted(void **state) {
    Fixture *fixture = *state;
    static const char stack[1 << 20];
    begin(fixture, CALL_GRAPH_AUTO, false);
    for (size_t i = 0; i < UNWINDER_BACKLOG_MAX / sizeof stack + 7; i++)
        sample(fixture, (FakeSample){.pc = START, .stack = {stack, sizeof stack}});
    assert_int_equal(fixture->tasks.lost, 7);
    assert_int_equal(build(fixture)->samples, UNWINDER_BACKLOG_MAX / sizeof stack);
    assert_int_equal(fixture->tasks.unwinder.waiting_bytes, 0);
}

static void a_full_tree_keeps_its_size_and_every_weight(void **state) {
    Fixture *fixture = *state;
    Unwinder *unwinder = &fixture->tasks.unwinder;
    SampleSet *set = unwinder->output.set;
    const Location *const names[] = {
        stack_table_location(&set->table, &(Location){.name = "a", "x", ""}),
        stack_table_location(&set->table, &(Location){.name = "b", "x", ""})};
    set->tasks = alloc_copy(&task_t, set->task_count = 1, sizeof task_t);
    set->samples = alloc_array(set->count = 1 << 18, sizeof(Sample));
    for (unsigned path = 0; path < set->count; path++) {
        const Stack *stack = NULL;
        for (size_t i = 1; i <= 18; i++)
            stack = stack_table_push(&set->table, stack, names[path >> (18 - i) & 1]);
        set->samples[path] = (Sample){.stack = stack, .weight = {1, 1, 0}};
    }
    assert_int_equal(build(fixture)->weight, 1 << 18);
    assert_int_equal(fixture->builder.table.stack_count, PROFILE_NODES_MAX + 3);
    assert_string_equal(fixture->profile->notices,
                        "There are too many different stacks, so new ones are cut short.");
}

static void turn(Fixture *fixture, RecordKind kind, uint64_t time) {
    sampled_tasks_apply(&fixture->tasks, &(RingRecord){.kind = kind, PID, PID, time}, 0);
}

static void sleep_in(Fixture *fixture, uint64_t pc, uint64_t from, uint64_t to) {
    if (pc)
        sample(fixture, (FakeSample){.pc = pc, .stack = WORDS(START), .kernel = WORDS(0x9000)});
    turn(fixture, RECORD_SWITCH_TO_SLEEP, from);
    if (to)
        turn(fixture, RECORD_SWITCH_IN, to);
}

static void sleep_is_weighed_by_time_and_apart_from_being_preempted(void **state) {
    Fixture *fixture = *state;
    begin(fixture, CALL_GRAPH_AUTO, true);
    sleep_in(fixture, PLAIN, 100, 130);
    sample(fixture, (FakeSample){.pc = PLAIN, .stack = WORDS(START)});
    turn(fixture, RECORD_SWITCH_PREEMPTED, 140);
    turn(fixture, RECORD_SWITCH_IN, 147);
    sleep_in(fixture, START, 150, 0);
    sampled_tasks_end_round(&fixture->tasks, 160);
    assert_stacks(fixture, "t;[waiting for a CPU] 7, t;start 10, t;start;plain 30");
    sampled_tasks_end_round(&fixture->tasks, 200);
    assert_stacks(fixture, "t;[waiting for a CPU] 7, t;start 50, t;start;plain 30");
    assert_int_equal(fixture->profile->samples, 3);
}

static void sleeps_that_were_not_sampled_are_spread_over_those_that_were(void **state) {
    Fixture *fixture = *state;
    begin(fixture, CALL_GRAPH_AUTO, true);
    sleep_in(fixture, PLAIN, 100, 130);
    sleep_in(fixture, 0, 200, 280);
    sleep_in(fixture, START, 300, 310);
    sampled_tasks_end_round(&fixture->tasks, 400);
    sleep_in(fixture, 0, 400, 405);
    sampled_tasks_end_round(&fixture->tasks, 500);
    assert_stacks(fixture, "t;[asleep] 5, t;start 30, t;start;plain 90");
}

static void a_sleep_whose_end_may_be_among_lost_records_is_not_counted(void **state) {
    Fixture *fixture = *state;
    begin(fixture, CALL_GRAPH_AUTO, true);
    sleep_in(fixture, PLAIN, 100, 0);
    sampled_tasks_apply(&fixture->tasks, &(RingRecord){RECORD_LOST, .lost = 9}, 0);
    turn(fixture, RECORD_SWITCH_IN, 900);
    sleep_in(fixture, START, 900, 910);
    sampled_tasks_end_round(&fixture->tasks, 1000);
    assert_stacks(fixture, "t;start 10");
}

static void the_wait_after_waking_is_taken_off_the_sleeps_in_equal_parts(void **state) {
    Fixture *fixture = *state;
    Unwinder *unwinder = &fixture->tasks.unwinder;
    OffCpu off_cpu = {0};
    off_cpu_restart(&off_cpu, OFF_CPU_WAITING, 0, 1000);
    off_cpu_switch(&off_cpu, OFF_CPU_RUNNING, 4);
    for (uint64_t i = 1; i <= 2; i++) {
        off_cpu_set_site(&off_cpu, (SleepSite){.calls = {i == 1 ? "read" : "write"}});
        off_cpu_switch(&off_cpu, OFF_CPU_ASLEEP, i * 100);
        off_cpu_switch(&off_cpu, OFF_CPU_RUNNING, i * 100 + (i == 1 ? 35 : 15));
    }
    off_cpu_flush(&off_cpu, unwinder, &task_t, 300, 1014);
    assert_stacks(fixture, "t;[asleep];read 30, t;[asleep];write 10, t;[waiting for a CPU] 14");
    off_cpu_free(&off_cpu);
}

static void a_long_wait_after_waking_is_not_sleep(void **state) {
    Fixture *fixture = *state;
    Unwinder *unwinder = &fixture->tasks.unwinder;
    OffCpu off_cpu = {0};
    /* It sleeps from 70 to 80, and gets a CPU at 310. */
    off_cpu_switch(&off_cpu, OFF_CPU_ASLEEP, 70);
    off_cpu_wake(&off_cpu, 100);
    for (uint64_t now = 100; now <= 300; now += 100)
        off_cpu_flush(&off_cpu, unwinder, &task_t, now, 0);
    off_cpu_switch(&off_cpu, OFF_CPU_RUNNING, 310);
    off_cpu_flush(&off_cpu, unwinder, &task_t, 400, 230);
    assert_stacks(fixture, "t;[asleep] 10, t;[waiting for a CPU] 230");
    off_cpu_free(&off_cpu);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        TEST(kernel_user_and_inlined_frames_are_joined),
        TEST(a_recursive_function_and_its_line_count_once_in_a_stack),
        TEST(a_stack_that_ends_anywhere_but_at_its_root_is_cut_short),
        TEST(the_kernels_chain_goes_on_past_the_copy_while_frames_are_linked),
        TEST(a_frame_pointer_leads_to_a_lower_stack_only_where_code_switches_stacks),
        TEST(a_handler_on_another_stack_keeps_the_callers_that_can_be_trusted),
        TEST(dwarf_follows_no_frame_pointer_and_fp_starts_at_main),
        TEST(a_child_has_its_parents_code_and_name_until_it_executes),
        TEST(trimming_forgets_addresses_but_none_that_a_stack_holds),
        TEST(past_the_backlog_samples_are_lost_and_counted),
        TEST(a_full_tree_keeps_its_size_and_every_weight),
        TEST(sleep_is_weighed_by_time_and_apart_from_being_preempted),
        TEST(sleeps_that_were_not_sampled_are_spread_over_those_that_were),
        TEST(a_sleep_whose_end_may_be_among_lost_records_is_not_counted),
        TEST(the_wait_after_waking_is_taken_off_the_sleeps_in_equal_parts),
        TEST(a_long_wait_after_waking_is_not_sleep),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
