/* --doctor: what can be counted here, what cannot, why, and the command that would mend it. */
#pragma once

#include "base/buffer.h"
#include "platform/events.h"

/* `off` is what pmu_open() was given. */
void doctor_report(Pmu *pmu, Notes off, Buffer *out);
