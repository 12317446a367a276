#include "memory/instruction.h"

#include "memory/decode_arm64.h"
#include "memory/decode_x86.h"

InstructionDecoder *instruction_decoder_open(InstructionSet set, Error *error) {
    if (set == INSTRUCTIONS_X86_64)
        return decode_x86_open(error);
    if (set == INSTRUCTIONS_ARM64)
        return decode_arm64_open(error);
    error_set(error, "only x86-64 and arm64 instructions can be decoded");
    return NULL;
}
