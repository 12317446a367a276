#include "stacks/stack_walk.h"

enum {
    WORD = sizeof(uint64_t),
    SKIPPED_BYTES_MAX = 1 << 20, /* Of the frames that a walk passes over on one stack. */
};

static bool is_known(const Registers *registers, unsigned number) {
    return number < REGISTER_COUNT && registers->known >> number & 1;
}

static void set(Registers *registers, unsigned number, uint64_t value) {
    registers->values[number] = value;
    registers->known |= 1ULL << number;
}

static unsigned dwarf_number(unsigned index) {
    static const uint8_t x86[] = {0, 3, 2, 1, 4, 5, 6, 7, 16, 8, 9, 10, 11, 12, 13, 14, 15};
    return NATIVE_MACHINE == EM_X86_64 && index < sizeof x86 ? x86[index] : index;
}

bool walk_start(StackWalk *walk, const UserState *state) {
    *walk = (StackWalk){.stack = state->stack, .chain = state->chain};
    uint64_t value = 0;
    for (unsigned i = 0; i < REGISTER_COUNT && bytes_item(state->registers, 0, i, &value, WORD);
         i++)
        set(&walk->registers, dwarf_number(i), value);
    walk->first_sp = walk->registers.values[REGISTER_SP];
    walk->first_fp = walk->registers.values[REGISTER_FP];
    walk->pc = walk->registers.values[REGISTER_PC];
    return walk->registers.known || bytes_item(walk->chain, 0, walk->chain_at++, &walk->pc, WORD);
}

uint64_t walk_address(const StackWalk *walk) {
    return walk->pc - walk->is_return_address;
}

static bool read_word(const StackWalk *walk, uint64_t address, uint64_t *word) {
    return bytes_item(walk->stack, address - walk->first_sp, 0, word, WORD);
}

static bool evaluate(const StackWalk *walk, RegisterLocation where, uint64_t cfa, uint64_t *value) {
    if (where.base != BASE_CFA && !is_known(&walk->registers, where.base))
        return false;
    *value = (where.base == BASE_CFA ? cfa : walk->registers.values[where.base]) +
             (uint64_t)where.offset;
    if (where.load && !read_word(walk, *value, value))
        return false;
    *value += (uint64_t)where.addend;
    return true;
}

/* In an epilogue the tables still give the slot of a register that has been popped. */
static void restore(const StackWalk *walk, RegisterLocation where, uint64_t cfa, unsigned number,
                    Registers *caller) {
    uint64_t value = 0;
    if (where.load &&
        evaluate(walk, (RegisterLocation){where.base, false, where.offset, 0}, cfa, &value) &&
        value < walk->first_sp)
        where = (RegisterLocation){.base = (uint8_t)number};
    if (evaluate(walk, where, cfa, &value))
        set(caller, number, value);
}

/* Arm signs return addresses in their upper bits. */
static uint64_t unsigned_address(uint64_t address) {
    return NATIVE_MACHINE == EM_AARCH64 ? address & ((1ULL << 48) - 1) : address;
}

static bool enter_caller(StackWalk *walk, const Registers *caller, uint64_t pc,
                         bool is_return_address) {
    walk->registers = *caller;
    walk->pc = unsigned_address(pc);
    walk->is_return_address = is_return_address;
    walk->was_interrupted = !is_return_address;
    return true;
}

static bool find_cfa(const StackWalk *walk, const UnwindRule *rule, uint64_t *cfa) {
    const Registers *registers = &walk->registers;
    /* An alternate signal stack can be above or below the stack that was interrupted. */
    if (rule->kind == RULE_SIGNAL && is_known(registers, REGISTER_SP))
        return evaluate(walk, rule->cfa, 0, cfa);
    if (is_known(registers, REGISTER_SP))
        /* Only the innermost function can have put nothing on the stack. */
        return evaluate(walk, rule->cfa, 0, cfa) &&
               *cfa >= registers->values[REGISTER_SP] + walk->is_return_address;
    *cfa = registers->values[REGISTER_FP] - (uint64_t)rule->fp.offset;
    return rule->kind == RULE_LINKED && is_known(registers, REGISTER_FP);
}

