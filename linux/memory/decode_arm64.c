#include "memory/decode_arm64.h"

#if HAVE_CAPSTONE

#include "base/alloc.h"
#include "base/library.h"

#include <capstone/capstone.h>
#include <stdio.h>
#include <stdlib.h>

#define CAPSTONE_CALLS(CALL)                                                                       \
    CALL(cs_open)                                                                                  \
    CALL(cs_option)                                                                                \
    CALL(cs_malloc)                                                                                \
    CALL(cs_disasm_iter)                                                                           \
    CALL(cs_free)                                                                                  \
    CALL(cs_close)

typedef struct {
    InstructionDecoder decoder;
    CAPSTONE_CALLS(LIBRARY_MEMBER)
    csh handle;
    cs_insn *decoded;
} Arm64Decoder;

enum { INSTRUCTION_BYTES = 4, SAMPLED_FP = 29, SAMPLED_LR = 30, SAMPLED_SP = 31 };

/* Capstone's own account of what an instruction reads and writes has gaps in version 4, and its
 * numbers for instructions change with each version. So instructions are told by their names. */
static const struct {
    const char *name;
    OperationKind kind;
} arithmetic[] = {
    {"mov", OPERATION_ADD},        {"add", OPERATION_ADD},         {"adds", OPERATION_ADD},
    {"sub", OPERATION_SUBTRACT},   {"subs", OPERATION_SUBTRACT},   {"mul", OPERATION_MULTIPLY},
    {"and", OPERATION_AND},        {"ands", OPERATION_AND},        {"eor", OPERATION_XOR},
    {"lsl", OPERATION_SHIFT_LEFT}, {"lsr", OPERATION_SHIFT_RIGHT},
};

static bool starts_with(const char *name, const char *prefix) {
    return strncmp(name, prefix, strlen(prefix)) == 0;
}

static bool is_32_bit(unsigned name) {
    return (name >= ARM64_REG_W0 && name <= ARM64_REG_W30) || name == ARM64_REG_WZR;
}

static SampledRegister place_of(unsigned name) {
    if (name >= ARM64_REG_W0 && name <= ARM64_REG_W30)
        return (SampledRegister)(name - ARM64_REG_W0);
    if (name >= ARM64_REG_X0 && name <= ARM64_REG_X28)
        return (SampledRegister)(name - ARM64_REG_X0);
    if (name == ARM64_REG_X29 || name == ARM64_REG_X30)
        return name == ARM64_REG_X29 ? SAMPLED_FP : SAMPLED_LR;
    return name == ARM64_REG_SP ? SAMPLED_SP : NO_REGISTER;
}

static SampledRegister register_of(const cs_arm64_op *operand) {
    return operand->type == ARM64_OP_REG ? place_of(operand->reg) : NO_REGISTER;
}

/* A register operand, or the index of a memory operand. False if an Expression cannot hold it. */
static bool read_index(const cs_arm64_op *operand, unsigned name, Expression *out) {
    out->index = place_of(name);
    out->shift = (uint8_t)(operand->shift.value % 64);
    out->extension = operand->ext == ARM64_EXT_SXTW ? EXTEND_SIGN_32
                     : is_32_bit(name)              ? EXTEND_ZERO_32
                                                    : EXTEND_NONE;
    return out->index != NO_REGISTER &&
           (operand->shift.type == ARM64_SFT_INVALID || operand->shift.type == ARM64_SFT_LSL) &&
           (operand->ext == ARM64_EXT_INVALID || operand->ext == ARM64_EXT_UXTW ||
            operand->ext == ARM64_EXT_SXTW);
}

static uint16_t size_of(const char *name, unsigned first) {
    const char last = name[strlen(name) - 1];
    if (last == 'b' || (first >= ARM64_REG_B0 && first <= ARM64_REG_B31))
        return 1;
    if (last == 'h' || (first >= ARM64_REG_H0 && first <= ARM64_REG_H31))
        return 2;
    if (last == 'w' || is_32_bit(first) || (first >= ARM64_REG_S0 && first <= ARM64_REG_S31))
        return 4;
    return (first >= ARM64_REG_Q0 && first <= ARM64_REG_Q31) ||
                   (first >= ARM64_REG_V0 && first <= ARM64_REG_V31)
               ? 16
               : 8;
}

/* The operands before `at` are the registers that are loaded or stored. */
static void read_memory(const char *name, const cs_arm64 *detail, size_t at, Instruction *out) {
    const cs_arm64_op *operand = &detail->operands[at];
    const bool stores = starts_with(name, "st");
    const bool swaps = starts_with(name, "cas") || starts_with(name, "swp");
    /* An exclusive store first names the register for its status. */
    const bool has_status = starts_with(name, "stx") || starts_with(name, "stlx");
    MemoryOperand *memory = &out->memory;
    memory->kind = OPERAND_PLAIN;
    memory->writes = stores || swaps;
    memory->size = (uint16_t)(size_of(name, detail->operands[has_status].reg) * (at - has_status));
    memory->address.base = place_of(operand->mem.base);
    memory->address.constant = (uint64_t)(int64_t)operand->mem.disp;
    if (operand->mem.index != ARM64_REG_INVALID &&
        !read_index(operand, operand->mem.index, &memory->address))
        memory->kind = OPERAND_SCATTERED;
    for (size_t i = 0; i < (stores ? has_status : at); i++)
        out->written |= register_bit(register_of(&detail->operands[i]));
    if (at == 1 && !stores && (!starts_with(name, "ldrs") || memory->size == 4))
        out->loaded = register_of(&detail->operands[0]);

    const cs_arm64_op *after = at + 1 < detail->op_count ? operand + 1 : NULL;
    if (!detail->writeback && !after)
        return;
    const SampledRegister base = memory->address.base;
    out->written |= register_bit(base);
    if (after && after->type != ARM64_OP_IMM)
        return;
    const uint64_t step = after ? (uint64_t)after->imm : memory->address.constant;
    out->operation = (Operation){OPERATION_ADD, base, base, false, expression_constant(step)};
    memory->address.constant -= step;
}

