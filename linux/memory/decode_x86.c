#include "memory/decode_x86.h"

#if HAVE_ZYDIS

#include "base/alloc.h"
#include "base/library.h"

#include <Zydis/Zydis.h>
#include <stdio.h>
#include <stdlib.h>

#define ZYDIS_CALLS(CALL)                                                                          \
    CALL(ZydisDecoderInit)                                                                         \
    CALL(ZydisDecoderDecodeInstruction)                                                            \
    CALL(ZydisDecoderDecodeFull)                                                                   \
    CALL(ZydisFormatterInit)                                                                       \
    CALL(ZydisFormatterSetProperty)                                                                \
    CALL(ZydisFormatterFormatInstruction)                                                          \
    CALL(ZydisRegisterGetLargestEnclosing)

typedef struct {
    InstructionDecoder decoder;
    ZYDIS_CALLS(LIBRARY_MEMBER)
    ZydisDecoder zydis;
    ZydisFormatter formatter;
} X86Decoder;

typedef struct {
    ZydisDecodedInstruction info;
    ZydisDecodedOperand operands[ZYDIS_MAX_OPERAND_COUNT];
} X86Instruction;

enum { SAMPLED_DI = 5, TEXT_MAX = 256 };

static const struct {
    ZydisMnemonic mnemonic;
    OperationKind kind;
} arithmetic[] = {
    {ZYDIS_MNEMONIC_ADD, OPERATION_ADD},         {ZYDIS_MNEMONIC_INC, OPERATION_ADD},
    {ZYDIS_MNEMONIC_SUB, OPERATION_SUBTRACT},    {ZYDIS_MNEMONIC_DEC, OPERATION_SUBTRACT},
    {ZYDIS_MNEMONIC_IMUL, OPERATION_MULTIPLY},   {ZYDIS_MNEMONIC_AND, OPERATION_AND},
    {ZYDIS_MNEMONIC_XOR, OPERATION_XOR},         {ZYDIS_MNEMONIC_SHL, OPERATION_SHIFT_LEFT},
    {ZYDIS_MNEMONIC_SHR, OPERATION_SHIFT_RIGHT}, {ZYDIS_MNEMONIC_SHRX, OPERATION_SHIFT_RIGHT},
};

static SampledRegister place_of(const X86Decoder *x86, ZydisRegister name) {
    /* Zydis has them in the order of their encoding: ax, cx, dx, bx, sp, bp, si, di, r8... */
    static const SampledRegister places[] = {0, 2, 3, 1, 7, 6, 4, 5, 9, 10, 11, 12, 13, 14, 15, 16};
    const ZydisRegister whole =
        x86->ZydisRegisterGetLargestEnclosing(ZYDIS_MACHINE_MODE_LONG_64, name);
    return whole >= ZYDIS_REGISTER_RAX && whole <= ZYDIS_REGISTER_R15
               ? places[whole - ZYDIS_REGISTER_RAX]
               : NO_REGISTER;
}

/* NO_REGISTER unless the operand is a general register of at least 32 bits. */
static SampledRegister wide_register(const X86Decoder *x86, const ZydisDecodedOperand *operand) {
    return operand->type == ZYDIS_OPERAND_TYPE_REGISTER && operand->size >= 32
               ? place_of(x86, operand->reg.value)
               : NO_REGISTER;
}

static Expression address_of(const X86Decoder *x86, const ZydisDecodedOperandMem *memory,
                             uint64_t next) {
    return (Expression){
        .base = place_of(x86, memory->base),
        .index = place_of(x86, memory->index),
        .shift = (uint8_t)(memory->scale ? __builtin_ctz(memory->scale) : 0),
        .constant = (uint64_t)memory->disp.value + (memory->base == ZYDIS_REGISTER_RIP ? next : 0),
    };
}

static OperandKind kind_of(const X86Instruction *decoded, const ZydisDecodedOperand *operand) {
    const ZydisInstructionAttributes repeats =
        ZYDIS_ATTRIB_HAS_REP | ZYDIS_ATTRIB_HAS_REPE | ZYDIS_ATTRIB_HAS_REPNE;
    if (operand->type != ZYDIS_OPERAND_TYPE_MEMORY || decoded->info.mnemonic == ZYDIS_MNEMONIC_NOP)
        return OPERAND_NONE;
    if (operand->mem.type == ZYDIS_MEMOP_TYPE_VSIB)
        return OPERAND_SCATTERED;
    if (operand->mem.type != ZYDIS_MEMOP_TYPE_MEM)
        return OPERAND_NONE;
    if (decoded->info.meta.category == ZYDIS_CATEGORY_STRINGOP)
        return decoded->info.attributes & repeats ? OPERAND_REPEATED : OPERAND_PLAIN;
    if (operand->visibility == ZYDIS_OPERAND_VISIBILITY_HIDDEN)
        return OPERAND_NONE;
    return operand->mem.segment == ZYDIS_REGISTER_FS || operand->mem.segment == ZYDIS_REGISTER_GS
               ? OPERAND_THREAD_LOCAL
               : OPERAND_PLAIN;
}

