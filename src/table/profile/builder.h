/* Makes a Profile from the samples of some intervals. The result depends only on the sets that were
 * added and on what was selected of them, and its memory is bounded however many there are. */
#pragma once

#include "model/profile.h"
#include "model/snapshot.h"
#include "table/profile/data_sums.h"
#include "table/profile/frame_rank.h"
#include "table/profile/instruction_sums.h"
#include "table/profile/sample_times.h"
#include "table/profile/wait_sums.h"

/* Past the first limit, new stacks are cut short. Past the second, new functions are [unknown]. */
enum { PROFILE_NODES_MAX = 250000, PROFILE_LOCATIONS_MAX = 800000 };

/* The weight of a source line, or what else is known of a function. */
typedef struct {
    uint64_t own, total, waited;
    uint64_t stamp;           /* The last sample that added to `total`. */
    const Location *function; /* The same without a line. */
    /* What it is shown as: for JIT code that had no name, a numbered thread or the idle marker. */
    const Location *alias;
    FrameRank rank; /* Only off the CPU. */
} LocationSum;

/* Zero-initialise it, and set the first two members if need be. */
typedef struct {
    ProfileDetail detail;
    bool warns_of_few; /* No more samples will come, so a notice says if they are too few. */
    SampleTimes times;
    /* Its stacks start with a thread's name, and their frames are functions without lines. */
    StackTable table;
    Weight *weights; /* By stack, without those that it calls. */
    size_t weight_capacity;
    LocationSum *sums; /* By location. */
    size_t sum_capacity;
    Map jit_functions; /* Their locations, by `jit_id`. */
    uint64_t stamp;
    bool overflowed;
    SamplingState state; /* Of the last set. */
    uint64_t lost;
    double counted, sampled;
    DataSums data;
    InstructionSums code;
    WaitSums waits;
    Map pools; /* The first numbered thread of each, by the index of the pool's location. */
    const Location *idle_marker; /* It takes the place of MARKER_ASLEEP for idle threads. */
    ThreadChoice choice;
} ProfileBuilder;

/* Add sets in the order in which they were taken. `selected` is NULL for every task. */
void profile_builder_add(ProfileBuilder *builder, const SampleSet *set, const bool *selected);
/* Takes only the set's `jit_names`. */
void profile_builder_add_names(ProfileBuilder *builder, const SampleSet *set);
void profile_builder_free(ProfileBuilder *builder);

/* The profile so far. More can be added without changing it, but its strings are the builder's. */
Profile *profile_build(const ProfileBuilder *builder);
/* It accepts NULL. */
void profile_free(Profile *profile);
