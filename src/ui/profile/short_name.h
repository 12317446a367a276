/* Shortens the name of a C++ or Rust function so that the part that tells it from others stays. */
#pragma once

#include "base/buffer.h"

#include <stdbool.h>

/* Replaces the text of `out` with `name`. Until that fits in `room` cells it loses its arguments,
 * then its template arguments, and then its namespaces from the outermost on. What is left may
 * still be too long. */
void short_name_fit(Buffer *out, const char *name, int room, bool unicode);
