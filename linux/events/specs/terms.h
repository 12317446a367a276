/* Encodes the terms of a spec such as cpu/event=0xd1,umask=8/ from the PMU's files in sysfs. */
#pragma once

#include "events/specs/spec.h"

/* Sets the three config words of `code`. The terms may name the PMU's events too. */
bool terms_encode(const char *root, const char *pmu, const Spec *spec, EventCode *code,
                  Error *error);

/* Whether the PMU lists an event that is just `event=NUMBER`. */
bool terms_lists_event(const char *root, const char *pmu, uint64_t number);

/* Whether the terms only label an event or say how to sample it. */
bool terms_change_nothing(const Terms *terms);
