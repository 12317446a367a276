#include "machine_support.h"

#include "report/doctor.h"
#include "report/doctor_cures.h"
#include "report/event_list.h"

static const DoctorFacts healthy = {
    .pmus = "cpu",
    .has_paranoid = true,
    .paranoid = 2,
    .program = "/home/ana/pmutop/build/release/pmutop",
    .capabilities = {true, true, true, false},
    .kernel_allowed = true,
    .descriptor_limit = 524288,
};

static DoctorFacts ordinary_user(PerfRestriction restriction) {
    DoctorFacts facts = healthy;
    facts.user = 1000;
    facts.capabilities = (Capabilities){0};
    facts.kernel_allowed = false;
    facts.restriction = restriction;
    return facts;
}

/* Returns the number of lines. */
static size_t assert_narrow(const char *text) {
    size_t lines = 0;
    for (const char *line = text; *line; line += strcspn(line, "\n") + 1, lines++)
        if (strcspn(line, "\n") > 80)
            fail_msg("a line is too long in:\n%s", text);
    return lines;
}

static void assert_advice(const DoctorFacts *facts, const char *wanted, const char *unwanted) {
    Buffer out = {0};
    doctor_cures(facts, facts->foreign_proc ? NOTE_OFFLINE : 0, *facts->pmus && !facts->restriction,
                 &out);
    assert_has(buffer_text(&out), wanted);
    assert_null(strstr(buffer_text(&out), unwanted));
    assert_null(strstr(buffer_text(&out), "cap_sys_admin"));
    assert_narrow(buffer_text(&out));
    buffer_free(&out);
}

static void root_on_a_healthy_machine_gets_no_advice(void **state) {
    (void)state;
    assert_advice(&healthy, "", "\n");
}

static void at_level_2_a_user_is_offered_sudo_and_setcap_by_the_programs_path(void **state) {
    (void)state;
    DoctorFacts facts = ordinary_user(RESTRICTION_NONE);
    assert_advice(&facts, "Only your own processes can be counted, in user mode only", "sysctl");
    assert_advice(&facts, "  sudo /home/ana/pmutop/build/release/pmutop  #", "sysctl");
    assert_advice(&facts, "  sudo setcap cap_perfmon=ep /home/ana/pmutop/build/release/pmutop\n",
                  "sysctl");
    snprintf(facts.program, sizeof facts.program, "/home/ana/it's here/pmutop");
    assert_advice(&facts, "sudo '/home/ana/it'\\''s here/pmutop'", "sysctl");
}

static void above_level_2_setcap_is_not_offered_since_it_would_not_work(void **state) {
    (void)state;
    DoctorFacts facts = ordinary_user(RESTRICTION_PARANOID);
    facts.paranoid = 4;
    assert_advice(&facts, "sudo sysctl kernel.perf_event_paranoid=2", "setcap");
    facts.capabilities.perfmon = true;
    assert_advice(&facts, "perf_event_paranoid 4 forbids every event, even with CAP_PERFMON",
                  "setcap");
    facts.container = "Docker";
    assert_advice(&facts, "on the host", "setcap");
}

static void a_filter_gets_the_cure_of_its_container(void **state) {
    (void)state;
    DoctorFacts facts = ordinary_user(RESTRICTION_FILTER);
    assert_advice(&facts, "SystemCallFilter=perf_event_open", "sysctl");
    facts.container = "Docker";
    assert_advice(&facts, "docker run --cap-add PERFMON", "SystemCallFilter");
    facts.container = "Podman";
    assert_advice(&facts, "podman run", "docker");
}

static void each_lesser_problem_gets_its_command(void **state) {
    (void)state;
    DoctorFacts facts = healthy;
    facts.watchdog = true;
    assert_advice(&facts, "sudo sysctl kernel.nmi_watchdog=0", "prlimit");
    facts.descriptor_limit = 1024;
    assert_advice(&facts, "sudo prlimit --nofile=", "PMU");
    facts.pmus[0] = '\0';
    assert_advice(&facts, "dmesg", "watchdog");
    facts.virtual = true;
    assert_advice(&facts, "virtual machine has no PMU", "dmesg");
    facts.foreign_proc = true;
    assert_advice(&facts, "another PID namespace", "PMU");
}

