#include "memory/access.h"

#include "memory/listing.h"

enum {
    LOOK_BACK = 10,  /* Instructions, for those that made an overwritten register. */
    LOOK_AHEAD = 8,  /* Instructions, for the use of a loaded value. */
    LOOK_BESIDE = 3, /* Instructions, for an access that is under way at the same time. */
    ADDRESS_MIN = 1 << 16,
    ADDRESS_BITS = 48,
    TAG_BITS = 8, /* arm64 ignores the top byte of a pointer. */
};

static const size_t none = SIZE_MAX;

static RegisterSet inputs_of(Expression expression) {
    return register_bit(expression.base) | register_bit(expression.index);
}

static RegisterSet operation_inputs(const Operation *operation) {
    return register_bit(operation->left) | inputs_of(operation->right);
}

/* The branch at `at`, or the comparison with memory that retires together with it. */
static size_t fused_with(const Listing *listing, size_t at) {
    const Instruction *items = listing->items;
    return items[at].flow == FLOW_BRANCH && at > 0 && items[at - 1].compares &&
                   items[at - 1].memory.kind != OPERAND_NONE
               ? at - 1
               : at;
}

/* The instruction that most likely ran last before the sampled one. */
static size_t find_previous(const Listing *listing) {
    const Instruction *items = listing->items;
    const size_t sampled = listing->sampled;
    const uint64_t address = items[sampled].address;
    /* The head of a loop is reached from the loop's end far more often than from above. */
    for (size_t i = sampled; i < listing->count; i++)
        if (items[i].target == address && items[i].flow != FLOW_CALL)
            return fused_with(listing, i);
    const size_t above = fused_with(listing, sampled - 1);
    if (items[above].flow == FLOW_NEXT && items[above].memory.kind != OPERAND_NONE)
        return above;
    for (size_t i = sampled; i-- > 0;)
        if (items[i].target == address && fused_with(listing, i) != i)
            return i - 1;
    return items[above].flow == FLOW_JUMP || items[above].flow == FLOW_CALL ? none : above;
}

typedef struct {
    size_t first, last;
} LoopBody;

/* The innermost loop around the instruction. False if the listing does not hold all of one. */
static bool find_loop(const Listing *listing, size_t at, LoopBody *loop) {
    const Instruction *items = listing->items;
    for (loop->last = at; loop->last < listing->count; loop->last++) {
        const Instruction *end = &items[loop->last];
        if (end->flow == FLOW_CALL || !end->target || end->target > items[at].address)
            continue;
        for (loop->first = 0; loop->first <= at; loop->first++)
            if (items[loop->first].address == end->target)
                return true;
    }
    return false;
}

static bool only_steps(const Operation *operation, SampledRegister number) {
    return (operation->kind == OPERATION_ADD || operation->kind == OPERATION_SUBTRACT) &&
           operation->target == number && operation_inputs(operation) == register_bit(number) &&
           operation->right.shift == 0 &&
           (operation->left != NO_REGISTER) + (operation->right.base != NO_REGISTER) +
                   (operation->right.index != NO_REGISTER) ==
               1;
}

/* Adds up the constants that the loop adds to a register. False if it changes it in another way. */
static bool sum_steps(const Listing *listing, LoopBody loop, SampledRegister number,
                      uint64_t *sum) {
    for (size_t i = loop.first; i <= loop.last; i++) {
        const Operation *operation = &listing->items[i].operation;
        if (!(listing->items[i].written & register_bit(number)))
            continue;
        if (!only_steps(operation, number))
            return false;
        *sum += operation->kind == OPERATION_ADD ? operation->right.constant
                                                 : -operation->right.constant;
    }
    return true;
}

static int32_t stride_of(const Listing *listing, size_t at) {
    const Expression address = listing->items[at].memory.address;
    LoopBody loop;
    uint64_t base = 0;
    uint64_t index = 0;
    if (!find_loop(listing, at, &loop) || !sum_steps(listing, loop, address.base, &base) ||
        !sum_steps(listing, loop, address.index, &index))
        return 0;
    return (int32_t)(base + (index << address.shift));
}

/* Whether what the load returns is where it reads next, as in `p = p->next` or `i = next[i]`. */
static bool follows_links(const Listing *listing, size_t at) {
    const Instruction *load = &listing->items[at];
    LoopBody loop;
    if (!find_loop(listing, at, &loop))
        return false;
    for (size_t i = loop.first; i <= loop.last; i++) {
        const Instruction *other = &listing->items[i];
        const bool is_link = other->loaded == load->loaded &&
                             inputs_of(other->memory.address) == inputs_of(load->memory.address);
        if (other->written & register_bit(load->loaded) && !is_link &&
            !only_steps(&other->operation, load->loaded))
            return false;
    }
    return true;
}

