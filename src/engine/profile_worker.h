/* A thread that adds up sets of samples. A large profile takes too long to build between two keys.
 */
#pragma once

#include "base/error.h"
#include "model/profile.h"

typedef struct ProfileWorker ProfileWorker;

/* `first` has no samples. It says what the profile is of. */
ProfileWorker *profile_worker_start(const SampleSet *first, ProfileDetail detail, Error *error);
/* Holds the set, and takes over `selected`, which is as for profile_builder_add(). */
void profile_worker_add(ProfileWorker *worker, const SampleSet *set, bool *selected);
/* Builds a profile with this focus at once, and keeps to it afterwards. */
void profile_worker_focus(ProfileWorker *worker, ProfileFocus focus);
/* Asks for a newer profile, which takes a moment. */
void profile_worker_ask(ProfileWorker *worker);
/* Waits for the profile of all that has been added. Nothing more can be added. */
void profile_worker_finish(ProfileWorker *worker);
/* The newest profile. It is valid until this is called again, or the worker is stopped. */
const Profile *profile_worker_profile(ProfileWorker *worker);
/* Returns at once, and the thread frees its memory and ends. Only profile_worker_close() may
 * follow. */
void profile_worker_stop_async(ProfileWorker *worker);
/* It accepts NULL. */
void profile_worker_close(ProfileWorker *worker);
