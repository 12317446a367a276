/* Numbers distinct strings from 0, in the order in which they are added. Whoever keeps something
 * for each string keeps it in an array by that number. */
#pragma once

#include "base/map.h"

/* Zero-initialise it. */
typedef struct {
    const char **texts; /* Shared texts. */
    size_t count, capacity;
    Map numbers;
} TextIndex;

/* `count` if the text is not there. */
size_t text_index_find(const TextIndex *index, const char *text);
/* The number of the text, which is added if it is not there. */
size_t text_index_add(TextIndex *index, const char *text);
void text_index_clear(TextIndex *index);
void text_index_free(TextIndex *index);