/* Whether a loaded 32-bit value goes on to make an address, as a JVM's compressed pointers do. */
static bool is_used_as_address(const Listing *listing, size_t at) {
    RegisterSet holders = register_bit(listing->items[at].loaded);
    for (size_t i = at + 1; i < listing->count && i <= at + LOOK_AHEAD; i++) {
        const Instruction *next = &listing->items[i];
        if (next->memory.kind == OPERAND_PLAIN && inputs_of(next->memory.address) & holders)
            return true;
        const bool passes_on = (next->operation.kind == OPERATION_ADD ||
                                next->operation.kind == OPERATION_SHIFT_LEFT) &&
                               operation_inputs(&next->operation) & holders;
        holders = passes_on ? holders | next->written : holders & ~next->written;
        if (next->flow == FLOW_JUMP || next->flow == FLOW_CALL)
            break;
    }
    return false;
}

/* Whether the instruction before `at` must have run just before it, as far as the listing shows. */
static bool runs_straight_to(const Listing *listing, size_t at) {
    for (size_t i = 0; i < listing->count; i++)
        if (listing->items[i].target == listing->items[at].address)
            return false;
    return at > 0 &&
           (listing->items[at - 1].flow == FLOW_NEXT || listing->items[at - 1].flow == FLOW_BRANCH);
}

/* Looks for the operations that made the `lost` registers from ones that the sample still has. */
static bool plan_recovery(const Listing *listing, size_t at, RegisterSet lost,
                          MemoryAccess *access) {
    RecoveryStep backwards[RECOVERY_STEPS_MAX];
    size_t count = 0;
    RegisterSet needed = lost;
    RegisterSet overwritten = listing->items[at].written;
    for (size_t i = at; needed && at - i < LOOK_BACK && runs_straight_to(listing, i); i--) {
        const Instruction *earlier = &listing->items[i - 1];
        const Operation *operation = &earlier->operation;
        overwritten |= earlier->written;
        if (!(earlier->written & needed))
            continue;
        if (operation->kind == OPERATION_OTHER || count == RECOVERY_STEPS_MAX ||
            earlier->written != register_bit(operation->target))
            return false;
        backwards[count] = (RecoveryStep){*operation, operation_inputs(operation) & overwritten};
        needed = (needed & ~earlier->written) | backwards[count++].recovered;
    }
    if (needed)
        return false;
    access->recovered = lost;
    while (count)
        access->steps[access->step_count++] = backwards[--count];
    return true;
}

/* Finds the highest value that a lost index can have had. */
static bool find_index_limit(const Listing *listing, size_t at, Expression *limit) {
    const SampledRegister index = listing->items[at].memory.address.index;
    RegisterSet overwritten = listing->items[at].written;
    for (size_t i = at; at - i < LOOK_BACK && runs_straight_to(listing, i); i--) {
        const Instruction *earlier = &listing->items[i - 1];
        const Operation *operation = &earlier->operation;
        overwritten |= earlier->written;
        if (!(earlier->written & register_bit(index)) ||
            (only_steps(operation, index) && operation->right.constant == 0))
            continue;
        if (earlier->loaded == index && earlier->memory.size <= 2)
            *limit = expression_constant(earlier->memory.size == 1 ? UINT8_MAX : UINT16_MAX);
        else if (operation->kind == OPERATION_AND)
            *limit = operation->right;
        else if (operation->kind == OPERATION_SHIFT_RIGHT && !inputs_of(operation->right))
            *limit = expression_constant((operation->is_32_bit ? UINT32_MAX : UINT64_MAX) >>
                                         operation->right.constant % 64);
        else
            return false;
        return !(inputs_of(*limit) & overwritten);
    }
    return false;
}

/* It must have its address already, and must not just walk through an array. */
static Expression find_companion(const Listing *listing, size_t at) {
    RegisterSet overwritten = listing->items[at].written;
    LoopBody loop;
    const size_t end = find_loop(listing, at, &loop) ? loop.last : at;
    for (size_t i = at + 1; i < end && i <= at + LOOK_BESIDE; i++) {
        const Instruction *next = &listing->items[i];
        const Expression address = next->memory.address;
        uint64_t steps = 0;
        if (next->memory.kind == OPERAND_PLAIN && !(inputs_of(address) & overwritten) &&
            !(sum_steps(listing, loop, address.base, &steps) &&
              sum_steps(listing, loop, address.index, &steps)))
            return address;
        if (next->flow != FLOW_NEXT)
            break;
        overwritten |= next->written;
    }
    return expression_constant(0);
}

static AddressQuality quality_of(const Listing *listing, size_t at, MemoryAccess *access) {
    const Instruction *instruction = &listing->items[at];
    const Expression address = instruction->memory.address;
    switch (instruction->memory.kind) {
    case OPERAND_NONE:
        return ADDRESS_NONE;
    case OPERAND_THREAD_LOCAL:
        return ADDRESS_THREAD_LOCAL;
    case OPERAND_SCATTERED:
        return address.base == NO_REGISTER ? ADDRESS_LOST : ADDRESS_REGION;
    case OPERAND_REPEATED:
        return ADDRESS_EXACT;
    case OPERAND_PLAIN:
        break;
    }
    /* The operand allows for a write-back. */
    const RegisterSet lost =
        inputs_of(address) & instruction->written & ~register_bit(instruction->operation.target);
    if (!lost)
        access->stride = stride_of(listing, at);
    if (!lost || plan_recovery(listing, at, lost, access))
        return ADDRESS_EXACT;
    const bool loads_link = lost == register_bit(instruction->loaded);
    if (loads_link && follows_links(listing, at))
        return ADDRESS_EXACT;
    if (lost & register_bit(address.base))
        return loads_link && (instruction->memory.size == 8 || is_used_as_address(listing, at))
                   ? ADDRESS_STAND_IN
                   : ADDRESS_LOST;
    return find_index_limit(listing, at, &access->index_limit) ? ADDRESS_BOUNDED : ADDRESS_REGION;
}

