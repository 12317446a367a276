#include "symbols/elf/unwind_table.h"

#if HAVE_LIBDW

#include "base/alloc.h"
#include "symbols/elf/elf_image.h"
#include "symbols/elf/libdw.h"

#include <dwarf.h>
#include <stdlib.h>

enum { OPERANDS_MAX = 8, WORD = sizeof(uint64_t) };

struct UnwindTable {
    const Libdw *dw;
    char *file;
    size_t size;
    Elf *elf;
    Dwarf *dwarf;          /* For .debug_frame; or NULL. */
    Dwarf_CFI *sources[2]; /* Of those two. */
    size_t searches;       /* Since the first source was opened. */
};

static const RegisterLocation unknown = {.base = BASE_UNKNOWN};

/* libdw finds the sorted index of .eh_frame by its section only if that comes first, which gold's
 * does not. It then reads and keeps every entry up to the one that is wanted. In a file that seems
 * to end before its section headers, it goes by the index's segment instead. */
static size_t size_for_libdw(Bytes file) {
    ElfImage image;
    elf_image_parse(file, &image);
    bool has_index = false;
    for (size_t i = 0; i < image.segment_count; i++) {
        const Elf64_Phdr segment = elf_image_segment_header(&image, i);
        has_index |= segment.p_type == PT_GNU_EH_FRAME;
        if (segment.p_offset + segment.p_filesz > image.sections_at)
            return file.size;
    }
    return has_index && image.sections_at < file.size ? (size_t)image.sections_at : file.size;
}

static void open_eh_frame(UnwindTable *table) {
    table->elf = table->dw->elf_memory(table->file, table->size);
    table->sources[0] = table->elf ? table->dw->dwarf_getcfi_elf(table->elf) : NULL;
    table->searches = 0;
}

static void close_eh_frame(UnwindTable *table) {
    table->dw->dwarf_cfi_end(table->sources[0]);
    table->dw->elf_end(table->elf);
}

UnwindTable *unwind_table_open(char *file, size_t size) {
    const Libdw *dw = libdw_load();
    if (!dw)
        return NULL;
    UnwindTable *table = alloc_array(1, sizeof *table);
    table->dw = dw;
    table->file = file;
    table->size = size_for_libdw((Bytes){file, size});
    open_eh_frame(table);
    return table;
}

void unwind_table_add_debug_frame(UnwindTable *table, int descriptor) {
    const struct rlimit limit = libdw_forbid_opening();
    table->dw->dwarf_end(table->dwarf);
    table->dwarf = table->dw->dwarf_begin(descriptor, DWARF_C_READ);
    table->sources[1] = table->dw->dwarf_getcfi(table->dwarf);
    libdw_allow_opening(limit);
}

void unwind_table_trim(UnwindTable *table, size_t searches_kept) {
    if (!table || table->searches <= searches_kept)
        return;
    close_eh_frame(table);
    open_eh_frame(table);
}

void unwind_table_close(UnwindTable *table) {
    if (!table)
        return;
    close_eh_frame(table);
    table->dw->dwarf_end(table->dwarf);
    free(table);
}

static RegisterLocation plus(RegisterLocation value, uint64_t number) {
    int32_t *sum = value.load ? &value.addend : &value.offset;
    return __builtin_add_overflow(*sum, (int64_t)number, sum) ? unknown : value;
}

static RegisterLocation constant(uint64_t number) {
    return plus((RegisterLocation){.base = BASE_ZERO}, number);
}

static bool is_constant(RegisterLocation value) {
    return value.base == BASE_ZERO && !value.load;
}

static RegisterLocation loaded(RegisterLocation value) {
    return value.load ? unknown : (RegisterLocation){value.base, true, value.offset, 0};
}

/* A PLT's rule depends on where in its stub the program counter is, so the low bits serve. */
static RegisterLocation in_register(uint64_t number, uint64_t offset, uint64_t address) {
    if (number == REGISTER_PC)
        return constant((address & 0xFFF) + offset);
    return number < REGISTER_COUNT ? plus((RegisterLocation){.base = (uint8_t)number}, offset)
                                   : unknown;
}

static RegisterLocation combine(uint8_t operation, RegisterLocation left, RegisterLocation right) {
    const uint64_t number = (uint64_t)(int64_t)right.offset;
    if (!is_constant(right))
        return unknown;
    if (operation == DW_OP_plus || operation == DW_OP_minus)
        return plus(left, operation == DW_OP_plus ? number : -number);
    if (!is_constant(left))
        return unknown;
    if (operation == DW_OP_and)
        return constant((uint64_t)left.offset & number);
    if (operation == DW_OP_ge)
        return constant(left.offset >= right.offset);
    return operation == DW_OP_shl && number < 32 ? constant((uint64_t)left.offset << number)
                                                 : unknown;
}

