/* The waits of a profile in words, for the screen and the text report. */
#pragma once

#include "base/buffer.h"
#include "model/profile.h"

#define WAIT_NO_RELEASE                                                                            \
    "No release was seen. Seeing one needs root, and tracefs at /sys/kernel/tracing."

/* The lock that was waited for longest, if that is a hundredth of the profile; or NULL. */
const HotWait *wait_worst_lock(const Profile *profile);
/* Says which lock that is, and who held it. It adds nothing if there is none. */
void wait_add_sentence(const Profile *profile, Buffer *out);
void wait_add_name(const WaitProfile *waits, const HotWait *wait, Buffer *out);
/* As in "post (ledger.c:12) < main [thread]". */
void wait_add_stack(const WaitStack *stack, Buffer *out);
