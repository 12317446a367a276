/* The data of a profile in words, for the screen and for reports. */
#pragma once

#include "base/buffer.h"
#include "table/profile/weight.h"

/* "variable", "heap" and so on. */
const char *data_kind_name(DataKind kind);

/* Such as "48M"; "-" for 0. */
WeightText data_size_text(uint64_t bytes);
/* The smallest cache that the data's reach fits in, such as "L2"; "RAM" for none; "-" if unknown.
 */
const char *data_cache_name(const DataProfile *data, const HotData *item);

/* Each appends to `out`. The first gives a file without its directory, and the process if there are
 * several. */
void data_add_name(const DataProfile *data, const HotData *item, Buffer *out);
void data_add_fields(const SharedLine *line, Buffer *out);
/* The caches' sizes, and the share that could not be traced. */
void data_add_footnote(const Profile *profile, Buffer *out);
/* What was found, and what usually helps. */
void data_add_sentence(const Profile *profile, Buffer *out);

/* Whether so much could not be judged that the waits for memory are only a lower bound. */
bool data_wait_is_partial(const Profile *profile);
