/* What linux/ needs to know of capabilities, beyond platform/privileges.h. */
#pragma once

#include "model/doctor.h"

/* The capabilities that privileges_check() found, before any was dropped. */
Capabilities capabilities_at_start(void);

/* Whether the current capabilities allow loading a BPF tracing program. */
bool capabilities_allow_bpf(void);
