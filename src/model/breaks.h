/* Breaks: the reasons why a replayed interval does not directly follow the one before it. */
#pragma once

#include "base/buffer.h"

#include <stdint.h>

typedef enum {
    BREAK_GAP = 1 << 0,
    BREAK_REBOOT = 1 << 1,
    BREAK_CLOCK = 1 << 2,
    BREAK_EVENTS = 1 << 3,
    BREAK_DAMAGE = 1 << 4,
} Break;

typedef uint8_t Breaks; /* A set of Break. */

/* Appends their names, as JSON has them, with `separator` between them. */
void breaks_name(Buffer *out, Breaks breaks, const char *separator);
/* Appends, for example, "after a gap and a change of events". */
void breaks_describe(Buffer *out, Breaks breaks);
