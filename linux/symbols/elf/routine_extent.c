#include "symbols/elf/routine_extent.h"

#include "memory/instruction.h"
#include "symbols/unwind_rule.h"

enum { ROUTINE_SIZE_MAX = 8192, PATHS_MAX = 256 };

/* A search through the instructions that control can reach. Offsets count from `start`. */
typedef struct {
    uint64_t start;
    bool seen[ROUTINE_SIZE_MAX];
    uint16_t pending[PATHS_MAX];
    size_t pending_count;
} Search;

static InstructionDecoder *native_decoder(void) {
    static InstructionDecoder *decoder;
    static bool tried;
    if (!tried)
        decoder = instruction_decoder_open(INSTRUCTIONS_NATIVE, &(Error){0});
    tried = true;
    return decoder;
}

static void visit(Search *search, uint64_t address) {
    const uint64_t offset = address - search->start;
    if (offset >= ROUTINE_SIZE_MAX || search->seen[offset] || search->pending_count == PATHS_MAX)
        return;
    search->seen[offset] = true;
    search->pending[search->pending_count++] = (uint16_t)offset;
}

/* A call may never return and a jump forwards may be a tail call, so the search passes neither. */
static bool reaches(InstructionDecoder *decoder, Bytes code, uint64_t start, uint64_t address) {
    Search search = {.start = start};
    visit(&search, start);
    while (search.pending_count) {
        const uint16_t offset = search.pending[--search.pending_count];
        const uint64_t at = start + offset;
        Instruction instruction;
        const size_t length = decoder->decode(decoder, bytes_from(code, offset), at, &instruction);
        if (!length)
            continue;
        if (address - at < length)
            return true;
        if (instruction.flow == FLOW_NEXT || instruction.flow == FLOW_BRANCH)
            visit(&search, at + length);
        if (instruction.flow == FLOW_BRANCH ||
            (instruction.flow == FLOW_JUMP && instruction.target < at))
            visit(&search, instruction.target);
    }
    return false;
}

bool routine_covers(const ElfImage *image, uint64_t start, uint64_t address) {
    uint64_t described = 0;
    if (elf_image_function_start(image, address, &described))
        return described <= start;
    return image->wide && image->machine == NATIVE_MACHINE && address - start < ROUTINE_SIZE_MAX &&
           native_decoder() &&
           reaches(native_decoder(), elf_image_bytes_at(image, start), start, address);
}