/* Evaluates an expression in terms of unknown registers. It handles only the operations that
 * compilers, the C library and the kernel use. */
static RegisterLocation evaluate(const Dwarf_Op *operations, size_t count, uint64_t address) {
    RegisterLocation stack[OPERANDS_MAX];
    size_t depth = 0;
    for (const Dwarf_Op *each = operations; each < operations + count; each++) {
        const uint8_t atom = each->atom;
        if (depth == OPERANDS_MAX)
            return unknown;
        if (atom == DW_OP_call_frame_cfa)
            stack[depth++] = (RegisterLocation){.base = BASE_CFA};
        else if (atom >= DW_OP_lit0 && atom <= DW_OP_lit31)
            stack[depth++] = constant(atom - (unsigned)DW_OP_lit0);
        else if (atom >= DW_OP_const1u && atom <= DW_OP_consts)
            stack[depth++] = constant(each->number);
        else if (atom >= DW_OP_breg0 && atom <= DW_OP_breg31)
            stack[depth++] = in_register(atom - (unsigned)DW_OP_breg0, each->number, address);
        else if (atom == DW_OP_bregx)
            stack[depth++] = in_register(each->number, each->number2, address);
        else if (atom == DW_OP_plus_uconst && depth)
            stack[depth - 1] = plus(stack[depth - 1], each->number);
        else if (atom == DW_OP_deref && depth)
            stack[depth - 1] = loaded(stack[depth - 1]);
        else if (depth-- >= 2)
            stack[depth - 1] = combine(atom, stack[depth - 1], stack[depth]);
        else
            return unknown;
    }
    return depth ? stack[depth - 1] : unknown;
}

/* A register that the table does not mention keeps its value. */
static RegisterLocation saved(const Libdw *dw, Dwarf_Frame *frame, int number, uint64_t address,
                              bool *undefined) {
    Dwarf_Op room[3];
    Dwarf_Op *operations = NULL;
    size_t count = 0;
    if (dw->dwarf_frame_register(frame, number, room, &operations, &count) != 0)
        return unknown;
    *undefined = count == 0 && operations;
    if (count == 0)
        return (RegisterLocation){.base = (uint8_t)number};
    const Dwarf_Op *last = &operations[count - 1];
    if (last->atom == DW_OP_regx)
        return in_register(last->number, 0, address);
    return last->atom == DW_OP_stack_value ? evaluate(operations, count - 1, address)
                                           : loaded(evaluate(operations, count, address));
}

/* On Arm the tables go by the stack pointer even where there is a frame pointer. */
static bool is_linked(const UnwindRule *rule) {
    const bool paired = rule->fp.base == BASE_CFA && rule->return_address.base == BASE_CFA &&
                        rule->return_address.offset - (int64_t)rule->fp.offset == WORD;
    return paired && (NATIVE_MACHINE == EM_AARCH64 || rule->cfa.base == REGISTER_FP);
}

static UnwindRule rule_of(const Libdw *dw, Dwarf_Frame *frame, uint64_t address) {
    bool signal = false;
    Dwarf_Op *operations = NULL;
    size_t count = 0;
    const int return_register = dw->dwarf_frame_info(frame, NULL, NULL, &signal);
    if (return_register < 0 || return_register >= REGISTER_COUNT ||
        dw->dwarf_frame_cfa(frame, &operations, &count) != 0)
        return (UnwindRule){0};
    bool undefined = false;
    UnwindRule rule = {.cfa = count ? evaluate(operations, count, address) : unknown};
    rule.fp = saved(dw, frame, REGISTER_FP, address, &undefined);
    rule.spare = saved(dw, frame, REGISTER_SPARE, address, &undefined);
    rule.return_address = saved(dw, frame, return_register, address, &undefined);
    rule.kind = undefined          ? RULE_OUTERMOST
                : signal           ? RULE_SIGNAL
                : is_linked(&rule) ? RULE_LINKED
                                   : RULE_TABLE;
    return rule;
}

UnwindRule unwind_table_find(UnwindTable *table, uint64_t address) {
    UnwindRule rule = {0};
    table->searches++;
    for (size_t i = 0; i < LENGTH(table->sources) && rule.kind == RULE_NONE; i++) {
        Dwarf_Frame *frame = NULL;
        if (table->sources[i] &&
            table->dw->dwarf_cfi_addrframe(table->sources[i], address, &frame) == 0)
            rule = rule_of(table->dw, frame, address);
        free(frame);
    }
    return rule;
}

#endif
