#include "table/profile/sample_times.h"

/* True once in 2^`bits` calls. It is a linear congruential generator, whose top bits are good. */
static bool is_drawn(SampleTimes *times, unsigned bits) {
    times->random = times->random * 6364136223846793005U + 1442695040888963407U;
    return bits == 0 || times->random >> (64 - bits) == 0;
}

void sample_times_add(SampleTimes *times, TimedSample sample) {
    if (times->count == SAMPLE_TIMES_MAX) {
        size_t kept = 0;
        for (size_t i = 0; i < times->count; i++)
            if (is_drawn(times, 1))
                times->items[kept++] = times->items[i];
        times->count = kept;
        times->halvings++;
    }
    if (!is_drawn(times, times->halvings))
        return;
    RESERVE(times->items, times->capacity, times->count + 1);
    times->items[times->count++] = sample;
}

Weight sample_times_weight(const SampleTimes *times, const TimedSample *sample) {
    Weight weight = sample->weight;
    weight.events <<= times->halvings;
    weight.waited <<= times->halvings;
    return weight;
}
