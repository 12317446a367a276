/* The engine's live profile. It asks the feed for samples, and adds up the sets that come. */
#pragma once

#include "engine/engine.h"
#include "model/profile.h"

enum { PROFILER_POLL_MS = 100 };

/* Starts a new profile, and returns before every thread is attached. If it fails, the one before
 * goes on. The request's `run` is ignored, and its PIDs are copied. Only the processes that match
 * `filter` count, if that is not NULL or empty. */
bool profiler_start(Engine *engine, const SamplingRequest *request, const char *filter,
                    Error *error);
/* It returns at once, though the kernel can be slow to close many events. */
void profiler_stop(Engine *engine);

/* Adds the samples that have come since the last refresh. With a filter they wait for the next
 * refresh instead, which finds the command lines. Call it every PROFILER_POLL_MS. */
void profiler_poll(Engine *engine);
/* Asks for a newer profile, which takes a moment. */
void profiler_ask(Engine *engine);
/* The newest profile. It does no I/O, and is valid until this, a start or a stop is called. */
const Profile *profiler_profile(Engine *engine);

/* For a report: waits until every thread is attached, and fails if none could be. */
bool profiler_await_start(Engine *engine, Error *error);
/* For a report: stops sampling, and waits until every sample is named and in the profile. */
void profiler_finish(Engine *engine);
