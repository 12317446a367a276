#include "table/profile/instruction_sums.h"

#include "base/alloc.h"

#include <stdlib.h>

enum { INSTRUCTIONS_MAX = 400000 };

typedef struct {
    const Location *function;
    HotInstruction row;
} InstructionSum;

static uint64_t listing_key(const Location *function) {
    return map_hash_text(function->object) + function->start * 0x9E3779B97F4A7C15;
}

void instruction_sums_keep_listing(InstructionSums *sums, StackTable *texts, const Sample *sample) {
    if (!sample->access || !*sample->access->listing)
        return;
    const Stack *frame = sample->stack;
    while (frame->caller && frame->location->inlined)
        frame = frame->caller;
    if (!frame->location->catch_all)
        map_put(&sums->listings, listing_key(frame->location),
                (char *)stack_table_text(texts, sample->access->listing));
}

static bool is_same_instruction(const void *value, const void *wanted) {
    const InstructionSum *a = value;
    const InstructionSum *b = wanted;
    return a->function == b->function && a->row.address == b->row.address;
}

void instruction_sums_add(InstructionSums *sums, StackTable *texts, const Sample *sample,
                          const Location *function) {
    const SampleAccess *access = sample->access;
    if (!*access->text)
        return;
    const InstructionSum wanted = {function, {.address = access->facts.instruction}};
    const uint64_t key = map_probe(
        &sums->instructions, (wanted.row.address << 20 ^ function->index) * 0x9E3779B97F4A7C15,
        is_same_instruction, &wanted);
    InstructionSum *sum = map_get(&sums->instructions, key);
    if (!sum && sums->instructions.count == INSTRUCTIONS_MAX)
        return;
    if (!sum) {
        sum = arena_copy(&texts->arena, &wanted, sizeof wanted);
        sum->row.text = stack_table_text(texts, access->text);
        sum->row.source = stack_table_text(texts, access->source);
        map_put(&sums->instructions, key, sum);
    }
    sum->row.weight += sample->weight.events;
    sum->row.waited += sample->weight.waited;
}

static int by_row_and_address(const void *a, const void *b, void *functions) {
    const InstructionSum *left = a;
    const InstructionSum *right = b;
    const uint32_t one = ((HotFunction **)functions)[left->function->index]->id;
    const uint32_t other = ((HotFunction **)functions)[right->function->index]->id;
    if (one != other)
        return one < other ? -1 : 1;
    return (left->row.address > right->row.address) - (left->row.address < right->row.address);
}

void instruction_sums_build(const InstructionSums *sums, HotFunction *const *functions,
                            Arena *arena) {
    InstructionSum *sorted = alloc_array(sums->instructions.count + 1, sizeof *sorted);
    HotInstruction *rows = alloc_array(sums->instructions.count + 1, sizeof *rows);
    size_t count = 0;
    for (size_t i = 0; i < sums->instructions.capacity; i++) {
        const InstructionSum *sum = sums->instructions.slots[i].value;
        if (sum && functions[sum->function->index])
            sorted[count++] = *sum;
    }
    qsort_r(sorted, count, sizeof *sorted, by_row_and_address, (void *)functions);
    for (size_t i = 0; i < count;) {
        HotFunction *function = functions[sorted[i].function->index];
        function->listing = map_get(&sums->listings, listing_key(sorted[i].function));
        size_t used = 0;
        for (; i < count && functions[sorted[i].function->index] == function; i++) {
            if (!used || rows[used - 1].address != sorted[i].row.address) {
                rows[used++] = sorted[i].row;
                continue;
            }
            rows[used - 1].weight += sorted[i].row.weight;
            rows[used - 1].waited += sorted[i].row.waited;
        }
        function->instructions = arena_copy(arena, rows, used * sizeof *rows);
        function->instruction_count = used;
    }
    free(rows);
    free(sorted);
}

void instruction_sums_free(InstructionSums *sums) {
    map_free(&sums->instructions);
    map_free(&sums->listings);
}