static void the_report_names_every_event_once_and_fits_a_screen(void **state) {
    const struct {
        const char *machine;
        EventProbe *kernel;
        const char *line;
    } cases[] = {
        {"skylake", kernel_intel, "approximate  L1D_WRITE_MISSES: L2 requests for ownership\n"},
        {"alder-lake", kernel_intel, "cpu_core (CPUs 0-15), cpu_atom (CPUs 16-23)"},
        {"zen3", kernel_amd, "working      CACHE_MISSES: L2 cache misses\n"},
        {"neoverse-n1", kernel_amd, "CPU          Arm Neoverse N1\n"},
        {"qemu-arm", kernel_qemu, "armv8_pmuv3; virtual machine (QEMU)"},
        {"virtual", kernel_without_pmu, "PMU          none; virtual machine"},
        {"skylake", kernel_denying, "(denied)"},
    };
    for (size_t i = 0; i < LENGTH(cases); i++) {
        Pmu *pmu = machine_play(state, cases[i].machine, cases[i].kernel);
        Buffer out = {0};
        DoctorFacts facts;
        doctor_gather(pmu, &facts);
        doctor_report(&facts,
                      &(CountingSupport){.scope = pmu_scope(pmu), .obstacle = pmu_obstacle(pmu)},
                      pmu->builtins, &(Event){.notes = NOTE_APPROXIMATE}, &out);
        assert_has(out.data, cases[i].line);
        /* The advice depends on who runs the test. */
        buffer_truncate(&out, (size_t)(strstr(out.data, "\n\n") + 1 - out.data));
        assert_in_range(assert_narrow(out.data), 6, 18);
        for (EventId id = 0; id < EVENT_NAMED_COUNT; id++) {
            const char *name = strstr(out.data, pmu->builtins[id].name);
            assert_non_null(name);
            assert_null(strstr(name + 1, pmu->builtins[id].name));
        }
        buffer_free(&out);
    }
}

static void assert_explained(Pmu *pmu, const char *spec, bool json, const char *part) {
    Event event;
    Error error;
    assert_true(pmu_parse_event(pmu, spec, &event, &error));
    Buffer out = {0};
    (json ? event_explain_json : event_explain_text)(&event, &out);
    assert_has(out.data, part);
    buffer_free(&out);
}

static void an_explanation_shows_the_code_on_each_core_type(void **state) {
    Pmu *pmu = machine_play(state, "alder-lake", kernel_intel);
    assert_explained(
        pmu, "cpu_atom/mem-loads/", true,
        "\"core_types\":[null,{\"type\":10,\"config\":\"0x5d0\",\"config1\":\"0x3\"}]");
    assert_explained(pmu, "cpu_atom/mem-loads/k", false,
                     "encoding  core type 1: none\n"
                     "encoding  core type 2: type 10, config 0x5d0, config1 0x3\n"
                     "scope     kernel\n");
    assert_explained(pmu, "cpu/event=1/", true, "\"type\":null,\"config\":null");
    assert_explained(pmu, "cycles:P", true, "\"precise\":3,\"precise_most\":true");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(root_on_a_healthy_machine_gets_no_advice),
        cmocka_unit_test(at_level_2_a_user_is_offered_sudo_and_setcap_by_the_programs_path),
        cmocka_unit_test(above_level_2_setcap_is_not_offered_since_it_would_not_work),
        cmocka_unit_test(a_filter_gets_the_cure_of_its_container),
        cmocka_unit_test(each_lesser_problem_gets_its_command),
        cmocka_unit_test(the_report_names_every_event_once_and_fits_a_screen),
        cmocka_unit_test(an_explanation_shows_the_code_on_each_core_type),
    };
    return cmocka_run_group_tests(tests, machine_setup, machine_teardown);
}
