/* The syntax of event specs alone, which runs far faster than resolving them. */
#include "fuzz.h"

#include "events/specs/spec.h"
#include "platform/events.h"

static void fuzz_spec(const char *text) {
    Spec spec;
    Error error = {0};
    const bool parsed = spec_parse(text, &spec, &error);
    REQUIRE_EXPLAINED(parsed, error);
    if (!parsed)
        return;
    REQUIRE(strlen(text) <= EVENT_SPEC_MAX && memchr(spec.name, '\0', sizeof spec.name));
    REQUIRE(spec.precise <= EVENT_PRECISE_MOST && spec.terms.count <= SPEC_TERMS_MAX);
    for (const Term *term = spec.terms.items; term < spec.terms.items + spec.terms.count; term++)
        REQUIRE(term->offset < strlen(text) && memchr(term->name, '\0', sizeof term->name));
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    char *text = fuzz_text(data, size);
    fuzz_spec(text);
    StringList specs = {0};
    Error error = {0};
    REQUIRE_EXPLAINED(event_list_split(text, &specs, &error), error);
    for (size_t i = 0; i < specs.count; i++)
        REQUIRE(strstr(text, specs.items[i]));
    string_list_free(&specs);
    free(text);
    return 0;
}
