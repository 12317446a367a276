/* The engine's profile. It adds up the sets that the feed gives, or those that history has kept. */
#pragma once

#include "engine/engine.h"
#include "model/profile.h"
#include "table/profile/sample_filter.h"

enum { PROFILER_POLL_MS = 100 };

/* For the profiles that start after it. */
void profiler_want_detail(Engine *engine, ProfileDetail detail);

/* Starts a new profile, and returns before every thread is attached. If it fails, the one before
 * goes on. The request's `run` is ignored, and its PIDs are copied. Only the processes that match
 * `filter` count, if that is not NULL or empty. */
bool profiler_start(Engine *engine, const SamplingRequest *request, const char *filter,
                    Error *error);
/* Just after the start: only these samples count, in place of those that match the filter. */
void profiler_narrow(Engine *engine, const SampleQuery *query);
/* Starts the profile of the focus's window in history, which profiler_poll() goes on reading. If
 * it fails, the one before stays. */
bool profiler_start_past(Engine *engine, const SampleQuery *query, ProfileFocus focus,
                         Error *error);
/* The share of that window that has been read. It is 1 at the end, and for a live profile. */
double profiler_progress(const Engine *engine);
/* It returns at once, though the kernel can be slow to close many events. */
void profiler_stop(Engine *engine);

/* Adds the samples that have come since the last refresh. With a filter they wait for the next
 * refresh instead, which finds the command lines. Call it every PROFILER_POLL_MS. */
void profiler_poll(Engine *engine);
/* For the next profiles. It needs the detail of times. */
void profiler_focus(Engine *engine, ProfileFocus focus);
/* Asks for a newer profile, which takes a moment. */
void profiler_ask(Engine *engine);
/* The newest profile. It does no I/O, and is valid until this, a start or a stop is called. */
const Profile *profiler_profile(Engine *engine);

/* For a report: waits until every thread is attached, and fails if none could be. */
bool profiler_await_start(Engine *engine, Error *error);
/* For a report: stops sampling, and waits until every sample is named and in the profile. */
void profiler_finish(Engine *engine);

/* Samples for history, and for no profile. The request's PIDs must outlast the engine. */
bool profiler_start_keeping(Engine *engine, const SamplingRequest *request, Error *error);
/* Stops sampling, and waits until every sample is named. Returns the sets that no snapshot has. */
const SampleSets *profiler_finish_keeping(Engine *engine);
