/* --top: how much of a list a report gives. */
#pragma once

#include <stddef.h>

/* `top` is 0 for the whole list. */
static inline size_t top_count(size_t count, size_t top) {
    return top && top < count ? top : count;
}
