#include "base/text_index.h"

#include "base/alloc.h"
#include "base/shared_text.h"

#include <stdlib.h>
#include <string.h>

/* The map's values are numbers plus one, since it cannot hold NULL. */

typedef struct {
    const TextIndex *index;
    const char *text;
} TextQuery;

static bool has_text(const void *value, const void *wanted) {
    const TextQuery *query = wanted;
    return strcmp(query->index->texts[(uintptr_t)value - 1], query->text) == 0;
}

static uint64_t slot_of(const TextIndex *index, const char *text) {
    return map_probe(&index->numbers, map_hash_text(text), has_text, &(TextQuery){index, text});
}

size_t text_index_find(const TextIndex *index, const char *text) {
    const void *value = map_get(&index->numbers, slot_of(index, text));
    return value ? (uintptr_t)value - 1 : index->count;
}

size_t text_index_add(TextIndex *index, const char *text) {
    const size_t number = text_index_find(index, text);
    if (number < index->count)
        return number;
    const uint64_t slot = slot_of(index, text);
    index->texts = alloc_reserve(index->texts, &index->capacity, number + 1, sizeof(char *));
    index->texts[index->count++] = shared_text_new(text);
    map_put(&index->numbers, slot, (void *)(number + 1)); /* NOLINT(performance-no-int-to-ptr) */
    return number;
}

void text_index_clear(TextIndex *index) {
    for (size_t i = 0; i < index->count; i++)
        shared_text_release(index->texts[i]);
    index->count = 0;
    map_clear(&index->numbers);
}

void text_index_free(TextIndex *index) {
    text_index_clear(index);
    free(index->texts);
    map_free(&index->numbers);
    *index = (TextIndex){0};
}
