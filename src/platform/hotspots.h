/* Samples one process and names the functions that the samples fall in. */
#pragma once

#include "base/error.h"
#include "model/event.h"
#include "model/profile.h"

#include <sys/types.h>

typedef struct Sampler Sampler;

/* Starts sampling every thread of `pid`, present and future, with at most `descriptor_limit`
 * descriptors. If `event` is missing or cannot be sampled it falls back to cpu-clock in `scope`. */
Sampler *sampler_open(pid_t pid, const Event *event, Scope scope, size_t descriptor_limit,
                      Error *error);
void sampler_close(Sampler *sampler);

size_t sampler_descriptors(const Sampler *sampler);

/* Hands over the text of /proc/PID/maps, read after sampler_open(). Reading that can block, so it
 * is the caller's job. Samples that came before it are named once it is here. */
void sampler_set_maps(Sampler *sampler, const char *maps);

/* Empties the kernel's rings. Call it every SAMPLER_DRAIN_MS. */
enum { SAMPLER_DRAIN_MS = 100 };
void sampler_drain(Sampler *sampler);

/* Everything sampled so far, hottest first. Valid until the next call on the sampler. */
const Profile *sampler_profile(Sampler *sampler);