static void read_operands(const X86Decoder *x86, const X86Instruction *decoded, Instruction *out) {
    for (size_t i = 0; i < decoded->info.operand_count; i++) {
        const ZydisDecodedOperand *operand = &decoded->operands[i];
        const bool writes = operand->actions & ZYDIS_OPERAND_ACTION_MASK_WRITE;
        if (operand->type == ZYDIS_OPERAND_TYPE_REGISTER && writes)
            out->written |= register_bit(place_of(x86, operand->reg.value));
        const OperandKind kind = kind_of(decoded, operand);
        if (kind == OPERAND_NONE)
            continue;
        /* Of the two operands of `movs`, the source is the second. */
        const bool copies = out->memory.writes && kind == OPERAND_REPEATED;
        out->memory = (MemoryOperand){
            .kind = kind,
            .address = address_of(x86, &operand->mem, out->address + out->length),
            .destination = copies ? SAMPLED_DI : NO_REGISTER,
            .size = operand->size / 8,
            .writes = writes,
        };
    }
}

static void read_flow(const X86Instruction *decoded, Instruction *out) {
    const ZydisInstructionCategory category = decoded->info.meta.category;
    const ZydisDecodedOperand *first = &decoded->operands[0];
    if (category == ZYDIS_CATEGORY_COND_BR)
        out->flow = FLOW_BRANCH;
    else if (category == ZYDIS_CATEGORY_UNCOND_BR || category == ZYDIS_CATEGORY_RET)
        out->flow = FLOW_JUMP;
    else if (category == ZYDIS_CATEGORY_CALL || category == ZYDIS_CATEGORY_SYSCALL)
        out->flow = FLOW_CALL;
    if (out->flow != FLOW_NEXT && first->type == ZYDIS_OPERAND_TYPE_IMMEDIATE &&
        first->imm.is_relative)
        out->target = out->address + out->length + first->imm.value.u;
}

/* False unless the operand is a constant or a general register. */
static bool read_source(const X86Decoder *x86, const ZydisDecodedOperand *operand,
                        Expression *source) {
    if (operand->type == ZYDIS_OPERAND_TYPE_IMMEDIATE)
        source->constant = operand->imm.value.u;
    else if (operand->type == ZYDIS_OPERAND_TYPE_REGISTER)
        source->base = place_of(x86, operand->reg.value);
    return operand->type == ZYDIS_OPERAND_TYPE_IMMEDIATE || source->base != NO_REGISTER;
}

static OperationKind read_arithmetic(const X86Decoder *x86, const X86Instruction *decoded,
                                     Operation *operation) {
    const size_t count = decoded->info.operand_count_visible;
    size_t row = 0;
    while (row < LENGTH(arithmetic) && arithmetic[row].mnemonic != decoded->info.mnemonic)
        row++;
    if (row == LENGTH(arithmetic) || (count == 1 && arithmetic[row].kind == OPERATION_MULTIPLY))
        return OPERATION_OTHER;
    operation->left = wide_register(x86, &decoded->operands[count == 3]);
    operation->right.constant = count == 1; /* inc and dec */
    const bool has_right =
        count == 1 || read_source(x86, &decoded->operands[count - 1], &operation->right);
    return has_right && operation->left != NO_REGISTER ? arithmetic[row].kind : OPERATION_OTHER;
}

static OperationKind read_operation(const X86Decoder *x86, const X86Instruction *decoded,
                                    Instruction *out) {
    Operation *operation = &out->operation;
    const ZydisDecodedOperand *source = &decoded->operands[1];
    switch (decoded->info.mnemonic) {
    case ZYDIS_MNEMONIC_LEA:
        operation->right = address_of(x86, &source->mem, out->address + out->length);
        return OPERATION_ADD;
    case ZYDIS_MNEMONIC_MOV:
        return read_source(x86, source, &operation->right) ? OPERATION_ADD : OPERATION_OTHER;
    case ZYDIS_MNEMONIC_MOVSXD:
    case ZYDIS_MNEMONIC_CDQE:
        operation->right.index = wide_register(x86, source);
        operation->right.extension = EXTEND_SIGN_32;
        return operation->right.index != NO_REGISTER ? OPERATION_ADD : OPERATION_OTHER;
    case ZYDIS_MNEMONIC_MOVZX:
        if (source->reg.value >= ZYDIS_REGISTER_AH && source->reg.value <= ZYDIS_REGISTER_BH)
            return OPERATION_OTHER;
        operation->left = place_of(x86, source->reg.value);
        operation->right.constant = source->size == 8 ? UINT8_MAX : UINT16_MAX;
        return OPERATION_AND;
    default:
        return read_arithmetic(x86, decoded, operation);
    }
}

