/* From a sample's address, the code around it and its registers to the access that it waited for.
 * The machine code is from the GNU assembler. */
#include "memory/access.h"
#include "model_support.h"

enum { SAMPLED_AT = 0x400000 };

/* Register n holds this, so an address tells which registers it was made of. */
#define R(n) (0x10000000ULL * ((n) + 1))
enum { AX, BX, CX, DX, SI, DI, BP, SP, IP, R8, R9, R13 = 14 };

typedef struct {
    const char *what;
    const char *before, *after; /* The code on each side of the sample, in hexadecimal. */
    int charged;                /* The offset of the instruction from the sample. */
    AddressQuality quality;
    uint64_t address;
    int32_t stride;
    uint64_t extent;
} Case;

static const Case x86_cases[] = {
    {"mov 8(%rdi,%rsi,4),%eax", "8b44b708", "", -4, ADDRESS_EXACT, R(DI) + 4 * R(SI) + 8, 0, 0},
    {"add %r9,16(%r13)", "4d014d10", "", -4, ADDRESS_EXACT, R(R13) + 16, 0, 0},
    {"mov 256(%rip),%rax", "488b0500010000", "", -7, ADDRESS_EXACT, SAMPLED_AT + 256, 0, 0},
    {"mov %fs:40,%rax", "64488b042528000000", "", -9, ADDRESS_THREAD_LOCAL, 0, 0, 0},
    {"lea", "488d4708", "", -4, ADDRESS_NONE, 0, 0, 0},
    {"a nop with an operand", "660f1f0400", "", -5, ADDRESS_NONE, 0, 0, 0},
    {"push", "53", "", -1, ADDRESS_NONE, 0, 0, 0},
    {"the return from call *8(%rax)", "ff5008", "", 0, ADDRESS_NONE, 0, 0, 0},
    {"an index made from %rdx", "4889d048c1e804418b0481", "", -4, ADDRESS_EXACT,
     R(R9) + 4 * (R(DX) >> 4), 0, 0},
    {"an index that was a byte", "0fb607418b0481", "", -4, ADDRESS_BOUNDED, R(R9), 0, 1024},
    {"an index masked by %ecx", "21c8418b0481", "", -4, ADDRESS_BOUNDED, R(R9), 0, 4 * R(CX) + 4},
    {"an index that is lost", "8b07418b0481", "", -4, ADDRESS_REGION, R(R9), 0, 0},
    {"mov 8(%rax),%rax", "488b4008", "", -4, ADDRESS_STAND_IN, R(AX) + 8, 0, 0},
    {"mov (%rax),%eax", "8b00", "", -2, ADDRESS_LOST, 0, 0, 0},
    {"the same, of a short pointer", "8b00", "488b4008", -2, ADDRESS_STAND_IN, R(AX), 0, 0},
    {"cmp %rax,(%rdi); jne", "483907753e", "", -5, ADDRESS_EXACT, R(DI), 0, 0},
    {"within rep movsb", "", "f3a4", 0, ADDRESS_EXACT, R(SI), 0, 0},
    {"a pointer chase", "488b1b", "48ffc975f8", -3, ADDRESS_EXACT, R(BX), 0, 0},
    {"a sum", "480304cf", "4883c1014839ce75f3", -4, ADDRESS_EXACT, R(DI) + 8 * R(CX), 8, 0},
    {"a loop's head, below a load", "8b44b708", "488b1b48ffc975f8", 6, ADDRESS_NONE, 0, 0, 0},
    {"a gather", "c4e26d90048f", "", -6, ADDRESS_REGION, R(DI), 0, 0},
    {"the middle of an instruction", "488b05", "00010000", 0, ADDRESS_LOST, 0, 0, 0},
};

static const Case arm64_cases[] = {
    {"ldr x0,[x0,#8]", "000440f9", "", -4, ADDRESS_STAND_IN, R(0) + 8, 0, 0},
    {"ldr w3,[x1,w2,sxtw #2]", "23d862b8", "", -4, ADDRESS_EXACT, R(1) + 4 * R(2), 0, 0},
    {"ldr x3,[x1],#8", "238440f8", "", -4, ADDRESS_EXACT, R(1) - 8, 0, 0},
    {"ldr x3,[x1,#16]!", "230c41f8", "", -4, ADDRESS_EXACT, R(1), 0, 0},
    {"stp x2,x3,[x1,#-16]", "220c3fa9", "", -4, ADDRESS_EXACT, R(1) - 16, 0, 0},
    {"strb w2,[x1,x4]", "22682438", "", -4, ADDRESS_EXACT, R(1) + R(4), 0, 0},
    {"stlxr w5,x3,[x1]", "23fc05c8", "", -4, ADDRESS_EXACT, R(1), 0, 0},
    {"an index made from x5", "a22c4092227862f8", "", -4, ADDRESS_EXACT, R(1), 0, 0},
    {"an index that is lost", "227862f8", "", -4, ADDRESS_REGION, R(1), 0, 0},
    {"add", "8400038b", "", -4, ADDRESS_NONE, 0, 0, 0},
    {"a sum", "23144038", "8400038b3f0002eba1ffff54", -4, ADDRESS_EXACT, R(1) - 1, 1, 0},
    {"a pointer chase", "000040f9", "210400f1c1ffff54", -4, ADDRESS_EXACT, R(0), 0, 0},
};