static bool step_by_table(StackWalk *walk, const UnwindRule *rule) {
    uint64_t cfa = 0;
    uint64_t pc = 0;
    if (!find_cfa(walk, rule, &cfa) || !evaluate(walk, rule->return_address, cfa, &pc))
        return false;
    Registers caller = {0};
    set(&caller, REGISTER_SP, cfa);
    restore(walk, rule->fp, cfa, REGISTER_FP, &caller);
    restore(walk, rule->spare, cfa, REGISTER_SPARE, &caller);
    return enter_caller(walk, &caller, pc, rule->kind != RULE_SIGNAL);
}

static bool step_by_chain(StackWalk *walk) {
    uint64_t pc = 0;
    return bytes_item(walk->chain, 0, walk->chain_at++, &pc, WORD) &&
           enter_caller(walk, &(Registers){0}, pc, true);
}

/* The kernel's chain of frame pointers goes on past the copy. It can be used only if it passes
 * through `fp`. */
static bool join_chain(StackWalk *walk, uint64_t fp) {
    walk->chain_at = 1;
    for (uint64_t link = walk->first_fp; link != fp; walk->chain_at++)
        if (walk->chain_at * WORD >= walk->chain.size || !read_word(walk, link, &link))
            return false;
    return step_by_chain(walk);
}

/* The frame pointer must be from `lowest` to `highest`. */
static bool step_by_frame_pointer(StackWalk *walk, uint64_t lowest, uint64_t highest) {
    if (walk->chain_at)
        return step_by_chain(walk);
    const Registers *registers = &walk->registers;
    const uint64_t fp = registers->values[REGISTER_FP];
    uint64_t next = 0;
    uint64_t pc = 0;
    if (!is_known(registers, REGISTER_FP) || fp % WORD || fp < lowest || fp > highest)
        return false;
    if (!read_word(walk, fp, &next) || !read_word(walk, fp + WORD, &pc))
        return join_chain(walk, fp);
    Registers caller = {0};
    set(&caller, REGISTER_FP, next);
    /* On Arm the link is anywhere in the frame, so this is only a lower bound. */
    caller.values[REGISTER_SP] = fp + 2 * WORD;
    caller.known |= NATIVE_MACHINE == EM_X86_64 ? 1ULL << REGISTER_SP : 0;
    return enter_caller(walk, &caller, pc, true);
}

bool walk_leave_vdso(StackWalk *walk, uint64_t start, uint64_t end) {
    if (NATIVE_MACHINE != EM_AARCH64 || !is_known(&walk->registers, REGISTER_RETURN))
        return false;
    const uint64_t link = unsigned_address(walk->registers.values[REGISTER_RETURN]);
    uint64_t saved = 0;
    if (!read_word(walk, walk->registers.values[REGISTER_FP] + WORD, &saved) ||
        unsigned_address(saved) == link || link - start < end - start)
        return false;
    /* It may have moved the stack pointer all the same. */
    Registers caller = {0};
    set(&caller, REGISTER_FP, walk->registers.values[REGISTER_FP]);
    return enter_caller(walk, &caller, link, true);
}

bool walk_step(StackWalk *walk, const UnwindRule *rule, bool use_frame_pointers) {
    const bool switches = rule->kind == RULE_SWITCHES || rule->kind == RULE_SWITCHES_FRAMELESS;
    if (rule->kind != RULE_NONE && !switches && !walk->chain_at && step_by_table(walk, rule))
        return true;
    if (!use_frame_pointers)
        return false;
    const uint64_t sp = walk->registers.values[REGISTER_SP];
    if (rule->kind == RULE_NONE || rule->kind == RULE_LINKED)
        return step_by_frame_pointer(walk, sp, UINT64_MAX);
    if (switches) {
        walk->skipped_frames = rule->kind == RULE_SWITCHES_FRAMELESS;
        return step_by_frame_pointer(walk, 0, UINT64_MAX);
    }
    /* The stack that a signal interrupted was not copied, but the frame pointer may still be that
     * of some caller. */
    walk->skipped_frames = walk->was_interrupted && sp - walk->first_sp >= walk->stack.size;
    return walk->skipped_frames && step_by_frame_pointer(walk, sp, sp + SKIPPED_BYTES_MAX);
}
