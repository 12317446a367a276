/* /tmp/perf-PID.map. */
#include "symbols.h"

#include "symbols/text_formats.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    char *text = fuzz_text(data, size);
    Symbols symbols = {0};
    perf_map_parse(text, &symbols);
    require_sound_symbols(&symbols, text, strlen(text));
    symbols_free(&symbols);
    free(text);
    return 0;
}
