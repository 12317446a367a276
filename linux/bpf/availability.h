/* Why BPF programs cannot be loaded here: one line, with the cure. */
#pragma once

#include "base/error.h"

/* Looks for the obstacles that show without loading anything. Returns true if there is none. */
bool bpf_availability_check(Error *error);

/* Words the errno value of a load that failed nevertheless. */
void bpf_availability_explain(int failure, Error *error);