static void read_operation(const char *name, const cs_arm64 *detail, Instruction *out) {
    const size_t count = detail->op_count;
    Operation *operation = &out->operation;
    operation->target = register_of(&detail->operands[0]);
    out->written |= register_bit(operation->target);
    if (operation->target == NO_REGISTER || count < 2 || count > 3)
        return;
    const cs_arm64_op *right = &detail->operands[count - 1];
    operation->is_32_bit = is_32_bit(detail->operands[0].reg);
    operation->left = count == 3 ? register_of(&detail->operands[1]) : NO_REGISTER;
    if (right->type == ARM64_OP_IMM)
        operation->right.constant = (uint64_t)right->imm << right->shift.value % 64;
    else if (right->type != ARM64_OP_REG || !read_index(right, right->reg, &operation->right))
        return;
    for (size_t i = 0; i < LENGTH(arithmetic); i++)
        if (strcmp(name, arithmetic[i].name) == 0)
            operation->kind = (uint8_t)arithmetic[i].kind;
}

static InstructionFlow flow_of(const char *name) {
    if (starts_with(name, "b.") || starts_with(name, "cb") || starts_with(name, "tbz") ||
        starts_with(name, "tbnz"))
        return FLOW_BRANCH;
    if (strcmp(name, "b") == 0 || strcmp(name, "br") == 0 || starts_with(name, "ret"))
        return FLOW_JUMP;
    return starts_with(name, "bl") || strcmp(name, "svc") == 0 ? FLOW_CALL : FLOW_NEXT;
}

static const cs_insn *disassemble(InstructionDecoder *decoder, Bytes code, uint64_t address) {
    const Arm64Decoder *arm = (const Arm64Decoder *)decoder;
    const uint8_t *bytes = (const uint8_t *)code.data;
    return code.size >= INSTRUCTION_BYTES &&
                   arm->cs_disasm_iter(arm->handle, &bytes, &code.size, &address, arm->decoded)
               ? arm->decoded
               : NULL;
}

static size_t decode(InstructionDecoder *decoder, Bytes code, uint64_t address, Instruction *out) {
    const cs_insn *decoded = disassemble(decoder, code, address);
    if (!decoded)
        return 0;
    const char *name = decoded->mnemonic;
    const cs_arm64 *detail = &decoded->detail->arm64;
    *out = instruction_blank(address, INSTRUCTION_BYTES);
    out->flow = flow_of(name);
    out->compares = strcmp(name, "cmp") == 0 || strcmp(name, "cmn") == 0 ||
                    strcmp(name, "tst") == 0 || starts_with(name, "ccm");
    if (detail->op_count == 0 || out->compares)
        return out->length;
    size_t at = 1;
    while (at < detail->op_count && detail->operands[at].type != ARM64_OP_MEM)
        at++;
    const cs_arm64_op *last = &detail->operands[detail->op_count - 1];
    if (out->flow != FLOW_NEXT)
        out->target = last->type == ARM64_OP_IMM ? (uint64_t)last->imm : 0;
    else if (at < detail->op_count)
        read_memory(name, detail, at, out);
    else
        read_operation(name, detail, out);
    return out->length;
}

static size_t measure(InstructionDecoder *decoder, Bytes code) {
    (void)decoder;
    return code.size >= INSTRUCTION_BYTES ? INSTRUCTION_BYTES : 0;
}

static size_t format(InstructionDecoder *decoder, Bytes code, uint64_t address, Buffer *text) {
    const cs_insn *decoded = disassemble(decoder, code, address);
    if (decoded)
        buffer_format(text, "%s%s%s", decoded->mnemonic, *decoded->op_str ? " " : "",
                      decoded->op_str);
    return decoded ? INSTRUCTION_BYTES : 0;
}

static void close_decoder(InstructionDecoder *decoder) {
    Arm64Decoder *arm = (Arm64Decoder *)decoder;
    arm->cs_free(arm->decoded, 1);
    arm->cs_close(&arm->handle);
    free(arm);
}

InstructionDecoder *decode_arm64_open(Error *error) {
    char name[sizeof "libcapstone.so.65535"];
    snprintf(name, sizeof name, "libcapstone.so.%d", CS_API_MAJOR);
    void *library = dlopen(name, RTLD_NOW | RTLD_LOCAL);
    Arm64Decoder *calls = alloc_array(1, sizeof *calls);
    const bool bound = library CAPSTONE_CALLS(LIBRARY_BIND);
    if (!bound || calls->cs_open(CS_ARCH_ARM64, CS_MODE_ARM, &calls->handle) != CS_ERR_OK) {
        free(calls);
        error_set(error, "decoding needs Capstone: install the package that has %s", name);
        return NULL;
    }
    calls->cs_option(calls->handle, CS_OPT_DETAIL, CS_OPT_ON);
    calls->decoded = calls->cs_malloc(calls->handle);
    calls->decoder =
        (InstructionDecoder){INSTRUCTION_BYTES, measure, decode, format, close_decoder};
    return &calls->decoder;
}

#else

InstructionDecoder *decode_arm64_open(Error *error) {
    error_set(error, "this build cannot decode arm64: install libcapstone-dev (Debian, Ubuntu) or "
                     "capstone-devel (Fedora), and build again");
    return NULL;
}

#endif
