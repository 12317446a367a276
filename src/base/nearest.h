/* Finds the valid name that is nearest to a misspelt one. */
#pragma once

#include <stddef.h>

/* Set `typed`, zero the rest, and offer every valid name. */
typedef struct {
    const char *typed;
    char name[128]; /* Empty until a name has been offered. */
    size_t distance;
} Nearest;

void nearest_offer(Nearest *nearest, const char *name);
