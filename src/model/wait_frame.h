/* In a sample of time off the CPU, the innermost frame may say what the thread waited for. It is a
 * marker whose `object` is the kind of wait, whose `name` describes the object as far as that is
 * known yet, and whose `start` is the address of a futex or the number of a descriptor. */
#pragma once

#include "model/stack_table.h"

#define WAIT_KIND_LOCK "lock"
#define WAIT_KIND_WORK "work"
#define WAIT_KIND_POLL "poll"
#define WAIT_KIND_ACCEPT "accept"
#define WAIT_KIND_CHILD "child"
#define WAIT_KIND_SIGNAL "signal"
/* Not a sleep: this stack held the lock. Its weight is the waiting that others did while the
 * lock was held, which their own samples count too. */
#define WAIT_KIND_RELEASE "release"

static inline bool location_is_wait(const Location *location) {
    return location->kind == FUNCTION_MARKER && *location->object;
}
