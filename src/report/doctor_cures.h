/* The doctor's advice: each problem, the command that fixes it, and the risk of that command. */
#pragma once

#include "base/buffer.h"
#include "model/doctor.h"
#include "model/value.h"

/* `hardware` tells whether any hardware event opens. Adds nothing if all is well. */
void doctor_cures(const DoctorFacts *facts, Notes off, bool hardware, Buffer *out);
