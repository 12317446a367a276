/* The samples at the end of a stretch's frames, each after its length in two bytes. What they
 * decode to is made into a profile, a range of that, and every format. */
#include "fuzz.h"

#include "history/sample_decoder.h"
#include "report/formats.h"
#include "table/profile/focus.h"
#include "table/profile/sample_filter.h"

static void write_profile(const ProfileBuilder *builder, ProfileFocus focus) {
    Profile *profile = profile_build_focus(builder, focus);
    for (const OutputFormat *format = format_table; format < format_table + format_count;
         format++) {
        if (!format->write_profile || (format->load && !format->load(&(Error){0})))
            continue;
        Buffer out = {0};
        format->write_profile(profile, 0, &out);
        REQUIRE(format->load || !strpbrk(buffer_text(&out), "\033\a\b"));
        buffer_free(&out);
    }
    profile_free(profile);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    if (size == 0)
        return 0;
    SampleDecoder decoder = {0};
    ProfileBuilder builder = {.detail = {.threads = data[0] & 1, .times = true}};
    SampleFilter filter = sample_filter_new(&(SampleQuery){.text = data[0] & 2 ? "!x" : ""});
    for (size_t at = 1, number = 0; at + 2 < size; number++) {
        const size_t stated = (size_t)data[at] << 8 | data[at + 1];
        at += 2;
        Buffer bytes = {0};
        buffer_append(&bytes, (const char *)data + at, stated < size - at ? stated : size - at);
        at += bytes.length;
        if (sample_decoder_decode(&decoder, &bytes, number % 3 == 0, (double)number) ==
            FRAME_HAS_SAMPLES) {
            bool *chosen = sample_filter_choose(&filter, &decoder.set);
            profile_builder_add(&builder, &decoder.set, chosen);
            free(chosen);
        }
        buffer_free(&bytes);
    }
    sample_decoder_free(&decoder);
    sample_filter_free(&filter);
    if (builder.state.event) {
        write_profile(&builder, (ProfileFocus){0});
        write_profile(&builder, (ProfileFocus){.range = {-1, 0.5}});
    }
    profile_builder_free(&builder);
    return 0;
}
