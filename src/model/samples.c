#include "model/samples.h"

#include <stdlib.h>

SampleSet *sample_set_new(void) {
    SampleSet *set = alloc_array(1, sizeof *set);
    set->references = 1;
    return set;
}

const SampleSet *sample_set_hold(const SampleSet *set) {
    ((SampleSet *)set)->references++;
    return set;
}

void sample_set_release(const SampleSet *set) {
    SampleSet *own = (SampleSet *)set;
    if (--own->references > 0)
        return;
    stack_table_free(&own->table);
    free(own->samples);
    free(own->tasks);
    free(own->jit_names);
    free(own);
}

void sample_sets_add(SampleSets *sets, const SampleSet *set) {
    sets->items = alloc_reserve(sets->items, &sets->capacity, sets->count + 1, sizeof(SampleSet *));
    sets->items[sets->count++] = set;
}

void sample_sets_free(SampleSets *sets) {
    for (size_t i = 0; i < sets->count; i++)
        sample_set_release(sets->items[i]);
    free(sets->items);
    *sets = (SampleSets){0};
}
