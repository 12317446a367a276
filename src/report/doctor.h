/* --doctor: what can be counted here, what cannot, why, and the command that would mend it. */
#pragma once

#include "base/buffer.h"
#include "model/doctor.h"
#include "model/feed.h"

/* `events` starts with the built-in ones. */
void doctor_report(const DoctorFacts *facts, const CountingSupport *support, const Event *events,
                   const Event *memory_wait, Buffer *out);
