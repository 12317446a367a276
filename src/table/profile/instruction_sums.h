/* Adds up samples by their instructions, for a ProfileBuilder, and keeps the listings of functions.
 * Zero-initialise an InstructionSums. */
#pragma once

#include "model/profile.h"

typedef struct {
    Map instructions; /* By function and address. They are in the arena of the builder's table. */
    Map listings;     /* By a hash of the function's object and start. */
} InstructionSums;

/* Only one sample of a function has its listing, so call this on those that are not selected too.
 */
void instruction_sums_keep_listing(InstructionSums *sums, StackTable *texts, const Sample *sample);
/* `function` is the builder's location of the sampled function, and not of what is inlined in it.
 */
void instruction_sums_add(InstructionSums *sums, StackTable *texts, const Sample *sample,
                          const Location *function);
/* Gives the rows their instructions, in `arena`. `functions` gives the row of each location. */
void instruction_sums_build(const InstructionSums *sums, HotFunction *const *functions,
                            Arena *arena);
void instruction_sums_free(InstructionSums *sums);
