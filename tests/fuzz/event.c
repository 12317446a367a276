/* Lists of event specs, resolved against the files of a hybrid Intel machine. */
#include "fuzz.h"

#include "../unit/machine_support.h"

static Machine *machine(void) {
    static Machine played;
    return &played;
}

static void clear_machine(void) {
    machine_clear(machine());
}

static void require_sound(const char *spec, const Event *event) {
    REQUIRE(strcmp(event->name, spec) == 0);
    REQUIRE(memchr(event->meaning, '\0', sizeof event->meaning));
    REQUIRE(event->precise <= EVENT_PRECISE_MOST);
    if (event->notes & NOTES_MISSING)
        REQUIRE(*event->meaning);
    else
        REQUIRE(event->counted_on && (event->counted_on & ~event->runs_on) == 0);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    if (!machine()->pmu) {
        machine_unpack(machine(), "alder-lake");
        machine_probe(machine(), kernel_with_everything, SCOPE_WIDEST, 0);
        atexit(clear_machine);
    }
    char *text = fuzz_text(data, size);
    StringList specs = {0};
    Error error = {0};
    bool valid = event_list_split(text, &specs, &error);
    for (size_t i = 0; valid && i < specs.count && i < EVENT_MAX; i++) {
        Event event;
        valid = pmu_parse_event(machine()->pmu, specs.items[i], &event, &error);
        if (valid)
            require_sound(specs.items[i], &event);
    }
    REQUIRE_EXPLAINED(valid, error);
    string_list_free(&specs);
    free(text);
    return 0;
}
