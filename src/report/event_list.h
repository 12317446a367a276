/* The reference on events: --list-events and --explain-event. */
#pragma once

#include "base/buffer.h"
#include "platform/events.h"

void event_list_report(Pmu *pmu, Buffer *out);
void event_explain_report(const Event *event, bool json, Buffer *out);
