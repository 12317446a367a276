/* The memory of a JVM, from address 0. It starts with the variables that lead to its tables, and
 * then has samples, each of which is a few registers. Their stack is in the same memory. */
#include "fuzz.h"

#include "runtimes/jvm/command_line.h"
#include "runtimes/jvm/jvm.h"
#include "runtimes/jvm/layout.h"
#include "runtimes/jvm/loops.h"

enum { SAMPLES_AT = JVM_SYMBOL_COUNT * sizeof(uint64_t), SAMPLE_COUNT = 8, FRAMES_MAX = 1024 };
enum { CODE_SIZE_MAX = 1024 };

static bool read_input(const void *source, uint64_t address, void *out, size_t size) {
    return bytes_item(*(const Bytes *)source, address, 0, out, size);
}

static void walk_sample(RuntimeProcess *process, Bytes input, size_t index) {
    enum { RAX = 0, RBX = 3, R13 = 13 };
    struct {
        uint16_t pc, sp, fp, rax, rbx, r13, is_return_address;
    } sample;
    bytes_item(input, SAMPLES_AT, index, &sample, sizeof sample);
    StackWalk walk = {.stack = bytes_from(input, sample.sp),
                      .first_sp = sample.sp,
                      .registers.known = UINT64_MAX,
                      .pc = sample.pc,
                      .is_return_address = sample.is_return_address & 1};
    walk.registers.values[REGISTER_SP] = sample.sp;
    walk.registers.values[REGISTER_FP] = sample.fp;
    walk.registers.values[RAX] = sample.rax;
    walk.registers.values[RBX] = sample.rbx;
    walk.registers.values[R13] = sample.r13;
    FrameList frames = {0};
    /* The sample is from the future, so that every blob is checked again. */
    const RuntimeStep step =
        jvm_reader.step(process, &walk, UINT64_MAX, !(sample.is_return_address & 2), &frames);
    REQUIRE(frames.count <= FRAMES_MAX);
    REQUIRE(step != STEP_FOREIGN || !frames.count);
    REQUIRE(step != STEP_LOST || frames.count);
    REQUIRE(step != STEP_MOVED || walk.registers.values[REGISTER_SP] > sample.sp);
    frame_list_free(&frames);
}

static void walk_samples(Bytes input) {
    JvmFile file = {.machine = EM_X86_64};
    for (size_t i = 0; i < JVM_SYMBOL_COUNT; i++)
        file.symbols[i] = i * sizeof(uint64_t);
    CodeCache code;
    code_init(&code);
    CodeObject *jit = code_jit_object(&code, (ProgramKey){1, 1});
    RuntimeProcess *process = runtime_process_new(&jvm_reader, &code.runtimes[RUNTIME_JVM], jit);
    jit->reading = process;
    process->read = read_input;
    process->source = &input;
    process->state = jvm_reader.open(process, (Bytes){(const char *)&file, sizeof file}, 0);
    for (size_t i = 0; i < SAMPLE_COUNT && process->state; i++)
        walk_sample(process, input, i);
    jvm_read_flag(process, &file, 0, "PreserveFramePointer");
    REQUIRE(process->state || *process->status->refusal);
    REQUIRE(!jit->references);
    code_free(&code);
}

/* The input as machine code, in which whatever looks like a poll is one. */
static void find_loops(Bytes input) {
    Error error;
    InstructionDecoder *decoder = instruction_decoder_open(INSTRUCTIONS_X86_64, &error);
    if (!decoder)
        return;
    bool *after_call = alloc_array(input.size + 1, sizeof *after_call);
    JvmListing listing = {input, .after_call = after_call};
    for (uint32_t at = 0; at < input.size; at++) {
        after_call[at] = at % 2;
        if (listing.poll_count < JVM_POLLS_MAX && jvm_is_poll(bytes_from(input, at)))
            listing.polls[listing.poll_count++] = (JvmPoll){at, at % 3};
    }
    size_t count = 0;
    JvmLoopRange *ranges = jvm_find_loops(decoder, &listing, &count);
    for (size_t i = 0; i < count; i++) {
        REQUIRE(ranges[i].start < ranges[i].end && ranges[i].end <= input.size);
        REQUIRE(ranges[i].poll < listing.poll_count &&
                (!i || ranges[i - 1].end <= ranges[i].start));
    }
    free(ranges);
    free(after_call);
    decoder->close(decoder);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    const Bytes input = {(const char *)data, size};
    walk_samples(input);
    jvm_command_line_sets(input, "Flag");
    /* Decoding is slow, so it is kept for small inputs, which have no room for the tables. */
    if (size <= CODE_SIZE_MAX)
        find_loops(input);

    ElfImage image;
    Buffer description = {0};
    elf_image_parse(input, &image);
    jvm_describe(&image, &description);
    REQUIRE(!description.length || description.length == sizeof(JvmFile));
    buffer_free(&description);
    return 0;
}