static void add_hex(Buffer *code, const char *hex) {
    for (; *hex; hex += 2)
        buffer_repeat(code, (char)strtoul((char[]){hex[0], hex[1], 0}, NULL, 16), 1);
}

static InstructionDecoder *open_or_skip(InstructionSet set) {
    Error error;
    InstructionDecoder *decoder = instruction_decoder_open(set, &error);
    if (!decoder) {
        assert_mentions(error.message, "install");
        skip();
    }
    return decoder;
}

static void check_cases(InstructionSet set, const char *nop, const Case *cases, size_t count) {
    InstructionDecoder *decoder = open_or_skip(set);
    uint64_t registers[SAMPLED_REGISTERS_MAX];
    for (size_t i = 0; i < LENGTH(registers); i++)
        registers[i] = R(i);
    for (const Case *test = cases; test < cases + count; test++) {
        Buffer code = {0};
        while (code.length < CODE_BEFORE)
            add_hex(&code, nop);
        add_hex(&code, test->before);
        const uint64_t start = SAMPLED_AT - code.length;
        add_hex(&code, test->after);
        add_hex(&code, nop);
        const MemoryAccess access =
            access_find(decoder, (CodeWindow){{code.data, code.length}, start}, SAMPLED_AT);
        const AccessAddress found =
            access_address(&access, (Bytes){(const char *)registers, sizeof registers});
        buffer_free(&code);
        if ((int64_t)access.instruction - SAMPLED_AT != test->charged ||
            found.quality != test->quality || found.address != test->address ||
            access.stride != test->stride || found.extent != test->extent)
            fail_msg("%s: at %#jx, quality %d, address %#jx, stride %d, extent %ju", test->what,
                     (uintmax_t)access.instruction, found.quality, (uintmax_t)found.address,
                     access.stride, (uintmax_t)found.extent);
    }
    decoder->close(decoder);
}

static void x86_samples_are_charged_to_their_access(void **state) {
    (void)state;
    check_cases(INSTRUCTIONS_X86_64, "90", x86_cases, LENGTH(x86_cases));
}

static void arm64_samples_are_charged_to_their_access(void **state) {
    (void)state;
    check_cases(INSTRUCTIONS_ARM64, "1f2003d5", arm64_cases, LENGTH(arm64_cases));
}

/* add %r14d,%eax; mov %edx,%r8d; mov (%r9,%rax,4),%eax; cmp %r11b,(%rdi,%r8); jne to the start. */
static void a_lost_index_has_the_access_beside_it(void **state) {
    (void)state;
    static const char scattered[] = "4401f04189d0418b048146381c0775f0";
    static const char in_order[] = "4401f049ffc0418b048146381c0775f0"; /* inc %r8 for the mov. */
    InstructionDecoder *decoder = open_or_skip(INSTRUCTIONS_X86_64);
    const uint64_t registers[SAMPLED_REGISTERS_MAX] = {[DI] = R(DI), [R8] = 5, [R9] = R(R9)};
    for (int walks = 0; walks <= 1; walks++) {
        Buffer code = {0};
        buffer_repeat(&code, (char)0x90, CODE_BEFORE);
        add_hex(&code, walks ? in_order : scattered);
        const MemoryAccess access =
            access_find(decoder, (CodeWindow){{code.data, code.length}, 0}, CODE_BEFORE + 10);
        const AccessAddress found =
            access_address(&access, (Bytes){(const char *)registers, sizeof registers});
        assert_int_equal(found.quality, ADDRESS_REGION);
        assert_int_equal(found.companion, walks ? 0 : R(DI) + 5);
        buffer_free(&code);
    }
    decoder->close(decoder);
}

static void check_text(InstructionSet set, const char *hex, const char *expected) {
    InstructionDecoder *decoder = open_or_skip(set);
    Buffer code = {0};
    Buffer text = {0};
    add_hex(&code, hex);
    assert_int_equal(decoder->format(decoder, (Bytes){code.data, code.length}, 0x1000, &text),
                     code.length);
    assert_int_equal(decoder->format(decoder, (Bytes){code.data, code.length - 1}, 0, &text), 0);
    assert_string_equal(buffer_text(&text), expected);
    buffer_free(&code);
    buffer_free(&text);
    decoder->close(decoder);
}

static void x86_instructions_have_a_text(void **state) {
    (void)state;
    check_text(INSTRUCTIONS_X86_64, "753e", "jnz 0x1040");
    check_text(INSTRUCTIONS_X86_64, "488b4008", "mov 0x8(%rax), %rax");
}

static void arm64_instructions_have_a_text(void **state) {
    (void)state;
    check_text(INSTRUCTIONS_ARM64, "000440f9", "ldr x0, [x0, #8]");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(x86_samples_are_charged_to_their_access),
        cmocka_unit_test(arm64_samples_are_charged_to_their_access),
        cmocka_unit_test(a_lost_index_has_the_access_beside_it),
        cmocka_unit_test(x86_instructions_have_a_text),
        cmocka_unit_test(arm64_instructions_have_a_text),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
