/* A sampled program's code, which may be any bytes. The first one says where the sample is. The
 * input also serves as the registers, and as addresses to judge. */
#include "fuzz.h"

#include "memory/access.h"
#include "model/reach.h"

#include <math.h>

enum { START = 0x400000 };

static void study(InstructionDecoder *decoder, Bytes code, uint64_t sampled) {
    const MemoryAccess access = access_find(decoder, (CodeWindow){code, START}, sampled);
    REQUIRE(access.instruction == sampled || access.instruction - START < code.size);
    REQUIRE(access.step_count <= RECOVERY_STEPS_MAX);
    const AccessAddress found = access_address(&access, code);
    REQUIRE(found.quality == access.quality || found.quality == ADDRESS_LOST);

    Buffer text = {0};
    REQUIRE(decoder->format(decoder, code, START, &text) <= code.size);
    for (size_t i = 0; i < text.length; i++)
        REQUIRE(text.data[i] >= ' ' && text.data[i] <= '~');
    buffer_free(&text);

    AddressHistory history = {0};
    uint64_t address = 0;
    for (size_t i = 0; bytes_item(code, i, 0, &address, sizeof address); i++)
        address_history_add(&history, address);
    const double share = reach_share_beyond(&history, 1 << 20, access.stride, access.memory.size);
    REQUIRE(isnan(share) || (share >= 0 && share <= 1));
    address_history_free(&history);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    static InstructionDecoder *decoders[INSTRUCTIONS_OTHER];
    Error error;
    for (InstructionSet set = 0; size && set < INSTRUCTIONS_OTHER; set++) {
        if (!decoders[set])
            decoders[set] = instruction_decoder_open(set, &error);
        REQUIRE(decoders[set]);
        study(decoders[set], (Bytes){(const char *)data + 1, size - 1}, START + (uint64_t)data[0]);
    }
    return 0;
}