static bool decode_whole(const X86Decoder *x86, Bytes code, X86Instruction *decoded) {
    return code.size && ZYAN_SUCCESS(x86->ZydisDecoderDecodeFull(
                            &x86->zydis, code.data, code.size, &decoded->info, decoded->operands));
}

static size_t decode(InstructionDecoder *decoder, Bytes code, uint64_t address, Instruction *out) {
    const X86Decoder *x86 = (const X86Decoder *)decoder;
    X86Instruction decoded;
    if (!decode_whole(x86, code, &decoded))
        return 0;
    const ZydisMnemonic mnemonic = decoded.info.mnemonic;
    *out = instruction_blank(address, decoded.info.length);
    out->compares = mnemonic == ZYDIS_MNEMONIC_CMP || mnemonic == ZYDIS_MNEMONIC_TEST;
    read_operands(x86, &decoded, out);
    read_flow(&decoded, out);
    const SampledRegister target = wide_register(x86, &decoded.operands[0]);
    if (out->memory.kind != OPERAND_NONE) {
        if (mnemonic == ZYDIS_MNEMONIC_MOV || mnemonic == ZYDIS_MNEMONIC_MOVZX ||
            mnemonic == ZYDIS_MNEMONIC_MOVSXD)
            out->loaded = target;
    } else if (out->written & register_bit(target)) {
        out->operation.target = target;
        out->operation.is_32_bit = decoded.operands[0].size == 32;
        out->operation.kind = (uint8_t)read_operation(x86, &decoded, out);
    }
    return out->length;
}

static size_t measure(InstructionDecoder *decoder, Bytes code) {
    const X86Decoder *x86 = (const X86Decoder *)decoder;
    ZydisDecodedInstruction info;
    return code.size && ZYAN_SUCCESS(x86->ZydisDecoderDecodeInstruction(
                            &x86->zydis, NULL, code.data, code.size, &info))
               ? info.length
               : 0;
}

static size_t format(InstructionDecoder *decoder, Bytes code, uint64_t address, Buffer *text) {
    const X86Decoder *x86 = (const X86Decoder *)decoder;
    X86Instruction decoded;
    char line[TEXT_MAX];
    if (!decode_whole(x86, code, &decoded) ||
        !ZYAN_SUCCESS(x86->ZydisFormatterFormatInstruction(
            &x86->formatter, &decoded.info, decoded.operands, decoded.info.operand_count_visible,
            line, sizeof line, address, NULL)))
        return 0;
    buffer_add(text, line);
    return decoded.info.length;
}

static void close_decoder(InstructionDecoder *decoder) {
    free(decoder);
}

InstructionDecoder *decode_x86_open(Error *error) {
    static const ZydisFormatterProperty turned_off[] = {
        ZYDIS_FORMATTER_PROP_HEX_UPPERCASE,
        ZYDIS_FORMATTER_PROP_ADDR_PADDING_ABSOLUTE,
        ZYDIS_FORMATTER_PROP_DISP_PADDING,
        ZYDIS_FORMATTER_PROP_IMM_PADDING,
    };
    /* Each minor version has structures of its own, and a name of its own. */
    char name[sizeof "libZydis.so.65535.65535"];
    snprintf(name, sizeof name, "libZydis.so.%u.%u", ZYDIS_VERSION_MAJOR(ZYDIS_VERSION),
             ZYDIS_VERSION_MINOR(ZYDIS_VERSION));
    void *library = dlopen(name, RTLD_NOW | RTLD_LOCAL);
    X86Decoder *calls = alloc_array(1, sizeof *calls);
    const bool bound = library ZYDIS_CALLS(LIBRARY_BIND);
    if (!bound) {
        free(calls);
        error_set(error, "decoding needs Zydis: install the package that has %s", name);
        return NULL;
    }
    calls->decoder = (InstructionDecoder){1, measure, decode, format, close_decoder};
    calls->ZydisDecoderInit(&calls->zydis, ZYDIS_MACHINE_MODE_LONG_64, ZYDIS_STACK_WIDTH_64);
    calls->ZydisFormatterInit(&calls->formatter, ZYDIS_FORMATTER_STYLE_ATT);
    for (size_t i = 0; i < LENGTH(turned_off); i++)
        calls->ZydisFormatterSetProperty(&calls->formatter, turned_off[i], 0);
    return &calls->decoder;
}

#else

InstructionDecoder *decode_x86_open(Error *error) {
    error_set(error, "this build cannot decode x86-64: install libzydis-dev (Debian, Ubuntu) or "
                     "zydis-devel (Fedora), and build again");
    return NULL;
}

#endif