MemoryAccess access_find(InstructionDecoder *decoder, CodeWindow code, uint64_t sampled_address) {
    MemoryAccess access = {.instruction = sampled_address, .quality = ADDRESS_LOST};
    Listing listing;
    if (!listing_decode(&listing, decoder, code.bytes, code.start, sampled_address))
        return access;
    const bool interrupted = listing.items[listing.sampled].memory.kind == OPERAND_REPEATED;
    const size_t at = interrupted ? listing.sampled : find_previous(&listing);
    if (at == none) {
        access.quality = ADDRESS_NONE;
        return access;
    }
    access.instruction = listing.items[at].address;
    access.memory = listing.items[at].memory;
    access.quality = quality_of(&listing, at, &access);
    access.companion =
        access.quality == ADDRESS_REGION ? find_companion(&listing, at) : expression_constant(0);
    return access;
}

/* The sample's registers, and those that have been recovered so far. */
typedef struct {
    uint64_t sampled[SAMPLED_REGISTERS_MAX], recovered[SAMPLED_REGISTERS_MAX];
} RegisterValues;

static uint64_t value_of(const RegisterValues *values, SampledRegister number,
                         RegisterSet recovered) {
    if (number == NO_REGISTER)
        return 0;
    return recovered & register_bit(number) ? values->recovered[number] : values->sampled[number];
}

static uint64_t evaluate(const RegisterValues *values, Expression expression,
                         RegisterSet recovered) {
    uint64_t index = value_of(values, expression.index, recovered);
    if (expression.extension == EXTEND_ZERO_32)
        index = (uint32_t)index;
    else if (expression.extension == EXTEND_SIGN_32)
        index = (uint64_t)(int32_t)index;
    return value_of(values, expression.base, recovered) + (index << expression.shift) +
           expression.constant;
}

static uint64_t repeat_step(const RegisterValues *values, const RecoveryStep *step) {
    const Operation *operation = &step->operation;
    const uint64_t mask = operation->is_32_bit ? UINT32_MAX : UINT64_MAX;
    const uint64_t left = value_of(values, operation->left, step->recovered) & mask;
    const uint64_t right = evaluate(values, operation->right, step->recovered);
    const uint64_t bits = right % (operation->is_32_bit ? 32 : 64);
    const uint64_t results[] = {
        [OPERATION_ADD] = left + right,         [OPERATION_SUBTRACT] = left - right,
        [OPERATION_MULTIPLY] = left * right,    [OPERATION_AND] = left & right,
        [OPERATION_XOR] = left ^ right,         [OPERATION_SHIFT_LEFT] = left << bits,
        [OPERATION_SHIFT_RIGHT] = left >> bits,
    };
    return results[operation->kind] & mask;
}

AccessAddress access_address(const MemoryAccess *access, Bytes registers) {
    AccessAddress result = {.quality = access->quality};
    if (access->quality == ADDRESS_NONE || access->quality == ADDRESS_THREAD_LOCAL)
        return result;
    if (access->quality == ADDRESS_LOST || !registers.size)
        return (AccessAddress){.quality = ADDRESS_LOST};
    RegisterValues values = {0};
    memcpy(values.sampled, registers.data,
           registers.size < sizeof values.sampled ? registers.size : sizeof values.sampled);
    for (const RecoveryStep *step = access->steps; step < access->steps + access->step_count;
         step++)
        values.recovered[step->operation.target] = repeat_step(&values, step);

    Expression address = access->memory.address;
    if (access->quality == ADDRESS_BOUNDED) {
        const uint64_t limit = evaluate(&values, access->index_limit, 0);
        result.extent = limit >> ADDRESS_BITS ? UINT64_MAX : (limit + 1) << address.shift;
    }
    if (access->quality == ADDRESS_BOUNDED || access->quality == ADDRESS_REGION)
        address.index = NO_REGISTER;
    result.address = evaluate(&values, address, access->recovered);
    if (INSTRUCTIONS_NATIVE == INSTRUCTIONS_ARM64)
        result.address &= UINT64_MAX >> TAG_BITS;
    result.companion = evaluate(&values, access->companion, 0);
    result.destination = value_of(&values, access->memory.destination, 0);
    if (result.address < ADDRESS_MIN || result.address >> ADDRESS_BITS)
        return (AccessAddress){.quality = ADDRESS_LOST};
    return result;
}
