/* The CPUs that are known, by the numbers that identify them. */
#pragma once

#include "events/cpus/uarch.h"

#include <stdbool.h>

/* `pmu` is the name of the core's PMU. An unknown model gets only its vendor's bit. */
Uarchs models_intel(long family, long model, const char *pmu, bool guest);
Uarchs models_amd(long family, long model);

typedef struct {
    long implementer, part, variant, revision;
} ArmId;

Uarchs models_arm(ArmId id);

/* NULL for an unknown core. */
const char *models_arm_name(ArmId id);
